package table

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"qz/internal/words"
)

// Order sorts rows: numbers by size, dates by time, then texts without regard to case, and empty cells last either way.
type Order []sortColumn

type sortColumn struct {
	name       string
	descending bool
}

// SortKey is all that sorting needs of a row.
type SortKey []sortValue

type sortValue struct {
	kind int
	number
}

const (
	numeric = iota
	dated
	textual
	empty
)

// SplitColumns reads one column's name, or several with commas between.
func SplitColumns(given string, known []string) []string {
	if given == "" {
		return nil
	} else if slices.Contains(known, given) || slices.Contains(known, strings.TrimPrefix(given, "-")) {
		return []string{given}
	}
	names := strings.Split(given, ",")
	for at := range names {
		names[at] = strings.TrimSpace(names[at])
	}
	return names
}

// ParseOrder reads "col", "-col" or "a,-b" for a table with the known columns.
func ParseOrder(sort string, known []string) Order {
	var order Order
	for _, name := range SplitColumns(sort, known) {
		bare, descending := strings.CutPrefix(name, "-")
		if slices.Contains(known, name) {
			bare, descending = name, false
		}
		order = append(order, sortColumn{bare, descending})
	}
	return order
}

// Columns lists those that the order looks at.
func (o Order) Columns() []string {
	var columns []string
	for _, each := range o {
		columns = append(columns, each.name)
	}
	return columns
}

// Key reads a row's cells once, for many comparisons.
func (o Order) Key(row Row) SortKey {
	key := make(SortKey, len(o))
	for at, column := range o {
		value := row.Get(column.name)
		if found, ok := value.number(); ok {
			key[at] = sortValue{numeric, found}
		} else if found, ok := value.date(); ok {
			key[at] = sortValue{dated, number{rough: float64(found.moment.UnixMicro())}}
		} else if value.IsEmpty() {
			key[at].kind = empty
		} else {
			key[at] = sortValue{textual, number{digits: strings.ToLower(value.String())}}
		}
	}
	return key
}

// Compare is for slices.SortFunc.
func (o Order) Compare(a, b SortKey) int {
	for at, column := range o {
		if a[at].kind != b[at].kind {
			return cmp.Compare(a[at].kind, b[at].kind)
		}
		order := strings.Compare(a[at].digits, b[at].digits)
		if a[at].kind == numeric || a[at].kind == dated {
			order = a[at].compare(b[at].number)
		}
		if column.descending {
			order = -order
		}
		if order != 0 {
			return order
		}
	}
	return 0
}

// Doubt says where rows were sorted as text by what looks like a date, or nothing.
func (o Order) Doubt(rows []Row) string {
	for _, column := range o {
		if at := slices.IndexFunc(rows, func(row Row) bool { return row.Get(column.name).isAmbiguousDate() }); at >= 0 {
			return fmt.Sprintf("%s is sorted as text: %s could have its day or its month first.", words.Quote(column.name), words.Quote(rows[at].Get(column.name).String()))
		}
	}
	return ""
}
