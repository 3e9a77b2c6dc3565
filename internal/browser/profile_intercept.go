package browser

import (
	"context"
	"slices"
	"sync"
	"time"

	"qz/internal/browser/engine"
	"qz/internal/browser/wait"
)

// interception pauses a profile's requests, so that a write can be held before it leaves the browser.
//
// A browser that qz started is intercepted as a whole, from the first tab whose writes may need approval. In the
// person's own browser, each of qz's tabs pauses its scripts' requests. Only the whole browser sees a form that is sent
// into a new tab, so navigations are paused there too, but only while an action may still cause one.
type interception struct {
	mu          sync.Mutex
	interceptor *engine.Interceptor
	neededUntil time.Time

	closedMu sync.Mutex
	closed   []*Tab
}

// lateTabs returns the tabs that have closed just after an action, whose beacon may still be on its way. It first adds
// `closed`, unless that is nil.
func (p *Profile) lateTabs(closed *Tab) []*Tab {
	i := &p.interception
	i.closedMu.Lock()
	defer i.closedMu.Unlock()
	if closed != nil {
		i.closed = append(i.closed, closed)
	}
	i.closed = slices.DeleteFunc(i.closed, func(tab *Tab) bool { return !tab.holds.isBusy() })
	return slices.Clone(i.closed)
}

// intercept starts the interception, or prolongs it.
func (p *Profile) intercept(ctx context.Context) (err error) {
	i := &p.interception
	i.mu.Lock()
	defer i.mu.Unlock()
	i.neededUntil = time.Now().Add(actionLifetime)
	if i.interceptor != nil {
		return nil
	}
	kinds := engine.Navigations
	if p.attached == nil {
		kinds = slices.Concat(kinds, engine.ScriptRequests)
	}
	i.interceptor, err = p.context.Intercept(ctx, kinds, func(request engine.RequestPaused) { go p.screenWrite(request) })
	if err == nil {
		go p.endInterceptionWhenIdle()
	}
	return err
}

func (p *Profile) endInterceptionWhenIdle() {
	for !p.tryToEndInterception() {
		select {
		case <-p.ended:
		case <-time.After(actionLifetime):
		}
	}
}

func (p *Profile) tryToEndInterception() bool {
	i := &p.interception
	i.mu.Lock()
	defer i.mu.Unlock()
	if !wait.IsClosed(p.ended) && (p.attached == nil || time.Now().Before(i.neededUntil) || p.needsInterception()) {
		return false
	}
	_ = wait.Detached(context.Background(), closeTimeout, i.interceptor.Close) // The browser may be gone.
	i.interceptor = nil
	return true
}

func (p *Profile) needsInterception() bool {
	return slices.ContainsFunc(p.allTabs(), func(tab *Tab) bool { return tab.holds.isBusy() })
}

// screenWrite holds a paused request if it is a write that an action caused, and lets it leave otherwise.
func (p *Profile) screenWrite(request engine.RequestPaused) {
	if !request.IsRedirect && request.MayWrite() {
		if cause := p.causeOf(request); cause != nil && cause.hold(request) {
			return
		}
	}
	_ = wait.Detached(context.Background(), parseTimeout, request.Continue) // The page may have given it up.
}

// causeOf returns the action that caused a request, or nil.
func (p *Profile) causeOf(request engine.RequestPaused) *action {
	tabs := append(p.allTabs(), p.lateTabs(nil)...)
	for _, tab := range tabs {
		if !tab.hasFrame(request.FrameID) {
			continue
		}
		cause := tab.causeOf(request)
		// A page may send a form into a popup that it has opened before.
		if cause == nil && request.IsNavigation && tab.opener != nil {
			return tab.opener.causeOf(request)
		}
		return cause
	}
	opener := ""
	if request.IsNavigation {
		opener = p.openerOf(request.FrameID)
	}
	for _, tab := range tabs {
		if opener != "" && tab.hasFrame(opener) {
			return tab.causeOf(request)
		}
		// A service worker that passes a request on belongs to no tab.
		if !request.IsNavigation || request.FrameID == "" {
			if cause, _ := tab.holds.takeAnnouncement(request, true); cause != nil {
				return cause
			}
		}
	}
	return nil
}

func (p *Profile) openerOf(frameID string) (opener string) {
	p.interception.mu.Lock()
	interceptor := p.interception.interceptor
	p.interception.mu.Unlock()
	if interceptor == nil {
		return ""
	}
	ctx, cancel := context.WithTimeout(context.Background(), parseTimeout)
	defer cancel()
	return interceptor.OpenerOf(ctx, frameID)
}
