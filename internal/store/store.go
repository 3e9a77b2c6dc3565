// Package store keeps what outlives the daemon, in one bbolt file.
package store

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	bolt "go.etcd.io/bbolt"

	"qz/internal/files/atomicfile"
)

// format is the version of the file's layout, described in docs/storage.md.
const format = 1

var (
	metaBucket     = []byte("meta")
	countersBucket = []byte("counters")
	sessionsBucket = []byte("sessions")
	journalBucket  = []byte("journal")
	tablesBucket   = []byte("tables")
	tasksBucket    = []byte("tasks")
	formatKey      = []byte("format")

	dataBuckets = [][]byte{countersBucket, sessionsBucket, journalBucket, tablesBucket, tasksBucket}
)

// Store is the open file. Only one process may hold it.
type Store struct {
	db       *database
	journal  journalWriter
	counters counters
}

// Open opens or creates the file. It refuses a file from a newer qz without changing it.
// A damaged file is not changed either: the store then only gives ids and holds new journals in memory.
func Open(path string) (*Store, error) {
	s := &Store{db: &database{path: path}}
	if err := s.open(); err != nil {
		if c := s.db.current.Load(); c != nil {
			err = errors.Join(err, c.close())
		}
		return nil, fmt.Errorf("cannot open %s: %w", path, err)
	}
	return s, nil
}

func (s *Store) open() error {
	bounds, err := s.readIDs()
	if err != nil {
		return err
	}
	if err := s.loadUnwritten(); err != nil {
		return err
	}
	found, err := glance(s.db.path)
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return err
	case err == nil && found.problem != "":
		s.db.current.Store(&connection{})
		_ = s.db.condemn(s.db.current.Load(), found.problem)
	default:
		if err := s.db.connect(); err != nil {
			return err
		}
		if err := s.ensurePrepared(); err != nil && s.Damage() == nil {
			return err
		}
	}
	if err := s.startCounters(bounds, found); err != nil {
		return err
	}
	_ = s.flush() // What cannot be written yet keeps waiting.
	return nil
}

// Damage returns what is wrong with the file, or nil if nothing has shown. Tables and tasks fail with this error.
func (s *Store) Damage() *Damage { return s.db.damage() }

// beside returns the path of another file in the store's folder.
func (s *Store) beside(name string) string { return filepath.Join(filepath.Dir(s.db.path), name) }

// readBeside reads a JSON file of the store's folder. It sets aside one that is damaged, because qz can do without.
func (s *Store) readBeside(name string, version int, value any) error {
	path := s.beside(name)
	if data, err := os.ReadFile(path); err == nil && !json.Valid(data) {
		slog.Error("a damaged file is set aside", "path", path+".damaged")
		return os.Rename(path, path+".damaged")
	}
	_, err := atomicfile.ReadJSON(path, version, value)
	return err
}

func errNewer(stored []byte) error {
	return fmt.Errorf("it has format %s and this qz reads up to %d; upgrade qz", stored, format)
}

// ensurePrepared writes only if something is lacking, so that a full disk does not keep the store from opening.
func (s *Store) ensurePrepared() error {
	isPrepared := false
	err := s.db.View(func(tx *bolt.Tx) error {
		meta := tx.Bucket(metaBucket)
		isPrepared = meta != nil && string(meta.Get(formatKey)) == strconv.Itoa(format) &&
			!slices.ContainsFunc(dataBuckets, func(name []byte) bool { return tx.Bucket(name) == nil })
		return nil
	})
	if err != nil || isPrepared {
		return err
	}
	return s.db.Update(prepare)
}

func prepare(tx *bolt.Tx) error {
	meta, err := tx.CreateBucketIfNotExists(metaBucket)
	if err != nil {
		return err
	}
	if stored := meta.Get(formatKey); stored != nil {
		if found, err := strconv.Atoi(string(stored)); err != nil || found > format {
			return errNewer(stored)
		}
	}
	for _, name := range dataBuckets {
		if _, err := tx.CreateBucketIfNotExists(name); err != nil {
			return err
		}
	}
	return meta.Put(formatKey, []byte(strconv.Itoa(format)))
}

// Close writes what is still buffered and releases the file.
func (s *Store) Close() error {
	return errors.Join(s.closeJournal(), s.closeCounters(), s.db.current.Load().close())
}
