package browser

import (
	"context"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/mxschmitt/playwright-go"

	"qz/internal/fault"
)

const (
	pressAttempts = 3
	dragSteps     = 8
	// dragStart is far enough for every library's threshold between a click and a drag.
	dragStart = 12
	// dragHold lets libraries that start a drag after a delay, or in a timer, do so.
	dragHold = 120 * time.Millisecond
)

var pixelSyntax = regexp.MustCompile(`^\s*(\d+(?:\.\d+)?)\s*,\s*(\d+(?:\.\d+)?)\s*$`)

var pastTense = map[string]string{
	"click": "Clicked", "doubleClick": "Double-clicked", "rightClick": "Right-clicked", "hover": "Hovered over",
}

// moveTo is no action in itself: a pointer that passes over a page changes nothing that lasts.
func (r *run) moveTo(ctx context.Context, to point, steps int) error {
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
		element, _, err := r.ready(ctx, approach{need: needPress, pointer: true, guard: true}, find)
		if err != nil {
			return nil, err
		}
		sentBefore := r.sent
		outcome, err := r.pressHere(ctx, element.doc, action)
		if outcome != "missed" && outcome != "lost" {
			aimed(element)
			return element, err
		}
		if outcome == "lost" {
			return nil, fault.New(fault.ElementNotReady, "the click on %s did not arrive in its frame.", element.mention).
				Advise("Look at the page before you click again.")
		}
		if r.sent = sentBefore; attempt == pressAttempts {
			return nil, fault.New(fault.ElementNotReady, "%s keeps moving from under the pointer.", element.mention)
		}
	}
}

func (r *run) pressHere(ctx context.Context, doc *document, action string) (outcome string, err error) {
	if err := r.click(ctx, action); err != nil {
		return "", err
	}
	outcome, err = ask[string](ctx, doc, "endPress", nil)
	// A click that took its document away has arrived.
	if errors.Is(err, errGone) {
		return "hit", nil
	}
	return outcome, err
}

func (r *run) click(ctx context.Context, action string) error {
	button, clicks := playwright.MouseButtonLeft, 1
	switch action {
	case "rightClick":
		button = playwright.MouseButtonRight
	case "doubleClick":
		clicks = 2
	}
	mouse := r.tab.page.Mouse()
	return r.send(ctx, func() error {
		for count := 1; count <= clicks; count++ {
			err := errors.Join(
				mouse.Down(playwright.MouseDownOptions{Button: button, ClickCount: &count}),
				mouse.Up(playwright.MouseUpOptions{Button: button, ClickCount: &count}),
			)
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// pointAt acts on a pixel, for what has no element of its own, such as a canvas's drawing.
func (r *run) pointAt(ctx context.Context, step Step) error {
	element, at, err := r.beginAt(ctx, *step.At)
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

func (r *run) beginAt(ctx context.Context, pixel [2]float64) (element *Element, at point, err error) {
	err = r.tab.steadily(ctx, func() (err error) {
		if element, at, err = r.tab.elementAt(ctx, pixel); err != nil {
			return err
		}
		return errors.Join(r.interceptChoosers(ctx, element.doc), r.watch(ctx, nil))
	})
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

func (r *run) drag(ctx context.Context, step Step) error {
	destination, name, err := r.dragDestination(ctx, step)
	if err != nil {
		return err
	}
	var source *Element
	var from point
	if step.IsEmpty() {
		if source, from, err = r.beginAt(ctx, *step.At); err == nil {
			err = r.moveTo(ctx, from, 1)
		}
	} else {
		var found spot
		source, found, err = r.ready(ctx, approach{need: needPress, pointer: true}, func() (*Element, error) { return r.resolve(ctx, step) })
		from = found.inTab
	}
	if err != nil {
		return err
	}
	r.use(source, "")
	r.did("Dragged %s to %s.", source.mention, name)
	mouse := r.tab.page.Mouse()
	if err := r.send(ctx, func() error { return mouse.Down() }); err != nil {
		return err
	}
	if err := r.carry(ctx, from, destination); err != nil {
		// Escape first, or letting go would drop the element wherever the pointer is.
		_ = briefly(ctx, probePatience, func(ctx context.Context) error {
			return do(ctx, func() error { return errors.Join(r.tab.page.Keyboard().Press("Escape"), mouse.Up()) })
		})
		return err
	}
	if err := r.send(ctx, func() error { return mouse.Up() }); err != nil {
		return err
	}
	return r.settleAs(ctx, source.doc, true)
}

func (r *run) carry(ctx context.Context, from point, destination func() (point, error)) error {
	// Asked before the drag begins: a sortable list shifts its items as soon as one is lifted.
	to, err := destination()
	if err != nil {
		return err
	}
	distance := max(math.Hypot(to.X-from.X, to.Y-from.Y), dragStart)
	lifted := point{from.X + (to.X-from.X)*dragStart/distance, from.Y + (to.Y-from.Y)*dragStart/distance}
	for _, leg := range []struct {
		to    point
		steps int
	}{{lifted, 2}, {to, dragSteps}, {to, 1}} {
		if err := r.moveTo(ctx, leg.to, leg.steps); err != nil {
			return err
		}
		if err := sleep(ctx, dragHold/time.Duration(min(leg.steps, 2))); err != nil {
			return err
		}
	}
	return nil
}

// dragDestination checks the destination before anything is sent, and returns a way to find it later.
func (r *run) dragDestination(ctx context.Context, step Step) (find func() (point, error), name string, err error) {
	pixel := step.At
	if parts := pixelSyntax.FindStringSubmatch(step.To); parts != nil {
		x, _ := strconv.ParseFloat(parts[1], 64)
		y, _ := strconv.ParseFloat(parts[2], 64)
		pixel = &[2]float64{x, y}
	} else if step.To != "" {
		element, err := r.tab.only(ctx, step.To)
		if err != nil {
			return nil, "", err
		}
		r.use(element, "destination")
		find = func() (point, error) {
			box, err := element.reveal(ctx, "nearest")
			return box.centre(), err
		}
		_, err = find()
		return find, element.mention, err
	}
	find = func() (point, error) {
		_, at, err := r.tab.elementAt(ctx, *pixel)
		return at, err
	}
	_, err = find()
	return find, fmt.Sprintf("%.0f,%.0f", pixel[0], pixel[1]), err
}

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
	if element != nil && step.Value == "" {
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
