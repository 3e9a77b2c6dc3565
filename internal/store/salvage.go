package store

import (
	"bufio"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"slices"

	bolt "go.etcd.io/bbolt"

	"qz/internal/table"
)

// salvageBatchBytes limits one transaction, which bbolt holds in memory.
const salvageBatchBytes = 8 << 20

// salvager copies the sound records of a damaged file into a fresh one.
type salvager struct {
	*inspection
	checked *Checked
	fresh   *bolt.DB
	tx      *bolt.Tx
	batched int
	loose   *bufio.Writer
}

// salvage fills the fresh file beside checked.Path, and writes the rows that have no table into `looseFile`.
func salvage(ctx context.Context, checked *Checked, looseFile string) (err error) {
	damaged, err := os.Open(checked.Path)
	if err != nil {
		return err
	}
	defer damaged.Close()
	loose, err := os.OpenFile(looseFile, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	s := &salvager{checked: checked, loose: bufio.NewWriter(loose)}
	defer func() {
		err = errors.Join(err, s.loose.Flush(), loose.Close())
		if checked.LooseRows == 0 {
			os.Remove(looseFile)
		} else {
			checked.LooseFile = looseFile
		}
	}()
	if s.inspection, err = newInspection(damaged, true); err != nil {
		return err
	}
	if s.fresh, err = openFresh(checked.Path); err != nil {
		return err
	}
	return errors.Join(s.copyAll(ctx), s.fresh.Close())
}

func (s *salvager) copyAll(ctx context.Context) (err error) {
	if s.tx, err = s.fresh.Begin(true); err != nil {
		return err
	}
	defer func() { _ = s.tx.Rollback() }() // After a commit, there is nothing to roll back.
	s.keep = s.copy
	for _, stage := range []func() error{
		func() error { return prepare(s.tx) },
		func() error { return s.run(ctx) },
		func() error { return s.copyStrayPages(ctx) },
		s.mendTables,
		s.mendSessions,
	} {
		if err := stage(); err != nil {
			return err
		}
	}
	isUnnamed := func(lost hole) bool { return len(lost.bucket) < 2 }
	if len(s.headers) < 2 || s.header != s.headers[0] || slices.ContainsFunc(s.holes, isUnnamed) {
		s.checked.MayLackMore = true
	}
	return s.tx.Commit()
}

// copy writes a record or, with a nil key, makes a bucket.
func (s *salvager) copy(path bucketPath, key, value []byte, sequence uint64) error {
	if key != nil && path.holds() == rowRecord && s.tables[path[1]].about == nil {
		return s.keepLoose(key, value)
	}
	bucket, err := s.tx.CreateBucketIfNotExists([]byte(path[0]))
	for _, name := range path[1:] {
		if err == nil {
			bucket, err = bucket.CreateBucketIfNotExists([]byte(name))
		}
	}
	if err != nil {
		return err
	} else if key == nil {
		return bucket.SetSequence(sequence)
	}
	bucket.FillPercent = 0.95
	if err := bucket.Put(key, value); err != nil {
		return err
	}
	if s.batched += len(value) + elementBytes; s.batched < salvageBatchBytes {
		return nil
	}
	if err := s.tx.Commit(); err != nil {
		return err
	}
	next, err := s.fresh.Begin(true)
	if err == nil {
		s.tx, s.batched = next, 0
	}
	return err
}

// copyStrayPages looks for rows and steps on the pages that a lost page led to.
func (s *salvager) copyStrayPages(ctx context.Context) error {
	for _, id := range s.strayPages() {
		if err := ctx.Err(); err != nil {
			return err
		}
		content, err := s.page(id)
		if err != nil || content.kind() != leafPage {
			continue
		}
		all, _ := content.elements(keyRange{})
		for _, one := range all {
			if err := s.copyStray(one); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *salvager) copyStray(one element) error {
	if one.isBucket || len(one.key) != 8 || len(one.value) == 0 {
		s.checked.MayLackMore = true
		return nil
	}
	isRow := s.acceptRow(&foundTable{}, one.key, one.value)
	kind := stepRecord
	if isRow {
		kind = rowRecord
	}
	if home := s.homeOf(one.key, kind); home != nil && s.accept(home, one.key, one.value) {
		return s.copy(home, one.key, one.value, 0)
	} else if isRow {
		return s.keepLoose(one.key, one.value)
	}
	return nil
}

// homeOf returns the only bucket that a stray record can be from, or nil. A page does not say whose it is.
// Without the list of free pages, it could also be an old copy, with rows that were since changed or deleted.
func (s *salvager) homeOf(key []byte, kind recordKind) (home bucketPath) {
	top, otherTop := journalBucket, tablesBucket
	if kind == rowRecord {
		top, otherTop = otherTop, top
	}
	if !s.hasFreeList {
		return nil
	}
	for _, lost := range s.holes {
		switch {
		case lost.bucket.holds() != kind:
			// The lost part may have held other buckets of this kind.
			if (lost.bucket.holds() == otherRecord && !lost.bucket.startsWith(otherTop)) || lost.bucket.startsWith(top) {
				return nil
			}
		case !lost.keys.holds(key):
		case home != nil && !slices.Equal(home, lost.bucket):
			return nil
		default:
			home = lost.bucket
		}
	}
	return home
}

// keepLoose writes a row as a line of JSON: its number, and its cells under the numbers of their columns.
func (s *salvager) keepLoose(key, value []byte) error {
	row, err := numberedColumns().decode(value, nil)
	if err != nil {
		return err
	}
	number, _ := json.Marshal(binary.BigEndian.Uint64(key))
	line, err := json.Marshal(append(table.Row{{Column: "row", Value: number}}, row...))
	if err != nil {
		return err
	}
	s.checked.LooseRows++
	_, err = s.loose.Write(append(line, '\n'))
	return err
}

// mendTables makes each table's total fit its rows, and removes a table whose columns are lost.
func (s *salvager) mendTables() error {
	tables := s.tx.Bucket(tablesBucket)
	for _, name := range slices.Sorted(maps.Keys(s.tables)) {
		found := s.tables[name]
		if found.about == nil {
			s.checked.LostTables = append(s.checked.LostTables, name)
			if err := tables.DeleteBucket([]byte(name)); err != nil {
				return err
			}
			continue
		}
		about, bucket := *found.about, tables.Bucket([]byte(name))
		s.checked.Tables = append(s.checked.Tables, CheckedTable{name, found.rows, max(about.Rows-found.rows, 0)})
		about.Rows = found.rows
		rows, err := bucket.CreateBucketIfNotExists(rowsBucket)
		if err != nil {
			return err
		}
		if last, _ := rows.Cursor().Last(); last != nil {
			err = rows.SetSequence(max(rows.Sequence(), binary.BigEndian.Uint64(last)))
		}
		if err := errors.Join(err, putJSON(bucket, aboutKey, about)); err != nil {
			return err
		}
	}
	return nil
}

// mendSessions describes each journal whose session is lost, and counts the steps that are lost.
func (s *salvager) mendSessions() error {
	sessions, journals := s.tx.Bucket(sessionsBucket), s.tx.Bucket(journalBucket)
	err := journals.ForEachBucket(func(id []byte) error {
		// A journal whose name is garbled cannot be asked for. Its session shows the steps as missing.
		if sessions.Get(id) != nil || !sessionID.Match(id) {
			return nil
		}
		// Nothing says how many steps it had, so it is left open.
		about := Session{ID: string(id), Title: "salvaged " + string(id), Open: true}
		err := journals.Bucket(id).ForEach(func(_, data []byte) error {
			var entry Entry
			err := json.Unmarshal(data, &entry)
			about.Count(upgrade(entry))
			about.Begun, about.Last = entry.Step, entry.Time
			if about.Started.IsZero() {
				about.Started = entry.Time
			}
			return err
		})
		return errors.Join(err, putJSON(sessions, id, about))
	})
	if err != nil {
		return err
	}
	return sessions.ForEach(func(id, data []byte) error {
		var about Session
		err := json.Unmarshal(data, &about)
		lost := about.Steps
		if steps := journals.Bucket(id); steps != nil {
			err = errors.Join(err, steps.ForEach(func(_, _ []byte) error { lost--; return nil }))
		}
		s.checked.LostSteps += max(lost, 0)
		return err
	})
}
