package browser

import (
	"context"
	"errors"
	"slices"
	"time"

	"qz/internal/browser/page"
	"qz/internal/fault"
)

// spot is a point at which an element takes input. Its own Point is in the element's frame.
type spot struct {
	page.Spot
	inTab point
}

// blockedBy turns an obstacle into a failure that waiting may cure.
func (e *Element) blockedBy(obstacle *page.Obstacle) error {
	t := e.doc.tab
	failure := fault.New(obstacle.Code, "%s %s.", e.mention, t.withHandles(obstacle.Reason))
	if len(obstacle.Details) > 0 {
		failure.Show("In it:").Show(t.allWithHandles(obstacle.Details)...).Advise("Deal with that first, then call again.")
	}
	if obstacle.Modal != "" {
		return notYet{errBehindModal{failure, obstacle.Modal}}
	}
	return notYet{failure}
}

// errBehindModal is the failure of an element that a dialog covers until somebody answers it.
type errBehindModal struct {
	failure *fault.Error
	text    string
}

func (e errBehindModal) Error() string { return e.failure.Error() }
func (e errBehindModal) Unwrap() error { return e.failure }

// modalWatch keeps a long timeout from being spent on an element behind a modal dialog.
type modalWatch struct {
	text  string
	since time.Time
}

// judge passes a failure on. It makes the failure final if the same dialog has stood for the usual wait.
func (w *modalWatch) judge(ctx context.Context, err error) error {
	behind, _ := errors.AsType[errBehindModal](err)
	if behind.text != w.text {
		w.text, w.since = behind.text, time.Now()
	}
	if w.text != "" && time.Since(w.since) > elementTimeoutOf(Patient(ctx, false)) {
		return behind.failure
	}
	return err
}

// orRedrawn is for a command about an element that was only just found. If it is stale already, the page is redrawing
// it, and another search may succeed.
func (e *Element) orRedrawn(err error) error {
	if fault.Is(err, fault.StaleElement) {
		return notYet{fault.New(fault.ElementNotReady, "%s keeps being redrawn.", e.mention)}
	}
	return err
}

// aim finds where an element can be reached, through all the frames around it.
func (r *run) aim(ctx context.Context, element *Element, need page.Need) (spot, error) {
	var blocked *page.Obstacle
	// A frame cannot know that its own element is out of view, so a second try scrolls regardless.
	for _, scroll := range []bool{false, true} {
		inFrame, err := r.aimInFrame(ctx, element, page.AimRequest{Ref: element.ref, Need: need, Scroll: scroll})
		if err != nil {
			return spot{}, err
		}
		found := spot{Spot: inFrame}
		found.inTab, blocked, err = throughFrames(ctx, element.doc, found.Point)
		if err != nil || blocked == nil {
			return found, err
		}
	}
	return spot{}, element.blockedBy(blocked)
}

func (r *run) aimInFrame(ctx context.Context, element *Element, request page.AimRequest) (found page.Spot, err error) {
	found, isKnown := r.ahead.takeSpot(element, request.Need)
	if !isKnown {
		if found, err = page.Aim(ctx, element.doc, request); err != nil {
			return found, err
		}
	}
	if found.Obstacle != nil {
		if found.Obstacle.MayShowOnHover {
			r.hoverFor(ctx, scope{doc: element.doc}, page.Query{Ref: &element.ref})
		}
		return found, element.blockedBy(found.Obstacle)
	}
	if found.Scrolled && element.doc.parent != nil {
		// Input into a cross-origin frame is lost until the tab has painted twice after a scroll.
		for _, doc := range element.doc.withAncestors() {
			if err := page.Paint(ctx, doc); err != nil {
				return found, err
			}
		}
	}
	return found, nil
}

// throughFrames maps a point of a document into the tab, and checks that nothing lies over any frame on the way.
func throughFrames(ctx context.Context, doc *document, at point) (point, *page.Obstacle, error) {
	mapping, err := doc.toTab(ctx)
	if err != nil {
		return point{}, nil, err
	}
	inTab := mapping.apply(at)
	for ; doc.parent != nil; doc = doc.parent {
		if mapping, err = doc.parent.toTab(ctx); err != nil {
			return inTab, nil, err
		}
		blocked, err := page.FrameTakes(ctx, doc.parent, page.FramePoint{Ref: doc.owner, Point: mapping.invert(inTab)})
		if err != nil || blocked != nil {
			return inTab, blocked, err
		}
	}
	return inTab, nil, nil
}

// approach says how an element is about to be used.
type approach struct {
	need page.Need
	// movePointer moves the mouse to the element. guard keeps a press that misses it from the page.
	movePointer, guard bool
	// presses counts those of the left button, which may need approval.
	presses int
	part    page.ClickPart
}

// finder returns the element to act on. It is called again for as long as that element is not ready.
type finder func() (*Element, error)

// finderFor returns a finder that runs the step's query.
func (r *run) finderFor(ctx context.Context, step Step, need page.Need) finder {
	return func() (*Element, error) { return r.resolve(ctx, step, page.Plan{Aim: need}) }
}

// ready waits until the element is visible, still, enabled and uncovered, and the input is approved. It leaves the page
// watching for what the input will cause.
func (r *run) ready(ctx context.Context, how approach, find finder) (element *Element, found spot, err error) {
	var modal modalWatch
	for isApproved := false; !isApproved && err == nil; {
		err = r.tab.retry(ctx, func() (err error) {
			if element, err = find(); err != nil {
				return err
			}
			found, isApproved, err = r.readyOnce(ctx, element, how)
			return modal.judge(ctx, element.orRedrawn(err))
		})
	}
	return element, found, err
}

func (r *run) readyOnce(ctx context.Context, element *Element, how approach) (found spot, isApproved bool, err error) {
	if found, err = r.aim(ctx, element, how.need); err != nil {
		return found, false, err
	}
	if err := r.watch(ctx, element.doc); err != nil {
		return found, false, err
	}
	if how.guard {
		if err := r.interceptChoosers(ctx, element.doc); err != nil {
			return found, false, err
		}
	}
	if how.movePointer {
		if err := r.moveTo(ctx, found.inTab, 1); err != nil {
			return found, false, err
		}
	}
	known, err := r.confirmAim(ctx, element, found, how)
	if err != nil {
		return found, false, err
	}
	isApproved, err = r.approveClickAt(ctx, found.inTab, how.presses, known)
	return found, isApproved, err
}

// confirmAim checks that the spot still reaches the element. In the main frame, it also returns what a press there
// would do, if that may need approval.
func (r *run) confirmAim(ctx context.Context, element *Element, found spot, how approach) (*intent, error) {
	doc := element.doc
	confirmed, err := page.ConfirmAim(ctx, doc, page.ConfirmRequest{
		Ref:        element.ref,
		Point:      found.Point,
		Box:        found.Box,
		Guard:      how.guard,
		Part:       how.part,
		WithIntent: doc.parent == nil && how.presses > 0 && r.tab.mayNeedApproval(ctx),
	})
	switch {
	case err != nil:
		return nil, err
	case confirmed.Obstacle != nil:
		return nil, element.blockedBy(confirmed.Obstacle)
	case doc.parent != nil:
		return nil, confirmFrames(ctx, element, found)
	case confirmed.Intent == nil || confirmed.Intent.Frame != nil:
		return nil, nil
	}
	return &intent{*confirmed.Intent, doc}, nil
}

// confirmFrames checks that the frames around an element have neither moved nor been covered since the aim.
func confirmFrames(ctx context.Context, element *Element, found spot) error {
	now, blocked, err := throughFrames(ctx, element.doc, found.Point)
	if err == nil && now != found.inTab {
		blocked = &page.Obstacle{Code: fault.ElementNotReady, Reason: "is still moving"}
	}
	if blocked == nil {
		return err
	}
	_, _ = page.EndPress(ctx, element.doc) // A frame that has gone guards no press.
	return element.blockedBy(blocked)
}

// interceptChoosers keeps a click from opening the system's file dialog, which no tool could close. In a browser with a
// window, that ends with the call, so that the person can still choose files.
func (r *run) interceptChoosers(ctx context.Context, doc *document) error {
	if !r.tab.profile.launch.Headless && !slices.Contains(r.choosers, doc.session) {
		r.choosers = append(r.choosers, doc.session)
	}
	return doc.guard(ctx, 0, func(ctx context.Context) error { return doc.session.InterceptFileChoosers(ctx, true) })
}
