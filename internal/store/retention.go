package store

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	bolt "go.etcd.io/bbolt"
)

// Retention is how much of the journal is kept. It never touches tables.
type Retention struct {
	Age   time.Duration
	Bytes int64
}

// Prune removes the sessions that are too old and then, oldest first, those that do not fit.
// A session that is still `live` loses only pictures, and only if nothing else makes room.
func (s *Store) Prune(keep Retention, live func(session string) bool) error {
	sessions, err := s.Sessions()
	if err != nil || s.Damage() != nil {
		return err
	}
	sizes, total := map[string]int64{}, int64(0)
	for _, each := range sessions {
		sizes[each.ID] = s.sizeOf(each.ID)
		total += sizes[each.ID]
	}
	slices.Reverse(sessions)
	for _, each := range sessions {
		if live(each.ID) || (total <= keep.Bytes && time.Since(each.Last) <= keep.Age) {
			continue
		}
		if err := s.remove(each.ID); err != nil {
			return err
		}
		total -= sizes[each.ID]
	}
	for _, each := range sessions {
		for _, file := range s.pictureFiles(each.ID) {
			if total > keep.Bytes && os.Remove(filepath.Join(s.pictureFolder(each.ID), file.Name())) == nil {
				total -= file.Size()
			}
		}
	}
	return s.pruneTasks(keep.Age)
}

// pictureFiles lists a session's pictures, oldest first.
func (s *Store) pictureFiles(session string) (files []os.FileInfo) {
	entries, _ := os.ReadDir(s.pictureFolder(session))
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b os.FileInfo) int { return a.ModTime().Compare(b.ModTime()) })
	return files
}

func (s *Store) sizeOf(session string) (size int64) {
	for _, file := range s.pictureFiles(session) {
		size += file.Size()
	}
	_ = s.db.View(func(tx *bolt.Tx) error {
		if steps := tx.Bucket(journalBucket).Bucket([]byte(session)); steps != nil {
			stats := steps.Stats()
			size += int64(stats.LeafAlloc + stats.BranchAlloc + stats.InlineBucketInuse)
		}
		return nil
	})
	return size
}

func (s *Store) remove(session string) error {
	if err := os.RemoveAll(s.pictureFolder(session)); err != nil {
		return err
	}
	return s.db.Update(func(tx *bolt.Tx) error {
		id := []byte(session)
		if tx.Bucket(journalBucket).Bucket(id) == nil {
			return tx.Bucket(sessionsBucket).Delete(id)
		}
		return errors.Join(tx.Bucket(sessionsBucket).Delete(id), tx.Bucket(journalBucket).DeleteBucket(id))
	})
}
