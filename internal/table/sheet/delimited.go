package sheet

import (
	"bytes"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"qz/internal/table"
	"qz/internal/words"
)

const sniffedRecords = 200

// declaredDelimiter matches a first line such as "sep=;", with which a file tells Excel its delimiter.
var declaredDelimiter = regexp.MustCompile(`^("?sep=([,;|\t])"?)[\r\n]`)

// readDelimited reads a csv or tsv file. head is the start of its text.
func (i *Imported) readDelimited(text *io.SectionReader, head []byte, format string) error {
	style := dialect{endsWithCR: !bytes.Contains(head, []byte("\n"))}
	declared, skipped := declaredDelimiter.FindSubmatch(head), 0
	if declared != nil {
		// The line break stays, so that line numbers in errors are right.
		style.delimiter, skipped = declared[2][0], len(declared[1])
	} else {
		style.delimiter = i.sniff(head, style, format)
	}
	var seen quirks
	g := &grid{unit: "line", lines: func(visit func(line) error) (err error) {
		seen, err = style.read(i.ctx, io.NewSectionReader(text, int64(skipped), text.Size()), visit)
		// A quote inside a cell, as in 5" disk, is plain text. But then a quote at a cell's start may be so too.
		if seen.strayQuote > 0 && seen.multilineCell > 0 {
			return fmt.Errorf(
				"line %d has a cell of several lines, and the file has stray quotes, so its end cannot be told",
				seen.multilineCell)
		}
		return err
	}}
	var err error
	if g.start, err = startOf(g.lines, g.unit); err != nil {
		return err
	}
	at := headerOf(g.start)
	mayBeOneColumn := declared == nil && style.delimiter != '\t' && hasUnclearTitle(g.start, at)
	if mayBeOneColumn && isOneValue(g.start[at], style.delimiter) {
		return fmt.Errorf("line %d, %s, could be a title or the header of a single column whose cells hold %q; "+
			"remove it if it is a title, or give the format tsv to read each line as one cell",
			g.start[0].number, words.Quote(g.start[0].String()), string(style.delimiter))
	}
	style.padded = style.delimiter != '\t' && isPadded(g.start[at])
	if g.start, err = startOf(g.lines, g.unit); err != nil {
		return err
	}
	if err := i.readGrid(g); err != nil {
		return err
	}
	if mayBeOneColumn && !slices.ContainsFunc(g.start[at:], line.hasNumber) {
		i.note("If that is the header of a single column, give the format tsv, which reads each line as one cell.")
	}
	if seen.padding > 0 {
		i.note("The header has a space after each delimiter, so spaces at the start of a cell were left out.")
	}
	if style.delimiter == '\t' && seen.strayQuote > 0 && seen.quotedCell > 0 {
		i.note("The quotes around a whole cell were removed, as in line %d; other quotes were kept, as in line %d.",
			seen.quotedCell, seen.strayQuote)
	}
	return nil
}

// hasUnclearTitle reports whether the file starts with lines of one cell that nothing sets apart from the header.
func hasUnclearTitle(start []line, header int) bool {
	if header == 0 || start[header].number != start[0].number+header || strings.HasPrefix(start[0].String(), "#") {
		return false
	}
	isAboveNumbers := !start[header].hasNumber() && slices.ContainsFunc(start[header:], line.hasNumber)
	return !isAboveNumbers && !slices.ContainsFunc(start[:header], func(each line) bool { return each.width > 1 })
}

// isOneValue reports whether a line reads as well without being split, as "Smith, J" and "1,204" do.
func isOneValue(each line, delimiter byte) bool {
	texts := make([]string, len(each.cells))
	for at, cell := range each.cells {
		texts[at] = cell.value.String()
	}
	return isPadded(each) || table.LooksLikeNumber(strings.Join(texts, string(delimiter)))
}

// isPadded reports whether a space follows each delimiter of a line.
func isPadded(each line) bool {
	return each.extent() > 1 && !slices.ContainsFunc(each.cells, func(cell cell) bool {
		return cell.at > 0 && !strings.HasPrefix(cell.value.String(), " ")
	})
}

// sniff picks the delimiter that gives the most records the same number of cells.
func (i *Imported) sniff(head []byte, style dialect, format string) byte {
	candidates := []byte(",;\t|")
	if format == "tsv" {
		candidates = []byte("\t,;|")
	}
	best, bestScore, bestSplitsFirst := candidates[0], 0.0, true
	style.lenient = true
	for _, style.delimiter = range candidates {
		// For each number of cells: how many lines have it, and whether one of them has no numbers, like a header.
		widths, hasHeader := map[int]int{}, map[int]bool{}
		records, firstWidth := 0, 0
		// What is wrong with the file is reported when it is read with the best delimiter.
		_, _ = style.read(i.ctx, bytes.NewReader(head), func(each line) error {
			if each.width == 1 && len(each.cells) == 0 {
				return nil
			}
			first(&firstWidth, each.width)
			widths[each.width]++
			hasHeader[each.width] = hasHeader[each.width] || !each.hasNumber()
			if records++; records == sniffedRecords {
				return errEnough
			}
			return nil
		})
		for width, count := range widths {
			score := float64(count) + float64(min(width, table.MostColumns))/(table.MostColumns+1)
			// Decimal commas also split every row equally, but then no header has that many cells.
			if !hasHeader[width] {
				score /= 2
			}
			// In a file with one column, the header has no delimiter and only some cells contain one.
			if width > 1 && (count > widths[1] || firstWidth > 1) && score > bestScore {
				best, bestScore, bestSplitsFirst = style.delimiter, score, firstWidth > 1
			}
		}
	}
	if format == "tsv" && best != '\t' && !bestSplitsFirst {
		i.note("Only tabs were taken for delimiters, because the first line has no %q.", string(best))
		return '\t'
	}
	return best
}
