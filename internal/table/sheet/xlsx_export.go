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
	widestColumn      = 60
	rowsToACollection = 4000
	textFormat        = 49
)

// sheetColumn is what a first pass learns of a column.
type sheetColumn struct {
	width int
	// holdsIDs keeps all of a column's digits text where some must be, so that they sort and match alike.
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
				return fault.New(fault.LimitExceeded, "%s of row %d is over the %d characters that an Excel cell holds.", words.Quote(name), number, excelize.TotalCellChars).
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

// cell never holds a formula. Text that is a plain number becomes one, shown with the digits that it had.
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
		// The general format drops a last zero, and turns twelve digits into an exponent.
		if !table.IsPlainNumber(text) || (!strings.HasSuffix(decimals, "0") && len(text)-len(decimals) < 12) {
			return number
		}
		format := strings.TrimSuffix("0."+strings.Repeat("0", len(decimals)), ".")
		return excelize.Cell{Value: number, StyleID: w.style(format, excelize.Style{CustomNumFmt: &format})}
	case startsFormula(text) || table.LooksLikeNumber(text):
		// In the text format it stays text when it is edited, too.
		return excelize.Cell{Value: text, StyleID: w.style("text", excelize.Style{NumFmt: textFormat})}
	}
	return text
}

// isShortestFloat is true of a fraction that a program computed, such as 0.30000000000000004.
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
	// Excel keeps the name History for itself.
	if strings.EqualFold(name, "history") || w.book.SetSheetName("Sheet1", name) != nil {
		name = "Sheet1"
	}
	stream, err := w.book.NewStreamWriter(name)
	if err != nil {
		return err
	}
	cells := make([]any, len(columns))
	for at, column := range source.Columns {
		cells[at] = excelize.Cell{Value: column, StyleID: w.style("heading", excelize.Style{Font: &excelize.Font{Bold: true}})}
		w.err = cmp.Or(w.err, stream.SetColWidth(at+1, at+1, float64(min(max(columns[at].width, words.Len(column))+2, widestColumn))))
	}
	w.err = cmp.Or(w.err, stream.SetPanes(&excelize.Panes{Freeze: true, YSplit: 1, TopLeftCell: "A2", ActivePane: "bottomLeft"}), stream.SetRow("A1", cells))
	number := 1
	err = source.Each(func(row table.Row) error {
		for at, column := range source.Columns {
			cells[at] = w.cell(row.Get(column), columns[at])
		}
		// The library buffers 16 MiB, and the collector would let garbage grow to as much again.
		if number++; number%rowsToACollection == 0 {
			debug.FreeOSMemory()
		}
		return cmp.Or(w.err, stream.SetRow("A"+strconv.Itoa(number), cells))
	})
	if err := cmp.Or(err, w.err, stream.Flush()); err != nil {
		return err
	}
	return w.book.Write(to)
}
