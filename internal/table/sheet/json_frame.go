package sheet

import (
	"fmt"
	"hash/fnv"
	"io"
	"slices"
	"strconv"

	"qz/internal/table"
	"qz/internal/words"
)

// frameIndex describes the keys of an object. By default pandas writes a DataFrame as an object for each column, whose
// keys are the frame's index: {"name": {"0": "Ada", "1": "Bo"}, "age": {"0": 36, "1": 7}}.
type frameIndex struct {
	count int
	// digest is equal for objects with the same keys in the same order.
	digest uint64
	// hasText is true if a key is not a whole number, and hasLabels if the keys are not 0, 1, 2 and so on.
	hasText, hasLabels bool
}

// indexOf consumes an object.
func indexOf(w *jsonWalker) (index frameIndex, err error) {
	digest := fnv.New64a()
	err = w.elements(func() error {
		key, err := w.token()
		if err != nil {
			return err
		}
		_, _ = digest.Write(append([]byte(key), 0))
		number, notNumber := strconv.ParseInt(key, 10, 64)
		index.hasText = index.hasText || notNumber != nil
		index.hasLabels = index.hasLabels || number != int64(index.count)
		index.count++
		_, err = w.value()
		return err
	})
	index.digest = digest.Sum64()
	return index, err
}

// isFrame reports whether the members are columns with the same index of numbers. With an index of text, they could as
// well be rows.
func isFrame(members []member) bool {
	return len(members) > 0 && !slices.ContainsFunc(members, func(each member) bool {
		return each.keys.count == 0 || each.keys.hasText || each.keys != members[0].keys
	})
}

// readFrame prepares to read the columns side by side.
func (i *Imported) readFrame(text *io.SectionReader, members []member) error {
	index := members[0].keys
	if i.Count = index.count; i.Count > table.MostRows {
		return tooManyRows()
	} else if len(members) > table.MostColumns {
		return overLimit("it has over %d columns, which is all that a table takes", table.MostColumns)
	}
	for _, each := range members {
		if slices.Contains(i.Columns, each.name) {
			return fmt.Errorf("it has the key %s twice", words.Quote(each.name))
		}
		i.Columns = append(i.Columns, each.name)
	}
	i.note("It was read as pandas writes a table: an object for each column.")
	if index.hasLabels {
		name := "index"
		for copies := 2; slices.Contains(i.Columns, name); copies++ {
			name = fmt.Sprintf("index %d", copies)
		}
		i.Columns = slices.Insert(i.Columns, 0, name)
		i.note("Its index is in the column %s.", words.Quote(name))
	}
	i.rows = func(visit func(table.Row) error) error { return i.eachFrameRow(text, members, visit) }
	return nil
}

func (i *Imported) eachFrameRow(text *io.SectionReader, members []member, visit func(table.Row) error) error {
	columns := make([]*jsonWalker, len(members))
	for at, each := range members {
		columns[at] = walkJSON(i.ctx, text, each.offset)
		if _, err := columns[at].token(); err != nil {
			return err
		}
	}
	var row table.Row
	for number := 1; number <= i.Count; number++ {
		row = row[:0]
		size := 0
		for at, column := range columns {
			label, err := column.token()
			if err != nil {
				return err
			}
			value, err := column.value()
			if err != nil {
				return err
			}
			if at == 0 && members[0].keys.hasLabels {
				row = append(row, table.Cell{Column: i.Columns[0], Value: table.Text(label)})
			}
			row = append(row, table.Cell{Column: members[at].name, Value: table.Compact(value)})
			if size += len(value); size > longestPiece {
				return tooLong("row", number)
			}
		}
		if err := visit(row); err != nil {
			return err
		}
	}
	return nil
}
