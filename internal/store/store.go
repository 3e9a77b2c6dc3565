// Package store keeps what outlives the daemon, in one bbolt file.
package store

import (
	"errors"
	"fmt"
	"strconv"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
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
)

// Store is the open file. Only one process may hold it.
type Store struct {
	db       *bolt.DB
	journal  journalWriter
	counters counters
}

// Open opens or creates the file. It refuses a file from a newer qz without changing it.
func Open(path string) (*Store, error) {
	db, err := bolt.Open(path, 0o600, &bolt.Options{Timeout: 3 * time.Second})
	if errors.Is(err, bolterrors.ErrTimeout) {
		return nil, fmt.Errorf("%s is held by another process", path)
	} else if err != nil {
		return nil, fmt.Errorf("cannot open %s: %w", path, err)
	}
	s := &Store{db: db}
	err = db.Update(func(tx *bolt.Tx) error {
		if err := prepare(tx); err != nil {
			return err
		}
		return s.counters.load(tx)
	})
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", path, err), db.Close())
	}
	return s, nil
}

func prepare(tx *bolt.Tx) error {
	meta, err := tx.CreateBucketIfNotExists(metaBucket)
	if err != nil {
		return err
	}
	if stored := meta.Get(formatKey); stored != nil {
		if found, err := strconv.Atoi(string(stored)); err != nil || found > format {
			return fmt.Errorf("it has format %s and this qz reads up to %d; upgrade qz", stored, format)
		}
	}
	for _, name := range [][]byte{countersBucket, sessionsBucket, journalBucket, tablesBucket, tasksBucket} {
		if _, err := tx.CreateBucketIfNotExists(name); err != nil {
			return err
		}
	}
	return meta.Put(formatKey, []byte(strconv.Itoa(format)))
}

// Close writes what is still buffered and releases the file.
func (s *Store) Close() error {
	return errors.Join(s.flush(), s.closeCounters(), s.db.Close())
}
