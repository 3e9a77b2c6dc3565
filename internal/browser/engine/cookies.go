package engine

import (
	"context"
	"maps"
	"slices"
	"time"

	"qz/internal/browser/wait"
)

// cookieSaveInterval is how much a killed browser can lose. Chromium by itself saves cookies every 30 seconds.
const cookieSaveInterval = time.Second

// SaveCookies has a persistent context write its cookies to disk now. It needs an open page, and does nothing without
// one. A failure is not reported, because the browser then saves them later by itself.
func (c *Context) SaveCookies(ctx context.Context) {
	if !c.isPersistent {
		return
	}
	for _, page := range c.knownPages() {
		session := page.session.Load()
		if session == nil {
			continue
		}
		// No command only saves. But Chromium saves after each deletion, also after one that finds nothing to delete.
		nothing := Params{"origin": "https://qz.invalid", "storageTypes": "cookies"}
		err := wait.Detached(ctx, cookieSaveInterval, func(ctx context.Context) error {
			_, err := wait.For(ctx, func() (any, error) { return session.cdp.Send("Storage.clearDataForOrigin", nothing) })
			return err
		})
		if err == nil || wait.IsDeadline(err) {
			return
		}
	}
}

// SaveCookiesUntil saves the cookies soon after each response or call, until `ended` closes. No call waits for it.
func (c *Context) SaveCookiesUntil(ended <-chan struct{}) {
	ticker := time.NewTicker(cookieSaveInterval)
	defer ticker.Stop()
	for savedAt := 0; ; {
		select {
		case <-ended:
			return
		case <-ticker.C:
		}
		trips := 0
		for _, page := range c.knownPages() {
			trips += page.RoundTrips()
		}
		if c.hadResponse.Swap(false) || trips != savedAt {
			savedAt = trips
			c.SaveCookies(context.Background())
		}
	}
}

func (c *Context) knownPages() []*Page {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Collect(maps.Values(c.pages))
}
