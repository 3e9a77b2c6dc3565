package browser

import (
	"context"

	"qz/internal/browser/page"
	"qz/internal/fault"
	"qz/internal/words"
)

// paste puts text in at the caret of an element, or wherever the focus is.
func (r *run) paste(ctx context.Context, step Step) error {
	_, place, err := r.readyForKeys(ctx, step)
	if err != nil {
		return err
	}
	focus, err := r.tab.intentOf(ctx, page.IntentRequest{})
	if err != nil {
		return err
	}
	if focus.Secret {
		return errEditsSecret()
	}
	doc, size := focus.doc, words.Count(words.Len(step.Value), "character")
	if err := page.BeforePaste(ctx, doc); err != nil {
		return err
	}
	isTaken, err := r.sendPaste(ctx, doc, page.PasteRequest{Text: step.Value})
	if err == nil {
		err = r.settleAndPaint(ctx, doc)
	}
	if err != nil {
		return err
	}
	pasted, err := page.AfterPaste(ctx, doc, step.Value)
	switch {
	case err != nil && !isGone(err):
		return err
	case pasted.Outcome == page.PasteHeld:
		r.did("Pasted %s %s.", size, place)
		return nil
	case pasted.Outcome == page.PasteIgnored:
		return fault.New(fault.ValueMismatch, "the paste %s changed nothing.", place).Advise("Use action=type or fill.")
	case !isTaken:
		r.note("No field has the focus, and no script said that it took the paste.")
	case pasted.Element != nil:
		r.note("The text is not as it was given in %s.", doc.element(*pasted.Element).Line)
	}
	r.did("Sent a paste of %s %s; it could not be read back.", size, place)
	r.receipt.Unverified = true
	return nil
}

// sendPaste reports whether the page took the paste.
func (r *run) sendPaste(ctx context.Context, doc *document, request page.PasteRequest) (isTaken bool, err error) {
	if ctx.Err() != nil {
		return false, context.Cause(ctx)
	}
	r.delivery.markSent()
	r.ahead = lookahead{}
	isTaken, err = page.Paste(ctx, doc, request)
	if isGone(err) {
		return true, nil // The paste made the page navigate.
	}
	return isTaken, err
}

// selectText selects some words of an element, or all its text.
func (r *run) selectText(ctx context.Context, step Step) error {
	element, err := r.readyToSelectIn(ctx, step)
	if err != nil {
		return err
	}
	found, err := page.SelectText(ctx, element.doc, element.with(step.Value))
	if err != nil {
		return err
	}
	what := "all the text"
	if step.Value != "" {
		what = words.Quote(step.Value)
	}
	if found.Count == 0 && found.IsPartial {
		return fault.New(fault.ElementNotFound, "%s is not in the part of %s that could be searched.", what, element.mention).
			Advise("Use the editor's own search.")
	}
	if found.Count == 0 {
		return fault.New(fault.ElementNotFound, "%s does not hold %s.", element.mention, wordsOrAnyText(step.Value)).
			Show(element.Line).Advise("Letter case counts. read with this target shows its whole text.")
	}
	r.delivery.markSent()
	if !found.IsSelected {
		return fault.New(fault.ValueMismatch, "the page did not let %s be selected in %s.", what, element.mention)
	}
	r.did("Selected %s in %s.", what, element.mention)
	r.hasSelectedText = true
	if found.Count > 1 {
		r.note("%s is there %d times, and number %d is selected. The same step again selects the next.",
			what, found.Count, found.Position)
	}
	return r.settle(ctx, element.doc)
}

// readyToSelectIn finds the step's element, and focuses it if it is a text field or a part of one.
func (r *run) readyToSelectIn(ctx context.Context, step Step) (*Element, error) {
	var found field
	element, _, err := r.ready(ctx, approach{need: page.NeedVisible}, func() (*Element, error) {
		element, err := r.resolve(ctx, step, page.Plan{})
		if err != nil {
			return nil, err
		}
		if found, err = element.field(ctx); found.Kind == page.TextField {
			return found.element, err
		}
		return element, err
	})
	if err != nil {
		return nil, err
	}
	r.use(element, "")
	if found.Kind == page.TextField {
		err = element.focusEditor(ctx, found.Editor, page.KeepCaret)
	}
	return element, err
}

func wordsOrAnyText(value string) string {
	if value == "" {
		return "any text"
	}
	return words.Quote(value)
}
