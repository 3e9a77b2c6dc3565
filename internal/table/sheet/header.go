package sheet

import (
	"errors"
	"slices"
	"strings"
)

const (
	// maxPreambleLines is how many non-empty lines may come before the header.
	maxPreambleLines = 20
	// startLines is how many lines are compared to find the header.
	startLines = 5 * maxPreambleLines
)

var (
	errNoRows = errors.New("it has no header and no rows")
	errEnough = errors.New("enough lines have been read")
)

// startOf returns the first lines that are not blank, of which there is at least one.
func startOf(all lines, unit string) (start []line, err error) {
	err = all(func(each line) error {
		if each.extent() == 0 {
			return nil
		} else if err := each.check(unit); err != nil {
			return err
		}
		if start = append(start, each.clone()); len(start) == startLines {
			return errEnough
		}
		return nil
	})
	if err != nil && !errors.Is(err, errEnough) {
		return nil, err
	} else if len(start) == 0 {
		return nil, errNoRows
	}
	return start, nil
}

// headerOf returns the index of the header: the first line that is not a title or a note above the table.
func headerOf(start []line) int {
	extents := make([]int, len(start))
	for at, each := range start {
		extents[at] = each.extent()
	}
	for at := range min(len(start)-1, maxPreambleLines) {
		// A header is as wide as most of the rows below it. One stray cell in those rows must not make it a title.
		below := slices.Sorted(slices.Values(extents[at+1:]))
		usual, own := below[len(below)*3/4], start[at]
		hasOneColumn := below[(len(below)-1)/2] == 1 && own.filled() == 1
		if extents[at] >= usual || hasOneColumn {
			return at
		}
		isTitle := own.filled() == 1 || strings.HasPrefix(own.String(), "#") || 2*extents[at] <= usual
		if !isTitle && !standsApart(start[at:], usual) {
			return at
		}
	}
	return min(len(start)-1, maxPreambleLines)
}

// standsApart reports whether the first lines, which are narrower than the table, are separate from it. They are if a
// blank line follows them, or if the first full-width line looks like a header: it has no number, and later lines do.
func standsApart(lines []line, width int) bool {
	wide := slices.IndexFunc(lines, func(each line) bool { return each.extent() >= width })
	return wide > 0 && (lines[wide].number > lines[wide-1].number+1 ||
		(!lines[wide].hasNumber() && slices.ContainsFunc(lines[wide:], line.hasNumber)))
}
