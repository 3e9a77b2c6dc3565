package store

import (
	"context"
	"errors"
	"slices"
	"strconv"

	bolt "go.etcd.io/bbolt"

	"qz/internal/files/scratch"
	"qz/internal/table"
)

// An import within these limits is one ordinary write.
const (
	smallImportRows  = 5000
	smallImportBytes = 2 << 20
	smallTableBytes  = 16 << 20
)

var (
	errNotSmall = errors.New("the import is too large for one transaction")
	errRollBack = errors.New("the transaction is not to be kept")
)

// Stream is the rows of an import, which may be too many for memory.
type Stream struct {
	// Columns come first in a new table, even if no row has them.
	Columns []string
	// Key is as in Batch. With it, a row is merged into the rows that have the same value there.
	Key string
	// Count is the number of rows that Each visits.
	Count int
	// Each visits the rows until `visit` fails. It may be called again. A row is valid only during its visit.
	Each func(visit func(table.Row) error) error
}

// Import is like Put, but its memory does not grow with the size of the rows. It too stores all rows or none.
func (ts Tables) Import(ctx context.Context, name string, rows Stream) (Changed, error) {
	start, err := rows.start()
	if err == nil && rows.Key != "" {
		// A few rows with a key can change every stored row.
		err = ts.requireSmall(name)
	}
	if err == nil {
		return ts.Put(ctx, name, start)
	} else if !errors.Is(err, errNotSmall) {
		return Changed{}, nothingWritten(err)
	}
	changed, err := ts.importLarge(ctx, name, start, rows)
	if err != nil {
		return Changed{}, nothingWritten(err)
	}
	return changed, nil
}

// start returns the first rows. Its error is errNotSmall if they are too many for one transaction.
func (s Stream) start() (Batch, error) {
	batch, size := Batch{Columns: s.Columns, Key: s.Key}, 0
	if s.Key != "" {
		batch.OnMatch = Merge
	}
	err := s.Each(func(row table.Row) error {
		batch.Rows = append(batch.Rows, slices.Clone(row))
		for _, cell := range row {
			size += len(cell.Column) + len(cell.Value)
		}
		if len(batch.Rows) > smallImportRows || size > smallImportBytes {
			return errNotSmall
		}
		return nil
	})
	return batch, err
}

// requireSmall returns errNotSmall if one transaction could not rewrite the whole table.
func (ts Tables) requireSmall(name string) error {
	return ts.db.View(func(tx *bolt.Tx) error {
		t, err := load(tx, name)
		if t == nil {
			return err
		}
		size := 0
		return t.rows.ForEach(func(_, row []byte) error {
			if size += len(row) + rowOverhead; size > smallTableBytes {
				return errNotSmall
			}
			return nil
		})
	})
}

// importer joins a table's rows with those of a file, and writes the result in order. Updating rows where they stand
// would rewrite a page of the store for each.
type importer struct {
	table   *openTable
	changed Changed
	// incoming holds the file's rows, as the table encodes them.
	incoming scratch.List
	// keys finds the incoming rows with a key. It is empty for an import without a key.
	keys keyIndex
	// next gives, for each incoming row, the next one with the same key, or 0.
	next []int32
	// merged marks the incoming rows that have become part of another row.
	merged []bool
}

func (ts Tables) importLarge(ctx context.Context, name string, start Batch, rows Stream) (Changed, error) {
	unlock, err := lockTable(ctx, name)
	if err != nil {
		return Changed{}, err
	}
	defer unlock()
	im := &importer{}
	defer im.incoming.Close()
	// A new table must not exist before its rows do.
	err = ts.db.Update(func(tx *bolt.Tx) (err error) {
		if im.table, err = ts.openOrCreate(tx, name); err != nil {
			return err
		}
		return errRollBack
	})
	if !errors.Is(err, errRollBack) {
		return Changed{}, err
	}
	if _, err := im.table.keysOf(start); err != nil {
		return Changed{}, err
	}
	if err := im.receive(ctx, rows); err != nil {
		return Changed{}, err
	}
	im.next, im.merged = im.keys.link(im.incoming.Len()), make([]bool, im.incoming.Len())
	err = ts.replace(ctx, im.table, &im.changed, func(into *draft) error {
		if err := into.copyRows(func(stored []byte) ([]byte, error) { return im.updated(ctx, stored) }); err != nil {
			return err
		}
		return im.addNew(ctx, into)
	})
	return im.changed, err
}

// receive checks and keeps the file's rows, so that a bad one is refused before the store is touched.
func (im *importer) receive(ctx context.Context, rows Stream) error {
	t := im.table
	if rows.Key != "" {
		im.keys = make(keyIndex, 0, rows.Count)
	} else if t.Rows+rows.Count > table.MostRows {
		return t.tooManyRows()
	}
	for _, column := range rows.Columns {
		if _, err := t.place(column); err != nil {
			return err
		}
	}
	return rows.Each(func(row table.Row) error {
		at := im.incoming.Len()
		if err := errors.Join(ctx.Err(), checkNew(row, rowName(at))); err != nil {
			return err
		}
		if rows.Key != "" {
			key := row.Key(t.Key)
			if key == "" {
				return t.lacksKey(at + 1)
			}
			im.keys.add(key, at)
		}
		encoded, err := t.encode(row)
		if err != nil {
			return err
		} else if im.incoming.Size()+int64(len(encoded)) > table.MostImportBytes {
			return table.ImportTooLarge()
		}
		return im.incoming.Add(encoded)
	})
}

func rowName(index int) string { return "row " + strconv.Itoa(index+1) }

// updated returns a stored row with the changes that the file has for it.
func (im *importer) updated(ctx context.Context, stored []byte) ([]byte, error) {
	if len(im.keys) == 0 {
		return stored, nil
	}
	row, err := im.table.decode(stored, nil)
	if err != nil {
		return nil, err
	}
	if first, isChanged := im.keys.first(row.Key(im.table.Key)); isChanged {
		return im.merge(ctx, row, first)
	}
	return stored, nil
}

// merge sets in a row the cells of the incoming row `at`, and of all later ones with the same key.
func (im *importer) merge(ctx context.Context, row table.Row, at int32) ([]byte, error) {
	for {
		encoded, err := im.incoming.Get(int(at))
		if err != nil {
			return nil, err
		}
		changes, err := im.table.decode(encoded, nil)
		if err != nil {
			return nil, err
		}
		row = row.With(changes)
		if err := errors.Join(ctx.Err(), row.Check(rowName(int(at)))); err != nil {
			return nil, err
		}
		im.changed.Updated++
		im.merged[at] = true
		if at = im.next[at]; at == 0 {
			return im.table.encode(row)
		}
	}
}

// addNew adds the incoming rows that matched no stored row.
func (im *importer) addNew(ctx context.Context, into *draft) error {
	at := -1
	return im.incoming.Each(func(encoded []byte) error {
		if at++; im.merged[at] {
			return nil
		}
		if im.changed.Inserted++; im.table.Rows+im.changed.Inserted > table.MostRows {
			return im.table.tooManyRows()
		}
		if im.next[at] != 0 {
			row, err := im.table.decode(encoded, nil)
			if err == nil {
				encoded, err = im.merge(ctx, row, im.next[at])
			}
			if err != nil {
				return err
			}
		}
		return into.add(encoded)
	})
}
