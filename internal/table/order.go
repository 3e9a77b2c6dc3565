package table

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"qz/internal/words"
)

// Order sorts rows. Numbers come first, by size, then dates, then text in alphabetical order. Empty cells come last in
// both directions.
type Order []sortColumn

type sortColumn struct {
	name       string
	descending bool
}

// SortKey holds the parsed cells by which a row is sorted.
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

// SplitColumns splits a comma-separated list of column names. A known column's name is not split, even if it has a
// comma.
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

// ParseOrder parses "col", "-col" or "a,-b" for a table with the known columns. A minus sign means descending.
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

// Columns lists the columns that the order sorts by.
func (o Order) Columns() []string {
	var columns []string
	for _, each := range o {
		columns = append(columns, each.name)
	}
	return columns
}

// Key parses a row's cells once, so that each comparison need not.
func (o Order) Key(row Row) SortKey {
	key := make(SortKey, len(o))
	for at, column := range o {
		value := row.Get(column.name)
		if found, ok := value.number(); ok {
			key[at] = sortValue{numeric, found}
		} else if found, ok := value.date(); ok {
			key[at] = sortValue{dated, number{approx: float64(found.moment.UnixMicro())}}
		} else if value.IsEmpty() {
			key[at].kind = empty
		} else {
			key[at] = sortValue{textual, number{digits: alphabeticKey(value.String())}}
		}
	}
	return key
}

// Compare orders two sort keys, as slices.SortFunc expects.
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

// Doubt returns a warning if a sort column holds ambiguous dates, which are sorted as text. Otherwise it returns "".
func (o Order) Doubt(rows []Row) string {
	for _, column := range o {
		for _, row := range rows {
			if value := row.Get(column.name); value.isAmbiguousDate() {
				return fmt.Sprintf("%s is sorted as text: %s could have its day or its month first.",
					words.Quote(column.name), words.Quote(value.String()))
			}
		}
	}
	return ""
}
