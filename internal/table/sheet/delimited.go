package sheet

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"qz/internal/table"
)

const sniffedRecords = 200

// declaredDelimiter matches a first line such as "sep=;", with which a file tells Excel its delimiter.
var declaredDelimiter = regexp.MustCompile(`^"?sep=([,;|\t])"?\r?\n`)

func (i *Imported) readDelimited(text []byte, format string) error {
	if !bytes.Contains(text, []byte("\n")) || bytes.Contains(text, []byte("\r\r\n")) {
		text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	}
	var delimiter rune
	if declared := declaredDelimiter.FindSubmatch(text); declared != nil {
		// Keep the line break, so that line numbers in errors stay right.
		delimiter, text = rune(declared[1][0]), text[len(declared[0])-1:]
	} else {
		delimiter = sniff(text, format)
	}
	lines, err := linesOf(text, delimiter, false, -1)
	// A quote inside a cell, as in 5" disk, is plain text. A quote that opens a cell must be closed.
	if errors.Is(err, csv.ErrBareQuote) {
		lines, err = linesOf(text, delimiter, true, -1)
		for _, each := range lines {
			if each.multiline {
				return fmt.Errorf(
					"line %d has a cell of several lines, and the file has stray quotes, so its end cannot be told",
					each.number)
			}
		}
	}
	if broken, ok := errors.AsType[*csv.ParseError](err); ok {
		return fmt.Errorf("line %d opens a quote that is not closed at the end of its cell", broken.StartLine)
	} else if err != nil {
		return err
	}
	return i.readGrid(lines, "line")
}

// sniff picks the delimiter that gives the most records the same number of cells.
func sniff(text []byte, format string) rune {
	candidates := ",;\t|"
	if format == "tsv" {
		candidates = "\t,;|"
	}
	best, bestScore := rune(candidates[0]), 0.0
	for _, delimiter := range candidates {
		lines, _ := linesOf(text, delimiter, true, sniffedRecords)
		// For each number of cells: how many lines have it, and whether one of them has no numbers, like a header.
		widths, hasHeader := map[int]int{}, map[int]bool{}
		for _, each := range lines {
			widths[len(each.cells)]++
			hasHeader[len(each.cells)] = hasHeader[len(each.cells)] || !each.hasNumber()
		}
		for width, count := range widths {
			score := float64(count) + float64(width)/(table.MostColumns+1)
			// Decimal commas also split every row equally, but then no header has that many cells.
			if !hasHeader[width] {
				score /= 2
			}
			// In a file with one column, the header has no delimiter and only some cells contain one.
			if width > 1 && (count > widths[1] || len(lines[0].cells) > 1) && score > bestScore {
				best, bestScore = delimiter, score
			}
		}
	}
	return best
}

// linesOf reads up to limit records, or all of them if limit is -1.
func linesOf(text []byte, delimiter rune, strayQuotes bool, limit int) ([]line, error) {
	records := csv.NewReader(bytes.NewReader(text))
	records.Comma = delimiter
	records.FieldsPerRecord = -1
	records.LazyQuotes = strayQuotes
	records.ReuseRecord = true
	// Trimming would swallow the tabs around an empty cell.
	records.TrimLeadingSpace = delimiter != '\t'
	var lines []line
	for len(lines) != limit {
		record, err := records.Read()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return lines, err
		}
		read := line{cells: make([]table.Value, len(record))}
		read.number, _ = records.FieldPos(0)
		for at, field := range record {
			read.cells[at] = table.Text(unescapeFormula(plainField(field)))
			read.multiline = read.multiline || strings.Contains(field, "\n")
		}
		lines = append(lines, read)
	}
	return lines, nil
}

// plainField unwraps ="00123", which some programs write to keep Excel from changing an id.
func plainField(field string) string {
	if inner, ok := strings.CutPrefix(field, `="`); ok && strings.HasSuffix(inner, `"`) && strings.Count(inner, `"`) == 1 {
		return inner[:len(inner)-1]
	}
	return field
}
