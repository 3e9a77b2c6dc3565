package store

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"qz/internal/table"
	"qz/internal/words"
)

// glanceTime limits the look at the file before it is opened. Damage beyond that shows when its page is read.
const glanceTime = time.Second

// recordKind is what the records of a bucket are.
type recordKind int

const (
	otherRecord recordKind = iota
	formatRecord
	counterRecord
	sessionRecord
	stepRecord
	taskRecord
	aboutRecord
	rowRecord
)

func (p bucketPath) holds() recordKind {
	switch {
	case len(p) == 1 && p.startsWith(metaBucket):
		return formatRecord
	case len(p) == 1 && p.startsWith(countersBucket):
		return counterRecord
	case len(p) == 1 && p.startsWith(sessionsBucket):
		return sessionRecord
	case len(p) == 1 && p.startsWith(tasksBucket):
		return taskRecord
	case len(p) == 2 && p.startsWith(journalBucket):
		return stepRecord
	case len(p) == 2 && p.startsWith(tablesBucket):
		return aboutRecord
	case len(p) == 3 && p.startsWith(tablesBucket) && p[2] == string(rowsBucket):
		return rowRecord
	}
	return otherRecord
}

// inspection reads a whole file without changing it.
type inspection struct {
	walk
	// isThorough makes it parse every record. Otherwise it looks only for zeros, which no JSON holds.
	isThorough bool
	// keep, if set, gets each bucket, with a nil key, and each sound record.
	keep func(path bucketPath, key, value []byte, sequence uint64) error

	counters map[string]uint64
	tables   map[string]*foundTable
	// newer is set for the file of a newer qz, whose records this one cannot judge.
	newer error
	// row is memory that each row reuses.
	row table.Row
}

type foundTable struct {
	// about is nil if it is lost.
	about *About
	rows  int
}

func newInspection(file *os.File, isThorough bool) (*inspection, error) {
	pages, err := readHeaders(file)
	in := &inspection{isThorough: isThorough, counters: map[string]uint64{}, tables: map[string]*foundTable{}}
	in.walk = walk{pageFile: pages, onBucket: in.bucket, onRecord: in.record}
	return in, err
}

// inspect returns an error only if it could not look, or if the file is of a newer format.
func inspect(ctx context.Context, path string, isThorough bool) (*inspection, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	in, err := newInspection(file, isThorough)
	if err != nil {
		return nil, err
	}
	return in, in.run(ctx)
}

// glance is a quick inspection, of as much as fits into glanceTime.
func glance(path string) (*inspection, error) {
	ctx, cancel := context.WithTimeout(context.Background(), glanceTime)
	defer cancel()
	in, err := inspect(ctx, path, false)
	if errors.Is(err, context.DeadlineExceeded) {
		return in, in.newer
	}
	return in, err
}

// DamageOf takes a quick look at a file that no process has open. It returns nil if it sees no damage.
func DamageOf(path string) *Damage {
	if in, err := glance(path); err == nil && in.problem != "" {
		return &Damage{Path: path, Cause: in.problem}
	}
	return nil
}

func (in *inspection) run(ctx context.Context) error {
	if err := in.walk.run(ctx); err != nil {
		return err
	}
	for name, found := range in.tables {
		if found.about == nil {
			in.note("table %s has no list of columns", words.Quote(name))
		} else if in.isThorough && found.rows < found.about.Rows {
			in.note("table %s has %d of its %d rows", words.Quote(name), found.rows, found.about.Rows)
		}
	}
	if stray := in.strayPages(); in.isThorough && len(stray) > 0 {
		in.note("nothing leads to page %d", stray[0])
	}
	return in.newer
}

func (in *inspection) bucket(path bucketPath, sequence uint64) error {
	if path.holds() == aboutRecord {
		in.tables[path[1]] = &foundTable{}
	}
	if in.keep == nil {
		return nil
	}
	return in.keep(path, nil, nil, sequence)
}

func (in *inspection) record(path bucketPath, key, value []byte) error {
	if !in.accept(path, key, value) {
		in.note("a record in %s is garbled", words.Quote(strings.Join(path, "/")))
		in.holes = append(in.holes, hole{path, keyRange{key, key}})
		return nil
	}
	if in.keep == nil {
		return nil
	}
	return in.keep(path, key, value, 0)
}

// accept reports whether a record is sound, and remembers what later ones are judged by.
func (in *inspection) accept(path bucketPath, key, value []byte) bool {
	switch path.holds() {
	case formatRecord:
		if bytes.Equal(key, formatKey) {
			found, err := strconv.Atoi(string(value))
			if err == nil && found > format {
				in.newer = errNewer(value)
			}
			return err == nil
		}
	case counterRecord:
		if len(value) == 8 {
			in.counters[string(key)] = binary.BigEndian.Uint64(value)
		}
		return len(value) == 8
	case sessionRecord:
		var about Session
		return in.parses(value, &about) && (!in.isThorough || about.ID == string(key))
	case stepRecord:
		var entry Entry
		return len(key) == 8 && in.parses(value, &entry) && (!in.isThorough || bytes.Equal(key, stepKey(entry.Step)))
	case taskRecord:
		return in.parses(value, &struct{}{})
	case aboutRecord:
		if bytes.Equal(key, aboutKey) {
			var about About
			if json.Unmarshal(value, &about) != nil || about.Name != path[1] {
				return false
			}
			in.tables[path[1]].about = &about
		}
	case rowRecord:
		return in.acceptRow(in.tables[path[1]], key, value)
	case otherRecord:
	}
	return len(path) > 0
}

func (in *inspection) parses(data []byte, into any) bool {
	if in.isThorough {
		return json.Unmarshal(data, into) == nil
	}
	return len(data) > 0 && bytes.IndexByte(data, 0) < 0
}

// numberedColumns decodes a row whose table is not known.
var numberedColumns = sync.OnceValue(func() *openTable {
	t := &openTable{}
	for at := range table.MostColumns {
		t.Columns = append(t.Columns, "column "+strconv.Itoa(at+1))
	}
	return t
})

func (in *inspection) acceptRow(found *foundTable, key, value []byte) bool {
	reader := numberedColumns()
	if found.about != nil {
		reader = &openTable{About: *found.about}
	}
	row, err := reader.decode(value, in.row)
	in.row = row
	isGarbled := func(cell table.Cell) bool {
		return len(cell.Value) == 0 || bytes.IndexByte(cell.Value, 0) >= 0 || (in.isThorough && !json.Valid(cell.Value))
	}
	if err != nil || len(key) != 8 || slices.ContainsFunc(row, isGarbled) {
		return false
	}
	found.rows++
	return true
}
