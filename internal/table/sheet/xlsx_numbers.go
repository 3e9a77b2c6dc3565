package sheet

import (
	"encoding/xml"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"qz/internal/table"
)

// maxFormatCode is the length of the longest number format that Excel allows, in bytes.
const maxFormatCode = 4 * 255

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

// numberFormat is a built-in format, or one of the workbook's own if it has a code.
type numberFormat struct {
	id   int
	code string
	kind numberKind
}

// numberReader gives a workbook's numbers the meaning that their formats give them.
type numberReader struct {
	from1904 bool
	// styles holds the id of each style's number format, and custom the workbook's own formats by id.
	styles []int
	custom map[int]numberFormat
	// printer is an empty workbook, in which excelize formats one number at a time. printerStyles holds its styles.
	printer       *excelize.File
	printerStyles map[int]int
}

func (r *numberReader) readStyles(book *archive, part string) error {
	r.custom, r.printerStyles = map[int]numberFormat{}, map[int]int{}
	return book.elements(part, func(parent string, element xml.StartElement) (kept bool) {
		id, _ := strconv.Atoi(attribute(element, "numFmtId"))
		switch code := attribute(element, "formatCode"); {
		case parent == "cellXfs" && element.Name.Local == "xf":
			r.styles = append(r.styles, id)
		case parent == "numFmts" && len(code) <= maxFormatCode:
			r.custom[id] = numberFormat{id, code, kindOfCode(code)}
		default:
			return false
		}
		return true
	})
}

func kindOfCode(code string) numberKind {
	code = strings.ToLower(code)
	if paddingFormat.MatchString(code) || strings.Contains(code, "[h") {
		return shownKind
	} else if strings.ContainsAny(formatLiterals.ReplaceAllString(code, ""), "ymdhs") {
		return dateKind
	}
	return plainKind
}

func (r *numberReader) formatOf(style int) numberFormat {
	if style < 0 || style >= len(r.styles) {
		return numberFormat{}
	}
	id := r.styles[style]
	switch custom, isCustom := r.custom[id]; {
	case isCustom:
		return custom
	// The xlsx format defines these ids for its built-in durations, dates and times.
	case id >= 45 && id <= 47:
		return numberFormat{id: id, kind: shownKind}
	case id >= 14 && id <= 22, id >= 27 && id <= 36, id >= 50 && id <= 58:
		return numberFormat{id: id, kind: dateKind}
	}
	return numberFormat{}
}

// value returns a number with its stored digits, not as its format rounds it, and a date in ISO form.
func (r *numberReader) value(stored string, style int) (table.Value, error) {
	number, err := strconv.ParseFloat(stored, 64)
	if err != nil || math.IsInf(number, 0) || math.IsNaN(number) {
		return table.Text(stored), nil //nolint:nilerr // It is text.
	}
	switch format := r.formatOf(style); {
	case format.kind == shownKind:
		shown, err := r.shown(stored, format)
		return table.Text(shown), err
	case format.kind == dateKind && number >= 0:
		moment, err := excelize.ExcelDateToTime(number, r.from1904)
		return table.Text(isoText(moment.Round(time.Second), number)), err
	case !strings.Contains(stored, ".") && table.IsPlainNumber(stored):
		return table.Value(stored), nil
	}
	// Excel stores 0.3 as 0.30000000000000004, and shows 15 digits.
	number, _ = strconv.ParseFloat(strconv.FormatFloat(number, 'e', 14, 64), 64)
	return table.Value(strconv.FormatFloat(number, 'f', -1, 64)), nil
}

// shown returns a number as a spreadsheet shows it.
func (r *numberReader) shown(stored string, format numberFormat) (string, error) {
	// Ids fill whole columns, and excelize is slow.
	if format.code != "" && strings.Trim(format.code, "0") == "" && strings.Trim(stored, "0123456789") == "" {
		return format.code[min(len(stored), len(format.code)):] + stored, nil
	}
	if r.printer == nil {
		r.printer = excelize.NewFile()
	}
	style, known := r.printerStyles[format.id]
	if !known {
		wanted := excelize.Style{NumFmt: format.id}
		if format.code != "" {
			wanted = excelize.Style{CustomNumFmt: &format.code}
		}
		var err error
		if style, err = r.printer.NewStyle(&wanted); err != nil {
			return "", err
		}
		r.printerStyles[format.id] = style
	}
	const sheet, cell = "Sheet1", "A1"
	if err := r.printer.SetCellDefault(sheet, cell, stored); err != nil {
		return "", err
	} else if err := r.printer.SetCellStyle(sheet, cell, cell, style); err != nil {
		return "", err
	}
	return r.printer.GetCellValue(sheet, cell)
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
