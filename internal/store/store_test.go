package store

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	bolt "go.etcd.io/bbolt"
)

func reopen(t *testing.T, path string, use func(*Store)) {
	t.Helper()
	s, err := Open(path)
	if err != nil {
		t.Fatal(err)
	}
	use(s)
	if err := s.Close(); err != nil {
		t.Fatal(err)
	}
}

func TestJournalAndCountersOutliveARestart(t *testing.T) {
	path := filepath.Join(t.TempDir(), "qz.db")
	for run := 1; run <= 2; run++ {
		reopen(t, path, func(s *Store) {
			if next, err := s.Next("tab"); next != run {
				t.Errorf("run %d: counter %d, %v", run, next, err)
			}
			for step := range 300 {
				entry := Entry{Step: (run-1)*300 + step + 1, Tool: "locate", Elements: []Element{{Role: "button", Row: "Ada"}}}
				s.Record(Session{ID: "s1"}, &entry)
			}
		})
	}
	reopen(t, path, func(s *Store) {
		entries, err := s.Journal("s1", Span{})
		if err != nil || len(entries) != 600 {
			t.Fatalf("%d entries, %v", len(entries), err)
		}
		for at, entry := range entries {
			if entry.Step != at+1 || entry.Elements[0].Row != "Ada" {
				t.Fatalf("entry %d is %+v", at, entry)
			}
		}
	})
}

func TestANewerFormatIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "qz.db")
	reopen(t, path, func(s *Store) {
		raise := func(tx *bolt.Tx) error { return tx.Bucket(metaBucket).Put(formatKey, []byte("2")) }
		if err := s.db.Update(raise); err != nil {
			t.Fatal(err)
		}
	})
	if s, err := Open(path); err == nil {
		t.Fatal(errors.Join(errors.New("it was opened"), s.Close()))
	} else if !strings.Contains(err.Error(), "has format 2 and this qz reads up to 1; upgrade qz") {
		t.Error(err)
	}
}
