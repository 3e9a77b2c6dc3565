package sheet

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"

	"qz/internal/fault"
	"qz/internal/files/charset"
	"qz/internal/table"
	"qz/internal/words"
)

// LargestFile is the size limit of Import, in bytes.
const LargestFile = 64 << 20

// fenced matches a table in a Markdown code fence, as copied from a chat. Its group keeps the first line break, so that
// line numbers in errors stay right.
var fenced = regexp.MustCompile("(?s)^\\s*```\\w*(\\r?\\n.*\\n)```\\s*$")

// Imported holds the rows that were read from a file.
type Imported struct {
	Columns []string
	Rows    []table.Row
	// Notes say what was guessed or left out.
	Notes []string
}

func (i *Imported) note(format string, args ...any) {
	i.Notes = append(i.Notes, fmt.Sprintf(format, args...))
}

// Import reads a file. If format is empty, it is detected from the file's name and content. If sheet is empty, the
// first visible sheet with data is read.
func Import(path, format, sheet string) (*Imported, error) {
	name := words.Quote(filepath.Base(path))
	if info, err := os.Stat(path); err == nil && info.Size() > LargestFile {
		return nil, fault.New(fault.LimitExceeded, "%s is over %d MiB. Nothing was written.", name, LargestFile>>20).
			Advise("Split it.")
	}
	imported := &Imported{}
	data, err := os.ReadFile(path)
	if err == nil {
		err = imported.read(data, cmp.Or(format, FormatOf(path)), sheet)
	}
	if _, hasCode := errors.AsType[*fault.Error](err); err != nil && !hasCode {
		return nil, fault.New(fault.InvalidArguments, "%s cannot be imported: %v. Nothing was written.", name, err)
	}
	return imported, err
}

func (i *Imported) read(data []byte, format, sheet string) error {
	switch {
	case bytes.HasPrefix(data, []byte("PK\x03\x04")):
		return i.readWorkbook(data, sheet)
	case bytes.HasPrefix(data, []byte("\xD0\xCF\x11\xE0")):
		return errors.New("it is an old .xls workbook, or has a password; save it as a plain .xlsx")
	case format == "xlsx":
		return errors.New("it is no xlsx workbook; if it is text, give its format")
	case format == "md":
		return errors.New("md is only for export; import csv, tsv, json, jsonl or xlsx")
	case sheet != "":
		return errors.New("only a workbook has sheets")
	}
	text, guessed, err := charset.Decode(data)
	if err != nil {
		return err
	} else if guessed {
		i.note("It is not UTF-8, and was read as Windows-1252.")
	}
	if inner := fenced.FindSubmatch(text); inner != nil {
		text = inner[1]
	}
	start := bytes.TrimSpace(text)
	switch {
	case len(start) == 0 && format == "jsonl":
		return nil
	case len(start) == 0:
		return errors.New("it is empty")
	case format == "json" || format == "jsonl" || (format == "" && (start[0] == '[' || start[0] == '{')) || isJSON(start):
		return i.readJSON(text, format == "jsonl")
	case start[0] == '<' && bytes.HasSuffix(start, []byte(">")) && bytes.Contains(start, []byte("</")):
		return errors.New("it is HTML or XML; open it in a spreadsheet and save it as xlsx or csv")
	}
	return i.readDelimited(text, format)
}

func isJSON(text []byte) bool {
	first, _, _ := bytes.Cut(text, []byte("\n"))
	return (text[0] == '[' || text[0] == '{') && (json.Valid(first) || json.Valid(text))
}

// readJSON accepts a list of objects, a sequence of objects, or one object that holds such a list.
func (i *Imported) readJSON(text []byte, inLines bool) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	var items []json.RawMessage
	for {
		var value json.RawMessage
		if err := decoder.Decode(&value); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return syntaxError(text, decoder.InputOffset(), err)
		}
		items = append(items, value)
	}
	if len(items) == 1 && !inLines {
		items[0] = i.unwrap(items[0])
	}
	if len(items) == 1 && items[0][0] == '[' {
		list := items[0]
		items = nil
		if err := json.Unmarshal(list, &items); err != nil {
			return err
		}
	}
	i.Rows = make([]table.Row, len(items))
	for at, item := range items {
		if err := i.Rows[at].UnmarshalJSON(item); err != nil {
			return fmt.Errorf("row %d %w", at+1, err)
		}
	}
	return nil
}

// unwrap finds the rows in an API response such as {"total": 2, "rows": [{…}, {…}]}.
func (i *Imported) unwrap(value json.RawMessage) json.RawMessage {
	var members, lists table.Row
	if members.UnmarshalJSON(value) != nil {
		return value
	}
	for _, member := range members {
		if bytes.HasPrefix(member.Value, []byte("[{")) {
			lists = append(lists, member)
		}
	}
	if len(lists) != 1 {
		return value
	}
	i.note("The rows are those under %s.", words.Quote(lists[0].Column))
	return json.RawMessage(lists[0].Value)
}

// syntaxError returns an error that names the line of a syntax error in the value that starts at the given offset.
func syntaxError(text []byte, start int64, cause error) error {
	end := int64(len(bytes.TrimSpace(text)))
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text[start:], new(json.RawMessage))); ok {
		end = min(end, start+syntax.Offset-1)
	}
	return fmt.Errorf("line %d is not JSON (%w)", 1+bytes.Count(text[:max(end, 0)], []byte("\n")), cause)
}
