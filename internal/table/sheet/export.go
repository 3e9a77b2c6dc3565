// Package sheet writes tables as files, and reads files as people save them.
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

// Source is the rows to export. Each may be called twice.
type Source struct {
	Name    string
	Columns []string
	Each    func(visit func(table.Row) error) error
}

// FormatOf returns the format that a file's name stands for, or "".
func FormatOf(path string) string {
	return map[string]string{
		".csv": "csv", ".tsv": "tsv", ".tab": "tsv", ".json": "json", ".jsonl": "jsonl", ".ndjson": "jsonl", ".md": "md", ".xlsx": "xlsx",
	}[strings.ToLower(filepath.Ext(path))]
}

// Export writes a row at a time. The note says what whoever opens the file should know.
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

// startsFormula reports whether a spreadsheet would compute the text, with any apostrophes before it taken off.
func startsFormula(text string) bool {
	text = strings.TrimLeft(text, "'")
	first, _ := words.Split(strings.TrimLeftFunc(text, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsGraphic(r) }), 1)
	if strings.HasPrefix(text, "\t") || strings.HasPrefix(text, "\r") {
		return true
	}
	return strings.ContainsAny(first, "=+-@＝＋－＠") && text != "-" && (text[0] != '-' || !table.LooksLikeNumber(text))
}

// guarded puts an apostrophe before what would be a formula. An import takes it off again.
func guarded(text string) string {
	if startsFormula(text) {
		return "'" + text
	}
	return text
}

func unguarded(text string) string {
	if rest, ok := strings.CutPrefix(text, "'"); ok && startsFormula(rest) {
		return rest
	}
	return text
}

// isID reports whether text is digits that a spreadsheet would change if it took them for a number.
func isID(text string) bool {
	return table.HasLeadingZero(text) || (len(text) > 15 && table.IsPlainNumber(text) && !strings.Contains(text, "."))
}

func writeDelimited(w *bufio.Writer, delimiter rune, source Source) (note string, err error) {
	// Without the mark, Excel reads UTF-8 as a legacy encoding.
	_, _ = w.WriteString("\uFEFF")
	records := csv.NewWriter(w)
	records.Comma = delimiter
	record := make([]string, len(source.Columns))
	for at, column := range source.Columns {
		record[at] = guarded(column)
	}
	_ = records.Write(record) // The writer keeps its first error for Flush.
	err = source.Each(func(row table.Row) error {
		for at, column := range source.Columns {
			value := row.Get(column)
			if record[at] = value.String(); value.IsText() {
				record[at] = guarded(record[at])
			}
			if note == "" && isID(record[at]) {
				note = fmt.Sprintf("Ids such as %s are whole in the file, but Excel changes them when it opens one like this; xlsx keeps them.", words.Clip(record[at], 40))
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

// markup leaves out an underscore inside a word and an ampersand in a URL, which are none.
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
	return errors.Join(line(markdownText), line(func(string) string { return "---" }), source.Each(func(row table.Row) error {
		return line(func(column string) string { return markdownText(row.Get(column).String()) })
	}))
}
