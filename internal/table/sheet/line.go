package sheet

import (
	"bytes"
	"slices"
	"strings"

	"qz/internal/table"
	"qz/internal/words"
)

// sheetColumns is how many columns a spreadsheet has.
const sheetColumns = 16384

// line is a record of a delimited file, or a row of a sheet.
type line struct {
	number int
	// width counts all cells, also the empty ones.
	width int
	// cells leaves the empty ones out, so that a cell far to the right costs no more than another.
	cells []cell
}

type cell struct {
	// at is the index of the cell's column.
	at    int
	value table.Value
}

// lines visits the lines of a file until `visit` fails. It reuses a line's slice of cells for the next line.
type lines func(visit func(line) error) error

func (c cell) isBlank() bool {
	if c.value.IsText() && bytes.IndexByte(c.value, '\\') < 0 {
		return len(bytes.TrimSpace(c.value[1:len(c.value)-1])) == 0
	}
	return strings.TrimSpace(c.value.String()) == ""
}

func (l line) clone() line {
	l.cells = slices.Clone(l.cells)
	return l
}

// get returns the value in a column, or nil if that cell is empty.
func (l line) get(column int) table.Value {
	if at, found := slices.BinarySearchFunc(l.cells, column, func(c cell, at int) int { return c.at - at }); found {
		return l.cells[at].value
	}
	return nil
}

func (l line) filled() (count int) {
	for _, each := range l.cells {
		if !each.isBlank() {
			count++
		}
	}
	return count
}

func (l line) size() (size int) {
	for _, each := range l.cells {
		size += len(each.value)
	}
	return size
}

// extent counts the cells up to the last one that is not blank.
func (l line) extent() int {
	for _, each := range slices.Backward(l.cells) {
		if !each.isBlank() {
			return each.at + 1
		}
	}
	return 0
}

func (l line) hasNumber() bool {
	return slices.ContainsFunc(l.cells, func(each cell) bool { return table.LooksLikeNumber(each.value.String()) })
}

// check refuses a line that no table could take. unit is the word for a line in messages.
func (l line) check(unit string) error {
	if len(l.cells) > sheetColumns || (len(l.cells) > table.MostColumns && l.filled() > table.MostColumns) {
		return overLimit("%s %d has %d columns, and a table takes %d", unit, l.number, len(l.cells), table.MostColumns)
	} else if l.size() > table.MostRowBytes {
		return tooLong(unit, l.number)
	}
	return nil
}

func (l line) String() string {
	texts := make([]string, len(l.cells))
	for at, each := range l.cells {
		texts[at] = strings.TrimSpace(each.value.String())
	}
	return words.Join(" | ", texts...)
}
