package browser

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"qz/internal/browser/engine"
	"qz/internal/browser/page"
	"qz/internal/browser/wait"
	"qz/internal/fault"
)

const clickAttempts = 3

// gesture is one of the pointer's actions.
type gesture struct {
	verb   string
	button engine.Button
	clicks int
}

var (
	leftClick = gesture{"Clicked", engine.LeftButton, 1}
	hover     = gesture{verb: "Hovered over"}
	gestures  = map[string]gesture{
		"click":       leftClick,
		"doubleClick": {"Double-clicked", engine.LeftButton, 2},
		"rightClick":  {"Right-clicked", engine.RightButton, 1},
		"hover":       hover,
	}
)

func (g gesture) leftPresses() int {
	if g.button == engine.LeftButton {
		return g.clicks
	}
	return 0
}

// moveTo does not count as input: a pointer that passes over a page changes nothing that lasts.
func (r *run) moveTo(ctx context.Context, to point, steps int) error {
	r.pointer, r.ahead = to, lookahead{}
	return r.tab.unlessFrozen(ctx, 0, func(ctx context.Context) error {
		return r.tab.page.MoveMouse(ctx, to.X, to.Y, steps)
	})
}

// clickHere returns the input for a gesture at the pointer's position.
func (r *run) clickHere(how gesture) func(context.Context) error {
	return func(ctx context.Context) error {
		return r.tab.page.Click(ctx, r.pointer.X, r.pointer.Y, how.button, how.clicks)
	}
}

func (r *run) usePointer(ctx context.Context, step Step) error {
	if len(step.Modifiers) == 0 {
		return r.makeGesture(ctx, step)
	}
	var docs []*document
	err := r.tab.acrossNavigations(ctx, func() (err error) {
		docs, err = r.tab.visibleDocuments(ctx)
		return err
	})
	if err != nil {
		return err
	}
	ownNewTabs(ctx, docs, true)
	defer ownNewTabs(ctx, docs, false)
	// The keys go down first, because they may change what a control says and does, and so what has to be approved.
	err = r.holding(ctx, step.Modifiers, func() error { return r.makeGesture(ctx, step) })
	r.ahead = lookahead{} // The page may change again as the keys come up.
	return err
}

// ownNewTabs also runs after the call's end, and passes over a document that has gone.
func ownNewTabs(ctx context.Context, docs []*document, on bool) {
	_ = wait.Detached(ctx, frameTimeout, func(ctx context.Context) error {
		for _, doc := range docs {
			_ = page.OwnNewTabs(ctx, doc, on)
		}
		return nil
	})
}

func (r *run) makeGesture(ctx context.Context, step Step) error {
	how := gestures[step.Action]
	if step.At != nil {
		return r.usePointerAt(ctx, step, how)
	}
	record := func(element *Element) {
		r.use(element, "")
		r.did("%s %s%s.", how.verb, element.mention, withKeys(step.Modifiers))
	}
	if how != hover {
		find := r.finderFor(ctx, step, page.NeedEnabled)
		clicked, err := r.click(ctx, clicking{gesture: how, find: find, landed: record, isWholeStep: true})
		if err == nil && how == leftClick {
			r.noteEffectOfClick(ctx, clicked)
		}
		return err
	}
	element, found, err := r.ready(ctx, approach{need: page.NeedVisible}, r.finderFor(ctx, step, page.NeedVisible))
	if err != nil {
		return err
	}
	record(element)
	r.delivery.markSent()
	if err := r.moveTo(ctx, found.inTab, 2); err != nil {
		return err
	}
	return r.settleAndPaint(ctx, element.doc)
}

// withKeys ends a sentence about input during which keys were held.
func withKeys(modifiers []string) string {
	if len(modifiers) == 0 {
		return ""
	}
	return " with " + strings.Join(modifiers, "+")
}

// clicking describes a click on an element, and the wait that follows it.
type clicking struct {
	gesture gesture
	find    finder
	// landed, if set, is told of the element once the click may have reached it, even if a dialog cut the click short.
	landed func(*Element)
	paint  bool
	// isWholeStep is true if nothing will be read back, so that the receipt must tell of a press that made no click.
	isWholeStep bool
	// followUp, if set, says what the page should look at after the wait. The replies are in r.settled.Answers.
	followUp func(*Element) page.FollowUp
}

// click clicks an element once, and waits for the work that this causes. It aims again only for input that the page
// never saw: a press that missed, or a release that slipped off the element.
func (r *run) click(ctx context.Context, how clicking) (*Element, error) {
	pressing := approach{need: page.NeedEnabled, movePointer: true, guard: true, presses: how.gesture.leftPresses()}
	if pressing.presses == 1 {
		pressing.part = page.WholeClick
	}
	for attempt := 1; ; attempt++ {
		element, _, err := r.ready(ctx, pressing, how.find)
		if err == nil {
			err = context.Cause(ctx)
		}
		if err != nil {
			return nil, err
		}
		outcome, err := r.pressAndSettle(ctx, element, how)
		if outcome != page.PressMissed {
			r.delivery.markSent()
		}
		if outcome == page.PressSlipped {
			pressing.part = page.ClickRelease
			how.find = element.itself
		}
		if outcome != page.PressMissed && outcome != page.PressSlipped {
			return r.endClick(element, how, outcome, err)
		}
		if attempt == clickAttempts {
			return nil, fault.New(fault.ElementNotReady, "%s keeps moving from under the pointer.", element.mention).
				Advise("The page moves or redraws it on hover. If it is a picker's choice, fill the picker's field; " +
					"else try action=press with Enter.")
		}
	}
}

// endClick records a click that cannot be tried again. waitErr is from the wait that followed it.
func (r *run) endClick(element *Element, how clicking, outcome page.PressOutcome, waitErr error) (*Element, error) {
	if outcome == page.PressLost {
		return nil, fault.New(fault.ElementNotReady, "the click on %s did not arrive in its frame.", element.mention).
			Advise("Look at the page before you click again.")
	}
	if how.landed != nil {
		how.landed(element)
	}
	if outcome == page.PressIncomplete && how.isWholeStep {
		r.receipt.Unverified = true
		r.note("The page covered, disabled or replaced %s while the button was down, so it got a press and no click. "+
			"If the changes do not show its effect, click it again.", element.mention)
	}
	return element, waitErr
}

// pressAndSettle returns an empty outcome if the page did not say what became of the press.
func (r *run) pressAndSettle(ctx context.Context, element *Element, how clicking) (page.PressOutcome, error) {
	var err error
	if len(r.unsubmitted) > 0 && how.gesture == leftClick && element.Role == "button" {
		err = r.clickAfterFields(ctx, element)
	} else {
		err = r.dispatch(ctx, r.clickHere(how.gesture))
	}
	if err != nil {
		return "", err
	}
	// The wait passes over a frame that does not answer, and does not ask a page that is about to navigate. In those
	// cases the press is asked about first.
	after := settling{paint: how.paint, endPress: element.doc.parent == nil && !r.tab.navState().isPending()}
	if how.followUp != nil {
		after.followUp = how.followUp(element)
	}
	var outcome page.PressOutcome
	if !after.endPress {
		outcome, err = page.EndPress(ctx, element.doc)
		// A click that took its document away has arrived.
		if !didHit(outcome) || (err != nil && !errors.Is(err, engine.ErrGone)) {
			return outcome, err
		}
	}
	err = r.settleWith(ctx, element.doc, after)
	return cmp.Or(r.settled.Press, outcome), err
}

// clickAfterFields reads the fields again between the press and the release. Only the press takes the focus from the
// last of them, and that is when pages correct values. If one has changed, the click is kept from the page.
func (r *run) clickAfterFields(ctx context.Context, button *Element) error {
	err := r.delivery.withMore(func() error {
		if err := r.dispatch(ctx, r.tab.page.MouseDown); err != nil {
			return err
		}
		return r.recheck(ctx, r.unsubmitted)
	})
	if err == nil {
		return r.dispatch(ctx, r.tab.page.MouseUp)
	}
	_ = wait.Detached(ctx, probeTimeout, func(ctx context.Context) error {
		return errors.Join(page.CancelPress(ctx, button.doc), r.tab.page.MouseUp(ctx))
	})
	return err
}

// usePointerAt acts on a pixel, for what has no element of its own, such as a drawing on a canvas.
func (r *run) usePointerAt(ctx context.Context, step Step, how gesture) error {
	pixel := *step.At
	element, at, err := r.readyAt(ctx, pixel, how.leftPresses())
	if err != nil {
		return err
	}
	r.use(element, "")
	r.did("%s %.0f,%.0f, on %s%s.", how.verb, pixel[0], pixel[1], element.mention, withKeys(step.Modifiers))
	if how == hover {
		r.delivery.markSent()
	}
	if err := r.moveTo(ctx, at, 1); err != nil {
		return err
	}
	if how != hover {
		if err := r.send(ctx, r.clickHere(how)); err != nil {
			return err
		}
	}
	return r.settle(ctx, nil)
}

// readyAt is ready for a pixel.
func (r *run) readyAt(ctx context.Context, pixel [2]float64, presses int) (element *Element, at point, err error) {
	for isApproved := false; !isApproved && err == nil; {
		err = r.tab.acrossNavigations(ctx, func() (err error) {
			if element, at, err = r.tab.elementAt(ctx, pixel); err != nil {
				return err
			}
			// The pointer moves first, because what shows only under it is what would be pressed.
			err = errors.Join(r.interceptChoosers(ctx, element.doc), r.watch(ctx, nil), r.moveTo(ctx, at, 1))
			if err == nil {
				isApproved, err = r.approveClickAt(ctx, at, presses, nil)
			}
			return err
		})
	}
	return element, at, err
}

// elementAt finds a pixel of the last screenshot in the tab. If the page has been scrolled since, it scrolls back.
func (t *Tab) elementAt(ctx context.Context, pixel [2]float64) (*Element, point, error) {
	main, err := t.mainDocument(ctx)
	if err != nil {
		return nil, point{}, err
	}
	onPage, err := t.pointOfPixel(pixel)
	if err != nil {
		return nil, point{}, err
	}
	if pane, top := t.lastShot.pane, t.lastShot.scroll.Y; pane != nil {
		inView, err := pane.scrollTo(ctx, onPage.Y-top)
		if err != nil {
			return nil, point{}, err
		}
		onPage.Y = top + inView
	}
	found, err := page.DescribeAt(ctx, main, page.DescribeAtRequest{Point: onPage, Scroll: t.lastShot.scroll})
	if err != nil {
		return nil, point{}, err
	}
	if found.Element == nil {
		return nil, point{}, fault.New(fault.ElementNotFound, "nothing is at %.0f,%.0f.", pixel[0], pixel[1])
	}
	return main.element(*found.Element), found.Point, nil
}
