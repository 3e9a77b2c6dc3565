// Package outline shortens a page's tree to a budget of characters, keeping the most useful lines.
package outline

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"qz/internal/words"
)

const (
	// navigationKept and repeatsKept are how many links of a navigation area, and how many similar rows, have priority.
	navigationKept = 8
	repeatsKept    = 6
	// surroundingsDivisor gives the share of the budget in which navigation and side panels have priority.
	surroundingsDivisor = 4
	// glanceLine is the length to which Glance shortens a line.
	glanceLine = 400
	// gapCost is the greatest length of the line that stands for omitted lines.
	gapCost = 48
)

// Line is one line of the tree, with the facts that decide its priority.
type Line struct {
	Text   string `json:"text"`
	InView bool   `json:"inView"`
	// Urgent is true for a line in a dialog, an alert or an open menu.
	Urgent bool `json:"urgent,omitempty"`
	// Prose is true for a paragraph. The read tool can show those, so the controls after it matter more.
	Prose bool `json:"prose"`
	// Aside is true for a line in a banner or a side panel, or outside the page's main content.
	Aside bool `json:"aside,omitempty"`
	// Copy is true for a line that says the same as those before it, such as one of the cells of a chart.
	Copy bool `json:"copy,omitempty"`
	// Navigation and Repeat are the line's position, from 1, in a navigation area and among similar rows, or else 0.
	Navigation int `json:"navigation,omitempty"`
	Repeat     int `json:"repeat,omitempty"`
	// Skipped, if not 0, makes the line a placeholder for that many rows that the inspector did not visit.
	Skipped int `json:"skipped,omitempty"`
}

// The ranks of lines. Those with a lower rank are kept first.
const (
	rankUrgent = iota
	rankInView
	rankRowInView
	rankOutOfView
	rankSurroundings
	rankBulk
	rankLeast
)

func (l Line) rank() int {
	switch {
	case l.Urgent:
		return rankUrgent
	case l.Navigation > navigationKept || l.Copy:
		return rankLeast
	case l.InView && l.Repeat <= repeatsKept:
		return rankInView
	case l.InView:
		return rankRowInView
	case l.Repeat <= repeatsKept && !l.Prose:
		return rankOutOfView
	}
	return rankBulk
}

// ranksOf returns each line's rank. What surrounds the main content competes with it for only a share of the budget.
func ranksOf(lines []Line, budget int) []int {
	ranks := make([]int, len(lines))
	share := budget / surroundingsDivisor
	for at, line := range lines {
		ranks[at] = line.rank()
		if line.Urgent || (!line.Aside && line.Navigation == 0) || ranks[at] >= rankSurroundings {
			continue
		}
		if ranks[at] == rankInView {
			share -= words.Len(line.Text) + 1
		}
		if share < 0 || ranks[at] != rankInView {
			ranks[at] = rankSurroundings
		}
	}
	return ranks
}

// choose marks the lines to keep. Within a rank it takes them in order, and stops at the first that does not fit.
func choose(lines []Line, budget int) []bool {
	kept := make([]bool, len(lines))
	total := 0
	for at, line := range lines {
		total += words.Len(line.Text) + 1
		kept[at] = line.Skipped == 0
		if !kept[at] {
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
	ranks := ranksOf(lines, budget)
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(ranks[a], ranks[b]) })
	isGap := func(at int) int {
		if at >= 0 && at < len(lines) && !kept[at] {
			return 1
		}
		return 0
	}
	room, fullRank := budget-gapCost, -1
	for _, at := range order {
		line := lines[at]
		if line.Skipped > 0 || ranks[at] == fullRank {
			continue
		}
		// Keeping a line splits a gap in two, shortens one, or closes one.
		cost := words.Len(line.Text) + 1 + gapCost*(isGap(at-1)+isGap(at+1)-1)
		// Rows in view leave some room for what follows them, such as a form's button.
		reserve := 0
		if ranks[at] == rankRowInView {
			reserve = budget / 6
		}
		if cost > room-reserve {
			fullRank = ranks[at]
			continue
		}
		kept[at], room = true, room-cost
	}
	return kept
}

// gap is a run of omitted lines.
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

// Glance returns the first view of a page. If the tree is over budget, it shortens long lines as well as omitting some.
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

// shorten cuts a long line, at a space if one is near, and never inside a handle.
func shorten(text string) string {
	head, tail := words.Split(text, glanceLine)
	if tail == "" {
		return text
	}
	space := strings.LastIndexByte(head, ' ')
	insideHandle := strings.LastIndexByte(head, '[') > strings.LastIndexByte(head, ']')
	if space > len(head)/2 || insideHandle {
		head = head[:max(space, 0)]
	}
	return head + " …"
}

// Fold returns as much of a tree as fits the budget. Each gap names its offset in the text that Whole returns.
// Fold also returns how many characters were omitted, and the offset from which to continue reading.
func Fold(lines []Line, budget int) (text string, left, next int) {
	withOffset := func(g gap) string { return fmt.Sprintf("%s (offset=%d)", g, g.offset) }
	text, gaps := render(lines, choose(lines, budget), withOffset)
	for _, each := range gaps {
		left += each.chars
	}
	if len(gaps) > 0 {
		// Continue from the first gap that is not just navigation, if there is one.
		at := slices.IndexFunc(gaps, func(g gap) bool { return !g.navigation })
		next = gaps[max(at, 0)].offset
	}
	return text, left, next
}

// Whole returns the tree with nothing omitted.
func Whole(lines []Line) string {
	texts := make([]string, len(lines))
	for at, line := range lines {
		texts[at] = line.Text
	}
	return strings.Join(texts, "\n")
}
