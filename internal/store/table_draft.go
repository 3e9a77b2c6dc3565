package store

import (
	"bytes"
	"context"
	"encoding/binary"
	"log/slog"

	bolt "go.etcd.io/bbolt"
)

const (
	// draftStep is how much one transaction adds to a draft. bbolt holds about three times that in memory.
	draftStep = 2 << 20
	// rowOverhead is about what bbolt needs for a row besides its cells.
	rowOverhead = 64
)

// draftsBucket holds the new version of a table while it is being written. No reader looks there.
var draftsBucket = []byte("drafts")

// draft is the new version of a table. It is written in many small transactions, since bbolt keeps all of one in
// memory. Other tables and the journal can be written between them.
type draft struct {
	ctx    context.Context
	tables Tables
	name   []byte
	// waiting holds the rows for the next transaction, and size counts their bytes.
	waiting [][]byte
	size    int
}

// replace has `fill` write a draft, and then puts that in the table's place in one transaction. If anything fails
// before then, the table is as it was. The caller must have locked the table.
func (ts Tables) replace(ctx context.Context, t *openTable, changed *Changed, fill func(*draft) error) error {
	defer ts.keepUnmapping()()
	d := &draft{ctx: ctx, tables: ts, name: []byte(t.Name)}
	err := ts.db.Update(d.create)
	if err == nil {
		err = fill(d)
	}
	if err == nil {
		err = d.flush()
	}
	if err == nil {
		err = ts.db.Update(func(tx *bolt.Tx) error {
			tables := tx.Bucket(tablesBucket)
			if err := deleteIfThere(tables, d.name); err != nil {
				return err
			}
			if err := tx.Bucket(draftsBucket).MoveBucket(d.name, tables); err != nil {
				return err
			}
			t.bucket = tables.Bucket(d.name)
			return t.finish(ctx, changed)
		})
	}
	if err != nil {
		discard := func(tx *bolt.Tx) error { return deleteIfThere(tx.Bucket(draftsBucket), d.name) }
		if err := ts.db.Update(discard); err != nil {
			slog.Warn("a failed import's draft stays until the next large import", "table", t.Name, "error", err)
		}
	}
	return err
}

func deleteIfThere(parent *bolt.Bucket, name []byte) error {
	if parent == nil || parent.Bucket(name) == nil {
		return nil
	}
	return parent.DeleteBucket(name)
}

// create makes the empty draft, and removes those that a crash has left.
func (d *draft) create(tx *bolt.Tx) error {
	drafts, err := tx.CreateBucketIfNotExists(draftsBucket)
	if err != nil {
		return err
	}
	var abandoned [][]byte
	cursor := drafts.Cursor()
	for name, _ := cursor.First(); name != nil; name, _ = cursor.Next() {
		if _, isLocked := lockedTables.Load(string(name)); !isLocked || bytes.Equal(name, d.name) {
			abandoned = append(abandoned, bytes.Clone(name))
		}
	}
	for _, name := range abandoned {
		if err := drafts.DeleteBucket(name); err != nil {
			return err
		}
	}
	bucket, err := drafts.CreateBucket(d.name)
	if err == nil {
		_, err = bucket.CreateBucket(rowsBucket)
	}
	return err
}

// copyRows adds each row that the table has now, as `change` returns it.
func (d *draft) copyRows(change func(stored []byte) ([]byte, error)) error {
	for from, more := uint64(0), true; more; {
		err := d.tables.db.View(func(tx *bolt.Tx) error {
			more = false
			stored := tx.Bucket(tablesBucket).Bucket(d.name)
			if stored == nil {
				return nil
			}
			cursor := stored.Bucket(rowsBucket).Cursor()
			for key, row := cursor.Seek(rowKey(from)); key != nil; key, row = cursor.Next() {
				if d.size >= draftStep {
					from, more = binary.BigEndian.Uint64(key), true
					break
				}
				changed, err := change(bytes.Clone(row))
				if err != nil {
					return err
				}
				d.hold(changed)
			}
			return nil
		})
		if err == nil {
			err = d.flush()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (d *draft) hold(row []byte) {
	d.waiting, d.size = append(d.waiting, row), d.size+len(row)+rowOverhead
}

func (d *draft) add(row []byte) error {
	if d.hold(row); d.size < draftStep {
		return nil
	}
	return d.flush()
}

func (d *draft) flush() error {
	if d.ctx.Err() != nil || len(d.waiting) == 0 {
		return d.ctx.Err()
	}
	waiting := d.waiting
	d.waiting, d.size = nil, 0
	return d.tables.db.Update(func(tx *bolt.Tx) error {
		rows := tx.Bucket(draftsBucket).Bucket(d.name).Bucket(rowsBucket)
		rows.FillPercent = 0.95
		for _, row := range waiting {
			id, err := rows.NextSequence()
			if err == nil {
				err = rows.Put(rowKey(id), row)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}
