package sheet

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"qz/internal/table"
)

// dialect says how a delimited file is written.
type dialect struct {
	delimiter byte
	// endsWithCR is true if a carriage return alone ends a line.
	endsWithCR bool
	// padded is true if spaces after a delimiter are layout, and not part of the cell.
	padded bool
	// lenient takes a cell with broken quotes for text, where it would be an error.
	lenient bool
}

// quirks holds the number of the first line in which each of these was seen, or 0.
type quirks struct{ quotedCell, multilineCell, strayQuote, padding int }

func first(line *int, number int) {
	if *line == 0 {
		*line = number
	}
}

// recordReader splits a delimited file into lines. encoding/csv cannot limit a record's size, cannot keep a cell's
// leading spaces while it allows spaces before a quote, and takes `"Big" box` for the start of a quoted cell.
type recordReader struct {
	dialect
	quirks
	line line
	// next is the number of the line at which the next record starts.
	next int
}

// read visits the lines of a text until `visit` fails.
func (d dialect) read(ctx context.Context, text io.Reader, visit func(line) error) (quirks, error) {
	r := &recordReader{dialect: d, next: 1}
	records := bufio.NewScanner(text)
	records.Buffer(make([]byte, 64<<10), longestPiece)
	records.Split(r.split)
	for records.Scan() {
		if ctx.Err() != nil {
			return r.quirks, ctx.Err()
		} else if err := visit(r.line); err != nil {
			return r.quirks, err
		}
	}
	if errors.Is(records.Err(), bufio.ErrTooLong) {
		return r.quirks, tooLong("line", r.next).Advise("See whether it opens a quote that is never closed.")
	}
	return r.quirks, records.Err()
}

// split is a bufio.SplitFunc that parses one record into r.line. It starts again if the record is not all there.
func (r *recordReader) split(data []byte, atEOF bool) (int, []byte, error) {
	if len(data) == 0 {
		return 0, nil, nil
	}
	r.line = line{number: r.next, cells: r.line.cells[:0]}
	before, breaks := r.quirks, 1
	for at := 0; ; at++ {
		text, length, err := r.cell(data[at:])
		at += length
		// The longest line break has three bytes.
		if at+3 > len(data) && !atEOF {
			r.quirks = before
			return 0, nil, nil
		} else if err != nil {
			return 0, nil, err
		}
		if text != "" {
			// A line with this many cells is refused, so the others need no memory.
			if len(r.line.cells) <= sheetColumns {
				r.line.cells = append(r.line.cells, cell{r.line.width, table.Text(unescapeFormula(text))})
			}
			breaks += strings.Count(text, "\n")
		}
		r.line.width++
		if at == len(data) || data[at] != r.delimiter {
			r.next += breaks
			return at + r.breakAt(data[at:]), data[:0], nil
		}
	}
}

// breakAt returns the length of the line break with which data starts, or 0.
func (r *recordReader) breakAt(data []byte) int {
	switch {
	case len(data) == 0 || (data[0] != '\n' && data[0] != '\r'):
		return 0
	case data[0] == '\n':
		return 1
	case bytes.HasPrefix(data, []byte("\r\n")):
		return 2
	// A program that writes CRLF to a text file on Windows gives this.
	case bytes.HasPrefix(data, []byte("\r\r\n")):
		return 3
	case r.endsWithCR || len(data) == 1:
		return 1
	}
	return 0
}

func (r *recordReader) endsCell(data []byte) bool {
	return len(data) == 0 || data[0] == r.delimiter || (data[0] <= '\r' && r.breakAt(data) > 0)
}

var lineBreaks = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n")

// cell reads the cell with which data starts. It returns how far it read, also with an error.
func (r *recordReader) cell(data []byte) (text string, length int, err error) {
	spaces := countSpaces(data)
	if spaces < len(data) && data[spaces] == '"' && (spaces == 0 || r.delimiter != '\t') {
		closing := closingQuote(data, spaces+1)
		inner, end := data[spaces+1:closing], min(closing+1, len(data))
		end += countSpaces(data[end:])
		isMultiline := bytes.IndexByte(inner, '\n') >= 0 || (r.endsWithCR && bytes.IndexByte(inner, '\r') >= 0)
		// In a file with tabs, quotes are often plain text, as in `"Big" box`.
		mayBeText := r.delimiter == '\t' && closing < len(data) && !isMultiline
		switch isClosed := closing < len(data) && r.endsCell(data[end:]); {
		case isClosed:
			first(&r.quotedCell, r.line.number)
			return plainField(r.unquote(inner, isMultiline)), end, nil
		case !mayBeText && !r.lenient:
			return "", end, fmt.Errorf("line %d opens a quote that is not closed at the end of its cell", r.line.number)
		}
	}
	for length = spaces; !r.endsCell(data[length:]); {
		length++
	}
	if r.padded && spaces > 0 {
		first(&r.padding, r.line.number)
		text = plainField(string(data[spaces:length]))
	} else {
		text = plainField(string(data[:length]))
	}
	if strings.Contains(text, `"`) {
		first(&r.strayQuote, r.line.number)
	}
	return text, length, nil
}

func (r *recordReader) unquote(inner []byte, isMultiline bool) string {
	text := strings.ReplaceAll(string(inner), `""`, `"`)
	if !isMultiline {
		return text
	}
	first(&r.multilineCell, r.line.number)
	if text = lineBreaks.Replace(text); r.endsWithCR {
		return strings.ReplaceAll(text, "\r", "\n")
	}
	return text
}

func countSpaces(data []byte) (count int) {
	for count < len(data) && data[count] == ' ' {
		count++
	}
	return count
}

// closingQuote returns the index of the first quote from `at` that is not doubled, or the length of data.
func closingQuote(data []byte, at int) int {
	for {
		found := bytes.IndexByte(data[at:], '"')
		if found < 0 {
			return len(data)
		}
		if at += found; at+1 == len(data) || data[at+1] != '"' {
			return at
		}
		at += 2
	}
}

// plainField unwraps ="00123", which some programs write to keep Excel from changing an id.
func plainField(field string) string {
	if inner, ok := strings.CutPrefix(field, `="`); ok && strings.HasSuffix(inner, `"`) && strings.Count(inner, `"`) == 1 {
		return inner[:len(inner)-1]
	}
	return field
}
