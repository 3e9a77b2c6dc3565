//go:build linux

package main

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
)

// sample is one measurement, with the calls and characters that it took.
type sample struct {
	value        float64
	calls, chars int
	err          error
}

// row is a piece of work, with each contender's samples.
type row struct {
	work, unit string
	// target is for qz's ratio to the best peer, or to the one named in `against`.
	target  float64
	against string
	samples map[string][]sample
}

func (b *bench) note(work *row, who *contender, taken sample) {
	if work.samples == nil {
		work.samples, b.rows = map[string][]sample{}, append(b.rows, work)
	}
	work.samples[who.name] = append(work.samples[who.name], taken)
	b.progress("%s, %s: %.0f %s %v", work.work, who.name, taken.value, work.unit, map[bool]any{true: "", false: taken.err}[taken.err == nil])
}

// median leaves out the runs that went wrong, and counts them.
func median(samples []sample) (middle sample, failed int) {
	good := slices.DeleteFunc(slices.Clone(samples), func(each sample) bool { return each.err != nil })
	if len(good) == 0 {
		return sample{value: math.Inf(1)}, len(samples)
	}
	slices.SortFunc(good, func(a, b sample) int { return cmp.Compare(a.value, b.value) })
	return good[len(good)/2], len(samples) - len(good)
}

func (r *row) cell(name string) string {
	middle, failed := median(r.samples[name])
	text := fmt.Sprintf("%.0f %s", middle.value, r.unit)
	if failed == len(r.samples[name]) {
		return "failed"
	} else if middle.calls > 0 {
		text += fmt.Sprintf(" (%d; %d)", middle.calls, middle.chars)
	}
	if failed > 0 {
		text += fmt.Sprintf(", %d failed", failed)
	}
	return text
}

// print writes a Markdown table, and reports whether qz did all of its work right.
func (b *bench) print(to io.Writer, all []*contender) (right bool) {
	right, heads := true, []string{"work (calls; characters)"}
	for _, who := range all {
		heads = append(heads, who.name)
	}
	fmt.Fprintf(to, "| %s | ratio | target |\n%s|\n", strings.Join(heads, " | "), strings.Repeat("|---", len(heads)+2))
	for _, work := range b.rows {
		cells, best := []string{work.work}, math.Inf(1)
		own, failed := median(work.samples["qz"])
		for _, who := range all {
			if cells = append(cells, work.cell(who.name)); who.name != "qz" && (work.against == "" || work.against == who.name) {
				peer, _ := median(work.samples[who.name])
				best = min(best, peer.value)
			}
		}
		ratio, verdict := own.value/best, ""
		if work.target > 0 {
			verdict = fmt.Sprintf("%.1f, %s", work.target, map[bool]string{true: "met", false: "missed"}[ratio <= work.target])
		}
		if cells = append(cells, fmt.Sprintf("%.2f", ratio), verdict); math.IsInf(best, 1) {
			cells = append(cells[:len(cells)-2], "", "")
		}
		fmt.Fprintf(to, "| %s |\n", strings.Join(cells, " | "))
		right = right && failed == 0
	}
	return right
}
