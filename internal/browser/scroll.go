package browser

import (
	"context"
	"strconv"
	"strings"

	"qz/internal/fault"
)

// reveal scrolls the element into view and returns its box in the tab's viewport.
func (e *Element) reveal(ctx context.Context, block string) (Rect, error) {
	box, err := ask[*Rect](ctx, e.doc, "reveal", params{"ref": e.ref, "block": block})
	if err == nil && box == nil {
		err = fault.New(fault.ElementNotReady, "%s is hidden.", e.mention)
	}
	if err == nil && e.doc.parent != nil {
		err = tell(ctx, e.doc, "paint", nil)
	}
	if err != nil {
		return Rect{}, err
	}
	mapping, err := e.doc.toTab(ctx)
	return mapping.bounds(*box), err
}

func (r *run) scroll(ctx context.Context, step Step) error {
	var element *Element
	var doc *document
	err := r.tab.retry(ctx, func() (err error) {
		if step.IsEmpty() && step.At == nil {
			doc, err = r.tab.top(ctx)
		} else if element, err = r.resolve(ctx, step); err == nil {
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
	argument := params{"way": strings.ToLower(step.Value), "pixels": 0}
	if pixels, err := strconv.ParseFloat(step.Value, 64); err == nil {
		argument["way"], argument["pixels"] = "down", pixels
	}
	if element != nil {
		r.use(element, "")
		argument["ref"] = element.ref
	}
	r.sent, r.scrolled = true, true
	if element != nil && step.Value == "" && !element.scrolls {
		_, err = element.reveal(ctx, "center")
		r.did("Scrolled to %s.", element.mention)
	} else {
		err = r.scrollBy(ctx, doc, argument)
	}
	if err != nil {
		return err
	}
	return r.settleAs(ctx, doc, true)
}

func (r *run) scrollBy(ctx context.Context, doc *document, argument params) error {
	if argument["way"] == "" {
		argument["way"] = "down"
	}
	reached, err := ask[struct {
		Moved    bool
		Top, End int
	}](ctx, doc, "scrollBy", argument)
	if r.scrolled = reached.Moved; reached.Moved {
		r.did("Scrolled to %d of %d px.", reached.Top, reached.End)
	} else {
		r.did("It scrolls no further that way than %d of %d px.", reached.Top, reached.End)
	}
	return err
}
