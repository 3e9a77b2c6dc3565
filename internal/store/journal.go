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
)

// batchDelay keeps a disk sync out of every click. A crash loses at most this much of the journal.
const batchDelay = 200 * time.Millisecond

// Session is what the journal knows about a session besides its steps.
type Session struct {
	ID        string    `json:"id"`
	Title     string    `json:"title,omitempty"`
	Started   time.Time `json:"started"`
	Profile   string    `json:"profile"`
	Workspace string    `json:"workspace,omitempty"`
	// Site is the host of the session's first page, and Last is the time of its latest step.
	Site string    `json:"site,omitempty"`
	Last time.Time `json:"last"`
	// Reach is where a confined session could go.
	Reach    string    `json:"reach,omitempty"`
	Blocked  []string  `json:"blocked,omitempty"`
	Secrets  []string  `json:"secrets,omitempty"`
	Refusals []Refusal `json:"refusals,omitempty"`

	Steps        int `json:"steps"`
	Checks       int `json:"checks"`
	FailedChecks int `json:"failedChecks"`
}

// Refusal counts the refused requests to one host and port.
type Refusal struct {
	Place  string `json:"place"`
	Reason string `json:"reason"`
	Count  int    `json:"count"`
}

// Untitled is the title of a named session that was created without one.
const Untitled = "untitled"

// Name returns what a person would call the session.
func (s Session) Name() string {
	if s.Title != "" && s.Title != Untitled {
		return s.Title
	}
	return cmp.Or(s.Site, "Session "+s.ID)
}

// Refused counts all of the session's refused requests.
func (s Session) Refused() (count int) {
	for _, each := range s.Refusals {
		count += each.Count
	}
	return count
}

// Count adds a step to the session's totals.
func (s *Session) Count(entry Entry) {
	s.Steps++
	s.Last = time.Now()
	if !entry.IsCheck() {
		return
	}
	s.Checks++
	if entry.Code != "" {
		s.FailedChecks++
	}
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

// Record adds an entry to a session's journal, without waiting for the disk. With a nil entry it writes only
// the session.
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

// Span selects some of a journal's steps. The zero value selects all of them.
type Span struct {
	After, Before int
	// First and Latest limit how many steps are kept, from the start and from the end.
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
				entries = append(entries, upgrade(entry))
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
	first := binary.BigEndian.AppendUint64(nil, uint64(span.After+1))
	for step, data := cursor.Seek(first); step != nil; step, data = cursor.Next() {
		isPastEnd := span.Before > 0 && binary.BigEndian.Uint64(step) >= uint64(span.Before)
		if isPastEnd || (span.First > 0 && len(values) == span.First) {
			break
		}
		values = append(values, data)
	}
	return values[max(0, len(values)-cmp.Or(span.Latest, len(values))):]
}

// Sessions returns the sessions that have a journal, the most recently active first.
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

// Session returns the stored session with an id, or nil if it has no journal.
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
