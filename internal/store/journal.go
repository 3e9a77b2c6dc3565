package store

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	bolt "go.etcd.io/bbolt"

	"qz/internal/durable"
)

// batchDelay keeps a disk sync out of every click. A crash loses at most this much of the journal.
const batchDelay = 200 * time.Millisecond

// Session is what the journal knows of a session besides its steps.
type Session struct {
	ID        string    `json:"id"`
	Title     string    `json:"title,omitempty"`
	Started   time.Time `json:"started"`
	Profile   string    `json:"profile"`
	Workspace string    `json:"workspace,omitempty"`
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
	entry   Entry
}

type journalWriter struct {
	writing sync.Mutex
	mu      sync.Mutex
	waiting []record
}

// Record adds an entry to a session's journal. It does not wait for the disk.
func (s *Store) Record(session Session, entry Entry) {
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
	if err != nil {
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

// Journal returns a session's latest entries in order, or all of them for 0.
func (s *Store) Journal(session string, latest int) ([]Entry, error) {
	if err := s.flush(); err != nil {
		return nil, err
	}
	var entries []Entry
	err := s.db.View(func(tx *bolt.Tx) error {
		steps := tx.Bucket(journalBucket).Bucket([]byte(session))
		if steps == nil {
			return nil
		}
		cursor := steps.Cursor()
		for step, data := cursor.Last(); step != nil && (latest == 0 || len(entries) < latest); step, data = cursor.Prev() {
			var entry Entry
			if err := json.Unmarshal(data, &entry); err != nil {
				return fmt.Errorf("the journal of %s is damaged: %w", session, err)
			}
			entries = append(entries, entry)
		}
		return nil
	})
	slices.Reverse(entries)
	return entries, err
}
