package sheet

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"qz/internal/files/scratch"
	"qz/internal/words"
)

// workbook holds what the sheets of a workbook share.
type workbook struct {
	*archive
	sheets  []sheetEntry
	numbers numberReader
	// texts holds the shared strings, to which cells refer by their index.
	texts scratch.List
	// asksForCalculation is true if the formulas are to be calculated when the workbook is opened.
	asksForCalculation bool
}

type sheetEntry struct {
	name, part string
	isHidden   bool
}

func (i *Imported) readWorkbook(content *io.SectionReader, wanted string) error {
	zipped, err := openArchive(i.ctx, content)
	if err != nil {
		return err
	}
	book := &workbook{archive: zipped}
	defer book.texts.Close()
	if err := book.read(); err != nil {
		return err
	}
	names := make([]string, len(book.sheets))
	for at, each := range book.sheets {
		names[at] = each.name
	}
	shownNames := names[:min(len(names), 20)]
	if wanted != "" && !slices.Contains(names, wanted) {
		return fmt.Errorf("it has no sheet %s, only %.31q", words.Quote(wanted), shownNames)
	}
	for _, each := range book.sheets {
		if each.name != wanted && (wanted != "" || each.isHidden) {
			continue
		}
		sheet := &sheetReader{book: book, kept: &i.sheetLines}
		if err := sheet.read(each.part); err != nil {
			return err
		}
		if sheet.kept.Len() == 0 && sheet.uncalculated.count > 0 {
			return fmt.Errorf("its sheet %s has only formulas with no stored value; open it in a spreadsheet and save it",
				words.Quote(each.name))
		} else if sheet.kept.Len() == 0 {
			continue
		}
		if len(names) > 1 && wanted == "" {
			i.note("Read the sheet %s of %.31q; sheet names another.", words.Quote(each.name), shownNames)
		}
		return i.readSheet(sheet)
	}
	return errNoRows
}

func (i *Imported) readSheet(sheet *sheetReader) (err error) {
	g := &grid{unit: "row", lines: sheet.lines, merges: sheet.merges}
	if g.start, err = startOf(g.lines, g.unit); err != nil {
		return err
	}
	if err := i.readGrid(g); err != nil {
		return err
	}
	const advice = "Open the workbook in a spreadsheet and save it, to have the formulas calculated."
	if missing := sheet.uncalculated; missing.count > 0 {
		i.note("Left empty: %s with no stored value, first in %s. %s",
			words.Count(missing.count, "formula"), missing.first, advice)
	}
	// XlsxWriter, which pandas uses, stores 0 for each formula.
	if zeros := sheet.zeroFormulas; zeros.count > 0 && !sheet.hasResults && sheet.book.asksForCalculation {
		i.note("Every formula has the stored value 0, first in %s, and may never have been calculated. %s",
			zeros.first, advice)
	}
	if at := slices.IndexFunc(g.merges, func(each merge) bool { return int(each.bottom) >= g.header.number }); at >= 0 {
		i.note("A merged cell's value is repeated in each row and column that it covers, first from %s.",
			cellName(int(g.merges[at].left), int(g.merges[at].top)))
	}
	if g.headerEnd > g.header.number {
		i.note("Merged cells join rows %d to %d into one header.", g.header.number, g.headerEnd)
	}
	return nil
}

func isTrue(attribute string) bool { return attribute == "1" || attribute == "true" }

// read reads all but the sheets.
func (b *workbook) read() error {
	_, roots, err := b.links("")
	if err != nil {
		return err
	}
	main := cmp.Or(roots["officeDocument"], "xl/workbook.xml")
	byID, byType, err := b.links(main)
	if err == nil && b.parts[main] != nil {
		err = b.elements(main, func(parent string, element xml.StartElement) bool {
			switch name := element.Name.Local; {
			case name == "workbookPr" && parent == "workbook":
				b.numbers.from1904 = isTrue(attribute(element, "date1904"))
			case name == "calcPr":
				b.asksForCalculation = isTrue(attribute(element, "fullCalcOnLoad"))
			case name == "sheet":
				isHidden := cmp.Or(attribute(element, "state"), "visible") != "visible"
				b.sheets = append(b.sheets, sheetEntry{attribute(element, "name"), byID[attribute(element, "id")], isHidden})
				return true
			}
			return false
		})
	}
	if err != nil {
		return err
	} else if len(b.sheets) == 0 {
		return errors.New("it is a zip archive, but no xlsx workbook")
	}
	if styles := cmp.Or(byType["styles"], "xl/styles.xml"); b.parts[styles] != nil {
		if err := b.numbers.readStyles(b.archive, styles); err != nil {
			return err
		}
	}
	if texts := cmp.Or(byType["sharedStrings"], "xl/sharedstrings.xml"); b.parts[texts] != nil {
		return b.readTexts(texts)
	}
	return nil
}

func (b *workbook) readTexts(part string) error {
	var text []byte
	return b.tokens(part, func(open []string, token xml.Token) (err error) {
		switch token := token.(type) {
		case xml.CharData:
			// A longer text is refused if a cell uses it, so the rest of it is not needed.
			if isCellText(open) && len(text) <= longestPiece {
				text = append(text, token...)
			}
		case xml.EndElement:
			if token.Name.Local == "si" {
				err, text = b.texts.Add(text), text[:0]
			}
		}
		return err
	})
}

// isCellText reports whether these open elements hold text of a cell, and not the hints for its pronunciation.
func isCellText(open []string) bool { return open[len(open)-1] == "t" && open[len(open)-2] != "rPh" }

// escapedCharacter matches how a workbook writes a character that XML cannot hold.
var escapedCharacter = regexp.MustCompile(`_x[0-9A-Fa-f]{4}_`)

func unescapeText(text string) string {
	if !strings.Contains(text, "_x") {
		return text
	}
	return escapedCharacter.ReplaceAllStringFunc(text, func(escape string) string {
		code, _ := strconv.ParseUint(escape[2:6], 16, 16)
		return string(rune(code))
	})
}
