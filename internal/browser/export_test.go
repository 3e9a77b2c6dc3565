package browser

import "context"

// Send lets a test ask Chromium itself.
func (t *Tab) Send(ctx context.Context, method string, arguments map[string]any, reply any) error {
	return t.session.Send(ctx, method, arguments, reply)
}

// RoundTrips counts the tab's calls to the driver, once those that follow the latest action have been made.
func (t *Tab) RoundTrips(ctx context.Context) int {
	t.awaitCleanUp(ctx)
	return t.page.RoundTrips()
}
