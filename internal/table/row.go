// Package table holds rows of JSON values in their given order, and filters, sorts and prints them.
package table

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"qz/internal/fault"
	"qz/internal/words"
)

// Limits on what a table holds.
const (
	MostColumns   = 500
	MostRows      = 1_000_000
	largestRow    = 256 << 10
	deepestValue  = 16
	longestColumn = 200
)

// Value is compact JSON. A cell that a row lacks is nil.
type Value []byte

// Cell is a value under its column's name.
type Cell struct {
	Column string
	Value  Value
}

// Row is a JSON object that keeps the order of its keys and every digit of its numbers.
type Row []Cell

// Text returns the value that holds a string.
func Text(text string) Value {
	if utf8.ValidString(text) && !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r == '"' || r == '\\' }) {
		return Value(`"` + text + `"`)
	}
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text)
	return bytes.TrimSpace(encoded.Bytes())
}

// IsText reports whether the value is a string.
func (v Value) IsText() bool { return len(v) > 0 && v[0] == '"' }

// IsNumber reports whether the value is a JSON number.
func (v Value) IsNumber() bool { return len(v) > 0 && (v[0] == '-' || (v[0] >= '0' && v[0] <= '9')) }

// IsEmpty is true of a missing cell, null and "".
func (v Value) IsEmpty() bool { return len(v) == 0 || string(v) == "null" || string(v) == `""` }

// String is a string's content, nothing for null, and JSON for the rest.
func (v Value) String() string {
	switch {
	case v.IsEmpty():
		return ""
	case !v.IsText():
		return string(v)
	case bytes.IndexByte(v, '\\') < 0:
		return string(v[1 : len(v)-1])
	}
	var text string
	_ = json.Unmarshal(v, &text)
	return text
}

// Get returns nil where the row has no such cell.
func (r Row) Get(column string) Value {
	for _, cell := range r {
		if cell.Column == column {
			return cell.Value
		}
	}
	return nil
}

// Key is the row's value in those columns, or "" if one is empty. The number 7 and the text "7" are one key.
func (r Row) Key(columns []string) string {
	parts := make([]string, len(columns))
	for at, column := range columns {
		if parts[at] = r.Get(column).String(); parts[at] == "" {
			return ""
		}
	}
	return strings.Join(parts, "\x1f")
}

// With returns the row with another's cells added, or put in place of its own.
func (r Row) With(changes Row) Row {
	merged := slices.Clone(r)
	for _, change := range changes {
		if at := slices.IndexFunc(merged, func(cell Cell) bool { return cell.Column == change.Column }); at >= 0 {
			merged[at] = change
		} else {
			merged = append(merged, change)
		}
	}
	return merged
}

// Only returns a copy of the row's cells in those columns, in their order.
func (r Row) Only(columns []string) Row {
	picked := make(Row, 0, len(columns))
	for _, column := range columns {
		if value := r.Get(column); value != nil {
			picked = append(picked, Cell{column, bytes.Clone(value)})
		}
	}
	return picked
}

// MarshalJSON implements json.Marshaler.
func (r Row) MarshalJSON() ([]byte, error) {
	encoded := []byte{'{'}
	for at, cell := range r {
		if at > 0 {
			encoded = append(encoded, ',')
		}
		encoded = append(append(append(encoded, Text(cell.Column)...), ':'), cell.Value...)
	}
	return append(encoded, '}'), nil
}

// UnmarshalJSON implements json.Unmarshaler.
func (r *Row) UnmarshalJSON(data []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	if opening, err := decoder.Token(); err != nil || opening != json.Delim('{') {
		return fmt.Errorf("must be an object of columns and values, not %s", words.Line(string(data), 60))
	}
	*r = Row{}
	for decoder.More() {
		key, keyErr := decoder.Token()
		var raw json.RawMessage
		if err := errors.Join(keyErr, decoder.Decode(&raw)); err != nil {
			return err
		}
		column, _ := key.(string)
		// A wider row is refused later, and searching it for every key would be slow.
		if len(*r) <= MostColumns && r.Get(column) != nil {
			return fmt.Errorf("has the key %s twice", words.Quote(column))
		}
		*r = append(*r, Cell{column, compact(raw)})
	}
	return nil
}

// compact gives equal strings equal bytes, however their client escaped them.
func compact(raw []byte) Value {
	value := Value(bytes.ToValidUTF8(raw, []byte("\uFFFD")))
	if value.IsText() {
		return Text(value.String())
	}
	var compacted bytes.Buffer
	_ = json.Compact(&compacted, value)
	return compacted.Bytes()
}

// Check refuses a row that is past a limit. `which` is how the error names it.
func (r Row) Check(which string) error {
	if len(r) > MostColumns {
		return fault.New(fault.LimitExceeded, "%s has %d columns, and a table takes %d.", which, len(r), MostColumns)
	}
	size := 0
	for _, cell := range r {
		size += len(cell.Column) + len(cell.Value)
		switch {
		case strings.TrimSpace(cell.Column) == "" || words.Len(cell.Column) > longestColumn:
			return fault.New(fault.InvalidArguments, "%s has the column %s; a name has 1 to %d characters.", which, words.Quote(cell.Column), longestColumn)
		case !cell.Value.IsText() && depthOf(cell.Value) > deepestValue:
			return fault.New(fault.LimitExceeded, "%s nests over %d deep in %s.", which, deepestValue, words.Quote(cell.Column))
		}
	}
	if size > largestRow {
		return fault.New(fault.LimitExceeded, "%s has %d bytes, and a row takes %d KiB.", which, size, largestRow>>10)
	}
	return nil
}

func depthOf(value Value) (deepest int) {
	for at, depth, inText := 0, 0, false; at < len(value); at++ {
		switch sign := value[at]; {
		case sign == '\\':
			at++
		case sign == '"':
			inText = !inText
		case inText:
		case sign == '[' || sign == '{':
			depth++
			deepest = max(deepest, depth)
		case sign == ']' || sign == '}':
			depth--
		}
	}
	return deepest
}

// ColumnsOf lists the rows' columns in first-seen order.
func ColumnsOf(rows []Row) []string {
	columns, seen := []string{}, map[string]bool{}
	for _, row := range rows {
		for _, cell := range row {
			if !seen[cell.Column] {
				seen[cell.Column], columns = true, append(columns, cell.Column)
			}
		}
	}
	return columns
}

var lineEscapes = strings.NewReplacer("|", `\|`, "\r\n", `\n`, "\n", `\n`, "\r", `\n`)

// Lines prints a heading and then a row to a line, in few characters.
func Lines(columns []string, rows []Row) []string {
	lines := make([]string, 0, len(rows)+1)
	cells := make([]string, len(columns))
	add := func(textOf func(column string) string) {
		for at, column := range columns {
			cells[at] = lineEscapes.Replace(textOf(column))
		}
		lines = append(lines, strings.Join(cells, " | "))
	}
	add(func(column string) string { return column })
	for _, row := range rows {
		add(func(column string) string { return row.Get(column).String() })
	}
	return lines
}
