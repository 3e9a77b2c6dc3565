package browser

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"qz/internal/browser/event"
	"qz/internal/browser/page"
	"qz/internal/words"
)

const (
	listedGone = 4
	// manyChanges is how many changed lines make a list that may be cut. With a new URL, they make a new page.
	manyChanges = 12
)

func (r *run) compareRequest() page.CompareRequest {
	fields := map[int][]page.Expected{}
	for _, set := range r.fields {
		fields[set.doc.number] = append(fields[set.doc.number], set.expected())
	}
	return page.CompareRequest{Fields: fields}
}

// compareAhead is the request for a wait to follow up with. It is nil if the receipt will show a new page.
func (r *run) compareAhead() *page.CompareRequest {
	if r.docs == nil || r.document != r.startDocument {
		return nil
	}
	return new(r.compareRequest())
}

// changes returns what differs from the baseline in all the tab's documents.
func (r *run) changes(ctx context.Context) (page.Changes, error) {
	if known := r.ahead.changes; known != nil {
		r.ahead.changes = nil
		return *known, nil
	}
	answer, err := surveyTab(ctx, r.tab, page.Compare, r.compareRequest())
	if err != nil {
		return page.Changes{}, err
	}
	all := page.Changes{Title: answer.reply.Title}
	for _, each := range answer.replies() {
		all.Lines = append(all.Lines, each.Lines...)
		all.Reordered = append(all.Reordered, each.Reordered...)
		all.Passed = append(all.Passed, each.Passed...)
		all.Looks = append(all.Looks, each.Looks...)
		all.Reset = append(all.Reset, each.Reset...)
		all.Expected += each.Expected
		all.Focus = joinFocusChanges(all.Focus, each.Focus)
		all.LongestTask = max(all.LongestTask, each.LongestTask)
	}
	if left := answer.omissions(); len(all.Lines) == 0 && left != (omissions{}) {
		r.note("%s could not be checked for changes.", words.Count(left.frames(), "frame"))
	}
	return all, nil
}

// compare puts the changes into the receipt.
func (r *run) compare(ctx context.Context) error {
	t, receipt := r.tab, r.receipt
	changes, err := r.changes(ctx)
	if err != nil {
		return err
	}
	setFields := changes.Expected > 0 || len(r.fields) > 0
	if setFields || r.scrolled || r.hasSelectedText || len(r.terminals) > 0 {
		changes.Looks = nil
	}
	receipt.Changes = t.allWithHandles(changeLines(changes))
	if changes.Title != "" {
		receipt.Changes = append(receipt.Changes, "~ title: "+words.Line(changes.Title, 100))
	}
	if url := t.Info().URL; url != r.startURL {
		receipt.URL = url
	}
	if t.takeChooser() != nil {
		const text = "it asks for a file: use action=upload with files on the same element"
		r.addEvent(event.Event{Kind: event.FileChooser, Text: text})
	}
	receipt.NoChange = len(receipt.Changes) == 0 && !setFields
	r.longestTask = changes.LongestTask
	if (receipt.URL != "" && len(changes.Lines) > manyChanges) || (r.scrolled && receipt.NoChange) {
		return r.showPage(ctx)
	}
	r.noteFocus(changes.Focus)
	return nil
}

// changeLines puts dialogs and alerts first if the list may be cut, and sums up the lines that went.
func changeLines(changes page.Changes) []string {
	var urgent, gone, rest []string
	for _, line := range changes.Lines {
		text := line.Sign + " " + line.Text
		switch {
		case line.Sign == "-":
			gone = append(gone, "- "+strings.TrimSpace(line.Text))
		case line.Urgent && len(changes.Lines) > manyChanges:
			urgent = append(urgent, text)
		default:
			rest = append(rest, text)
		}
	}
	if len(gone) > listedGone+1 {
		gone = append(gone[:listedGone], fmt.Sprintf("- … %d more lines", len(gone)-listedGone))
	}
	if reset := changes.Reset; len(reset) == 1 {
		rest = append(rest, "~ the page then reset "+reset[0])
	} else if len(reset) > 1 {
		rest = append(rest, fmt.Sprintf("~ the page then reset %s and %s", reset[0], words.Count(len(reset)-1, "more field")))
	}
	if len(changes.Reordered) > 0 {
		rest = slices.Concat(rest, []string{"~ the order changed; it is now:"}, changes.Reordered)
	}
	for _, message := range changes.Passed {
		urgent = append(urgent, "shown for a moment: "+message)
	}
	if lines := slices.Concat(urgent, gone, rest); len(lines) > 0 || len(changes.Looks) == 0 {
		return lines
	}
	return []string{"~ only looks changed: " + strings.Join(changes.Looks, "; ")}
}
