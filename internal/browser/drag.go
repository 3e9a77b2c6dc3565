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
)

const (
	dragSteps = 8
	// dragStart is far enough for every library's threshold between a click and a drag.
	dragStart = 12
	// dragHold lets libraries that start a drag after a delay, or in a timer, do so.
	dragHold = 120 * time.Millisecond
)

var pixelSyntax = regexp.MustCompile(`^\s*(\d+(?:\.\d+)?)\s*,\s*(\d+(?:\.\d+)?)\s*$`)

func (r *run) drag(ctx context.Context, step Step) error {
	destination, name, err := r.dragDestination(ctx, step)
	if err != nil {
		return err
	}
	// A drag that ends on the control where it began is a click, so it needs the same consent.
	var source *Element
	var from point
	if step.IsEmpty() {
		source, from, err = r.beginAt(ctx, *step.At, 1)
	} else {
		var found spot
		source, found, err = r.ready(ctx, approach{need: needPress, pointer: true, presses: 1}, func() (*Element, error) { return r.resolve(ctx, step) })
		from = found.inTab
	}
	if err == nil {
		err = r.vetDrag(ctx, from)
	}
	if err != nil {
		return err
	}
	r.use(source, "")
	r.did("Dragged %s to %s.", source.mention, name)
	mouse := r.tab.page.Mouse()
	err = r.leadingUp(true, func() error {
		if err := r.send(ctx, func() error { return mouse.Down() }); err != nil {
			return err
		}
		return r.carry(ctx, from, destination)
	})
	if err != nil {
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
		element, err := r.destinationElement(ctx, step.To)
		if err != nil {
			return nil, "", err
		}
		query := r.tab.durableQuery(ctx, element, Query{Target: step.To}, "destination")
		r.receipt.Resolved = append(r.receipt.Resolved, Resolved{element, r.step, "destination", query})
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

// destinationElement takes words that select nothing, such as a column's title, for a text.
func (r *run) destinationElement(ctx context.Context, to string) (*Element, error) {
	if TabOfHandle(to) == "" && !strings.HasPrefix(to, "css:") {
		if selected, err := r.tab.search(ctx, Query{Target: to}, "", 0, 1); err != nil || selected.Total == 0 {
			if titled, _, err := r.tab.one(ctx, Query{Text: to}, ""); err == nil {
				return titled, nil
			}
		}
	}
	return r.tab.only(ctx, to)
}
