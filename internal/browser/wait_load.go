package browser

import (
	"context"
	"time"

	"qz/internal/browser/event"
	"qz/internal/browser/wait"
	"qz/internal/fault"
)

// parseTimeout bounds the wait for a document that keeps streaming, or that waits for a script which never comes.
const parseTimeout = 8 * time.Second

// awaitCommit waits until a navigation that qz started has committed, or has come to nothing.
func (t *Tab) awaitCommit(ctx context.Context, before *navigation) error {
	idleSince := time.Now()
	for {
		now := t.navState()
		switch {
		case now.isPending():
			idleSince = time.Now()
		case now.moves != before.moves:
			return nil
		case time.Since(idleSince) > settleTimeout:
			return fault.New(fault.NavigationFailed,
				"the browser cancelled the navigation, and %s shows the same page.", t.ID)
		}
		if err := wait.Sleep(ctx, pollInterval/2); err != nil {
			return err
		}
	}
}

// awaitPage waits for a navigation that no call has waited for. Until it commits, the page cannot be asked anything.
// Just afterwards, the page would answer with only a part of its content.
func (t *Tab) awaitPage(ctx context.Context) error {
	for nav := t.navState(); nav.target != ""; nav = t.navState() {
		if err := t.heldNavigation(); err != nil {
			return err
		}
		if err := wait.Sleep(ctx, pollInterval/2); wait.IsDeadline(err) {
			return fault.New(fault.NavigationFailed, "%s is still waiting for %s.", t.ID, nav.describeTarget()).
				Advise("Call again to wait longer, or use tabs action=goto to go elsewhere.")
		} else if err != nil {
			return err
		}
	}
	nav := t.navState()
	if nav.loaded != nav.documents && time.Since(nav.committed) < settleTimeout && ctx.Err() == nil {
		_, err := t.awaitLoad(ctx, nav.committed, settleTimeout)
		return err
	}
	return context.Cause(ctx)
}

// awaitLoad waits up to `parsing` for a new document to be parsed, and then for the work that its loading began. It
// follows redirects that scripts make. It never waits for the load event, which some pages never fire.
func (t *Tab) awaitLoad(ctx context.Context, began time.Time, parsing time.Duration) (event.Pending, error) {
	parsedBy := endOfWait(ctx, parsing)
	// A popup may have been parsed before qz was listening.
	for !t.navState().parsed && t.opener == nil && time.Now().Before(parsedBy) {
		if err := wait.Sleep(ctx, pollInterval/2); err != nil {
			return nil, err
		}
	}
	how := settling{since: began, until: endOfWait(ctx, settleTimeout), loading: true}
	for {
		document := t.navState().documents
		settled, err := t.awaitQuiet(ctx, nil, how)
		if err != nil || document == t.navState().documents || time.Now().After(how.until) {
			t.mu.Lock()
			t.nav.loaded = document
			t.mu.Unlock()
			return settled.Pending, err
		}
	}
}
