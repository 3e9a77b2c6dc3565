package engine

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"qz/internal/browser/netlog"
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

// Cookies lists the cookies that the browser would send to any of some addresses, by domain and name. The driver's own
// list would say SameSite=Lax for a cookie that has no such flag.
func (p *Page) Cookies(ctx context.Context, addresses []string) ([]netlog.Cookie, error) {
	session := p.session.Load()
	if session == nil {
		return nil, ErrGone
	}
	var reply struct {
		Cookies []struct {
			Name, Domain, Path, SameSite string
			HTTPOnly, Secure, Session    bool
			Expires                      float64
			PartitionKey                 any
		}
	}
	err := session.Send(ctx, "Network.getCookies", Params{"urls": addresses}, &reply)
	var cookies []netlog.Cookie
	for _, each := range reply.Cookies {
		cookie := netlog.Cookie{
			Name: each.Name, Domain: each.Domain, Path: each.Path, SameSite: each.SameSite,
			HTTPOnly: each.HTTPOnly, Secure: each.Secure, Partitioned: each.PartitionKey != nil,
		}
		if !each.Session {
			cookie.Expires = time.Unix(int64(each.Expires), 0)
		}
		cookies = append(cookies, cookie)
	}
	slices.SortFunc(cookies, func(a, b netlog.Cookie) int {
		return cmp.Or(cmp.Compare(a.Domain, b.Domain), cmp.Compare(a.Name, b.Name))
	})
	return cookies, err
}
