package script

import (
	"fmt"
	"slices"

	"qz/internal/words"
)

const (
	firstLinesKept = 100
	lastLinesKept  = 400
	longestLine    = 2000
)

// trace keeps the start and the end of what a script prints.
type trace struct {
	first, last []string
	dropped     int
}

func (t *trace) add(line string) {
	line = words.Clip(line, longestLine)
	if len(t.first) < firstLinesKept {
		t.first = append(t.first, line)
		return
	}
	t.last = append(t.last, line)
	if len(t.last) > lastLinesKept {
		t.last = t.last[1:]
		t.dropped++
	}
}

func (t *trace) lines() []string {
	gap := []string{}
	if t.dropped > 0 {
		gap = append(gap, fmt.Sprintf("… %s left out", words.Count(t.dropped, "line")))
	}
	return append([]string{}, slices.Concat(t.first, gap, t.last)...)
}
