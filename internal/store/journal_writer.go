package store

import (
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	bolt "go.etcd.io/bbolt"

	"qz/internal/files/atomicfile"
)

const (
	// batchDelay keeps a disk sync out of every click. A crash loses at most this much of the journal.
	batchDelay = 200 * time.Millisecond
	retryDelay = 2 * time.Second
	// These limit what waits in memory while writes fail. The oldest goes first, and is then a gap in its journal.
	mostWaitingBytes, mostWaitingSessions = 16 << 20, 1000

	unwrittenName, unwrittenVersion = "unwritten.json", 1
)

// backlog is what waits to be written. If the store has to close with one, it is the content of unwritten.json.
type backlog struct {
	Version  int                `json:"version"`
	Sessions map[string]Session `json:"sessions"`
	Entries  []waitingEntry     `json:"entries"`
}

type waitingEntry struct {
	Session string          `json:"session"`
	Step    int             `json:"step"`
	Entry   json.RawMessage `json:"entry"`
}

type journalWriter struct {
	// writing is held while a batch is neither in `waiting` nor on disk, and by readers, who must not miss it.
	writing sync.Mutex

	mu      sync.Mutex
	waiting backlog
	// bytes is the size of the entries that wait.
	bytes int
	// live holds the sessions that are Open in this process.
	live map[string]Session
	// failure is why the latest write failed.
	failure error
	// next is set while a write is planned.
	next *time.Timer
	// hasFile is true while unwritten.json holds something that the store does not.
	hasFile, closed bool
}

// Record adds an entry to a session's journal, without waiting for the disk. With a nil entry it writes only
// the session. What cannot be written is tried again.
func (s *Store) Record(session Session, entry *Entry) {
	var data []byte
	if entry != nil {
		var err error
		if data, err = json.Marshal(entry); err != nil {
			slog.Error("a step is lost", "session", session.ID, "step", entry.Step, "error", err)
		}
	}
	j := &s.journal
	j.mu.Lock()
	defer j.mu.Unlock()
	j.waiting.Sessions[session.ID] = session
	if session.Open {
		j.live[session.ID] = session
	} else {
		delete(j.live, session.ID)
	}
	if data != nil {
		j.waiting.Entries = append(j.waiting.Entries, waitingEntry{session.ID, entry.Step, data})
		j.bytes += len(data)
	}
	if j.failure != nil {
		j.trim()
	}
	s.planWrite(batchDelay)
}

// JournalFailure returns why steps are waiting in memory, or nil if the latest write succeeded.
func (s *Store) JournalFailure() error {
	s.journal.mu.Lock()
	defer s.journal.mu.Unlock()
	return s.journal.failure
}

// planWrite does nothing if a write is planned already. The caller holds `mu`.
func (s *Store) planWrite(delay time.Duration) {
	j := &s.journal
	if j.next != nil || j.closed {
		return
	}
	j.next = time.AfterFunc(delay, func() {
		j.mu.Lock()
		j.next = nil
		j.mu.Unlock()
		_ = s.flush() // It logs a failure, and plans the next try.
	})
}

// trim keeps the backlog within its limits. The caller holds `mu`.
func (j *journalWriter) trim() {
	for j.bytes > mostWaitingBytes {
		j.bytes -= len(j.waiting.Entries[0].Entry)
		j.waiting.Entries[0] = waitingEntry{}
		j.waiting.Entries = j.waiting.Entries[1:]
	}
	if extra := len(j.waiting.Sessions) - mostWaitingSessions; extra > 0 {
		byAge := func(a, b Session) int { return a.Last.Compare(b.Last) }
		for _, oldest := range slices.SortedFunc(maps.Values(j.waiting.Sessions), byAge)[:extra] {
			delete(j.waiting.Sessions, oldest.ID)
		}
	}
}

func (s *Store) flush() error {
	s.journal.writing.Lock()
	defer s.journal.writing.Unlock()
	return s.writeWaiting()
}

// settleJournal writes what waits, and keeps further writes back until `done` is called. While writes fail, it leaves
// the next try to the timer, because the panel reads many times a second.
func (s *Store) settleJournal() (done func()) {
	s.journal.writing.Lock()
	if s.JournalFailure() == nil {
		_ = s.writeWaiting() // Readers also see what still waits.
	}
	return s.journal.writing.Unlock
}

// writeWaiting writes the backlog, or else keeps it. The caller holds `writing`.
func (s *Store) writeWaiting() error {
	j := &s.journal
	j.mu.Lock()
	batch, bytes := j.waiting, j.bytes
	j.waiting, j.bytes = backlog{Sessions: map[string]Session{}}, 0
	j.mu.Unlock()
	if len(batch.Sessions) == 0 {
		return nil
	}
	err := s.db.Update(batch.write)
	j.mu.Lock()
	defer j.mu.Unlock()
	if err != nil && j.failure == nil {
		slog.Error("the journal cannot be written, and waits in memory", "error", err)
	}
	j.failure = err
	if err == nil {
		j.hasFile = j.hasFile && os.Remove(s.beside(unwrittenName)) != nil
		return nil
	}
	maps.Copy(batch.Sessions, j.waiting.Sessions)
	batch.Entries = append(batch.Entries, j.waiting.Entries...)
	j.waiting, j.bytes = batch, j.bytes+bytes
	j.trim()
	s.planWrite(retryDelay)
	return err
}

func (b backlog) write(tx *bolt.Tx) error {
	journals := tx.Bucket(journalBucket)
	for id, about := range b.Sessions {
		if err := putJSON(tx.Bucket(sessionsBucket), []byte(id), about); err != nil {
			return err
		}
		if _, err := journals.CreateBucketIfNotExists([]byte(id)); err != nil {
			return err
		}
	}
	for _, each := range b.Entries {
		// A session that was trimmed before its first write has no journal.
		if steps := journals.Bucket([]byte(each.Session)); steps != nil {
			if err := steps.Put(stepKey(each.Step), each.Entry); err != nil {
				return err
			}
		}
	}
	return nil
}

// heldOf returns what memory holds of a session's journal.
func (j *journalWriter) heldOf(id string) journalView {
	j.mu.Lock()
	defer j.mu.Unlock()
	view := journalView{waiting: map[int]json.RawMessage{}}
	if about, isLive := j.live[id]; isLive {
		view.about, view.isLive = &about, true
	} else if about, waits := j.waiting.Sessions[id]; waits {
		view.about = &about
	}
	for _, each := range j.waiting.Entries {
		if each.Session == id {
			view.waiting[each.Step] = each.Entry
		}
	}
	return view
}

func (j *journalWriter) copySessions(into map[string]Session) {
	j.mu.Lock()
	defer j.mu.Unlock()
	maps.Copy(into, j.waiting.Sessions)
	maps.Copy(into, j.live)
}

// loadUnwritten takes over the backlog with which the store was last closed.
func (s *Store) loadUnwritten() error {
	j := &s.journal
	j.waiting, j.live = backlog{Sessions: map[string]Session{}}, map[string]Session{}
	if err := s.readBeside(unwrittenName, unwrittenVersion, &j.waiting); err != nil {
		return err
	}
	j.hasFile = len(j.waiting.Sessions) > 0
	if !j.hasFile {
		j.waiting = backlog{Sessions: map[string]Session{}}
	}
	for _, each := range j.waiting.Entries {
		j.bytes += len(each.Entry)
	}
	return nil
}

// closeJournal writes the backlog into the store or, failing that, beside it.
func (s *Store) closeJournal() error {
	j := &s.journal
	j.writing.Lock()
	defer j.writing.Unlock()
	failure := s.writeWaiting()
	j.mu.Lock()
	defer j.mu.Unlock()
	j.closed = true
	if j.next != nil {
		j.next.Stop()
	}
	if failure == nil {
		return nil
	}
	j.waiting.Version = unwrittenVersion
	data, err := json.Marshal(j.waiting)
	if err == nil {
		err = atomicfile.Write(s.beside(unwrittenName), data)
	}
	if err != nil {
		return fmt.Errorf("%d steps of the journal are lost: %w", len(j.waiting.Entries), errors.Join(failure, err))
	}
	return nil
}
