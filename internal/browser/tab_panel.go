package browser

import (
	"context"
	"errors"
	"slices"
	"time"

	"qz/internal/browser/engine"
	"qz/internal/browser/page"
	"qz/internal/browser/render/picture"
	"qz/internal/browser/wait"
)

const (
	peekTimeout = 1500 * time.Millisecond
	peekQuality = 60
	// LargestPeek is the most bytes of a picture that is kept as evidence.
	LargestPeek = 400 << 10
)

var errNoPeek = errors.New("the tab cannot be looked at now")

// Evidence takes a picture of the viewport as it is, without waiting for anything to settle. The caller must hold the
// tab's queue.
func (t *Tab) Evidence(ctx context.Context) (data []byte, err error) {
	if t.Info().State != "" || !wait.IsClosed(t.connected) {
		return nil, errNoPeek
	}
	var reply struct{ Data []byte }
	quick := engine.Params{"format": "jpeg", "quality": peekQuality, "optimizeForSpeed": true}
	err = wait.Detached(ctx, peekTimeout, func(ctx context.Context) error {
		return t.withSecretsCovered(ctx, func() error { return t.session.Send(ctx, "Page.captureScreenshot", quick, &reply) })
	})
	if err == nil {
		data, _, _, err = picture.Finish(reply.Data, nil, LargestPeek)
	}
	return data, err
}

// Peek is Evidence for the panel, which may ask while a call is at work. With secrets it then fails, because covering
// them needs the page to itself.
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

// Touch is the person's own input, from the panel. X and Y are fractions of the viewport.
type Touch struct {
	Kind      string
	X, Y      float64
	Key, Text string
	Scroll    float64
}

// Touch passes the person's input on as it is. It is no action of the agent's, so it is in no journal.
func (t *Tab) Touch(ctx context.Context, touch Touch) error {
	ctx, done := t.begin(ctx)
	defer done()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	switch touch.Kind {
	case "text":
		return t.page.TypeText(ctx, touch.Text)
	case "key":
		chords, err := ParseKeys(touch.Key)
		if err != nil || len(chords) != 1 {
			return err
		}
		return t.page.PressKey(ctx, chords[0])
	}
	return t.touchWithPointer(ctx, touch)
}

func (t *Tab) touchWithPointer(ctx context.Context, touch Touch) error {
	var layout struct {
		CSSVisualViewport struct{ ClientWidth, ClientHeight float64 }
	}
	if err := t.session.Send(ctx, "Page.getLayoutMetrics", nil, &layout); err != nil {
		return err
	}
	viewport := layout.CSSVisualViewport
	if err := t.page.MoveMouse(ctx, touch.X*viewport.ClientWidth, touch.Y*viewport.ClientHeight, 3); err != nil {
		return err
	}
	switch touch.Kind {
	case "down":
		return t.page.MouseDown(ctx)
	case "up":
		return t.page.MouseUp(ctx)
	case "scroll":
		return t.page.TurnWheel(ctx, touch.Scroll)
	}
	return nil
}

// Show brings the tab to the front of its window, if it has one.
func (t *Tab) Show(ctx context.Context) {
	if !t.profile.launch.Headless {
		_ = wait.Detached(ctx, probeTimeout, t.page.BringToFront)
	}
}

// TypedPasswords returns what the tab's password fields hold, so that the session can mask it from now on.
func (t *Tab) TypedPasswords(ctx context.Context) []string {
	held, _ := PasswordsAround(ctx, t, Touch{})
	return held
}

// PasswordsAround returns what the tab's password fields hold, and what they will hold after the person's input.
// A page that does not answer has none.
func PasswordsAround(ctx context.Context, t *Tab, touch Touch) (held, next []string) {
	edit := page.PasswordEdit{Text: touch.Text, Key: touch.Key}
	_ = wait.Detached(ctx, peekTimeout, func(ctx context.Context) error {
		ctx, done := t.begin(ctx)
		defer done()
		if ctx.Err() != nil {
			return ctx.Err()
		}
		answer, err := surveyTab(ctx, t, page.TypedPasswords, edit)
		if err != nil {
			return err
		}
		for _, field := range slices.Concat(answer.replies()...) {
			held = append(held, field.Value)
			if field.Next != "" {
				next = append(next, field.Next)
			}
		}
		return nil
	})
	return slices.DeleteFunc(held, func(value string) bool { return value == "" }), next
}
