package sheet

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"qz/internal/table"
	"qz/internal/words"
)

// jsonItems visits the values that stand for rows, until `visit` fails.
type jsonItems func(visit func(json.RawMessage) error) error

// member describes a member of the object that is a whole file.
type member struct {
	name string
	// opening is the first byte of its value, which is at offset.
	opening byte
	offset  int64
	// holdsRows is true for a list that starts with an object.
	holdsRows bool
	// keys describes the keys of an object.
	keys frameIndex
}

// isJSON reports whether a file that starts with a bracket is JSON, whatever its name says.
func isJSON(start []byte, isWhole bool) bool {
	firstLine, _, _ := bytes.Cut(start, []byte("\n"))
	if json.Valid(firstLine) || json.Valid(start) {
		return true
	}
	return !isWhole && errors.Is(json.NewDecoder(bytes.NewReader(start)).Decode(new(json.RawMessage)), io.ErrUnexpectedEOF)
}

// readJSON accepts a list of objects, a sequence of objects, one object that holds such a list, or a pandas DataFrame.
func (i *Imported) readJSON(text *io.SectionReader, inLines bool) error {
	w := walkJSON(i.ctx, text, 0)
	opening, _, err := w.peek()
	switch {
	case err != nil:
		return err
	case opening == '[':
		return i.readItems(i.listAt(text, 0))
	case opening != '{' || inLines:
		return i.readItems(i.sequence(text))
	}
	members, lists, err := membersOf(w)
	switch {
	case err != nil:
		return err
	case w.more():
		return i.readItems(i.sequence(text))
	}
	if err := w.end(); err != nil {
		return err
	}
	// An API's response, such as {"total": 2, "rows": [{…}, {…}]}.
	if len(lists) == 1 {
		i.note("The rows are those under %s.", words.Quote(lists[0].name))
		return i.readItems(i.listAt(text, lists[0].offset))
	} else if isFrame(members) {
		return i.readFrame(text, members)
	}
	return i.readOneObject(text, members)
}

// readOneObject reads the file as one row. It says so if the object could be a table in a layout that qz does not read.
func (i *Imported) readOneObject(text *io.SectionReader, members []member) error {
	const advice = `Rows must be a list of objects, which pandas writes with to_json(orient="records").`
	nested := 0
	for _, each := range members {
		if each.opening == '{' || each.opening == '[' {
			nested++
		}
	}
	switch {
	case len(members) > table.MostColumns || text.Size() > longestPiece:
		return overLimit("it is a single object, and too large for one row").Advise(advice)
	case nested > 1 || (nested == 1 && len(members) == 1):
		i.note("The file is a single object, and became one row with nested cells. %s", advice)
	}
	return i.readItems(i.sequence(text))
}

// membersOf consumes an object. It returns one member more than a table has columns at most, and up to two of the
// members that hold rows.
func membersOf(w *jsonWalker) (members, lists []member, err error) {
	err = w.elements(func() (err error) {
		var each member
		if each.name, err = w.token(); err != nil {
			return err
		}
		if each.opening, each.offset, err = w.peek(); err != nil {
			return err
		}
		switch each.opening {
		case '[':
			isFirst := true
			err = w.elements(func() error {
				item, err := w.value()
				each.holdsRows, isFirst = each.holdsRows || (isFirst && bytes.HasPrefix(item, []byte("{"))), false
				return err
			})
		case '{':
			each.keys, err = indexOf(w)
		default:
			_, err = w.value()
		}
		if len(members) <= table.MostColumns {
			members = append(members, each)
		}
		if each.holdsRows && len(lists) < 2 {
			lists = append(lists, each)
		}
		return err
	})
	return members, lists, err
}

// listAt gives the items of the list at an offset. A list at offset 0 must be the whole text.
func (i *Imported) listAt(text *io.SectionReader, offset int64) jsonItems {
	return func(visit func(json.RawMessage) error) error {
		w := walkJSON(i.ctx, text, offset)
		if err := w.elements(func() error { return visitValue(w, visit) }); err != nil || offset > 0 {
			return err
		}
		return w.end()
	}
}

// sequence gives the values that follow each other in the text.
func (i *Imported) sequence(text *io.SectionReader) jsonItems {
	return func(visit func(json.RawMessage) error) error {
		w := walkJSON(i.ctx, text, 0)
		for w.more() {
			if err := visitValue(w, visit); err != nil {
				return err
			}
		}
		return w.end()
	}
}

func visitValue(w *jsonWalker, visit func(json.RawMessage) error) error {
	value, err := w.value()
	if err != nil {
		return err
	}
	return visit(value)
}

// readItems counts the items, and prepares to read them as rows.
func (i *Imported) readItems(items jsonItems) error {
	i.rows = func(visit func(table.Row) error) error {
		number := 0
		return items(func(item json.RawMessage) error {
			var row table.Row
			number++
			if err := row.UnmarshalJSON(item); err != nil {
				return fmt.Errorf("row %d %w", number, err)
			}
			return visit(row)
		})
	}
	return items(func(item json.RawMessage) error {
		if i.Count++; i.Count > table.MostRows {
			return tooManyRows()
		} else if item[0] != '{' {
			return fmt.Errorf("row %d %w", i.Count, new(table.Row).UnmarshalJSON(item))
		}
		return nil
	})
}
