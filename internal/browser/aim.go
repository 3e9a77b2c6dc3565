package browser

import (
	"context"
	"errors"
	"slices"

	"qz/internal/fault"
)

// need is what an action asks of its element.
type need string

const (
	needSight need = "sight"
	needPress need = "press"
	needEdit  need = "edit"
)

type obstacle struct {
	Code    fault.Code
	Reason  string
	Details []string
}

func (o *obstacle) to(element *Element) error {
	t := element.doc.tab
	failure := fault.New(o.Code, "%s %s.", element.mention, t.mint(o.Reason))
	if len(o.Details) > 0 {
		failure.Show("In it:").Show(t.mintAll(o.Details)...).Advise("Deal with that first, then call again.")
	}
	return notYet{failure}
}

// spot is a point at which an element takes input.
type spot struct {
	Obstacle *obstacle
	// Point is in the element's frame, inTab in the tab's viewport.
	Point    point
	Place    string
	Scrolled bool
	inTab    point
}

// aim finds where an element can be reached, through all the frames around it.
func aim(ctx context.Context, element *Element, wanted need) (spot, error) {
	var blocked *obstacle
	// A frame cannot know that its own element is out of view, so a second try scrolls regardless.
	for _, scroll := range []bool{false, true} {
		found, err := ask[spot](ctx, element.doc, "aim", params{"ref": element.ref, "need": wanted, "scroll": scroll})
		if err != nil {
			return found, err
		}
		if found.Obstacle != nil {
			return found, found.Obstacle.to(element)
		}
		if found.Scrolled && element.doc.parent != nil {
			// Input into a cross-origin frame is lost until the tab has painted twice after a scroll.
			for _, doc := range element.doc.lineage() {
				if err := tell(ctx, doc, "paint", nil); err != nil {
					return found, err
				}
			}
		}
		if found.inTab, blocked, err = throughFrames(ctx, element.doc, found.Point); err != nil || blocked == nil {
			return found, err
		}
	}
	return spot{}, blocked.to(element)
}

// throughFrames maps a point into the tab, and checks that nothing lies over a frame on the way.
func throughFrames(ctx context.Context, doc *document, at point) (point, *obstacle, error) {
	mapping, err := doc.toTab(ctx)
	inTab := mapping.apply(at)
	for ; err == nil && doc.parent != nil; doc = doc.parent {
		if mapping, err = doc.parent.toTab(ctx); err != nil {
			break
		}
		var blocked *obstacle
		blocked, err = ask[*obstacle](ctx, doc.parent, "frameTakes", params{"ref": doc.owner, "point": mapping.invert(inTab)})
		if blocked != nil {
			return inTab, blocked, err
		}
	}
	return inTab, nil, err
}

// approach says how an element is about to be used.
type approach struct {
	need need
	// pointer moves the mouse there; guard keeps a press that misses from the page.
	pointer, guard bool
	// presses counts those of the left button, which may need consent.
	presses int
}

// ready waits until the element that find gives is visible, still, enabled and uncovered, and
// leaves the page watching for what the input will cause.
func (r *run) ready(ctx context.Context, how approach, find func() (*Element, error)) (element *Element, found spot, err error) {
	for cleared := false; !cleared && err == nil; {
		err = r.tab.retry(ctx, func() (err error) {
			if element, err = find(); err != nil {
				return err
			}
			if found, err = r.readyOnce(ctx, element, how); err == nil {
				cleared, err = r.mayPress(ctx, found.inTab, how.presses)
			}
			// A repaint came between finding and aiming; the next search says what is there now.
			if fault.Is(err, fault.StaleElement) {
				return notYet{fault.New(fault.ElementNotReady, "%s keeps being redrawn.", element.mention)}
			}
			return err
		})
	}
	return element, found, err
}

func (r *run) readyOnce(ctx context.Context, element *Element, how approach) (spot, error) {
	found, err := aim(ctx, element, how.need)
	if err != nil {
		return found, err
	}
	if err := r.watch(ctx, element.doc); err != nil {
		return found, err
	}
	if how.guard {
		if err := r.interceptChoosers(ctx, element.doc); err != nil {
			return found, err
		}
	}
	if how.pointer {
		if err := r.moveTo(ctx, found.inTab, 1); err != nil {
			return found, err
		}
	}
	blocked, err := ask[*obstacle](ctx, element.doc, "confirmAim", params{
		"ref": element.ref, "point": found.Point, "place": found.Place, "guard": how.guard,
	})
	if err != nil || element.doc.parent == nil {
		if blocked != nil {
			err = blocked.to(element)
		}
		return found, err
	}
	if blocked == nil {
		var now point
		if now, blocked, err = throughFrames(ctx, element.doc, found.Point); err == nil && now != found.inTab {
			blocked = &obstacle{Code: fault.ElementNotReady, Reason: "is still moving"}
		}
	}
	if blocked != nil {
		return found, errors.Join(blocked.to(element), tell(ctx, element.doc, "endPress", nil))
	}
	return found, err
}

// interceptChoosers keeps a click from opening the system's file dialog, which no tool could close.
func (r *run) interceptChoosers(ctx context.Context, doc *document) error {
	if slices.Contains(r.choosers, doc.cdp) {
		return nil
	}
	r.choosers = append(r.choosers, doc.cdp)
	return doc.guarded(ctx, 0, func(ctx context.Context) error {
		if doc.cdp != r.tab.cdp {
			if err := doc.cdp.send(ctx, "Page.enable", nil, nil); err != nil {
				return err
			}
		}
		return doc.cdp.send(ctx, "Page.setInterceptFileChooserDialog", params{"enabled": true}, nil)
	})
}
