package browser

import (
	"context"
	"errors"
	"image"
	"time"

	"github.com/mxschmitt/playwright-go"

	"qz/internal/browser/render/picture"
)

const (
	peekPatience = 1500 * time.Millisecond
	peekQuality  = 60
	// LargestPeek is the most bytes of a picture that is kept as evidence.
	LargestPeek = 400 << 10
)

var errNoPeek = errors.New("the tab cannot be looked at now")

// Evidence takes a picture of the viewport as it is, for a caller that holds the tab's queue. It waits for nothing to settle.
func (t *Tab) Evidence(ctx context.Context) (data []byte, err error) {
	if state := t.Info().State; state != "" || !isClosed(t.connected) || t.cdp == nil {
		return nil, errNoPeek
	}
	var reply struct{ Data []byte }
	err = briefly(ctx, peekPatience, func(ctx context.Context) error {
		return t.withSecretsCovered(ctx, func() error {
			return t.cdp.send(ctx, "Page.captureScreenshot", params{"format": "jpeg", "quality": peekQuality, "optimizeForSpeed": true}, &reply)
		})
	})
	if err == nil {
		data, _, _, err = picture.Finish(reply.Data, nil, LargestPeek)
	}
	return data, err
}

// Peek is Evidence for the panel, beside whatever call is at work. Covering secrets needs the page to itself.
func (t *Tab) Peek(ctx context.Context) ([]byte, error) {
	if t.secrets != nil {
		select {
		case t.queue <- struct{}{}:
			defer func() { <-t.queue }()
		default:
			return nil, errNoPeek
		}
	}
	return t.Evidence(ctx)
}

// pictureOf shows the person what would be pressed. Without a picture, they are still asked.
func (d *document) pictureOf(ctx context.Context, box Rect) []byte {
	top, err := d.tab.top(ctx)
	if err != nil {
		return nil
	}
	mapping, mappingErr := d.toTab(ctx)
	page, err := ask[geometry](ctx, top, "geometry", nil)
	if errors.Join(err, mappingErr) != nil {
		return nil
	}
	box, scale := mapping.bounds(box), page.PixelRatio
	data, _ := d.tab.Evidence(ctx)
	data, _ = picture.Around(data, picture.NewMark(box.X*scale, box.Y*scale, box.Width*scale, box.Height*scale), image.Pt(int(640*scale), int(400*scale)))
	return data
}

// Touch is the person's own input, from the panel. X and Y are fractions of the viewport.
type Touch struct {
	Kind      string
	X, Y      float64
	Key, Text string
	Scroll    float64
}

// Touch passes the person's input on as it is. It is no action of the agent's, and is in no journal.
func (t *Tab) Touch(ctx context.Context, touch Touch) error {
	ctx, done := t.begin(ctx)
	defer done()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	switch touch.Kind {
	case "text":
		return do(ctx, func() error { return t.page.Keyboard().Type(touch.Text) })
	case "key":
		chords, err := ParseKeys(touch.Key)
		if err != nil || len(chords) != 1 {
			return err
		}
		return do(ctx, func() error { return t.page.Keyboard().Press(chords[0]) })
	}
	var layout struct {
		CSSVisualViewport struct{ ClientWidth, ClientHeight float64 }
	}
	if err := t.cdp.send(ctx, "Page.getLayoutMetrics", nil, &layout); err != nil {
		return err
	}
	mouse := t.page.Mouse()
	return do(ctx, func() error {
		err := mouse.Move(touch.X*layout.CSSVisualViewport.ClientWidth, touch.Y*layout.CSSVisualViewport.ClientHeight, playwright.MouseMoveOptions{Steps: new(3)})
		if act := map[string]func() error{
			"down": func() error { return mouse.Down() }, "up": func() error { return mouse.Up() }, "scroll": func() error { return mouse.Wheel(0, touch.Scroll) },
		}[touch.Kind]; act != nil && err == nil {
			return act()
		}
		return err
	})
}

// Show brings the tab to the front of its window, if it has one.
func (t *Tab) Show(ctx context.Context) {
	if !t.profile.launch.headless {
		_ = briefly(ctx, probePatience, func(ctx context.Context) error { return do(ctx, t.page.BringToFront) })
	}
}

// TypedPasswords returns what the tab's password fields hold, for the session to mask from now on.
func (t *Tab) TypedPasswords(ctx context.Context) (passwords []string) {
	ctx, done := t.begin(ctx)
	defer done()
	_ = briefly(ctx, peekPatience, func(ctx context.Context) error {
		answer, err := surveyPage[[]string](ctx, t, "typedPasswords", nil)
		if err == nil {
			for _, each := range answer.all() {
				passwords = append(passwords, each.value...)
			}
		}
		return err
	})
	return passwords
}
