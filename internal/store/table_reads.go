package store

import (
	"slices"

	bolt "go.etcd.io/bbolt"

	"qz/internal/table"
)

// Query picks rows and columns. The zero value picks all, in the order of their insertion.
type Query struct {
	Where   *table.Filter
	Sort    string
	Columns []string
	Offset  int
	// Limit is 0 for no limit.
	Limit int
}

// Selection is a query's rows at one moment. It holds their ids, not their content.
type Selection struct {
	Columns []string
	// Total counts all matching rows, and Count those within the offset and limit.
	Total, Count int

	table *openTable
	ids   []uint64
}

// Select passes a query's rows to `use`. They are valid only until it returns.
func (ts Tables) Select(name string, query Query, use func(Selection) error) error {
	return ts.db.View(func(tx *bolt.Tx) error {
		t, err := ts.open(tx, name)
		if err != nil {
			return err
		}
		columns := query.Columns
		if len(columns) == 0 {
			columns = t.Columns
		} else if len(columns) == 1 {
			columns = table.SplitColumns(columns[0], t.Columns)
		}
		if err := t.require(columns); err != nil {
			return err
		}
		ids, err := t.matching(query.Where, table.ParseOrder(query.Sort, t.Columns))
		if err != nil {
			return err
		}
		page := ids[min(query.Offset, len(ids)):]
		if query.Limit > 0 {
			page = page[:min(query.Limit, len(page))]
		}
		return use(Selection{Columns: distinct(columns), Total: len(ids), Count: len(page), table: t, ids: page})
	})
}

func distinct(names []string) []string {
	kept := []string{}
	for _, name := range names {
		if !slices.Contains(kept, name) {
			kept = append(kept, name)
		}
	}
	return kept
}

func (t *openTable) matching(where *table.Filter, order table.Order) ([]uint64, error) {
	if where == nil {
		where = &table.Filter{}
	}
	if err := t.require(append(where.Columns(), order.Columns()...)); err != nil {
		return nil, err
	}
	type sortable struct {
		id  uint64
		key table.SortKey
	}
	var matches []sortable
	err := t.scan(func(id uint64, row table.Row) {
		if where.Picks(row) {
			matches = append(matches, sortable{id, order.Key(row)})
		}
	})
	if order != nil {
		slices.SortFunc(matches, func(a, b sortable) int {
			if byKey := order.Compare(a.key, b.key); byKey != 0 {
				return byKey
			}
			return int(a.id) - int(b.id)
		})
	}
	ids := make([]uint64, len(matches))
	for at, match := range matches {
		ids[at] = match.id
	}
	return ids, err
}

// Each visits the rows, one at a time, until `visit` fails. It may be called again.
func (s Selection) Each(visit func(table.Row) error) error {
	for _, id := range s.ids {
		row, err := s.table.get(id)
		if err == nil {
			err = visit(row.Only(s.Columns))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
