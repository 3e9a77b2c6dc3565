package browser

import (
	"context"
	"errors"

	"github.com/mxschmitt/playwright-go"

	"qz/internal/fault"
)

const pressAttempts = 3

var pastTense = map[string]string{
	"click": "Clicked", "doubleClick": "Double-clicked", "rightClick": "Right-clicked", "hover": "Hovered over",
}

var pressesOf = map[string]int{"click": 1, "doubleClick": 2}

// moveTo is no action in itself: a pointer that passes over a page changes nothing that lasts.
func (r *run) moveTo(ctx context.Context, to point, steps int) error {
	r.pointer = to
	return r.tab.attend(ctx, 0, func(ctx context.Context) error {
		return do(ctx, func() error { return r.tab.page.Mouse().Move(to.X, to.Y, playwright.MouseMoveOptions{Steps: &steps}) })
	})
}

func (r *run) point(ctx context.Context, step Step) error {
	if step.At != nil {
		return r.pointAt(ctx, step)
	}
	find := func() (*Element, error) { return r.resolve(ctx, step) }
	if step.Action != "hover" {
		element, err := r.press(ctx, step.Action, find, func(element *Element) {
			r.use(element, "")
			r.did("%s %s.", pastTense[step.Action], element.mention)
		})
		if err != nil {
			return err
		}
		return r.settle(ctx, element.doc)
	}
	element, found, err := r.ready(ctx, approach{need: needSight}, find)
	if err != nil {
		return err
	}
	r.use(element, "")
	r.did("%s %s.", pastTense[step.Action], element.mention)
	r.sent = true
	if err := r.moveTo(ctx, found.inTab, 2); err != nil {
		return err
	}
	return r.settleAs(ctx, element.doc, true)
}

// press clicks an element once. It aims again only after a press that the page never saw.
// `aimed` is told of the element before a dialog can cut the click short.
func (r *run) press(ctx context.Context, action string, find func() (*Element, error), aimed func(*Element)) (*Element, error) {
	for attempt := 1; ; attempt++ {
		element, _, err := r.ready(ctx, approach{need: needPress, pointer: true, guard: true, presses: pressesOf[action]}, find)
		if err != nil {
			return nil, err
		}
		sentBefore := r.sent
		outcome, err := r.pressHere(ctx, element, action)
		if outcome != "missed" && outcome != "lost" {
			aimed(element)
			return element, err
		}
		if outcome == "lost" {
			return nil, fault.New(fault.ElementNotReady, "the click on %s did not arrive in its frame.", element.mention).
				Advise("Look at the page before you click again.")
		}
		if r.sent = sentBefore; attempt == pressAttempts {
			return nil, fault.New(fault.ElementNotReady, "%s keeps moving from under the pointer.", element.mention).
				Advise("The page moves or redraws it on hover. If it is a picker's choice, fill the picker's field; else try action=press with Enter.")
		}
	}
}

func (r *run) pressHere(ctx context.Context, element *Element, action string) (outcome string, err error) {
	if len(r.unsent) > 0 && action == "click" && element.Role == "button" {
		err = r.clickAfterFields(ctx, element)
	} else {
		err = r.click(ctx, action)
	}
	if err != nil {
		return "", err
	}
	outcome, err = ask[string](ctx, element.doc, "endPress", nil)
	// A click that took its document away has arrived.
	if errors.Is(err, errGone) {
		return "hit", nil
	}
	return outcome, err
}

// clickAfterFields looks at the fields between down and up. Only the press takes the focus from the
// last of them, and pages correct values then; the click is kept from the page if one has changed.
func (r *run) clickAfterFields(ctx context.Context, button *Element) error {
	mouse := r.tab.page.Mouse()
	err := r.leadingUp(true, func() error {
		if err := r.send(ctx, func() error { return mouse.Down() }); err != nil {
			return err
		}
		return r.recheck(ctx, r.unsent)
	})
	if err == nil {
		return r.send(ctx, func() error { return mouse.Up() })
	}
	_ = briefly(ctx, probePatience, func(ctx context.Context) error {
		return errors.Join(tell(ctx, button.doc, "cancelPress", nil), do(ctx, func() error { return mouse.Up() }))
	})
	return err
}

func (r *run) click(ctx context.Context, action string) error {
	button, clicks := playwright.MouseButtonLeft, 1
	switch action {
	case "rightClick":
		button = playwright.MouseButtonRight
	case "doubleClick":
		clicks = 2
	}
	return r.send(ctx, func() error {
		return r.tab.page.Mouse().Click(r.pointer.X, r.pointer.Y, playwright.MouseClickOptions{Button: button, ClickCount: &clicks})
	})
}

// pointAt acts on a pixel, for what has no element of its own, such as a canvas's drawing.
func (r *run) pointAt(ctx context.Context, step Step) error {
	element, at, err := r.beginAt(ctx, *step.At, pressesOf[step.Action])
	if err != nil {
		return err
	}
	r.use(element, "")
	r.did("%s %.0f,%.0f, on %s.", pastTense[step.Action], step.At[0], step.At[1], element.mention)
	r.sent = step.Action == "hover"
	if err := r.moveTo(ctx, at, 1); err != nil {
		return err
	}
	if step.Action != "hover" {
		if err := r.click(ctx, step.Action); err != nil {
			return err
		}
	}
	return r.settle(ctx, nil)
}

func (r *run) beginAt(ctx context.Context, pixel [2]float64, presses int) (element *Element, at point, err error) {
	for cleared := false; !cleared && err == nil; {
		err = r.tab.steadily(ctx, func() (err error) {
			if element, at, err = r.tab.elementAt(ctx, pixel); err != nil {
				return err
			}
			// What shows only under the pointer is what would be pressed.
			if err = errors.Join(r.interceptChoosers(ctx, element.doc), r.watch(ctx, nil), r.moveTo(ctx, at, 1)); err == nil {
				cleared, err = r.mayPress(ctx, at, presses)
			}
			return err
		})
	}
	return element, at, err
}

// elementAt finds a screenshot's pixel in the tab, scrolling back to it if the page has moved.
func (t *Tab) elementAt(ctx context.Context, pixel [2]float64) (*Element, point, error) {
	top, err := t.top(ctx)
	if err != nil {
		return nil, point{}, err
	}
	onPage, err := t.shotPoint(pixel)
	if err != nil {
		return nil, point{}, err
	}
	reply, err := ask[struct {
		Point   point
		Element *described
	}](ctx, top, "describeAt", params{"x": onPage.X, "y": onPage.Y, "scrollX": t.shot.scroll.X, "scrollY": t.shot.scroll.Y})
	if err != nil {
		return nil, point{}, err
	}
	if reply.Element == nil {
		return nil, point{}, fault.New(fault.ElementNotFound, "nothing is at %.0f,%.0f.", pixel[0], pixel[1])
	}
	return top.element(*reply.Element), reply.Point, nil
}
