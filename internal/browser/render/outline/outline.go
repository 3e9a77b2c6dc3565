// Package outline fits a page's tree into a budget of characters, keeping what matters most.
package outline

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"qz/internal/words"
)

const (
	navigationKept = 8
	repeatsKept    = 6
	glanceLine     = 400
	// gapCost is the most that a line which stands for left-out ones takes.
	gapCost = 48
)

// Line is one line of the tree, with what is known of its worth.
type Line struct {
	Text   string
	InView bool
	// Urgent lines are in a dialog, an alert or an open menu.
	Urgent bool
	// Prose is a paragraph, for which there is `read`; the controls after it matter more.
	Prose bool
	// Navigation and Repeat are the line's place, from 1, in a navigation area and among rows of a kind.
	Navigation, Repeat int
	// Skipped is set on a line that stands for so many rows which were not looked at.
	Skipped int
}

// rank orders lines from the first to be kept.
func (l Line) rank() int {
	switch {
	case l.Urgent:
		return 0
	case l.Navigation > navigationKept:
		return 5
	case l.InView && l.Repeat <= repeatsKept:
		return 1
	case l.InView:
		return 2
	case l.Repeat <= repeatsKept && !l.Prose:
		return 3
	}
	return 4
}

// choose marks the lines to keep. Within a rank it takes them in order, and stops at the first that does not fit.
func choose(lines []Line, budget int) []bool {
	kept := make([]bool, len(lines))
	total := 0
	for at, line := range lines {
		total += words.Len(line.Text) + 1
		if kept[at] = line.Skipped == 0; !kept[at] {
			total += gapCost
		}
	}
	if total <= budget {
		return kept
	}
	clear(kept)
	order := make([]int, len(lines))
	for at := range order {
		order[at] = at
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(lines[a].rank(), lines[b].rank()) })
	isGap := func(at int) int {
		if at >= 0 && at < len(lines) && !kept[at] {
			return 1
		}
		return 0
	}
	room, fullRank := budget-gapCost, -1
	for _, at := range order {
		line := lines[at]
		if line.Skipped > 0 || line.rank() == fullRank {
			continue
		}
		// Keeping a line splits a gap in two, shortens one, or closes one.
		cost := words.Len(line.Text) + 1 + gapCost*(isGap(at-1)+isGap(at+1)-1)
		// Rows in view leave some room for what follows them, such as a form's button.
		reserve := 0
		if line.rank() == 2 {
			reserve = budget / 6
		}
		if cost > room-reserve {
			fullRank = line.rank()
			continue
		}
		kept[at], room = true, room-cost
	}
	return kept
}

// gap is a run of lines that were left out.
type gap struct {
	lines, offset, chars int
	navigation, repeats  bool
}

func (g gap) String() string {
	switch {
	case g.navigation:
		return fmt.Sprintf("… %d more in this navigation", g.lines)
	case g.repeats:
		return "… " + words.Count(g.lines, "more row")
	}
	return "… " + words.Count(g.lines, "more line")
}

func render(lines []Line, kept []bool, describe func(gap) string) (text string, gaps []gap) {
	var shown []string
	offset := 0
	for at := 0; at < len(lines); {
		if kept[at] {
			shown = append(shown, lines[at].Text)
			offset += words.Len(lines[at].Text) + 1
			at++
			continue
		}
		left := gap{offset: offset, navigation: true, repeats: true}
		for ; at < len(lines) && !kept[at]; at++ {
			line := lines[at]
			left.lines += max(line.Skipped, 1)
			left.chars += words.Len(line.Text) + 1
			left.navigation = left.navigation && line.Navigation > 0
			left.repeats = left.repeats && (line.Repeat > 0 || line.Skipped > 0)
		}
		offset += left.chars
		shown, gaps = append(shown, describe(left)), append(gaps, left)
	}
	return strings.Join(shown, "\n"), gaps
}

// Glance is a first view: long lines are shortened too.
func Glance(lines []Line, budget int) (text string, folded bool) {
	lines = slices.Clone(lines)
	total := 0
	for _, line := range lines {
		total += words.Len(line.Text) + 1
	}
	for at := range lines {
		if short := shorten(lines[at].Text); total > budget && short != lines[at].Text {
			lines[at].Text, folded = short, true
		}
	}
	text, gaps := render(lines, choose(lines, budget), gap.String)
	return text, folded || len(gaps) > 0
}

// shorten cuts at a space, and so never inside a handle.
func shorten(text string) string {
	head, tail := words.Split(text, glanceLine)
	if tail == "" {
		return text
	}
	if space := strings.LastIndexByte(head, ' '); space > len(head)/2 || strings.LastIndexByte(head, '[') > strings.LastIndexByte(head, ']') {
		head = head[:max(space, 0)]
	}
	return head + " …"
}

// Fold shows the most of a whole tree that fits. Each gap names its offset in the whole text.
// It also returns how many characters were left out, and the offset from which to read on.
func Fold(lines []Line, budget int) (text string, left, next int) {
	text, gaps := render(lines, choose(lines, budget), func(g gap) string { return fmt.Sprintf("%s (offset=%d)", g, g.offset) })
	for _, each := range gaps {
		left += each.chars
	}
	if at := slices.IndexFunc(gaps, func(g gap) bool { return !g.navigation }); len(gaps) > 0 {
		next = gaps[max(at, 0)].offset
	}
	return text, left, next
}

// Whole is the tree with nothing left out.
func Whole(lines []Line) string {
	texts := make([]string, len(lines))
	for at, line := range lines {
		texts[at] = line.Text
	}
	return strings.Join(texts, "\n")
}
