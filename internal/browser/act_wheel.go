package browser

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"time"

	"qz/internal/browser/page"
)

const (
	// toTheEnd is a distance that takes any pane to its end.
	toTheEnd = 1e6
	// screenShare is how much of a pane a scroll without a distance moves, so that some of it stays in view.
	screenShare = 0.9
	// turnsInBatch is how many turns of the wheel are sent before their effect is measured again.
	turnsInBatch = 25
	// wheelTimeout bounds the turning of the wheel on content that has no end.
	wheelTimeout = 10 * time.Second
)

// wheeling is one use of the wheel, at a point of the tab.
type wheeling struct {
	at      point
	request page.ScrollRequest
	keys    []string
	// where ends the sentence about it.
	where string
}

// distance returns how far to go to the right and down, in a pane of the given size.
func (w wheeling) distance(pane Rect) point {
	if w.request.Pixels != 0 {
		return point{Y: w.request.Pixels}
	}
	width, height := math.Round(pane.Width*screenShare), math.Round(pane.Height*screenShare)
	return map[string]point{
		"down": {Y: height}, "up": {Y: -height}, "right": {X: width}, "left": {X: -width},
		"bottom": {Y: toTheEnd}, "top": {Y: -toTheEnd},
	}[w.request.Direction]
}

func (r *run) turnWheelAtPixel(ctx context.Context, step Step) error {
	pixel := *step.At
	at, err := r.tab.pointOfPixel(pixel)
	if err != nil {
		return err
	}
	shot := r.tab.lastShot
	// Scrolling back to where the screenshot was taken would undo the last turn.
	if shot.scrolledByWheel {
		at, err = point{X: at.X - shot.scroll.X, Y: at.Y - shot.scroll.Y}, r.watch(ctx, nil)
	} else {
		_, at, err = r.readyAt(ctx, pixel, 0)
	}
	if err != nil {
		return err
	}
	where := fmt.Sprintf(" at %.0f,%.0f", pixel[0], pixel[1])
	effect, err := r.turnWheel(ctx, wheeling{at, scrollRequestFor(step.Value), step.Modifiers, where})
	if err != nil {
		return err
	}
	shot.scrolledByWheel = shot.scrolledByWheel || (effect.IsPage && shot.isViewport)
	return r.settleAndPaint(ctx, nil)
}

func (r *run) turnWheel(ctx context.Context, how wheeling) (effect page.Wheeled, err error) {
	under, err := r.tab.intentOf(ctx, page.IntentRequest{Point: &how.at})
	if err != nil {
		return effect, err
	}
	inFrame, err := under.doc.fromTab(ctx, how.at)
	if err == nil {
		err = r.moveTo(ctx, how.at, 1)
	}
	if err != nil {
		return effect, err
	}
	pane, err := page.WatchWheel(ctx, under.doc, inFrame)
	if err != nil {
		return effect, err
	}
	err = r.holding(ctx, how.keys, func() (err error) {
		effect, err = r.turnUntilMoved(ctx, under.doc, how.distance(pane), len(how.keys) == 0)
		return err
	})
	if err != nil {
		return effect, err
	}
	turned := "Turned the wheel" + how.where + withKeys(how.keys)
	r.scrolled = effect.Scrolled != nil || effect.Shift > 0
	switch {
	case effect.Scrolled != nil:
		r.sayScrolled(*effect.Scrolled)
	case effect.Shift > 0:
		r.did("%s, which moved the content by %.0f px.", turned, effect.Shift)
	default:
		r.did("%s.", turned)
		r.note("Nothing was seen to scroll. A screenshot shows what the wheel did to a map or a drawing.")
	}
	return effect, nil
}

// turnUntilMoved turns the wheel once. Some panes move by a fixed step for each turn, whatever its distance. With
// `mayRepeat`, those get more turns, until they have gone the distance or stop.
func (r *run) turnUntilMoved(ctx context.Context, doc *document, by point, mayRepeat bool) (page.Wheeled, error) {
	turn := func(ctx context.Context) error { return r.tab.page.Wheel(ctx, by.X, by.Y) }
	wanted, end := math.Hypot(by.X, by.Y), endOfWait(ctx, wheelTimeout)
	var effect page.Wheeled
	for turns, step := 1, 0.0; ; {
		for range turns {
			if err := r.send(ctx, turn); err != nil {
				return effect, err
			}
		}
		next, err := page.ReadWheel(ctx, doc)
		if isGone(err) {
			return effect, nil
		}
		if err != nil || next.Scrolled != nil || next.Shift <= effect.Shift || !mayRepeat {
			return next, err
		}
		effect, step = next, cmp.Or(step, next.Shift)
		turns = min(int(math.Round((wanted-effect.Shift)/step)), turnsInBatch)
		if turns < 1 || time.Now().After(end) {
			return effect, nil
		}
	}
}
