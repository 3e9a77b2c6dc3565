package sheet

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"qz/internal/table"
	"qz/internal/words"
)

// maxPreambleLines is how many non-empty lines may come before the header.
const maxPreambleLines = 20

// line is a record of a delimited file, or a row of a sheet.
type line struct {
	number int
	cells  []table.Value
	// multiline is true if a cell holds a line break.
	multiline bool
}

func isBlank(value table.Value) bool { return strings.TrimSpace(value.String()) == "" }

func (l line) filled() (count int) {
	for _, cell := range l.cells {
		if !isBlank(cell) {
			count++
		}
	}
	return count
}

// extent counts the cells up to the last one that is not blank.
func (l line) extent() int {
	end := len(l.cells)
	for end > 0 && isBlank(l.cells[end-1]) {
		end--
	}
	return end
}

func (l line) hasNumber() bool {
	return slices.ContainsFunc(l.cells, func(cell table.Value) bool { return table.LooksLikeNumber(cell.String()) })
}

func (l line) String() string {
	texts := make([]string, len(l.cells))
	for at, cell := range l.cells {
		texts[at] = strings.TrimSpace(cell.String())
	}
	return words.Join(" | ", texts...)
}

// headerOf returns the index of the header: the first line that is not a title or a note above the table.
func headerOf(lines []line) int {
	start := lines[:min(len(lines), 5*maxPreambleLines)]
	extents := make([]int, len(start))
	for at, each := range start {
		extents[at] = each.extent()
	}
	for at := range min(len(start)-1, maxPreambleLines) {
		// A header is as wide as most of the rows below it. One stray cell in those rows must not make it a title.
		below := slices.Sorted(slices.Values(extents[at+1:]))
		usual, own := below[len(below)*3/4], start[at]
		hasOneColumn := below[(len(below)-1)/2] == 1 && own.filled() == 1
		if extents[at] >= usual || hasOneColumn {
			return at
		}
		isTitle := own.filled() == 1 || strings.HasPrefix(own.String(), "#") || 2*extents[at] <= usual
		if !isTitle && !standsApart(start[at:], usual) {
			return at
		}
	}
	return min(len(start)-1, maxPreambleLines)
}

// standsApart reports whether the first lines, which are narrower than the table, are separate from it. They are if a
// blank line follows them, or if the first full-width line looks like a header: it has no number, and later lines do.
func standsApart(lines []line, width int) bool {
	wide := slices.IndexFunc(lines, func(each line) bool { return each.extent() >= width })
	return wide > 0 && (lines[wide].number > lines[wide-1].number+1 ||
		(!lines[wide].hasNumber() && slices.ContainsFunc(lines[wide:], line.hasNumber)))
}

// readGrid finds the header and turns the lines below it into rows. unit is the word for a line in messages.
func (i *Imported) readGrid(lines []line, unit string) error {
	lines = slices.DeleteFunc(lines, func(each line) bool { return each.extent() == 0 })
	if len(lines) == 0 {
		return errors.New("it has no header and no rows")
	}
	at := headerOf(lines)
	header, body := lines[at], lines[at+1:]
	if at > 0 {
		i.note("The header is %s %d; above it stood %s.", unit, header.number, words.Quote(lines[0].String()))
	}
	if header.extent() > table.MostColumns {
		return fmt.Errorf("it has %d columns, and a table takes %d", header.extent(), table.MostColumns)
	}
	if header.hasNumber() {
		i.note("%s %d was taken for the header, though it holds numbers: %s.",
			strings.ToUpper(unit[:1])+unit[1:], header.number, words.Quote(header.String()))
	}
	count, heading := len(body), header.String()
	body = slices.DeleteFunc(body, func(each line) bool {
		return header.filled() > 1 && slices.Equal(each.cells[0], header.cells[0]) && each.String() == heading
	})
	if len(body) < count {
		i.note("Left out the header where it was repeated, %s.", words.Count(count-len(body), "time"))
	}
	names, err := columnNames(header, body, unit)
	if err != nil {
		return err
	}
	i.Columns = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == "" })
	i.Rows = make([]table.Row, len(body))
	for at, each := range body {
		i.Rows[at] = rowOf(names, each.cells)
	}
	return nil
}

// columnNames returns a unique name for each column, or "" for a column with neither a name nor a value.
func columnNames(header line, body []line, unit string) ([]string, error) {
	used := make([]bool, len(header.cells))
	for _, each := range body {
		if each.extent() > len(used) {
			return nil, fmt.Errorf(
				"%s %d has %d cells, but the header in %s %d has %d; a cell that holds the delimiter needs quotes",
				unit, each.number, each.extent(), unit, header.number, len(used))
		}
		for at, cell := range each.cells[:min(len(each.cells), len(used))] {
			used[at] = used[at] || !isBlank(cell)
		}
	}
	names := make([]string, len(used))
	for at, cell := range header.cells {
		name := strings.Join(strings.Fields(cell.String()), " ")
		if name == "" && used[at] {
			name = fmt.Sprintf("column %d", at+1)
		}
		names[at] = name
		for copies := 2; name != "" && slices.Contains(names[:at], names[at]); copies++ {
			names[at] = fmt.Sprintf("%s %d", name, copies)
		}
	}
	return names, nil
}

func rowOf(names []string, cells []table.Value) table.Row {
	row := make(table.Row, 0, len(names))
	for at, name := range names {
		value := table.Value(`""`)
		if at < len(cells) && cells[at] != nil {
			value = cells[at]
		}
		if name != "" {
			row = append(row, table.Cell{Column: name, Value: value})
		}
	}
	return row
}
