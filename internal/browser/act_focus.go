package browser

import (
	"cmp"
	"context"
	"slices"

	"qz/internal/browser/page"
)

// lostFocus is a receipt's Focus when no element has the focus any more.
const lostFocus = "lost to the body"

// A receipt follows the focus through these actions only. The others move it themselves, as a part of their work.
var (
	keyActions   = []string{"press", "type"}
	clickActions = []string{"click", "doubleClick", "rightClick", "expand", "collapse"}
)

// joinFocusChanges prefers the document that has the focus, since any other has only lost it to that one.
func joinFocusChanges(a, b page.FocusChange) page.FocusChange {
	if b.IsHere || (!a.IsHere && b.HasMoved) {
		return b
	}
	return a
}

// noteFocus puts a move of the focus during the last step into the receipt.
func (r *run) noteFocus(change page.FocusChange) {
	receipt, usedKeys := r.receipt, slices.Contains(keyActions, r.stepAction)
	receipt.Focus = ""
	switch {
	case !change.HasMoved || (!usedKeys && !slices.Contains(clickActions, r.stepAction)):
	case change.IsHere:
		receipt.Focus, receipt.NoChange = r.tab.withHandles(change.To), false
	// A button that is disabled for a moment loses the focus, and that must not pass for the effect of its click.
	case usedKeys || !receipt.NoChange:
		receipt.Focus, receipt.NoChange = lostFocus, false
	}
}

// describeFocus says where the focus is.
func (t *Tab) describeFocus(ctx context.Context) (string, error) {
	answer, err := surveyTab(ctx, t, page.WhereIsFocus, page.None{})
	if err != nil {
		return "", err
	}
	if holder := slices.Max(answer.replies()); holder != "" {
		return "focus: " + t.withHandles(holder), nil
	}
	return cmp.Or(answer.omissions().String(), "No element has the focus."), nil
}
