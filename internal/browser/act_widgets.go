package browser

import (
	"context"
	"math"
	"strconv"
	"strings"

	"qz/internal/browser/page"
	"qz/internal/fault"
	"qz/internal/words"
)

const mostSliderKeys = 500

// fillWidget fills a field that is worked with keys or clicks.
func (r *run) fillWidget(ctx context.Context, value string, found field, find finder) error {
	r.use(found.element, "")
	element, _, err := r.ready(ctx, approach{need: page.NeedEditable}, find)
	if err != nil {
		return err
	}
	switch found.Kind {
	case page.Slider:
		err = r.delivery.withMore(func() error { return r.slide(ctx, element, value) })
	case page.SegmentedField:
		err = r.delivery.withMore(func() error { return r.typeSegments(ctx, element, value) })
	default:
		return found.unsuited("takes no text", "Use action=select.")
	}
	return r.verifyFilled(ctx, element, value, err)
}

// typeSegments fills a date or time field that is drawn as one spin button for each part.
func (r *run) typeSegments(ctx context.Context, element *Element, value string) error {
	parts, err := page.SegmentValues(ctx, element.doc, element.with(value))
	if err != nil {
		return err
	}
	for i, part := range parts {
		if err := page.FocusSegment(ctx, element.doc, page.Segment{Ref: element.ref, Index: i}); err != nil {
			return err
		}
		if part == "" {
			err = r.pressKeys(ctx, "Delete")
		} else {
			err = r.typeText(ctx, part)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// slide moves an ARIA slider with the arrow keys, until it is at the value or has stepped past it.
func (r *run) slide(ctx context.Context, element *Element, value string) error {
	goal, err := strconv.ParseFloat(strings.TrimSpace(value), 64)
	if err != nil {
		return fault.New(fault.InvalidArguments, "%s takes a number, not %s.", element.mention, words.Quote(value))
	}
	if err := element.focus(ctx, page.KeepCaret); err != nil {
		return err
	}
	distance := math.Inf(1)
	for range mostSliderKeys {
		now, err := page.SliderPosition(ctx, element.doc, element.target())
		if err != nil || now == goal || math.Abs(goal-now) >= distance {
			return err
		}
		distance = math.Abs(goal - now)
		key := "ArrowLeft"
		if now < goal {
			key = "ArrowRight"
		}
		if err := r.pressKeys(ctx, key); err != nil {
			return err
		}
	}
	return nil
}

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
	element, err := r.click(ctx, clicking{
		gesture: leftClick,
		find:    find,
		landed:  func(element *Element) { r.use(element, "") },
		followUp: func(element *Element) page.FollowUp {
			return page.FollowUp{ReadBack: &page.Expected{Ref: element.ref, Checked: wanted}}
		},
	})
	if err != nil {
		return err
	}
	return r.readBack(ctx, done, setField{Element: element, checked: wanted})
}
