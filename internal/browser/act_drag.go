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

	"qz/internal/browser/page"
	"qz/internal/browser/wait"
)

const (
	dragSteps = 8
	// dragStart is a distance in pixels that every library takes for a drag, and not for a click.
	dragStart = 12
	// dragPause gives time to libraries that start a drag after a delay, or in a timer.
	dragPause = 120 * time.Millisecond
)

var pixelSyntax = regexp.MustCompile(`^\s*(\d+(?:\.\d+)?)\s*,\s*(\d+(?:\.\d+)?)\s*$`)

// destination is where a drag ends. Its point is asked for again after the press, which may have moved it.
type destination struct {
	name  string
	point func() (point, error)
}

func (r *run) drag(ctx context.Context, step Step) error {
	to, err := r.destinationOf(ctx, step)
	if err != nil {
		return err
	}
	// A destination that cannot be reached is found out before anything is sent.
	if _, err := to.point(); err != nil {
		return err
	}
	source, from, err := r.readyToDrag(ctx, step)
	if err == nil {
		err = r.checkDragForSecrets(ctx, from)
	}
	if err != nil {
		return err
	}
	r.use(source, "")
	r.did("Dragged %s to %s.", source.mention, to.name)
	err = r.delivery.withMore(func() error {
		if err := r.send(ctx, r.tab.page.MouseDown); err != nil {
			return err
		}
		return r.carry(ctx, from, to)
	})
	if err != nil {
		// Escape comes first, or letting go would drop the element wherever the pointer is.
		_ = wait.Detached(ctx, probeTimeout, func(ctx context.Context) error {
			// Both must reach the browser even if the page is slow to answer the first.
			always := context.WithoutCancel(ctx)
			return wait.Do(ctx, func() error {
				return errors.Join(r.tab.page.PressKey(always, "Escape"), r.tab.page.MouseUp(always))
			})
		})
		return err
	}
	if err := r.send(ctx, r.tab.page.MouseUp); err != nil {
		return err
	}
	return r.settleAndPaint(ctx, source.doc)
}

// readyToDrag asks for the same approval as a click, because a drag that ends on the control where it began is one.
func (r *run) readyToDrag(ctx context.Context, step Step) (*Element, point, error) {
	if step.IsEmpty() {
		return r.readyAt(ctx, *step.At, 1)
	}
	how := approach{need: page.NeedEnabled, movePointer: true, presses: 1}
	source, found, err := r.ready(ctx, how, r.finderFor(ctx, step, how.need))
	return source, found.inTab, err
}

// carry moves the pointer, with its button down, to the destination.
func (r *run) carry(ctx context.Context, from point, destination destination) error {
	// This is asked before the first move, because a sortable list shifts its items as soon as one is lifted.
	to, err := destination.point()
	if err != nil {
		return err
	}
	share := dragStart / max(math.Hypot(to.X-from.X, to.Y-from.Y), dragStart)
	lifted := point{X: from.X + (to.X-from.X)*share, Y: from.Y + (to.Y-from.Y)*share}
	legs := []struct {
		to    point
		steps int
		pause time.Duration
	}{
		{lifted, 2, dragPause / 2},
		{to, dragSteps, dragPause / 2},
		{to, 1, dragPause},
	}
	for _, leg := range legs {
		if err := r.moveTo(ctx, leg.to, leg.steps); err != nil {
			return err
		}
		if err := wait.Sleep(ctx, leg.pause); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) destinationOf(ctx context.Context, step Step) (destination, error) {
	if parts := pixelSyntax.FindStringSubmatch(step.To); parts != nil {
		x, _ := strconv.ParseFloat(parts[1], 64)
		y, _ := strconv.ParseFloat(parts[2], 64)
		return r.pixelDestination(ctx, [2]float64{x, y}), nil
	}
	if step.To == "" {
		return r.pixelDestination(ctx, *step.At), nil
	}
	element, err := r.destinationElement(ctx, step.To)
	if err != nil {
		return destination{}, err
	}
	query := r.tab.durableQuery(ctx, element, Query{Target: step.To}, "destination")
	r.receipt.Resolved = append(r.receipt.Resolved, Resolved{element, r.step, "destination", query})
	return destination{element.mention, func() (point, error) {
		box, err := element.reveal(ctx, false)
		return box.Centre(), err
	}}, nil
}

func (r *run) pixelDestination(ctx context.Context, pixel [2]float64) destination {
	return destination{fmt.Sprintf("%.0f,%.0f", pixel[0], pixel[1]), func() (point, error) {
		_, at, err := r.tab.elementAt(ctx, pixel)
		return at, err
	}}
}

// destinationElement takes words that select nothing as CSS, such as a column's title, for a text to look for.
func (r *run) destinationElement(ctx context.Context, to string) (*Element, error) {
	if !isHandle(to) && !strings.HasPrefix(to, "css:") {
		if asCSS, err := r.tab.search(ctx, Query{Target: to}, searching{limit: 1}); err != nil || asCSS.Total == 0 {
			if titled, _, err := r.tab.findOne(ctx, Query{Text: to}, searching{}); err == nil {
				return titled, nil
			}
		}
	}
	return r.tab.awaitTarget(ctx, to)
}
