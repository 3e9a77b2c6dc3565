package sheet

import (
	"cmp"
	"encoding/binary"
	"encoding/xml"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"

	"qz/internal/files/scratch"
	"qz/internal/table"
	"qz/internal/words"
)

const maxMerges = 2 * table.MostRows

// sheetReader parses a sheet once, and keeps its lines. Its merged cells are listed only after the last of them.
type sheetReader struct {
	book *workbook
	// kept holds the lines that are not blank.
	kept   *scratch.List
	merges []merge
	// These count the formulas with no stored value, and with 0. hasResults is true if one has another value.
	uncalculated, zeroFormulas tally
	hasResults                 bool

	// The row and the cell that are being read.
	line     line
	lineSize int
	cell     storedCell
}

type storedCell struct {
	column, style        int
	kind                 string
	text                 []byte
	hasFormula, hasValue bool
}

// tally counts cells, and names the first.
type tally struct {
	count int
	first string
}

func (t *tally) add(column, row int) {
	if t.count++; t.count == 1 {
		t.first = cellName(column, row)
	}
}

func cellName(column, row int) string {
	letters, _ := excelize.ColumnNumberToName(column + 1)
	return letters + strconv.Itoa(row)
}

func (r *sheetReader) read(part string) error {
	err := r.book.tokens(part, func(open []string, token xml.Token) error {
		element, parent := open[len(open)-1], open[len(open)-2]
		switch token := token.(type) {
		case xml.StartElement:
			return r.begin(parent, token)
		case xml.CharData:
			if (element == "v" && r.cell.kind != "inlineStr") || isCellText(open) {
				if r.cell.text = append(r.cell.text, token...); len(r.cell.text) > longestPiece {
					return tooLong("row", r.line.number)
				}
			}
		case xml.EndElement:
			if element == "c" && parent == "row" {
				return r.endCell()
			} else if element == "row" && parent == "sheetData" {
				return r.endRow()
			}
		}
		return nil
	})
	slices.SortFunc(r.merges, func(a, b merge) int { return cmp.Or(int(a.top-b.top), int(a.left-b.left)) })
	return err
}

// begin handles the start of an element. A row or a cell without an address follows the one before.
func (r *sheetReader) begin(parent string, element xml.StartElement) error {
	switch name := element.Name.Local; {
	case name == "row" && parent == "sheetData":
		number, err := strconv.Atoi(attribute(element, "r"))
		if err != nil {
			number = r.line.number + 1
		} else if number <= r.line.number {
			return fmt.Errorf("its row %d is out of order; open it in a spreadsheet and save it", number)
		}
		r.line, r.lineSize, r.cell.column = line{number: number, cells: r.line.cells[:0]}, 0, -1
	case name == "c" && parent == "row":
		r.cell = storedCell{column: r.cell.column + 1, kind: attribute(element, "t"), text: r.cell.text[:0]}
		if style := attribute(element, "s"); style != "" {
			r.cell.style, _ = strconv.Atoi(style)
		}
		if address := attribute(element, "r"); address != "" {
			column, err := excelize.ColumnNameToNumber(strings.Trim(address, "$0123456789"))
			if err != nil {
				return fmt.Errorf("row %d has a cell with the address %s", r.line.number, words.Quote(address))
			}
			r.cell.column = column - 1
		}
	case parent == "c":
		r.cell.hasFormula = r.cell.hasFormula || name == "f"
		r.cell.hasValue = r.cell.hasValue || name == "v" || name == "is"
	case name == "mergeCell":
		return r.addMerge(attribute(element, "ref"))
	}
	return nil
}

func (r *sheetReader) addMerge(cells string) error {
	from, to, isRange := strings.Cut(cells, ":")
	if !isRange {
		return nil
	}
	left, top, fromErr := excelize.CellNameToCoordinates(from)
	right, bottom, toErr := excelize.CellNameToCoordinates(to)
	if fromErr != nil || toErr != nil {
		return fmt.Errorf("it merges the cells %s, which is no range", words.Quote(cells))
	} else if len(r.merges) == maxMerges {
		return overLimit("it has over %d merged cells", maxMerges)
	}
	r.merges = append(r.merges, merge{int32(top), int32(bottom), int32(left - 1), int32(right - 1)})
	return nil
}

func (r *sheetReader) endCell() error {
	stored := r.cell
	switch {
	case !stored.hasFormula:
	// A formula whose result is empty text has an empty value.
	case len(stored.text) == 0 && (stored.kind != "str" || !stored.hasValue):
		r.uncalculated.add(stored.column, r.line.number)
	case string(stored.text) == "0":
		r.zeroFormulas.add(stored.column, r.line.number)
	default:
		r.hasResults = true
	}
	if len(stored.text) == 0 {
		return nil
	}
	value, err := r.valueOf(stored)
	if err != nil {
		return fmt.Errorf("cell %s: %w", cellName(stored.column, r.line.number), err)
	} else if value.IsEmpty() {
		return nil
	}
	r.line.cells = append(r.line.cells, cell{stored.column, value})
	if r.lineSize += len(value); r.lineSize > table.MostRowBytes || len(r.line.cells) > sheetColumns {
		return r.line.check("row")
	}
	return nil
}

func (r *sheetReader) valueOf(stored storedCell) (table.Value, error) {
	switch text := string(stored.text); stored.kind {
	case "", "n":
		return r.book.numbers.value(text, stored.style)
	case "b":
		return table.Value(strconv.FormatBool(isTrue(strings.TrimSpace(text)))), nil
	case "s":
		index, err := strconv.Atoi(strings.TrimSpace(text))
		if err != nil || index < 0 || index >= r.book.texts.Len() {
			return nil, fmt.Errorf("the workbook has no text with the number %s", words.Quote(text))
		}
		shared, err := r.book.texts.Get(index)
		return table.Text(unescapeText(string(shared))), err
	default:
		return table.Text(unescapeText(text)), nil
	}
}

// endRow keeps the line as its number and, for each cell, its column, its length and its value.
func (r *sheetReader) endRow() error {
	slices.SortStableFunc(r.line.cells, func(a, b cell) int { return a.at - b.at })
	if r.line.extent() == 0 {
		return nil
	} else if err := r.line.check("row"); err != nil {
		return err
	} else if r.kept.Size() > table.MostImportBytes {
		return table.ImportTooLarge()
	}
	encoded := binary.AppendUvarint(make([]byte, 0, r.lineSize+4*len(r.line.cells)+4), uint64(r.line.number))
	for _, each := range r.line.cells {
		encoded = binary.AppendUvarint(binary.AppendUvarint(encoded, uint64(each.at)), uint64(len(each.value)))
		encoded = append(encoded, each.value...)
	}
	return r.kept.Add(encoded)
}

// lines visits the kept lines.
func (r *sheetReader) lines(visit func(line) error) error {
	var cells []cell
	return r.kept.Each(func(encoded []byte) error {
		next := func() int {
			number, length := binary.Uvarint(encoded)
			encoded = encoded[length:]
			return int(number)
		}
		number := next()
		for cells = cells[:0]; len(encoded) > 0; {
			at, length := next(), next()
			cells, encoded = append(cells, cell{at, encoded[:length:length]}), encoded[length:]
		}
		return cmp.Or(r.book.ctx.Err(), visit(line{number, sheetColumns, cells}))
	})
}
