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
func (r *run) useKeyboard(ctx context.Context, step Step) error {
	doc, place, err := r.readyForKeys(ctx, step)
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

// readyForKeys focuses the step's element, if it names one, and returns its document. `place` is for a sentence.
func (r *run) readyForKeys(ctx context.Context, step Step) (doc *document, place string, err error) {
	if step.IsEmpty() {
		return nil, "at the focus", r.readyAtFocus(ctx, step)
	}
	element, err := r.focusOn(ctx, step)
	if err != nil {
		return nil, "", err
	}
	return element.doc, "in " + element.mention, nil
}

// readyAtFocus gets the page ready for keys. Before text goes in, it records the field that has the focus, since that
// may be a password's.
func (r *run) readyAtFocus(ctx context.Context, step Step) error {
	if err := r.tab.acrossNavigations(ctx, func() error { return r.watch(ctx, nil) }); err != nil {
		return err
	}
	for _, doc := range r.docs {
		focused, err := page.DescribeFocus(ctx, doc)
		if err != nil && doc.parent == nil {
			return err
		}
		if focused == nil {
			continue
		}
		element := doc.element(*focused)
		if step.Action != "press" {
			r.use(element, "")
		}
		if element.Tag != "input" {
			found, err := element.field(ctx)
			if err != nil {
				return err
			}
			return r.followEditor(ctx, step, found)
		}
	}
	return nil
}

// followEditor gets ready to read what a step does in a terminal or a code editor.
func (r *run) followEditor(ctx context.Context, step Step, found field) error {
	switch {
	case found.Editor == page.Terminal:
		return r.watchTerminal(ctx, found.element)
	case found.Editor == page.Code && step.Action == "paste":
		return page.ConnectEditors(ctx, found.element.doc, found.element.ref)
	}
	return nil
}

func (r *run) focusOn(ctx context.Context, step Step) (*Element, error) {
	need, caret := page.NeedEditable, page.CaretAtEnd
	if step.Action == "press" {
		need, caret = page.NeedEnabled, page.KeepCaret
	}
	var found field
	element, _, err := r.ready(ctx, approach{need: need}, func() (*Element, error) {
		var err error
		found, err = r.resolveForKeys(ctx, step)
		return found.element, err
	})
	if err != nil {
		return nil, err
	}
	r.use(element, "")
	if err := r.followEditor(ctx, step, found); err != nil {
		return nil, err
	}
	return element, element.focus(ctx, caret)
}

// resolveForKeys finds the field that text goes into. A key is pressed in the very element that the step names.
func (r *run) resolveForKeys(ctx context.Context, step Step) (field, error) {
	if step.Action != "press" {
		return r.resolveField(ctx, step)
	}
	element, err := r.resolve(ctx, step, page.Plan{Aim: page.NeedEnabled})
	if err != nil || element.Tag != "textarea" {
		return field{element: element}, err
	}
	return element.field(ctx) // It may be a terminal's.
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
	return r.sendKeys(ctx, chords, r.tab.pressKey)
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
