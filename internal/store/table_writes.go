package store

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	bolt "go.etcd.io/bbolt"

	"qz/internal/fault"
	"qz/internal/table"
	"qz/internal/words"
)

// Changed is what a write did, and how many rows the table had afterwards.
type Changed struct {
	Table    string `json:"table"`
	Inserted int    `json:"inserted"`
	Updated  int    `json:"updated"`
	Deleted  int    `json:"deleted"`
	Total    int    `json:"total"`
}

// OnMatch says what happens to a new row if a stored row has the same value in the key column.
type OnMatch int

const (
	// Refuse fails the write. Without a key column, every row is added.
	Refuse OnMatch = iota
	// Merge sets the given cells in the stored row. If the batch names no key column, it uses the table's.
	Merge
	// MergeIfKeyed is like Merge, but adds rows whose key column is empty, so that one of them cannot lose a crawl.
	MergeIfKeyed
)

// Batch is the rows of one write.
type Batch struct {
	Rows []table.Row
	// Columns come first in a new table, even if no row has them.
	Columns []string
	// Key is the key column, or several with commas between.
	Key     string
	OnMatch OnMatch
}

// write stores all of a change or none of it. It stores none if the call has ended in the meantime.
func (ts Tables) write(
	ctx context.Context,
	name string,
	open func(*bolt.Tx, string) (*openTable, error),
	change func(*openTable, *Changed) error,
) (Changed, error) {
	unlock, err := lockTable(ctx, name)
	if err != nil {
		return Changed{}, nothingWritten(err)
	}
	defer unlock()
	var changed Changed
	err = ts.db.Update(func(tx *bolt.Tx) error {
		t, err := open(tx, name)
		if err != nil {
			return err
		}
		if err := change(t, &changed); err != nil {
			return err
		}
		return t.finish(ctx, &changed)
	})
	if err != nil {
		return Changed{}, nothingWritten(err)
	}
	return changed, nil
}

func nothingWritten(err error) error { return fault.From(err).Surround("", " Nothing was written.") }

// finish is the last step of a write. It records the new number of rows.
func (t *openTable) finish(ctx context.Context, changed *Changed) error {
	t.Rows, t.Updated = t.Rows+changed.Inserted-changed.Deleted, time.Now()
	changed.Table, changed.Total = t.Name, t.Rows
	if t.Rows > table.MostRows {
		return t.tooManyRows()
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return putJSON(t.bucket, aboutKey, t.About)
}

func (t *openTable) tooManyRows() error {
	return fault.New(fault.LimitExceeded, "table %s would have over %d rows.", words.Quote(t.Name), table.MostRows)
}

// Put adds or merges rows, and makes the table if there is none.
func (ts Tables) Put(ctx context.Context, name string, batch Batch) (Changed, error) {
	return ts.write(ctx, name, ts.openOrCreate, func(t *openTable, changed *Changed) error {
		keys, err := t.keysOf(batch)
		if err != nil {
			return err
		}
		holders, err := t.rowsWithKeys(keys)
		if err != nil {
			return err
		}
		for _, column := range batch.Columns {
			if _, err := t.place(column); err != nil {
				return err
			}
		}
		for at, row := range batch.Rows {
			which, ids := fmt.Sprintf("row %d", at+1), holders[keys[at]]
			switch {
			case len(ids) == 0:
				id, err := t.add(row, which)
				if err != nil {
					return err
				}
				changed.Inserted++
				if keys[at] != "" {
					holders[keys[at]] = []uint64{id}
				}
			case batch.OnMatch == Refuse:
				key := words.Quote(keys[at])
				return fault.New(fault.InvalidArguments, "%s has the key %s, which another row has.", which, key).
					Advise("action=upsert updates such rows.")
			default:
				if err := t.merge(ids, row, which); err != nil {
					return err
				}
				changed.Updated += len(ids)
			}
		}
		return nil
	})
}

// keysOf returns each row's value in the key columns, or "" if it has none. It records those columns in the table.
func (t *openTable) keysOf(batch Batch) ([]string, error) {
	keys := make([]string, len(batch.Rows))
	switch {
	case batch.Key != "":
		given := table.ColumnsOf(batch.Rows)
		t.Key = table.SplitColumns(batch.Key, slices.Concat(t.Columns, given))
		// If the stored rows lack the key column, they would all be added a second time.
		if err := t.require(t.Key); err != nil && t.Rows > 0 {
			return nil, err
		}
	case batch.OnMatch == Merge && t.Key == nil:
		return nil, fault.New(fault.InvalidArguments, "upsert needs key: the column that tells rows apart.")
	case batch.OnMatch == Refuse || t.Key == nil:
		return keys, nil
	}
	for at, row := range batch.Rows {
		keys[at] = row.Key(t.Key)
		if keys[at] == "" && batch.OnMatch != MergeIfKeyed {
			return nil, t.lacksKey(at + 1)
		}
	}
	return keys, nil
}

func (t *openTable) lacksKey(row int) error {
	columns := words.Quote(strings.Join(t.Key, ","))
	return fault.New(fault.InvalidArguments, "row %d has no value for the key %s.", row, columns)
}

// rowsWithKeys finds the ids of the stored rows with each of these values. One scan costs less than an index would.
func (t *openTable) rowsWithKeys(keys []string) (map[string][]uint64, error) {
	holders := map[string][]uint64{}
	for _, key := range keys {
		if key != "" {
			holders[key] = nil
		}
	}
	if len(holders) == 0 {
		return holders, nil
	}
	return holders, t.scan(func(id uint64, row table.Row) {
		key := row.Key(t.Key)
		if ids, wanted := holders[key]; wanted {
			holders[key] = append(ids, id)
		}
	})
}

func checkNew(row table.Row, which string) error {
	if len(row) == 0 {
		return fault.New(fault.InvalidArguments, "%s has no columns.", which)
	}
	return row.Check(which)
}

func (t *openTable) add(row table.Row, which string) (uint64, error) {
	if err := checkNew(row, which); err != nil {
		return 0, err
	}
	id, err := t.rows.NextSequence()
	if err != nil {
		return 0, err
	}
	return id, t.put(id, row)
}

func (t *openTable) merge(ids []uint64, changes table.Row, which string) error {
	if err := changes.Check(which); err != nil {
		return err
	}
	for _, id := range ids {
		row, err := t.get(id)
		if err == nil {
			row = row.With(changes)
			err = row.Check(which)
		}
		if err == nil {
			err = t.put(id, row)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Update sets cells in the rows that a filter picks.
func (ts Tables) Update(ctx context.Context, name string, where *table.Filter, set table.Row) (Changed, error) {
	return ts.write(ctx, name, ts.open, func(t *openTable, changed *Changed) error {
		ids, err := t.matching(where, nil)
		if err != nil {
			return err
		}
		changed.Updated = len(ids)
		return t.merge(ids, set, "a changed row")
	})
}

// Delete removes the rows that a filter picks.
func (ts Tables) Delete(ctx context.Context, name string, where *table.Filter) (Changed, error) {
	return ts.write(ctx, name, ts.open, func(t *openTable, changed *Changed) error {
		ids, err := t.matching(where, nil)
		for ; err == nil && changed.Deleted < len(ids); changed.Deleted++ {
			err = t.rows.Delete(rowKey(ids[changed.Deleted]))
		}
		return err
	})
}

// Drop removes a table.
func (ts Tables) Drop(ctx context.Context, name string) (changed Changed, err error) {
	unlock, err := lockTable(ctx, name)
	if err != nil {
		return changed, nothingWritten(err)
	}
	defer unlock()
	err = ts.db.Update(func(tx *bolt.Tx) error {
		t, err := ts.open(tx, name)
		if err != nil {
			return err
		}
		changed = Changed{Table: name, Deleted: t.Rows}
		return tx.Bucket(tablesBucket).DeleteBucket([]byte(name))
	})
	return changed, err
}
