package sheet

import (
	"slices"

	"qz/internal/table"
)

// maxHeaderLines is how many lines merged cells may join into one header.
const maxHeaderLines = 3

// merge is a range of merged cells. Its rows are line numbers, and its columns are indexes. Both ends belong to it.
type merge struct{ top, bottom, left, right int32 }

// headerEnd returns the number of the header's last line. A header has several if one of its cells reaches down.
func headerEnd(merges []merge, header int) int {
	end := header
	for _, each := range merges {
		if int(each.top) == header && int(each.bottom) < header+maxHeaderLines {
			end = max(end, int(each.bottom))
		}
	}
	return end
}

// spans lays lines out in a table's columns, and repeats a merged cell's value in each cell that it covers.
type spans struct {
	// ahead holds the merges that have not begun, sorted by their top.
	ahead   []merge
	columns []int
	// covering holds, for each column, the latest merged cell that reached into it.
	covering []span
	values   []table.Value
}

type span struct {
	bottom int
	value  table.Value
}

func newSpans(merges []merge, columns []int) *spans {
	return &spans{merges, columns, make([]span, len(columns)), make([]table.Value, len(columns))}
}

// valuesOf returns a line's value in each column, in a slice that it reuses. It must be given every line, in order.
func (s *spans) valuesOf(each line) []table.Value {
	for ; len(s.ahead) > 0 && int(s.ahead[0].top) <= each.number; s.ahead = s.ahead[1:] {
		begun := s.ahead[0]
		value := each.get(int(begun.left))
		if int(begun.top) < each.number || value == nil {
			continue
		}
		at, _ := slices.BinarySearch(s.columns, int(begun.left))
		for ; at < len(s.columns) && s.columns[at] <= int(begun.right); at++ {
			s.covering[at] = span{int(begun.bottom), value}
		}
	}
	cells := each.cells
	for at, column := range s.columns {
		for len(cells) > 0 && cells[0].at < column {
			cells = cells[1:]
		}
		switch {
		case len(cells) > 0 && cells[0].at == column:
			s.values[at] = cells[0].value
		case s.covering[at].bottom >= each.number:
			s.values[at] = s.covering[at].value
		default:
			s.values[at] = emptyText
		}
	}
	return s.values
}
