package browser

import "context"

// Send lets a test ask Chromium itself.
func (t *Tab) Send(ctx context.Context, method string, arguments map[string]any, reply any) error {
	return t.cdp.send(ctx, method, arguments, reply)
}
