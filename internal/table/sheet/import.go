package sheet

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"runtime"

	"qz/internal/fault"
	"qz/internal/files/charset"
	"qz/internal/files/scratch"
	"qz/internal/table"
	"qz/internal/words"
)

// LargestFile is the size limit of Import, in bytes.
const LargestFile = 64 << 20

// These match a Markdown code fence around a table, as copied from a chat.
var (
	openingFence = regexp.MustCompile("^(\\s*```\\w*)\\r?\\n")
	closingFence = regexp.MustCompile("\\n(```\\s*)$")
)

// Imported is a file whose layout is known, and whose rows can be read one at a time. It must be closed.
type Imported struct {
	// Columns is empty for a file without a header.
	Columns []string
	// Count is the number of rows.
	Count int
	// Notes say what was guessed or left out.
	Notes []string

	ctx  context.Context
	name string
	rows func(visit func(table.Row) error) error
	// text holds a text file as UTF-8, and sheetLines holds the rows of a workbook's sheet.
	text       scratch.File
	sheetLines scratch.List
}

func (i *Imported) note(format string, args ...any) {
	i.Notes = append(i.Notes, fmt.Sprintf(format, args...))
}

// Import goes through a file once, to find its layout and to refuse it early. If format is empty, it is detected from
// the file's name and content. If sheet is empty, the first visible sheet with data is read. The context also ends
// Each.
func Import(ctx context.Context, path, format, sheet string) (*Imported, error) {
	i := &Imported{ctx: ctx, name: words.Quote(filepath.Base(path))}
	if err := i.read(path, cmp.Or(format, FormatOf(path)), sheet); err != nil {
		_ = i.Close()
		return nil, i.explain(err).Surround("", " Nothing was written.")
	}
	return i, nil
}

// Each visits the rows until `visit` fails. It may be called again. The slice of cells is reused for the next row.
func (i *Imported) Each(visit func(table.Row) error) error {
	var visitErr error
	err := i.rows(func(row table.Row) error {
		visitErr = visit(row)
		return visitErr
	})
	if err != nil && visitErr == nil {
		return i.explain(err)
	}
	return visitErr
}

// Close discards the temporary data.
func (i *Imported) Close() error { return errors.Join(i.text.Close(), i.sheetLines.Close()) }

// explain gives an error its code, and says which file it is about.
func (i *Imported) explain(err error) *fault.Error {
	if i.ctx.Err() != nil {
		return fault.From(i.ctx.Err())
	}
	lead := i.name + " cannot be imported: "
	if _, hasCode := errors.AsType[*fault.Error](err); hasCode || errors.Is(err, scratch.ErrDisk) {
		return fault.From(err).Surround(lead, "")
	}
	return fault.New(fault.InvalidArguments, "%s%v.", lead, err)
}

func (i *Imported) read(path, format, sheet string) error {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return errors.New("it is not a plain file")
	case info.Size() > LargestFile:
		return overLimit("it is over %d MiB", LargestFile>>20).Advise("Split it.")
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	content := io.NewSectionReader(file, 0, info.Size())
	signature, err := bytesAt(content, 0, 4)
	switch {
	case err != nil:
		return err
	case string(signature) == "PK\x03\x04":
		return i.readWorkbook(content, sheet)
	case string(signature) == "\xD0\xCF\x11\xE0":
		return errors.New("it is an old .xls workbook, or has a password; save it as a plain .xlsx")
	case format == "xlsx":
		return errors.New("it is no xlsx workbook; if it is text, give its format")
	case format == "md":
		return errors.New("md is only for export; import csv, tsv, json, jsonl or xlsx")
	case sheet != "":
		return errors.New("only a workbook has sheets")
	}
	data, err := bytesAt(content, 0, content.Size())
	if err != nil {
		return err
	}
	if guessed, err := charset.Copy(&i.text, data); err != nil {
		return err
	} else if guessed {
		i.note("It is not UTF-8, and was read as Windows-1252.")
	}
	// The collector lets the heap grow to twice what it last found in use, which included the file's bytes.
	if content.Size() > LargestFile/8 {
		runtime.GC()
	}
	return i.readText(io.NewSectionReader(&i.text, 0, i.text.Size()), format)
}

func (i *Imported) readText(text *io.SectionReader, format string) error {
	const tailBytes = 4096
	head, headErr := bytesAt(text, 0, longestPiece)
	tail, tailErr := bytesAt(text, max(text.Size()-tailBytes, 0), tailBytes)
	if err := cmp.Or(headErr, tailErr); err != nil {
		return err
	}
	opening, closing := openingFence.FindSubmatch(head), closingFence.FindSubmatch(tail)
	if opening != nil && closing != nil {
		// The first line break stays, so that line numbers in errors are right.
		head = head[len(opening[1]):]
		text = io.NewSectionReader(text, int64(len(opening[1])), text.Size()-int64(len(opening[1])+len(closing[1])))
		head = head[:min(int64(len(head)), text.Size())]
	}
	start, isWhole := bytes.TrimSpace(head), int64(len(head)) == text.Size()
	switch {
	case len(start) == 0 && isWhole && format != "jsonl":
		return errors.New("it is empty")
	case format == "json" || format == "jsonl":
		return i.readJSON(text, format == "jsonl")
	case len(start) == 0:
	case (start[0] == '[' || start[0] == '{') && (format == "" || isJSON(start, isWhole)):
		return i.readJSON(text, false)
	case start[0] == '<' && bytes.HasSuffix(bytes.TrimSpace(tail), []byte(">")) && bytes.Contains(start, []byte("</")):
		return errors.New("it is HTML or XML; open it in a spreadsheet and save it as xlsx or csv")
	}
	return i.readDelimited(text, head, format)
}

// bytesAt returns up to `most` bytes from an offset.
func bytesAt(from *io.SectionReader, offset, most int64) ([]byte, error) {
	data := make([]byte, max(min(most, from.Size()-offset), 0))
	_, err := io.ReadFull(io.NewSectionReader(from, offset, most), data)
	return data, err
}
