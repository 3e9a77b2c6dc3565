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
	MostRowBytes  = 256 << 10
	maxValueDepth = 16
	maxColumnName = 200
	// MostImportBytes limits the rows of one import as they are stored. A small file can stand for far more.
	MostImportBytes = 1 << 30
)

// Value is the content of a cell, as compact JSON. It is nil for a cell that a row lacks.
type Value []byte

// Cell is a value with the name of its column.
type Cell struct {
	Column string
	Value  Value
}

// Row is a JSON object that keeps the order of its keys and every digit of its numbers.
type Row []Cell

// Text returns a string as a Value.
func Text(text string) Value {
	needsEscape := func(r rune) bool { return r < ' ' || r == '"' || r == '\\' }
	if utf8.ValidString(text) && !strings.ContainsFunc(text, needsEscape) {
		return append(append(append(make(Value, 0, len(text)+2), '"'), text...), '"')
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

// IsEmpty reports whether the value is missing, null or "".
func (v Value) IsEmpty() bool { return len(v) == 0 || string(v) == "null" || string(v) == `""` }

// String returns the content of a string, "" for an empty value, and the JSON of any other value.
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

// Get returns the row's value in a column, or nil if it has no such cell.
func (r Row) Get(column string) Value {
	for _, cell := range r {
		if cell.Column == column {
			return cell.Value
		}
	}
	return nil
}

// Key returns the row's identity in the given key columns, or "" if one of those cells is empty. The number 7 and the
// text "7" give the same result.
func (r Row) Key(columns []string) string {
	parts := make([]string, len(columns))
	for at, column := range columns {
		parts[at] = r.Get(column).String()
		if parts[at] == "" {
			return ""
		}
	}
	return strings.Join(parts, "\x1f")
}

// With returns a copy of the row in which the given cells are added or replaced.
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

// Only returns a copy of the row with only the given columns, in the given order.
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
		encoded = append(encoded, Text(cell.Column)...)
		encoded = append(encoded, ':')
		encoded = append(encoded, cell.Value...)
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
		// A row with too many columns is refused later, and searching it for every name would be slow.
		if len(*r) <= MostColumns && r.Get(column) != nil {
			return fmt.Errorf("has the key %s twice", words.Quote(column))
		}
		*r = append(*r, Cell{column, Compact(raw)})
	}
	return nil
}

// Compact normalizes JSON, so that equal strings have equal bytes however the client escaped them.
func Compact(raw []byte) Value {
	value := Value(bytes.ToValidUTF8(raw, []byte("\uFFFD")))
	if value.IsText() {
		return Text(value.String())
	}
	var compacted bytes.Buffer
	_ = json.Compact(&compacted, value)
	return compacted.Bytes()
}

// Check returns an error if the row exceeds a limit. The error refers to the row as which.
func (r Row) Check(which string) error {
	if len(r) > MostColumns {
		return fault.New(fault.LimitExceeded, "%s has %d columns, and a table takes %d.", which, len(r), MostColumns)
	}
	size := 0
	for _, cell := range r {
		size += len(cell.Column) + len(cell.Value)
		switch {
		case strings.TrimSpace(cell.Column) == "" || words.Len(cell.Column) > maxColumnName:
			return fault.New(fault.InvalidArguments, "%s has the column %s; a name has 1 to %d characters.",
				which, words.Quote(cell.Column), maxColumnName)
		case !cell.Value.IsText() && depthOf(cell.Value) > maxValueDepth:
			return fault.New(fault.LimitExceeded, "%s nests over %d deep in %s.",
				which, maxValueDepth, words.Quote(cell.Column))
		}
	}
	if size > MostRowBytes {
		return fault.New(fault.LimitExceeded, "%s has %d bytes, and a row takes %d KiB.", which, size, MostRowBytes>>10)
	}
	return nil
}

// ImportTooLarge returns the error for an import that exceeds MostImportBytes.
func ImportTooLarge() error {
	return fault.New(fault.LimitExceeded, "the file's rows would take over %d GiB in a table.", MostImportBytes>>30).
		Advise("Split it, or remove columns.")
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
				seen[cell.Column] = true
				columns = append(columns, cell.Column)
			}
		}
	}
	return columns
}

var lineEscapes = strings.NewReplacer("|", `\|`, "\r\n", `\n`, "\n", `\n`, "\r", `\n`)

// Lines formats rows compactly: a header line, and then one line for each row.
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
