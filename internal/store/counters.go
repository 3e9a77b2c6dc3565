package store

import (
	"encoding/binary"
	"errors"
	"sync"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

const (
	// reservedNumbers is how far a counter on disk runs ahead of the numbers given. A crash skips at most this many.
	reservedNumbers = 100
	// fewestReserved is the number left at which more are reserved in the background.
	fewestReserved = 80
)

// usualCounters get their first numbers reserved as the store opens.
var usualCounters = []string{"tab", "session", "task"}

// counters give out numbers from memory. The file holds an upper bound for each, so none repeats after a crash.
type counters struct {
	mu     sync.Mutex
	byName map[string]*counter
	closed bool
}

type counter struct {
	// last is the latest number given, and reserved is the bound on disk.
	last, reserved uint64
	// reserving is set while a higher bound is being written.
	reserving *reservation
}

// reservation is one background write. err may be read once done is closed.
type reservation struct {
	done chan struct{}
	err  error
}

func putCounter(tx *bolt.Tx, name string, value uint64) error {
	return tx.Bucket(countersBucket).Put([]byte(name), binary.BigEndian.AppendUint64(nil, value))
}

// load reads the stored counters, and reserves numbers for the usual ones.
func (c *counters) load(tx *bolt.Tx) error {
	c.byName = map[string]*counter{}
	err := tx.Bucket(countersBucket).ForEach(func(name, stored []byte) error {
		if len(stored) == 8 {
			bound := binary.BigEndian.Uint64(stored)
			c.byName[string(name)] = &counter{last: bound, reserved: bound}
		}
		return nil
	})
	for _, name := range usualCounters {
		one := c.named(name)
		one.reserved = one.last + reservedNumbers
		err = errors.Join(err, putCounter(tx, name, one.reserved))
	}
	return err
}

func (c *counters) named(name string) *counter {
	if c.byName[name] == nil {
		c.byName[name] = &counter{}
	}
	return c.byName[name]
}

// Next returns a number, from 1, that the named counter has never given, even before a restart or a crash.
// It waits for the disk only if all reserved numbers were used up during one long write.
func (s *Store) Next(counter string) (int, error) {
	for {
		number, pending := s.takeNumber(counter)
		if number > 0 {
			return number, nil
		}
		if pending == nil {
			return 0, bolterrors.ErrDatabaseNotOpen
		}
		<-pending.done
		if pending.err != nil {
			return 0, pending.err
		}
	}
}

// takeNumber returns a number, or else the reservation to wait for. A closed store returns neither.
func (s *Store) takeNumber(name string) (number int, pending *reservation) {
	s.counters.mu.Lock()
	defer s.counters.mu.Unlock()
	if s.counters.closed {
		return 0, nil
	}
	one := s.counters.named(name)
	if one.reserving == nil && one.reserved-one.last < fewestReserved {
		one.reserving = &reservation{done: make(chan struct{})}
		go s.reserve(name, one, one.last+reservedNumbers)
	}
	if one.last == one.reserved {
		return 0, one.reserving
	}
	one.last++
	return int(one.last), nil
}

func (s *Store) reserve(name string, one *counter, bound uint64) {
	err := s.db.Update(func(tx *bolt.Tx) error { return putCounter(tx, name, bound) })
	s.counters.mu.Lock()
	defer s.counters.mu.Unlock()
	if err == nil {
		one.reserved = bound
	}
	one.reserving.err = err
	close(one.reserving.done)
	one.reserving = nil
}

// closeCounters gives back the unused numbers, so that the next run continues without a gap.
func (s *Store) closeCounters() error {
	last := map[string]uint64{}
	var pending []*reservation
	s.counters.mu.Lock()
	s.counters.closed = true
	for name, one := range s.counters.byName {
		last[name] = one.last
		if one.reserving != nil {
			pending = append(pending, one.reserving)
		}
	}
	s.counters.byName = nil
	s.counters.mu.Unlock()
	if len(last) == 0 {
		return nil
	}
	for _, each := range pending {
		<-each.done
	}
	return s.db.Update(func(tx *bolt.Tx) (err error) {
		for name, number := range last {
			err = errors.Join(err, putCounter(tx, name, number))
		}
		return err
	})
}
