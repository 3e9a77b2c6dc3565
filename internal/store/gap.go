package store

import (
	"fmt"
	"strconv"
	"strings"

	"qz/internal/words"
)

// Gap sums up what some entries of a journal lack.
type Gap struct {
	// Steps are the numbers of the steps that are lost.
	Steps []int `json:"steps,omitempty"`
	// FailedChecks is how many of those are known to be checks that failed.
	FailedChecks int `json:"failedChecks,omitempty"`
	// CutOff is true if more steps may be lost at the end.
	CutOff bool `json:"cutOff,omitempty"`
}

// GapIn returns what the entries lack, or nil. `failedChecks` is how many they should have, or 0 if that is unknown.
func GapIn(entries []Entry, failedChecks int) *Gap {
	var gap Gap
	for _, entry := range entries {
		switch {
		case entry.Kind == KindMissing:
			gap.Steps = append(gap.Steps, entry.Step)
		case entry.Kind == KindCutOff:
			gap.CutOff = true
		case entry.IsCheck() && entry.Code != "":
			failedChecks--
		}
	}
	if gap.Steps == nil && !gap.CutOff {
		return nil
	}
	gap.FailedChecks = max(failedChecks, 0)
	return &gap
}

// String returns whole sentences, or "" for nil.
func (g *Gap) String() string {
	if g == nil {
		return ""
	}
	var lost, cutOff string
	if len(g.Steps) > 0 {
		lost = fmt.Sprintf("The journal lacks %s (%s)", words.Count(len(g.Steps), "step"), words.Clip(g.ranges(), 200))
		if g.FailedChecks > 0 {
			lost += ", including " + words.Count(g.FailedChecks, "failed check")
		}
		lost += "."
	}
	if g.CutOff {
		cutOff = "The journal breaks off before the session's end, so its last steps may be missing."
	}
	return words.Join(" ", lost, cutOff)
}

// ranges lists the steps as in "3, 7 to 9".
func (g *Gap) ranges() string {
	var parts []string
	for first := 0; first < len(g.Steps); {
		last := first
		for last+1 < len(g.Steps) && g.Steps[last+1] == g.Steps[last]+1 {
			last++
		}
		part := strconv.Itoa(g.Steps[first])
		if last > first {
			part += " to " + strconv.Itoa(g.Steps[last])
		}
		parts, first = append(parts, part), last+1
	}
	return strings.Join(parts, ", ")
}
