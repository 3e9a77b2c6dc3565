package browser

import (
	"context"
	"slices"

	"qz/internal/browser/page"
	"qz/internal/fault"
)

// fillWidget fills a field that is worked with keys or clicks.
func (r *run) fillWidget(ctx context.Context, value string, found field, find finder) error {
	if found.Kind == page.ReadOnlyField {
		return r.fillReadOnly(ctx, value, found, find)
	}
	if !slices.Contains([]page.FieldKind{page.Slider, page.SpinButton, page.SegmentedField}, found.Kind) {
		return found.unsuited("takes no text", "Use action=select.")
	}
	r.use(found.element, "")
	element, _, err := r.ready(ctx, approach{need: page.NeedEditable}, find)
	if err != nil {
		return err
	}
	err = r.delivery.withMore(func() error {
		if found.Kind == page.SegmentedField {
			return r.typeSegments(ctx, element, value)
		}
		return r.setRange(ctx, element, value)
	})
	return r.verifyFilled(ctx, element, value, err)
}

// typeSegments fills a date or time field that is drawn as one spin button for each part.
func (r *run) typeSegments(ctx context.Context, element *Element, value string) error {
	parts, err := page.SegmentValues(ctx, element.doc, element.with(value))
	if err != nil {
		return err
	}
	for i, part := range parts {
		spinner, err := page.FocusSegment(ctx, element.doc, page.Segment{Ref: element.ref, Index: i})
		if err != nil {
			return err
		}
		if part == "" {
			err = r.pressKeys(ctx, "Delete")
		} else {
			err = r.typeText(ctx, part)
		}
		if err == nil && part != "" && spinner != nil {
			err = r.setRange(ctx, element.doc.element(*spinner), part)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// toggle clicks a control until it is checked or unchecked. One with a mixed state may need two clicks.
func (r *run) toggle(ctx context.Context, found field, on bool, find finder) error {
	wanted, done := "unchecked", unchecked
	if on {
		wanted, done = "checked", checked
	}
	if found.element.checked == wanted {
		r.use(found.element, "")
		r.did("%s was already %s.", found.element.mention, wanted)
		r.remember(setField{Element: found.element, checked: wanted})
		return nil
	}
	if found.Kind == page.Radio && !on {
		return found.unsuited("cannot be unchecked", "Check another one of its group.")
	}
	how := clicking{
		gesture: leftClick,
		find:    find,
		landed:  func(element *Element) { r.use(element, "") },
		followUp: func(element *Element) page.FollowUp {
			return page.FollowUp{ReadBack: &page.Expected{Ref: element.ref, Checked: wanted}}
		},
	}
	element, err := r.click(ctx, how)
	if err != nil {
		return err
	}
	set := setField{Element: element, checked: wanted}
	failure := r.readBack(ctx, done, set)
	if !fault.Is(failure, fault.ValueMismatch) {
		return failure
	}
	// Of three states, the first click has led to the one that is neither the old nor the wanted one.
	now, err := element.field(ctx)
	if err != nil || now.element.checked == element.checked {
		return failure
	}
	how.find, how.landed = now.element.itself, nil
	if _, err := r.click(ctx, how); err != nil {
		return err
	}
	return r.readBack(ctx, done, set)
}
