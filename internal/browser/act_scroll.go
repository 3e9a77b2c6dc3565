package browser

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"qz/internal/browser/page"
	"qz/internal/fault"
)

// reveal scrolls the element into view, and returns its box in the tab's viewport.
func (e *Element) reveal(ctx context.Context, centred bool) (Rect, error) {
	box, err := page.Reveal(ctx, e.doc, page.RevealRequest{Ref: e.ref, Centred: centred})
	if err == nil && box == nil {
		err = fault.New(fault.ElementNotReady, "%s is hidden.", e.mention)
	}
	if err == nil && e.doc.parent != nil {
		err = page.Paint(ctx, e.doc)
	}
	if err != nil {
		return Rect{}, err
	}
	mapping, err := e.doc.toTab(ctx)
	return mapping.bounds(*box), err
}

func (r *run) scroll(ctx context.Context, step Step) error {
	if step.At != nil {
		return r.turnWheelAtPixel(ctx, step)
	}
	var element *Element
	var doc *document
	err := r.tab.retry(ctx, func() (err error) {
		if step.IsEmpty() {
			doc, err = r.tab.mainDocument(ctx)
		} else if element, err = r.resolve(ctx, step, page.Plan{}); err == nil {
			doc = element.doc
		}
		if err != nil {
			return err
		}
		return r.watch(ctx, nil)
	})
	if err != nil {
		return err
	}
	request := scrollRequestFor(step.Value)
	if element != nil {
		r.use(element, "")
		request.Ref = &element.ref
	}
	r.delivery.markSent()
	if element != nil && step.Value == "" && !element.scrolls && len(step.Modifiers) == 0 {
		r.scrolled = true
		r.did("Scrolled to %s.", element.mention)
		_, err = element.reveal(ctx, true)
	} else {
		err = r.scrollOrTurnWheel(ctx, doc, request, step.Modifiers)
	}
	if err != nil {
		return err
	}
	return r.settleAndPaint(ctx, doc)
}

func scrollRequestFor(value string) page.ScrollRequest {
	if pixels, err := strconv.ParseFloat(value, 64); err == nil {
		return page.ScrollRequest{Direction: "down", Pixels: pixels}
	}
	return page.ScrollRequest{Direction: cmp.Or(strings.ToLower(value), "down")}
}

// scrollOrTurnWheel uses the wheel for what the browser itself does not scroll, such as a map or a code editor.
func (r *run) scrollOrTurnWheel(ctx context.Context, doc *document, request page.ScrollRequest, keys []string) error {
	spot, err := page.WheelSpot(ctx, doc, page.WheelSpotRequest{Ref: request.Ref, Always: len(keys) > 0})
	if err != nil {
		return err
	}
	if spot == nil {
		return r.scrollBy(ctx, doc, request)
	}
	mapping, err := doc.toTab(ctx)
	if err != nil {
		return err
	}
	_, err = r.turnWheel(ctx, wheeling{at: mapping.apply(*spot), request: request, keys: keys})
	return err
}

func (r *run) scrollBy(ctx context.Context, doc *document, request page.ScrollRequest) error {
	reached, err := page.ScrollBy(ctx, doc, request)
	r.sayScrolled(reached)
	return err
}

func (r *run) sayScrolled(reached page.Scrolled) {
	r.scrolled = reached.Moved
	if reached.Moved {
		r.did("Scrolled to %d of %d px.", reached.Top, reached.End)
	} else {
		r.did("It scrolls no further that way than %d of %d px.", reached.Top, reached.End)
	}
}
