package store

import (
	"encoding/binary"
	"errors"
	"maps"
	"sync"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"qz/internal/files/atomicfile"
)

const (
	// reservedNumbers is how far a counter on disk runs ahead of the numbers given. A crash skips at most this many.
	reservedNumbers = 100
	// fewestReserved is the number left at which more are reserved in the background.
	fewestReserved = 80
	// unknownBound is where a counter goes on if both of its copies are lost: far above what most stores reach.
	unknownBound = 100_000

	idsName, idsVersion = "ids.json", 1
)

// usualCounters get their first numbers reserved as the store opens.
var usualCounters = []string{"tab", "session", "task"}

// counters give out numbers from memory. The file holds an upper bound for each, so none repeats after a crash.
type counters struct {
	mu     sync.Mutex
	byName map[string]*counter
	closed bool

	// saving guards bounds, which is what the disk is to hold.
	saving sync.Mutex
	bounds map[string]uint64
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

// idsFile is the content of ids.json, a second copy of the bounds, which outlives damage to the store.
type idsFile struct {
	Version int               `json:"version"`
	Bounds  map[string]uint64 `json:"bounds"`
}

func (s *Store) readIDs() (map[string]uint64, error) {
	kept := idsFile{Bounds: map[string]uint64{}}
	err := s.readBeside(idsName, idsVersion, &kept)
	return kept.Bounds, err
}

// startCounters goes on from the higher of the two copies, and reserves numbers for the usual counters.
// `found` is what a look at the file showed, or nil if there was no file.
func (s *Store) startCounters(copied map[string]uint64, found *inspection) error {
	c := &s.counters
	c.byName, c.bounds = map[string]*counter{}, map[string]uint64{}
	raise := func(name string, bound uint64) {
		one := c.named(name)
		one.last = max(one.last, bound)
		one.reserved, c.bounds[name] = one.last, one.last
	}
	for name, bound := range copied {
		raise(name, bound)
	}
	err := s.db.View(func(tx *bolt.Tx) error {
		return tx.Bucket(countersBucket).ForEach(func(name, stored []byte) error {
			if len(stored) == 8 {
				raise(string(name), binary.BigEndian.Uint64(stored))
			}
			return nil
		})
	})
	if err != nil && s.Damage() == nil {
		return err
	}
	ahead := map[string]uint64{}
	for _, name := range usualCounters {
		if err != nil && found != nil {
			raise(name, found.boundOf(name, copied))
		}
		ahead[name] = c.named(name).last + reservedNumbers
	}
	for name, bound := range ahead {
		c.named(name).reserved = bound
	}
	return s.writeBounds(ahead)
}

// boundOf returns where a counter of a damaged file goes on, unless its copy is higher.
func (in *inspection) boundOf(name string, copied map[string]uint64) uint64 {
	bound, isReadable := in.counters[name]
	if _, isCopied := copied[name]; isCopied {
		return bound
	} else if isReadable {
		// The last write may be lost, and may have reserved numbers.
		return bound + reservedNumbers
	}
	return unknownBound
}

// writeBounds changes some bounds in both copies. One copy is enough, because the higher one counts.
func (s *Store) writeBounds(changed map[string]uint64) error {
	s.counters.saving.Lock()
	defer s.counters.saving.Unlock()
	bounds := s.counters.bounds
	maps.Copy(bounds, changed)
	err := s.db.Update(func(tx *bolt.Tx) error {
		for name, bound := range bounds {
			if err := putCounter(tx, name, bound); err != nil {
				return err
			}
		}
		return nil
	})
	copyErr := atomicfile.WriteJSON(s.beside(idsName), idsFile{idsVersion, bounds})
	if err != nil && copyErr != nil {
		return errors.Join(err, copyErr)
	}
	return nil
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
	err := s.writeBounds(map[string]uint64{name: bound})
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
	return s.writeBounds(last)
}
