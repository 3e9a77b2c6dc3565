package browser

import (
	"context"
	"slices"
	"strings"

	"qz/internal/browser/page"
	"qz/internal/browser/wait"
	"qz/internal/fault"
	"qz/internal/words"
)

// useKeyboard types text or presses keys, in an element or wherever the focus is.
func (r *run) useKeyboard(ctx context.Context, step Step) (err error) {
	var doc *document
	place := "at the focus"
	if step.IsEmpty() {
		err = r.readyAtFocus(ctx, step)
	} else {
		var element *Element
		if element, err = r.focusOn(ctx, step); err == nil {
			doc, place = element.doc, "in "+element.mention
		}
	}
	if err != nil {
		return err
	}
	if step.Action == "type" {
		r.did("Typed %s %s.", words.Count(words.Len(step.Value), "character"), place)
		err = r.typeText(ctx, step.Value)
	} else {
		chords, _ := ParseKeys(step.Value)
		r.did("Pressed %s %s.", strings.Join(chords, " "), place)
		err = r.pressKeys(ctx, chords...)
	}
	if err != nil {
		return err
	}
	return r.settle(ctx, doc)
}

// readyAtFocus gets the page ready for keys. Before typing, it records the field that has the focus, since that may be
// a password's.
func (r *run) readyAtFocus(ctx context.Context, step Step) error {
	err := r.tab.acrossNavigations(ctx, func() error { return r.watch(ctx, nil) })
	if err != nil || step.Action != "type" {
		return err
	}
	for _, doc := range r.docs {
		focused, err := page.DescribeFocus(ctx, doc)
		if focused != nil {
			r.use(doc.element(*focused), "")
		}
		if err != nil && doc.parent == nil {
			return err
		}
	}
	return nil
}

func (r *run) focusOn(ctx context.Context, step Step) (*Element, error) {
	need, caret, find := page.NeedEnabled, page.KeepCaret, r.finderFor(ctx, step, page.NeedEnabled)
	if step.Action == "type" {
		need, caret = page.NeedEditable, page.CaretAtEnd
		find = func() (*Element, error) {
			found, err := r.resolveField(ctx, step)
			return found.element, err
		}
	}
	element, _, err := r.ready(ctx, approach{need: need}, find)
	if err != nil {
		return nil, err
	}
	r.use(element, "")
	return element, element.focus(ctx, caret)
}

func (e *Element) focus(ctx context.Context, caret page.Caret) error {
	took, err := page.Focus(ctx, e.doc, page.FocusRequest{Ref: e.ref, Caret: caret})
	if err == nil && !took {
		return fault.New(fault.ElementNotReady, "%s does not take the keyboard focus.", e.mention).
			Advise("Click it, then type or press with no query, which goes to the focus.")
	}
	return err
}

// typeText sends one character at a time, because the driver cannot be stopped within a call.
func (r *run) typeText(ctx context.Context, text string) error {
	return r.sendKeys(ctx, strings.Split(text, ""), r.tab.page.TypeText)
}

func (r *run) pressKeys(ctx context.Context, chords ...string) error {
	return r.sendKeys(ctx, chords, r.tab.page.PressKey)
}

func (r *run) sendKeys(ctx context.Context, keys []string, sendKey func(context.Context, string) error) error {
	for i, key := range keys {
		if err := r.delivery.withMore(func() error { return r.approveKey(ctx, key) }); err != nil {
			return err
		}
		hasMore := i < len(keys)-1
		if err := r.delivery.withMoreIf(hasMore, func() error { return r.sendText(ctx, sendKey, key) }); err != nil {
			return err
		}
		// An approval is for one press: "Enter Enter" would submit twice.
		if hasMore {
			r.approved = nil
		}
	}
	return nil
}

// sendText is send for one of the engine's keyboard methods.
func (r *run) sendText(ctx context.Context, method func(context.Context, string) error, text string) error {
	return r.send(ctx, func(ctx context.Context) error { return method(ctx, text) })
}

// submit presses Enter in the element that the step has just set.
func (r *run) submit(ctx context.Context) error {
	if err := r.recheckFields(ctx); err != nil {
		return err
	}
	var doc *document
	if element := r.elementOfStep(); element != nil {
		doc = element.doc
		if err := element.focus(ctx, page.KeepCaret); isGone(err) {
			r.note("Enter was not pressed: the field was gone once it was filled.")
			return nil
		} else if err != nil {
			return err
		}
	}
	if err := r.watch(ctx, nil); err != nil {
		return err
	}
	r.receipt.Done[len(r.receipt.Done)-1] += " Pressed Enter."
	if err := r.pressKeys(ctx, "Enter"); fault.Is(err, fault.ApprovalRequired) {
		failure := fault.From(err)
		failure.Message += " The field is filled, and only Enter is held: action=press with value=Enter goes on from there."
		return failure
	} else if err != nil {
		return err
	}
	return r.settle(ctx, doc)
}

// elementOfStep returns the element that the present step has acted on, or nil.
func (r *run) elementOfStep() *Element {
	for _, used := range slices.Backward(r.receipt.Resolved) {
		if used.Step == r.step && used.Use == "" {
			return used.Element
		}
	}
	return nil
}

// holding runs some input with modifier keys held down. It lets go of them even if the input fails.
func (r *run) holding(ctx context.Context, modifiers []string, input func() error) error {
	for _, key := range modifiers {
		defer func() {
			_ = wait.Detached(ctx, probeTimeout, func(ctx context.Context) error { return r.tab.page.KeyUp(ctx, key) })
		}()
		err := r.tab.unlessFrozen(ctx, 0, func(ctx context.Context) error { return r.tab.page.KeyDown(ctx, key) })
		if err != nil {
			return err
		}
	}
	return input()
}
