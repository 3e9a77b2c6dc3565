// Package sheet exports tables to files, and imports CSV, TSV, JSON and xlsx files, including untidy ones.
package sheet

import (
	"bufio"
	"encoding/csv"
	"errors"
	"fmt"
	"html"
	"io"
	"path/filepath"
	"regexp"
	"strings"
	"unicode"

	"qz/internal/table"
	"qz/internal/words"
)

// Source provides the rows to export. Its Each function may be called twice.
type Source struct {
	Name    string
	Columns []string
	Each    func(visit func(table.Row) error) error
}

// FormatOf returns the format that a file's extension stands for, or "".
func FormatOf(path string) string {
	switch extension := strings.ToLower(filepath.Ext(path)); extension {
	case ".csv", ".tsv", ".json", ".jsonl", ".md", ".xlsx":
		return extension[1:]
	case ".tab":
		return "tsv"
	case ".ndjson":
		return "jsonl"
	}
	return ""
}

// Export writes the rows one at a time. The note, if not empty, is a warning for whoever opens the file.
func Export(to io.Writer, format string, source Source) (note string, err error) {
	w := bufio.NewWriterSize(to, 64<<10)
	switch format {
	case "csv":
		note, err = writeDelimited(w, ',', source)
	case "tsv":
		note, err = writeDelimited(w, '\t', source)
	case "json":
		err = writeJSON(w, source, "[\n", ",\n", "\n]\n", "[]\n")
	case "jsonl":
		err = writeJSON(w, source, "", "\n", "\n", "")
	case "md":
		err = writeMarkdown(w, source)
	default:
		err = writeWorkbook(w, source)
	}
	return note, errors.Join(err, w.Flush())
}

// startsFormula reports whether a spreadsheet would treat the text as a formula, ignoring any leading apostrophes.
func startsFormula(text string) bool {
	text = strings.TrimLeft(text, "'")
	isInvisible := func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsGraphic(r) }
	first, _ := words.Split(strings.TrimLeftFunc(text, isInvisible), 1)
	if strings.HasPrefix(text, "\t") || strings.HasPrefix(text, "\r") {
		return true
	}
	if !strings.ContainsAny(first, "=+-@＝＋－＠") || text == "-" {
		return false
	}
	isNegativeNumber := text[0] == '-' && table.LooksLikeNumber(text)
	return !isNegativeNumber
}

// escapeFormula puts an apostrophe before text that would be a formula. An import removes it again.
func escapeFormula(text string) string {
	if startsFormula(text) {
		return "'" + text
	}
	return text
}

func unescapeFormula(text string) string {
	if rest, ok := strings.CutPrefix(text, "'"); ok && startsFormula(rest) {
		return rest
	}
	return text
}

// isID reports whether text is a string of digits that a spreadsheet would change if it read it as a number.
func isID(text string) bool {
	return table.HasLeadingZero(text) || (len(text) > 15 && table.IsPlainNumber(text) && !strings.Contains(text, "."))
}

func writeDelimited(w *bufio.Writer, delimiter rune, source Source) (note string, err error) {
	// Without a byte order mark, Excel reads UTF-8 as a legacy encoding.
	_, _ = w.WriteString("\uFEFF")
	records := csv.NewWriter(w)
	records.Comma = delimiter
	record := make([]string, len(source.Columns))
	for at, column := range source.Columns {
		record[at] = escapeFormula(column)
	}
	_ = records.Write(record) // The writer keeps its first error for Flush.
	err = source.Each(func(row table.Row) error {
		for at, column := range source.Columns {
			value := row.Get(column)
			record[at] = value.String()
			if value.IsText() {
				record[at] = escapeFormula(record[at])
			}
			if note == "" && isID(record[at]) {
				note = fmt.Sprintf("Ids such as %s are whole in the file, "+
					"but Excel changes them when it opens one like this; xlsx keeps them.", words.Clip(record[at], 40))
			}
		}
		return records.Write(record)
	})
	records.Flush()
	return note, err
}

func writeJSON(w *bufio.Writer, source Source, opening, between, closing, none string) error {
	before, after := opening, none
	err := source.Each(func(row table.Row) error {
		encoded, _ := row.MarshalJSON()
		_, _ = w.WriteString(before)
		before, after = between, closing
		_, err := w.Write(encoded)
		return err
	})
	_, _ = w.WriteString(after)
	return err
}

// markup matches what must be escaped in Markdown. An underscore inside a word and an ampersand in a URL need no
// escape.
var markup = regexp.MustCompile("[\\\\|`*[\\]~<>]|\\b_+|_+\\b|&#?\\w+;|\r\n?|\n")

func markdownText(text string) string {
	if !strings.ContainsAny(text, "\\|`*[]~<>_&\r\n") {
		return text
	}
	return markup.ReplaceAllStringFunc(text, func(mark string) string {
		switch mark[0] {
		case '\r', '\n':
			return "<br>"
		case '<', '>', '&':
			return html.EscapeString(mark)
		}
		return strings.Repeat(`\`+mark[:1], len(mark))
	})
}

func writeMarkdown(w *bufio.Writer, source Source) error {
	line := func(textOf func(column string) string) error {
		for _, column := range source.Columns {
			_, _ = w.WriteString("| " + textOf(column) + " ")
		}
		_, err := w.WriteString("|\n")
		return err
	}
	headerErr := line(markdownText)
	ruleErr := line(func(string) string { return "---" })
	rowsErr := source.Each(func(row table.Row) error {
		return line(func(column string) string { return markdownText(row.Get(column).String()) })
	})
	return errors.Join(headerErr, ruleErr, rowsErr)
}
