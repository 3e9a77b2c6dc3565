package sheet

import (
	"cmp"
	"io"
	"runtime/debug"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/xuri/excelize/v2"

	"qz/internal/fault"
	"qz/internal/table"
	"qz/internal/words"
)

const (
	maxColumnWidth = 60
	// rowsPerGC is how many rows are written between two garbage collections.
	rowsPerGC = 4000
	// textFormat is the id of Excel's built-in Text format.
	textFormat = 49
)

// sheetColumn holds what a first pass over the rows finds out about a column.
type sheetColumn struct {
	width int
	// holdsIDs is true if some digits in the column must stay text. Then all do, so that they sort and match alike.
	holdsIDs bool
}

func surveyColumns(source Source) ([]sheetColumn, error) {
	columns := make([]sheetColumn, len(source.Columns))
	number := 0
	err := source.Each(func(row table.Row) error {
		number++
		for at, name := range source.Columns {
			text := row.Get(name).String()
			if len(text) > excelize.TotalCellChars && len(utf16.Encode([]rune(text))) > excelize.TotalCellChars {
				return fault.New(fault.LimitExceeded, "%s of row %d is over the %d characters that an Excel cell holds.",
					words.Quote(name), number, excelize.TotalCellChars).
					Advise("Export it as csv or json, or leave that column out with columns.")
			}
			columns[at].width = max(columns[at].width, words.Len(text))
			columns[at].holdsIDs = columns[at].holdsIDs || isID(text)
		}
		return nil
	})
	return columns, err
}

type workbookWriter struct {
	book   *excelize.File
	styles map[string]int
	err    error
}

func (w *workbookWriter) style(name string, style excelize.Style) int {
	id, known := w.styles[name]
	if !known {
		var err error
		id, err = w.book.NewStyle(&style)
		w.styles[name], w.err = id, cmp.Or(w.err, err)
	}
	return id
}

// cell converts a value for excelize, never to a formula. Text that is a plain number becomes a number, formatted to
// show the same digits.
func (w *workbookWriter) cell(value table.Value, column sheetColumn) any {
	text := value.String()
	_, decimals, _ := strings.Cut(text, ".")
	isNumber := value.IsNumber() || (table.IsPlainNumber(text) && (!column.holdsIDs || text[0] == '-'))
	switch {
	case value.IsEmpty():
		return nil
	case !value.IsText() && (text == "true" || text == "false"):
		return text == "true"
	case isNumber && (table.FitsFloat(text) || (value.IsNumber() && isShortestFloat(text))):
		number, _ := strconv.ParseFloat(text, 64)
		// The General format drops trailing zeros, and shows twelve digits or more with an exponent.
		if !table.IsPlainNumber(text) || (!strings.HasSuffix(decimals, "0") && len(text)-len(decimals) < 12) {
			return number
		}
		format := strings.TrimSuffix("0."+strings.Repeat("0", len(decimals)), ".")
		return excelize.Cell{Value: number, StyleID: w.style(format, excelize.Style{CustomNumFmt: &format})}
	case startsFormula(text) || table.LooksLikeNumber(text):
		// With the Text format, the cell stays text even after someone edits it.
		return excelize.Cell{Value: text, StyleID: w.style("text", excelize.Style{NumFmt: textFormat})}
	}
	return text
}

// isShortestFloat reports whether digits is the exact print of a computed fraction, such as 0.30000000000000004.
func isShortestFloat(digits string) bool {
	number, err := strconv.ParseFloat(digits, 64)
	return err == nil && strings.Contains(digits, ".") && strconv.FormatFloat(number, 'f', -1, 64) == digits
}

func writeWorkbook(to io.Writer, source Source) error {
	columns, err := surveyColumns(source)
	if err != nil {
		return err
	}
	w := &workbookWriter{book: excelize.NewFile(), styles: map[string]int{}}
	defer w.book.Close()
	name, _ := words.Split(source.Name, excelize.MaxSheetNameLength)
	// Excel reserves the sheet name History.
	if strings.EqualFold(name, "history") || w.book.SetSheetName("Sheet1", name) != nil {
		name = "Sheet1"
	}
	stream, err := w.book.NewStreamWriter(name)
	if err != nil {
		return err
	}
	cells := make([]any, len(columns))
	for at, column := range source.Columns {
		heading := w.style("heading", excelize.Style{Font: &excelize.Font{Bold: true}})
		cells[at] = excelize.Cell{Value: column, StyleID: heading}
		width := min(max(columns[at].width, words.Len(column))+2, maxColumnWidth)
		w.err = cmp.Or(w.err, stream.SetColWidth(at+1, at+1, float64(width)))
	}
	frozenHeader := &excelize.Panes{Freeze: true, YSplit: 1, TopLeftCell: "A2", ActivePane: "bottomLeft"}
	w.err = cmp.Or(w.err, stream.SetPanes(frozenHeader), stream.SetRow("A1", cells))
	number := 1
	err = source.Each(func(row table.Row) error {
		for at, column := range source.Columns {
			cells[at] = w.cell(row.Get(column), columns[at])
		}
		number++
		// The library buffers 16 MiB, and the garbage collector would otherwise let the heap grow to twice that.
		if number%rowsPerGC == 0 {
			debug.FreeOSMemory()
		}
		return cmp.Or(w.err, stream.SetRow("A"+strconv.Itoa(number), cells))
	})
	if err := cmp.Or(err, w.err, stream.Flush()); err != nil {
		return err
	}
	return w.book.Write(to)
}
