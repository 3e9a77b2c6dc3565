package browser

import (
	"context"

	"qz/internal/browser/engine"
	"qz/internal/browser/wait"
)

const frameQuality = 70

// FilmFrame takes a picture of the viewport as a lossy WebP, also while a call is at work. It covers no secret, so it
// refuses a tab that has any.
func FilmFrame(ctx context.Context, t *Tab) ([]byte, error) {
	if t.secrets != nil || t.Ending() != nil || t.Info().State != "" || !wait.IsClosed(t.connected) {
		return nil, errNoPeek
	}
	var reply struct{ Data []byte }
	err := wait.Detached(ctx, peekTimeout, func(ctx context.Context) error {
		params := engine.Params{"format": "webp", "quality": frameQuality, "optimizeForSpeed": true}
		return t.session.Send(ctx, "Page.captureScreenshot", params, &reply)
	})
	if err != nil {
		return nil, err
	}
	return reply.Data, nil
}
