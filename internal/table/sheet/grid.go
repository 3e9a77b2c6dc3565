package sheet

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"qz/internal/table"
	"qz/internal/words"
)

// emptyCellBytes is about what a table needs to store a cell without text.
const emptyCellBytes = 4

var emptyText = table.Value(`""`)

// grid is a delimited file or a sheet.
type grid struct {
	lines lines
	// unit is the word for a line in messages.
	unit string
	// start holds the first lines that are not blank.
	start  []line
	merges []merge

	header line
	// heading is the header's text, by which a repeat of it is known.
	heading string
	// headerEnd is the number of the header's last line.
	headerEnd int
	// columns holds the index of each column that has a name or a value, in order.
	columns []int
}

// readGrid finds the header, checks the lines below it, and prepares to read them as rows.
func (i *Imported) readGrid(g *grid) error {
	at := headerOf(g.start)
	// The upper line of a header with merged cells can look like a title.
	for at > 0 && g.start[at-1].filled() > 1 && headerEnd(g.merges, g.start[at-1].number) >= g.start[at].number {
		at--
	}
	g.header, g.heading = g.start[at], g.start[at].String()
	g.headerEnd = headerEnd(g.merges, g.header.number)
	if at > 0 {
		i.note("The header is %s %d; above it stood %s.", g.unit, g.header.number, words.Quote(g.start[0].String()))
	}
	if g.header.hasNumber() {
		i.note("%s %d was taken for the header, though it holds numbers: %s.",
			strings.ToUpper(g.unit[:1])+g.unit[1:], g.header.number, words.Quote(g.heading))
	}
	if err := i.survey(g); err != nil {
		return err
	}
	i.Columns = g.names()
	i.rows = func(visit func(table.Row) error) error {
		row, spans := make(table.Row, len(g.columns)), newSpans(g.merges, g.columns)
		return g.lines(func(each line) error {
			values := spans.valuesOf(each)
			if !g.isBody(each) || g.repeatsHeader(each) {
				return nil
			}
			for at, name := range i.Columns {
				row[at] = table.Cell{Column: name, Value: values[at]}
			}
			return visit(row)
		})
	}
	return nil
}

func (g *grid) isBody(each line) bool { return each.number > g.headerEnd && each.extent() > 0 }

func (g *grid) repeatsHeader(each line) bool {
	first := g.header.cells[0]
	return slices.Equal(each.get(first.at), first.value) && g.header.filled() > 1 && each.String() == g.heading
}

// survey counts the rows and finds the columns in use. It stops at the first line that breaks a limit.
func (i *Imported) survey(g *grid) error {
	used, repeats, size := map[int]bool{}, 0, 0
	err := g.lines(func(each line) error {
		switch extent := each.extent(); {
		case each.number < g.header.number || extent == 0:
			return nil
		case extent > g.header.width:
			return fmt.Errorf(
				"%s %d has %d cells, but the header in %s %d has %d; a cell that holds the delimiter needs quotes",
				g.unit, each.number, extent, g.unit, g.header.number, g.header.width)
		case each.number <= g.headerEnd:
		case g.repeatsHeader(each):
			repeats++
			return nil
		default:
			i.Count++
		}
		for _, cell := range each.cells {
			if !used[cell.at] && !cell.isBlank() {
				used[cell.at] = true
			}
		}
		size += each.size()
		switch {
		case len(used) > table.MostColumns:
			return overLimit("it has %d columns, and a table takes %d", len(used), table.MostColumns)
		case i.Count > table.MostRows:
			return tooManyRows()
		case size+i.Count*len(used)*emptyCellBytes > table.MostImportBytes:
			return table.ImportTooLarge()
		}
		return each.check(g.unit)
	})
	if repeats > 0 {
		i.note("Left out the header where it was repeated, %s.", words.Count(repeats, "time"))
	}
	g.columns = slices.Sorted(maps.Keys(used))
	return err
}

// names returns a unique name for each column. A header of several lines gives names such as "2025 / Q1".
func (g *grid) names() []string {
	parts, spans := make([][]string, len(g.columns)), newSpans(g.merges, g.columns)
	for _, each := range g.start {
		values := spans.valuesOf(each)
		if each.number < g.header.number || each.number > g.headerEnd {
			continue
		}
		for at, value := range values {
			parts[at] = append(parts[at], strings.Join(strings.Fields(value.String()), " "))
		}
	}
	names, taken := make([]string, len(g.columns)), map[string]bool{}
	for at, column := range g.columns {
		name := words.Join(" / ", slices.Compact(parts[at])...)
		if name == "" {
			name = fmt.Sprintf("column %d", column+1)
		}
		names[at] = name
		for copies := 2; taken[names[at]]; copies++ {
			names[at] = fmt.Sprintf("%s %d", name, copies)
		}
		taken[names[at]] = true
	}
	return names
}
