package browser

import (
	"context"
	"errors"
	"math"
	"time"

	"qz/internal/browser/page"
	"qz/internal/browser/wait"
)

const (
	dragSteps = 8
	// dragStart is a distance in pixels that every library takes for a drag, and not for a click.
	dragStart = 12
	// longestHold is for libraries that start a drag only after a delay. A longer hold would be a long press.
	longestHold = 350 * time.Millisecond
	// steeringRounds is how often the pointer may be moved to a destination that shifts under it.
	steeringRounds = 5
)

// dragging is one drag: its two ends, and where the source is pressed.
type dragging struct {
	source *Element
	from   point
	to     destination
}

func (r *run) drag(ctx context.Context, step Step) error {
	to, err := r.destinationOf(ctx, step)
	if err != nil {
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
	d := dragging{source, from, to}
	isAsAsked, err := d.plan(ctx)
	if err != nil {
		return err
	}
	if isAsAsked {
		r.did("%s is %s %s already.", source.mention, to.place, to.name)
		return nil
	}
	began := time.Now()
	if err := r.holding(ctx, step.Modifiers, func() error { return r.dragAndDrop(ctx, d) }); err != nil {
		return err
	}
	if err := r.settleAndPaint(ctx, source.doc); err != nil {
		return err
	}
	return r.readDragBack(ctx, d, began)
}

// readyToDrag asks for the same approval as a click, because a drag that ends on the control where it began is one.
func (r *run) readyToDrag(ctx context.Context, step Step) (source *Element, from point, err error) {
	if step.IsEmpty() {
		return r.readyAt(ctx, *step.At, 1)
	}
	how := approach{need: page.NeedEnabled, movePointer: true, presses: 1}
	source, found, err := r.ready(ctx, how, r.finderFor(ctx, step, how.need))
	if err != nil {
		return nil, point{}, err
	}
	// Many grips show only once the pointer is on their item.
	grip, err := page.GripOf(ctx, source.doc, source.target())
	if grip != nil {
		_, found, err = r.ready(ctx, how, source.doc.element(*grip).itself)
	}
	return source, found.inTab, err
}

// plan tells each end's document of the drag. It returns true if the source is in the wanted place already.
func (d dragging) plan(ctx context.Context) (isAsAsked bool, err error) {
	plan := page.DragPlan{Source: &d.source.ref}
	if plan.From, err = d.source.doc.fromTab(ctx, d.from); err != nil {
		return false, err
	}
	if target := d.to.element; d.crossesFrames() {
		_, err = page.PlanDrag(ctx, target.doc, page.DragPlan{Destination: &target.ref, Place: d.to.place})
	} else if target != nil {
		plan.Destination, plan.Place = &target.ref, d.to.place
	}
	if err != nil {
		return false, err
	}
	return page.PlanDrag(ctx, d.source.doc, plan)
}

func (d dragging) crossesFrames() bool {
	return d.to.element != nil && d.to.element.doc != d.source.doc
}

// fromTab maps a point of the tab's viewport into the document's.
func (d *document) fromTab(ctx context.Context, inTab point) (point, error) {
	mapping, err := d.toTab(ctx)
	return mapping.invert(inTab), err
}

func (r *run) dragAndDrop(ctx context.Context, d dragging) error {
	err := r.delivery.withMore(func() error {
		if err := r.send(ctx, r.tab.page.MouseDown); err != nil {
			return err
		}
		hold := page.SettleRequest{Limit: page.MillisecondsUntil(endOfWait(ctx, longestHold))}
		if _, err := page.Settle(ctx, d.source.doc, hold); err != nil {
			return err
		}
		if d.to.element == nil {
			return r.followPath(ctx, d)
		}
		return r.steerTo(ctx, d)
	})
	if err == nil {
		return r.send(ctx, r.tab.page.MouseUp)
	}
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

// lift makes the first short move of a drag.
func (r *run) lift(ctx context.Context, towards point) error {
	from := r.pointer
	share := dragStart / max(math.Hypot(towards.X-from.X, towards.Y-from.Y), dragStart)
	return r.moveTo(ctx, point{X: from.X + (towards.X-from.X)*share, Y: from.Y + (towards.Y-from.Y)*share}, 2)
}

// rest lets the page catch up with the pointer, and then tells it the position again. A list ignores the moves that
// come while it is shifting its items.
func (r *run) rest(ctx context.Context, doc *document) error {
	if err := page.AwaitDrag(ctx, doc); err != nil {
		return err
	}
	return r.moveTo(ctx, r.pointer, 1)
}

// followPath carries the source through pixels of the last screenshot.
func (r *run) followPath(ctx context.Context, d dragging) error {
	for i, pixel := range d.to.path {
		_, at, err := r.tab.elementAt(ctx, pixel)
		if err == nil && i == 0 {
			err = errors.Join(r.lift(ctx, at), page.AwaitDrag(ctx, d.source.doc))
		}
		if err != nil {
			return err
		}
		steps := math.Ceil(math.Hypot(at.X-r.pointer.X, at.Y-r.pointer.Y) / dragStart)
		if err := r.moveTo(ctx, at, max(1, min(int(steps), dragSteps))); err != nil {
			return err
		}
	}
	if err := r.rest(ctx, d.source.doc); err != nil {
		return err
	}
	return page.AwaitDrag(ctx, d.source.doc)
}

// steerTo carries the source to an element. Only the lifted source may be scrolled out of view on the way.
func (r *run) steerTo(ctx context.Context, d dragging) error {
	doc := d.to.element.doc
	towards, err := d.direction(ctx)
	if err == nil {
		err = r.lift(ctx, towards)
	}
	for round := 0; err == nil && round < steeringRounds; round++ {
		var next *point
		if next, err = r.nextStop(ctx, doc); next == nil {
			break
		}
		if err = r.moveTo(ctx, *next, dragSteps); err == nil {
			err = r.rest(ctx, doc)
		}
	}
	return err
}

// direction returns a point of the tab that lies on the way from the source to the destination's element.
func (d dragging) direction(ctx context.Context) (point, error) {
	if d.crossesFrames() {
		return point{X: d.from.X, Y: d.from.Y + dragStart}, nil
	}
	target, err := page.DragDirection(ctx, d.source.doc)
	if err != nil {
		return point{}, err
	}
	mapping, err := d.source.doc.toTab(ctx)
	return mapping.apply(target), err
}

// nextStop returns the point of the tab to which the pointer must go, or nil if it has arrived.
func (r *run) nextStop(ctx context.Context, doc *document) (*point, error) {
	pointer, err := doc.fromTab(ctx, r.pointer)
	if err != nil {
		return nil, err
	}
	next, err := page.SteerDrag(ctx, doc, pointer)
	if err != nil || next == nil {
		return nil, err
	}
	mapping, err := doc.toTab(ctx)
	if err != nil {
		return nil, err
	}
	return new(mapping.apply(*next)), nil
}
