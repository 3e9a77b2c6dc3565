package browser

import (
	"cmp"
	"context"
	"math"

	"qz/internal/browser/page"
	"qz/internal/browser/wait"
	"qz/internal/fault"
)

const (
	// mostRangeSteps bounds the keys and clicks that one value may take.
	mostRangeSteps = 1000
	// longestBurst is how many steps are sent before the value is read again. A longer way is worth a coarser means.
	longestBurst = 25
	mostDrags    = 8
)

// stepper sends the input that should move a value one step up or down.
type stepper func(ctx context.Context, up bool) error

// ranging is the state of one fill of a slider or spin button that is no input.
type ranging struct {
	*run
	element *Element
	value   string
	at      page.Position
	// stepsLeft counts down from mostRangeSteps.
	stepsLeft int
}

// setRange moves a slider or spin button as close to a value as it will go. It learns from each input's effect which
// input works and how far it moves. The caller reads the value back.
func (r *run) setRange(ctx context.Context, element *Element, value string) error {
	g := &ranging{run: r, element: element, value: value, stepsLeft: mostRangeSteps}
	var err error
	if g.at, err = page.RangePosition(ctx, element.doc, element.with(value)); err != nil || g.at.Reached {
		return err
	}
	controls, err := page.RangeControls(ctx, element.doc, element.target())
	if err != nil {
		return err
	}
	var steppers []stepper
	if err := element.focus(ctx, page.KeepCaret); err == nil {
		steppers = []stepper{g.keys("ArrowRight", "ArrowLeft"), g.keys("ArrowUp", "ArrowDown")}
		if controls.Upright {
			steppers[0], steppers[1] = steppers[1], steppers[0]
		}
	} else if !fault.Is(err, fault.ElementNotReady) {
		return err
	}
	keySteppers := len(steppers)
	if controls.Up != nil {
		steppers = append(steppers, g.buttons(element.doc.element(*controls.Up), element.doc.element(*controls.Down)))
	}
	for i, step := range steppers {
		if works, err := g.approach(ctx, step, i < keySteppers); works || err != nil {
			return err
		}
	}
	return g.drag(ctx, 0)
}

func (g *ranging) keys(upKey, downKey string) stepper {
	return func(ctx context.Context, up bool) error {
		if up {
			return g.pressKeys(ctx, upKey)
		}
		return g.pressKeys(ctx, downKey)
	}
}

func (g *ranging) buttons(upButton, downButton *Element) stepper {
	return func(ctx context.Context, up bool) error {
		button := downButton
		if up {
			button = upButton
		}
		// A button is disabled at the end of the range, which is not worth waiting for.
		spot, err := page.Aim(ctx, button.doc, page.AimRequest{Ref: button.ref, Need: page.NeedEnabled})
		if err != nil || (spot.Obstacle != nil && spot.Obstacle.Code == fault.ElementDisabled) {
			return err
		}
		g.ahead = lookahead{doc: button.doc, aimed: &page.Aimed{Ref: button.ref, Need: page.NeedEnabled, Spot: spot}}
		_, err = g.click(ctx, clicking{gesture: leftClick, find: button.itself})
		return err
	}
}

// move sends some steps, and reads the position. It returns whether that has changed.
func (g *ranging) move(ctx context.Context, step stepper, up bool, count int) (bool, error) {
	for range min(count, g.stepsLeft) {
		g.stepsLeft--
		if err := step(ctx, up); err != nil {
			return false, err
		}
	}
	return g.look(ctx)
}

// look reads the position after input. It returns whether that has changed.
func (g *ranging) look(ctx context.Context) (moved bool, err error) {
	before := g.at
	for _, paint := range []bool{false, true} {
		if err := g.settleWith(ctx, g.element.doc, settling{paint: paint}); err != nil {
			return false, err
		}
		if g.at, err = page.RangePosition(ctx, g.element.doc, g.element.with(g.value)); err != nil {
			return false, err
		}
		if g.at.Text != before.Text {
			return true, nil
		}
	}
	return false, nil
}

// gap is the way from the present number to the goal. It is 0 if either is not known.
func (g *ranging) gap() float64 {
	if g.at.Now == nil || g.at.Goal == nil {
		return 0
	}
	return *g.at.Goal - *g.at.Now
}

// approach goes towards the goal with one stepper. It returns false if that stepper moves nothing.
func (g *ranging) approach(ctx context.Context, step stepper, hasKeys bool) (bool, error) {
	if g.at.Goal == nil {
		return g.leafThrough(ctx, step)
	}
	// An empty spin button takes its first number from a step.
	if g.at.Now == nil {
		if moved, err := g.move(ctx, step, true, 1); !moved || err != nil || g.at.Reached {
			return moved, err
		}
	}
	size, err := g.measure(ctx, step, true)
	if size == 0 || err != nil {
		return false, err
	}
	if math.Abs(g.gap()/size) > longestBurst {
		if err := g.leap(ctx, size, hasKeys); err != nil {
			return true, err
		}
	}
	return true, g.stepToGoal(ctx, step, size)
}

// measure takes one step towards the goal, and returns how far a step up moves the number. That is negative for a
// control that runs the other way, and 0 if nothing moved. With `bothWays`, it allows for such a control at its end.
func (g *ranging) measure(ctx context.Context, step stepper, bothWays bool) (float64, error) {
	up, gap := g.gap() > 0, g.gap()
	moved, err := g.move(ctx, step, up, 1)
	if !moved && err == nil && bothWays {
		up = !up
		_, err = g.move(ctx, step, up, 1)
	}
	if up {
		return gap - g.gap(), err
	}
	return g.gap() - gap, err
}

// stepToGoal sends bursts of steps, until no step comes closer or the value returns to where it has been.
func (g *ranging) stepToGoal(ctx context.Context, step stepper, size float64) error {
	seen := map[string]struct{}{}
	for !g.at.Reached && size != 0 && g.stepsLeft > 0 {
		gap := g.gap()
		steps := max(-longestBurst, min(longestBurst, math.Round(gap/size)))
		// Steps need not be even, so the last is tried even if it seems too long.
		steps = cmp.Or(steps, math.Copysign(1, gap/size))
		if _, isRepeat := seen[g.at.Text]; isRepeat {
			return nil
		}
		seen[g.at.Text] = struct{}{}
		if _, err := g.move(ctx, step, steps > 0, int(math.Abs(steps))); err != nil {
			return err
		}
		size = (gap - g.gap()) / steps
	}
	return nil
}

// leap covers most of a long way by the quickest means that works: Home or End, the pointer, typing, or the page keys.
func (g *ranging) leap(ctx context.Context, size float64, hasKeys bool) error {
	isNear := func() bool { return math.Abs(g.gap()/size) <= longestBurst }
	if share := g.at.Share; hasKeys && share != nil && (*share == 0 || *share == 1) {
		if _, err := g.move(ctx, g.keys("End", "Home"), *share == 1, 1); err != nil || isNear() {
			return err
		}
	}
	if err := g.drag(ctx, math.Abs(size)*longestBurst); err != nil || isNear() || !hasKeys {
		return err
	}
	if err := g.element.focus(ctx, page.KeepCaret); err != nil {
		return err
	}
	if g.element.Role == "spinbutton" {
		if err := g.typeText(ctx, g.value); err != nil {
			return err
		}
		if _, err := g.look(ctx); err != nil || isNear() {
			return err
		}
	}
	pageKeys := g.keys("PageUp", "PageDown")
	pageSize, err := g.measure(ctx, pageKeys, false)
	if err != nil {
		return err
	}
	return g.stepToGoal(ctx, pageKeys, pageSize)
}

// leafThrough looks for a value that is a word: it steps up to the end, and then down.
func (g *ranging) leafThrough(ctx context.Context, step stepper) (works bool, err error) {
	start := g.at.Text
	for _, up := range []bool{true, false} {
		for moved := true; moved && !g.at.Reached && g.stepsLeft > 0; {
			if moved, err = g.move(ctx, step, up, 1); err != nil {
				return works, err
			}
			works = works || moved
			if up && moved && g.at.Text == start {
				return true, nil // It has gone all the way round.
			}
		}
	}
	return works, nil
}

// drag moves a slider with the pointer, and corrects by what each drag achieves, until the gap is at most `enough`.
func (g *ranging) drag(ctx context.Context, enough float64) error {
	if g.at.Share == nil || g.at.ShareNow == nil {
		return nil
	}
	share, low, high := *g.at.Share, -1.0, 2.0
	fromThumb := false
	for range mostDrags {
		from := share
		if fromThumb {
			from = *g.at.ShareNow
		}
		moved, err := g.dragOnce(ctx, page.TrackRequest{Ref: g.element.ref, Share: share, From: from})
		if err != nil || math.Abs(g.gap()) <= enough || g.at.ShareNow == nil || g.at.Share == nil {
			return err
		}
		if !moved && low < 0 && high > 1 {
			if fromThumb {
				return nil
			}
			fromThumb = true
			continue
		}
		if g.gap() > 0 {
			low = share
		} else {
			high = share
		}
		if share += *g.at.Share - *g.at.ShareNow; share <= low || share >= high {
			share = (low + high) / 2
		}
	}
	return nil
}

func (g *ranging) dragOnce(ctx context.Context, request page.TrackRequest) (moved bool, err error) {
	track, err := page.AimAtTrack(ctx, g.element.doc, request)
	if track == nil || err != nil {
		return false, err
	}
	g.ahead = lookahead{doc: g.element.doc, aimed: &track.Aimed}
	_, from, err := g.ready(ctx, approach{need: track.Aimed.Need, movePointer: true, presses: 1}, g.element.itself)
	if err != nil {
		return false, err
	}
	if err := g.send(ctx, g.tab.page.MouseDown); err != nil {
		return false, err
	}
	to := point{X: from.inTab.X + track.To.X - from.Point.X, Y: from.inTab.Y + track.To.Y - from.Point.Y}
	err = g.moveTo(ctx, to, 2)
	if err := cmp.Or(err, wait.Detached(ctx, freezeTimeout, g.tab.page.MouseUp)); err != nil {
		return false, err
	}
	return g.look(ctx)
}
