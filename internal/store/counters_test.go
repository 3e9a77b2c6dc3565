package store

import (
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"
)

func mustNext(t *testing.T, s *Store, counter string) int {
	t.Helper()
	next, err := s.Next(counter)
	if err != nil {
		t.Error(err)
	}
	return next
}

func TestNextDoesNotWaitForAWrite(t *testing.T) {
	reopen(t, filepath.Join(t.TempDir(), "qz.db"), func(s *Store) {
		write, err := s.db.current.Load().bolt.Begin(true)
		if err != nil {
			t.Fatal(err)
		}
		numbered := make(chan struct{})
		go func() {
			defer close(numbered)
			for want := 1; want <= 50; want++ {
				for _, counter := range []string{"tab", "session", "task"} {
					if got := mustNext(t, s, counter); got != want {
						t.Errorf("%s %d got the number %d", counter, want, got)
					}
				}
			}
		}()
		select {
		case <-numbered:
		case <-time.After(20 * time.Second):
			t.Error("Next waits for the open write transaction")
		}
		if err := write.Rollback(); err != nil {
			t.Error(err)
		}
		<-numbered
	})
}

// crashCopy copies the file as a crash at this moment would leave it.
func crashCopy(t *testing.T, s *Store) string {
	t.Helper()
	// Holding the write lock keeps the file from changing during the copy.
	write, err := s.db.current.Load().bolt.Begin(true)
	if err != nil {
		t.Fatal(err)
	}
	defer write.Rollback() //nolint:errcheck // Nothing was written.
	data, err := os.ReadFile(s.db.path)
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "qz.db")
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestNoNumberIsGivenAgainAfterACrash(t *testing.T) {
	reopen(t, filepath.Join(t.TempDir(), "qz.db"), func(s *Store) {
		last := 0
		for _, more := range []int{1, 30, 250} {
			for range more {
				last = mustNext(t, s, "tab")
			}
			reopen(t, crashCopy(t, s), func(recovered *Store) {
				if next := mustNext(t, recovered, "tab"); next <= last || next > last+101 {
					t.Errorf("after %d and a crash comes %d", last, next)
				}
			})
		}
	})
}

func TestConcurrentCallersGetConsecutiveNumbers(t *testing.T) {
	const callers, each = 8, 60
	path := filepath.Join(t.TempDir(), "qz.db")
	reopen(t, path, func(s *Store) {
		var given sync.Map
		var calling sync.WaitGroup
		for range callers {
			calling.Go(func() {
				for range each {
					if number, repeated := given.LoadOrStore(mustNext(t, s, "other"), true); repeated {
						t.Errorf("%v was given twice", number)
					}
				}
			})
		}
		calling.Wait()
	})
	reopen(t, path, func(s *Store) {
		if next := mustNext(t, s, "other"); next != callers*each+1 {
			t.Errorf("after a restart comes %d", next)
		}
	})
}
