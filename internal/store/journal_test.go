package store

import (
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// limitSize makes every write fail that needs a larger file, as a full disk does. 0 lifts the limit.
func limitSize(s *Store, bytes int) {
	s.db.writing.Lock()
	defer s.db.writing.Unlock()
	s.db.current.Load().bolt.MaxSize = bytes
}

// recordChecks records checks of 64 KB. The first of them fails.
func recordChecks(s *Store, about *Session, count int) {
	for nth := range count {
		about.Begun++
		entry := Entry{Step: about.Begun, Kind: KindCheck, Text: strings.Repeat("x", 64<<10)}
		if nth == 0 {
			entry.Code = "EXPECTATION_FAILED"
		}
		about.Count(entry)
		s.Record(*about, &entry)
	}
}

func gapOf(s *Store) (steps int, gap *Gap) {
	about, entries, err := s.SessionAndJournal("s1", Span{})
	return len(entries), GapIn(must(entries, err), about.FailedChecks)
}

func TestStepsWaitForRoomOnTheDisk(t *testing.T) {
	reopen(t, filepath.Join(t.TempDir(), "qz.db"), func(s *Store) {
		limitSize(s, 1)
		recordChecks(s, &Session{ID: "s1"}, 3)
		if steps, gap := gapOf(s); steps != 3 || gap != nil || s.JournalFailure() == nil {
			t.Errorf("%d steps, the gap %q, and the failure %v", steps, gap, s.JournalFailure())
		}
		limitSize(s, 0)
		for deadline := time.Now().Add(time.Minute); s.JournalFailure() != nil; time.Sleep(10 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatal("the write was not tried again")
			}
		}
		reopen(t, crashCopy(t, s), func(later *Store) {
			if steps, gap := gapOf(later); steps != 3 || gap != nil {
				t.Errorf("the disk has %d steps, and the gap %q", steps, gap)
			}
		})
	})
}

func TestWhatMemoryCannotHoldIsAGap(t *testing.T) {
	path := filepath.Join(t.TempDir(), "qz.db")
	want := func(s *Store) {
		const lacks = "The journal lacks 5 steps (1 to 5), including 1 failed check."
		if steps, gap := gapOf(s); steps != 260 || gap.String() != lacks {
			t.Errorf("%d steps, and the gap %q", steps, gap)
		}
	}
	reopen(t, path, func(s *Store) {
		limitSize(s, 1)
		recordChecks(s, &Session{ID: "s1"}, 260)
		want(s)
	})
	reopen(t, path, want)
}

func TestAJournalWhoseEndWasNeverWrittenSaysSo(t *testing.T) {
	reopen(t, filepath.Join(t.TempDir(), "qz.db"), func(s *Store) {
		about := Session{ID: "s1", Open: true, Begun: 2, Running: []int{1}, Steps: 1}
		s.Record(about, &Entry{Step: 2, Kind: KindCheck})
		if steps, gap := gapOf(s); steps != 1 || gap != nil {
			t.Errorf("a live session has %d steps, and the gap %q", steps, gap)
		}
		limitSize(s, 1)
		recordChecks(s, &about, 1)
		reopen(t, crashCopy(t, s), func(later *Store) {
			if _, gap := gapOf(later); gap == nil || !gap.CutOff || len(gap.Steps) != 1 {
				t.Errorf("the gap is %q", gap)
			}
		})
	})
}
