package sheet

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"qz/internal/table"
	"qz/internal/words"
)

const maxUnzippedBytes = 256 << 20

var (
	// formatLiterals matches the parts of a number format that are not format codes.
	formatLiterals = regexp.MustCompile(`"[^"]*"|\\.|\[[^\]]*\]`)
	paddingFormat  = regexp.MustCompile(`^0{2,}$`)
)

// numberKind says how a cell's format changes the meaning of its number.
type numberKind int

const (
	plainKind numberKind = iota
	dateKind
	// shownKind is for durations and zero-padded ids, where the format is part of the value.
	shownKind
)

type workbookReader struct {
	book     *excelize.File
	sheet    string
	from1904 bool
	kinds    map[int]numberKind
}

func (i *Imported) readWorkbook(data []byte, wanted string) error {
	book, err := excelize.OpenReader(bytes.NewReader(data), excelize.Options{UnzipSizeLimit: maxUnzippedBytes})
	if err != nil {
		return fmt.Errorf("it is no xlsx workbook that can be read (%w)", err)
	}
	defer book.Close()
	sheets := book.GetSheetList()
	if len(sheets) == 0 {
		return errors.New("it is a zip archive, but no xlsx workbook")
	} else if wanted != "" && !slices.Contains(sheets, wanted) {
		return fmt.Errorf("it has no sheet %s, only %.20q", words.Quote(wanted), sheets)
	}
	properties, err := book.GetWorkbookProps()
	if err != nil {
		return err
	}
	reader := workbookReader{
		book:     book,
		from1904: properties.Date1904 != nil && *properties.Date1904,
		kinds:    map[int]numberKind{},
	}
	for _, name := range sheets {
		visible, _ := book.GetSheetVisible(name)
		if name != wanted && (wanted != "" || !visible) {
			continue
		}
		reader.sheet = name
		lines, err := reader.lines()
		if err != nil {
			return err
		} else if len(lines) == 0 {
			continue
		}
		if len(sheets) > 1 && wanted == "" {
			i.note("Read the sheet %s of %.31q; sheet names another.", words.Quote(reader.sheet), sheets[:min(len(sheets), 20)])
		}
		return i.readGrid(lines, "row")
	}
	return errors.New("it has no header and no rows")
}

func (r workbookReader) lines() ([]line, error) {
	rows, err := r.book.GetRows(r.sheet, excelize.Options{RawCellValue: true})
	if err != nil {
		return nil, err
	}
	var lines []line
	width := 0
	for at, texts := range rows {
		read := line{number: at + 1, cells: make([]table.Value, len(texts))}
		for column, text := range texts {
			if read.cells[column], err = r.value(column+1, at+1, text); err != nil {
				return nil, err
			}
		}
		if read.extent() > 0 {
			lines, width = append(lines, read), max(width, read.extent())
		}
	}
	// A sheet does not store the empty cells at the end of a row. Pad each possible header, so that a last column
	// without a name is not an error.
	for at := range lines[:min(len(lines), maxPreambleLines+1)] {
		lines[at].cells = append(lines[at].cells, make([]table.Value, max(width-len(lines[at].cells), 0))...)
	}
	return lines, nil
}

// value returns a cell's content: a number with its stored digits, not as its format rounds it, and a date in ISO form.
func (r workbookReader) value(column, row int, stored string) (table.Value, error) {
	number, err := strconv.ParseFloat(stored, 64)
	if err != nil || math.IsInf(number, 0) || math.IsNaN(number) {
		return table.Text(stored), nil //nolint:nilerr // It is text.
	}
	cell, nameErr := excelize.CoordinatesToCellName(column, row)
	kind, typeErr := r.book.GetCellType(r.sheet, cell)
	style, styleErr := r.book.GetCellStyle(r.sheet, cell)
	switch err := cmp.Or(nameErr, typeErr, styleErr); {
	case err != nil:
		return nil, err
	case kind == excelize.CellTypeBool:
		return table.Value(strconv.FormatBool(number != 0)), nil
	case kind != excelize.CellTypeUnset && kind != excelize.CellTypeNumber:
		return table.Text(stored), nil
	case r.kindOf(style) == shownKind:
		shown, err := r.book.GetCellValue(r.sheet, cell)
		return table.Text(shown), err
	case r.kindOf(style) == dateKind && number >= 0:
		moment, err := excelize.ExcelDateToTime(number, r.from1904)
		return table.Text(isoText(moment.Round(time.Second), number)), err
	case table.IsPlainNumber(stored) && !strings.Contains(stored, "."):
		return table.Value(stored), nil
	}
	// Excel stores 0.3 as 0.30000000000000004, and shows 15 digits.
	number, _ = strconv.ParseFloat(strconv.FormatFloat(number, 'e', 14, 64), 64)
	return table.Value(strconv.FormatFloat(number, 'f', -1, 64)), nil
}

func isoText(moment time.Time, days float64) string {
	switch {
	case days < 1:
		return moment.Format(time.TimeOnly)
	case days == math.Trunc(days):
		return moment.Format(time.DateOnly)
	}
	return moment.Format(time.DateTime)
}

func (r workbookReader) kindOf(styleID int) numberKind {
	kind, known := r.kinds[styleID]
	if known {
		return kind
	}
	style, err := r.book.GetStyle(styleID)
	switch {
	case err != nil:
	case style.CustomNumFmt != nil:
		format := strings.ToLower(*style.CustomNumFmt)
		if paddingFormat.MatchString(format) || strings.Contains(format, "[h") {
			kind = shownKind
		} else if strings.ContainsAny(formatLiterals.ReplaceAllString(format, ""), "ymdhs") {
			kind = dateKind
		}
	// The xlsx format defines these ids for its built-in durations, dates and times.
	case style.NumFmt >= 45 && style.NumFmt <= 47:
		kind = shownKind
	case style.NumFmt >= 14 && style.NumFmt <= 22,
		style.NumFmt >= 27 && style.NumFmt <= 36,
		style.NumFmt >= 50 && style.NumFmt <= 58:
		kind = dateKind
	}
	r.kinds[styleID] = kind
	return kind
}
