package store

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	bolt "go.etcd.io/bbolt"

	"qz/internal/browser/durable"
)

// batchDelay keeps a disk sync out of every click. A crash loses at most this much of the journal.
const batchDelay = 200 * time.Millisecond

// EntryChars is how much of a result the journal keeps.
const EntryChars = 4000

// Session is what the journal knows of a session besides its steps.
type Session struct {
	ID        string    `json:"id"`
	Title     string    `json:"title,omitempty"`
	Started   time.Time `json:"started"`
	Profile   string    `json:"profile"`
	Workspace string    `json:"workspace,omitempty"`
	// Site is the host of its first page, and Last the time of its latest step.
	Site string    `json:"site,omitempty"`
	Last time.Time `json:"last"`
	// Reach is where a confined one could go.
	Reach    string    `json:"reach,omitempty"`
	Blocked  []string  `json:"blocked,omitempty"`
	Secrets  []string  `json:"secrets,omitempty"`
	Refusals []Refusal `json:"refusals,omitempty"`

	Steps        int `json:"steps"`
	Checks       int `json:"checks"`
	FailedChecks int `json:"failedChecks"`
}

// Refusal counts the requests to one place that were not let through.
type Refusal struct {
	Place  string `json:"place"`
	Reason string `json:"reason"`
	Count  int    `json:"count"`
}

// Name is what a person would call the session.
func (s Session) Name() string {
	return cmp.Or(map[bool]string{true: s.Title}[s.Title != "untitled"], s.Site, "Session "+s.ID)
}

// Refused counts all its refusals.
func (s Session) Refused() (count int) {
	for _, each := range s.Refusals {
		count += each.Count
	}
	return count
}

// Count adds a step to the session's totals.
func (s *Session) Count(entry Entry) {
	s.Steps, s.Last = s.Steps+1, time.Now()
	if entry.IsCheck() {
		if s.Checks++; entry.Code != "" {
			s.FailedChecks++
		}
	}
}

// IsCheck is false for a call of expect that never got to look at a page.
func (e Entry) IsCheck() bool {
	return e.Tool == "check" || (e.Tool == "expect" && !slices.Contains([]string{"INVALID_ARGUMENTS", "TAB_REF_REQUIRED", "OPERATION_ABORTED"}, e.Code))
}

// WritesTable reports whether a call with a table puts rows into it.
func WritesTable(tool, action string) bool {
	return tool == "extract" || (tool == "data_store" && slices.Contains([]string{"insert", "upsert", "update", "import"}, action))
}

// Entry is one call.
type Entry struct {
	Step int `json:"step"`
	// Parent is the step of the script that made the call, and Stage the name of its qz.step.
	Parent  int             `json:"parent,omitempty"`
	Stage   string          `json:"stage,omitempty"`
	Time    time.Time       `json:"time"`
	Seconds float64         `json:"seconds"`
	Tool    string          `json:"tool"`
	Args    json.RawMessage `json:"args,omitempty"`
	Tab     string          `json:"tab,omitempty"`
	URL     string          `json:"url,omitempty"`
	// From is the tab's URL before the call, if that was another.
	From string `json:"from,omitempty"`
	// Opener is the tab whose action number OpenedBy opened this one.
	Opener   string    `json:"opener,omitempty"`
	OpenedBy int       `json:"openedBy,omitempty"`
	Elements []Element `json:"elements,omitempty"`
	Progress
	// Code is empty for a call that succeeded.
	Code string `json:"code,omitempty"`
	Text string `json:"text"`
}

// Progress is how far a call's `steps` got.
type Progress struct {
	// Done counts those that were done. EnterHeld says that the next filled its field, and was not submitted.
	Done      int  `json:"done,omitempty"`
	EnterHeld bool `json:"enterHeld,omitempty"`
	// Action is the first one's number among the tab's actions.
	Action int `json:"action,omitempty"`
	// Labels holds, by step, the option that a loose value chose.
	Labels map[int]string `json:"labels,omitempty"`
}

// Element is what a query or handle came to, in terms that find it again on another day.
type Element struct {
	// Step counts the call's `steps` from 1.
	Step int `json:"step,omitempty"`
	// Use is empty for the element acted on, else "option", "destination" or the argument that named it.
	Use    string         `json:"use,omitempty"`
	Handle string         `json:"handle"`
	Role   string         `json:"role"`
	Name   string         `json:"name"`
	Row    string         `json:"row,omitempty"`
	Tag    string         `json:"tag"`
	Text   string         `json:"text,omitempty"`
	Query  *durable.Query `json:"query,omitempty"`
}

type record struct {
	session Session
	entry   *Entry
}

type journalWriter struct {
	writing sync.Mutex
	mu      sync.Mutex
	waiting []record
}

// Record adds an entry to a session's journal. It does not wait for the disk. Without an entry, only the session is written.
func (s *Store) Record(session Session, entry *Entry) {
	s.journal.mu.Lock()
	defer s.journal.mu.Unlock()
	s.journal.waiting = append(s.journal.waiting, record{session, entry})
	if len(s.journal.waiting) > 1 {
		return
	}
	time.AfterFunc(batchDelay, func() {
		if err := s.flush(); err != nil {
			slog.Error("the journal was not written", "error", err)
		}
	})
}

func (s *Store) flush() error {
	s.journal.writing.Lock()
	defer s.journal.writing.Unlock()
	s.journal.mu.Lock()
	batch := s.journal.waiting
	s.journal.waiting = nil
	s.journal.mu.Unlock()
	if len(batch) == 0 {
		return nil
	}
	return s.db.Update(func(tx *bolt.Tx) error {
		for _, each := range batch {
			if err := each.write(tx); err != nil {
				return err
			}
		}
		return nil
	})
}

func (r record) write(tx *bolt.Tx) error {
	id := []byte(r.session.ID)
	if err := putJSON(tx.Bucket(sessionsBucket), id, r.session); err != nil {
		return err
	}
	steps, err := tx.Bucket(journalBucket).CreateBucketIfNotExists(id)
	if err != nil || r.entry == nil {
		return err
	}
	return putJSON(steps, binary.BigEndian.AppendUint64(nil, uint64(r.entry.Step)), r.entry)
}

func putJSON(bucket *bolt.Bucket, key []byte, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return bucket.Put(key, data)
}

// Span is some of a journal's steps. The zero value is all of them.
type Span struct {
	After, Before int
	// First and Latest keep only so many of those.
	First, Latest int
}

// Journal returns the entries of each span, in order.
func (s *Store) Journal(session string, spans ...Span) (entries []Entry, err error) {
	if err := s.flush(); err != nil {
		return nil, err
	}
	err = s.db.View(func(tx *bolt.Tx) error {
		steps := tx.Bucket(journalBucket).Bucket([]byte(session))
		for _, span := range spans {
			for _, data := range span.valuesIn(steps) {
				var entry Entry
				if err := json.Unmarshal(data, &entry); err != nil {
					return fmt.Errorf("the journal of %s is damaged: %w", session, err)
				}
				entries = append(entries, entry)
			}
		}
		return nil
	})
	return entries, err
}

func (span Span) valuesIn(steps *bolt.Bucket) (values [][]byte) {
	if steps == nil {
		return nil
	}
	cursor := steps.Cursor()
	for step, data := cursor.Seek(binary.BigEndian.AppendUint64(nil, uint64(span.After+1))); step != nil; step, data = cursor.Next() {
		if (span.Before > 0 && binary.BigEndian.Uint64(step) >= uint64(span.Before)) || (span.First > 0 && len(values) == span.First) {
			break
		}
		values = append(values, data)
	}
	return values[max(0, len(values)-cmp.Or(span.Latest, len(values))):]
}

// Sessions returns those that have a journal, the latest to have done anything first.
func (s *Store) Sessions() (all []Session, err error) {
	if err := s.flush(); err != nil {
		return nil, err
	}
	err = s.db.View(func(tx *bolt.Tx) error {
		return tx.Bucket(sessionsBucket).ForEach(func(_, data []byte) error {
			all = append(all, Session{})
			return json.Unmarshal(data, &all[len(all)-1])
		})
	})
	slices.SortFunc(all, func(a, b Session) int { return b.Last.Compare(a.Last) })
	return all, err
}

// Session returns nil for one that has no journal.
func (s *Store) Session(id string) (about *Session, err error) {
	if err := s.flush(); err != nil {
		return nil, err
	}
	err = s.db.View(func(tx *bolt.Tx) error {
		if data := tx.Bucket(sessionsBucket).Get([]byte(id)); data != nil {
			return json.Unmarshal(data, &about)
		}
		return nil
	})
	return about, err
}
