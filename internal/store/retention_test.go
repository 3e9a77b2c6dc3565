package store

import (
	"path/filepath"
	"slices"
	"testing"
	"time"

	"qz/internal/table"
)

func TestRetentionTakesTheOldestAndSparesTables(t *testing.T) {
	reopen(t, filepath.Join(t.TempDir(), "qz.db"), func(s *Store) {
		for id, days := range map[string]time.Duration{"s1": 50, "s2": 40, "s3": 2, "s4": 1} {
			s.Record(Session{ID: id, Last: time.Now().Add(-days * 24 * time.Hour)}, &Entry{Step: 1})
			if err := s.KeepPicture(id, 1, 0, make([]byte, 100_000)); err != nil {
				t.Fatal(err)
			}
		}
		batch := Batch{Rows: []table.Row{{{Column: "a", Value: table.Text("1")}}}}
		if _, err := s.Tables("").Put(t.Context(), "kept", batch); err != nil {
			t.Fatal(err)
		}
		for _, each := range []struct {
			bytes    int64
			left     []string
			pictures int
		}{
			{1e6, []string{"s4", "s3", "s1"}, 1},
			{250_000, []string{"s4", "s1"}, 1},
			{1, []string{"s1"}, 0},
		} {
			isLive := func(id string) bool { return id == "s1" }
			if err := s.Prune(Retention{30 * 24 * time.Hour, each.bytes}, isLive); err != nil {
				t.Fatal(err)
			}
			sessions, _ := s.Sessions()
			hasID := func(kept Session, id string) bool { return kept.ID == id }
			if !slices.EqualFunc(sessions, each.left, hasID) || len(s.PicturesOf("s1", 1)) != each.pictures {
				t.Errorf("within %d bytes, these are left: %v", each.bytes, sessions)
			}
		}
		if tables, err := s.Tables("").List(); len(tables) != 1 || tables[0].Rows != 1 || s.PicturesOf("s2", 1) != nil {
			t.Errorf("the tables are %v: %v", tables, err)
		}
	})
}
