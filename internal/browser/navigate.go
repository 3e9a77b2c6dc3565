package browser

import (
	"context"
	"errors"
	"net"
	"regexp"
	"strings"
	"syscall"
	"time"

	"qz/internal/browser/event"
	"qz/internal/fault"
	"qz/internal/words"
)

// parsePatience bounds the wait for a document that keeps streaming, or waits on a dead script.
const parsePatience = 8 * time.Second

var netErrorName = regexp.MustCompile(`ERR_[A-Z0-9_]+`)

// Arrival is the outcome of a navigation.
type Arrival struct {
	View
	Pending event.Pending `json:"pending,omitempty"`
	Events  event.List    `json:"events,omitempty"`
	// Download is true where the URL was a file, and the tab shows what it showed before.
	Download bool `json:"download,omitempty"`
}

// Goto loads a URL that policy has checked.
func (t *Tab) Goto(ctx context.Context, address string) (*Arrival, error) {
	return t.navigate(ctx, address, func(ctx context.Context) (bool, error) {
		var reply struct {
			ErrorText  string
			IsDownload bool
		}
		if err := t.cdp.send(ctx, "Page.navigate", params{"url": address}, &reply); err != nil {
			if strings.Contains(err.Error(), "invalid URL") {
				return false, fault.New(fault.InvalidArguments, "%s is not a URL.", words.Quote(address))
			}
			return false, err
		}
		if reply.IsDownload {
			t.navigationEnded("")
		} else if strings.HasSuffix(reply.ErrorText, "ERR_ABORTED") && !t.navState().isRedirecting(address) {
			return false, fault.New(fault.NavigationFailed, "%s gave no page: the load was cancelled, or the answer had no content.", words.Clip(address, 200))
		}
		return reply.IsDownload, nil
	})
}

func (n navigation) isRedirecting(from string) bool { return n.target != "" && n.target != from }

// Reload loads the page again, first stopping a script that has frozen it.
func (t *Tab) Reload(ctx context.Context) (*Arrival, error) {
	return t.navigate(ctx, t.Info().URL, func(ctx context.Context) (bool, error) {
		return false, t.cdp.send(ctx, "Page.reload", nil, nil)
	})
}

// Travel goes back (-1) or forward (1) in the tab's history.
func (t *Tab) Travel(ctx context.Context, step int) (*Arrival, error) {
	return t.navigate(ctx, "the page", func(ctx context.Context) (bool, error) {
		var history struct {
			CurrentIndex int
			Entries      []struct {
				ID  int
				URL string
			}
		}
		if err := t.cdp.send(ctx, "Page.getNavigationHistory", nil, &history); err != nil {
			return false, err
		}
		to := history.CurrentIndex + step
		// Every tab begins on a blank page, which nobody means by "back".
		if to < 0 || to >= len(history.Entries) || (to == 0 && !strings.HasPrefix(history.Entries[0].URL, "http")) {
			return false, fault.New(fault.NavigationFailed, "%s has no %s page.", t.ID, map[int]string{-1: "earlier", 1: "later"}[step])
		}
		return false, t.cdp.send(ctx, "Page.navigateToHistoryEntry", params{"entryId": history.Entries[to].ID}, nil)
	})
}

func (t *Tab) navigate(call context.Context, address string, start func(context.Context) (download bool, err error)) (*Arrival, error) {
	t.thaw(call)
	ctx, done := t.begin(call)
	defer done()
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	t.shot, t.reading = nil, nil
	before, began := t.navState(), time.Now()
	arrival := &Arrival{}
	download, err := start(ctx)
	if err == nil && download {
		arrival.Download = true
		arrival.Pending = t.awaitDownloads(ctx)
	} else if err == nil {
		if err = t.awaitMove(ctx, before); err == nil {
			arrival.Pending, err = t.awaitLoad(ctx, began, parsePatience)
		}
	}
	if isDeadline(err) || (fault.Is(err, fault.NavigationFailed) && ctx.Err() != nil) {
		return nil, t.abandon(call, address)
	}
	if err == nil {
		err = t.loadFailure()
	}
	if err == nil {
		arrival.View, err = t.firstView(ctx, viewBudget)
	}
	if fault.Is(err, fault.DialogOpen) {
		arrival.View, err = t.blindView(), nil
	}
	t.markPlaceTold()
	arrival.Events = t.events()
	if err != nil {
		return nil, err
	}
	return arrival, nil
}

// abandon stops a load that outlasted its call, so that the tab can be used again.
func (t *Tab) abandon(ctx context.Context, address string) error {
	wait := time.Until(t.navState().turn)
	_ = briefly(ctx, time.Second, func(ctx context.Context) error { return t.cdp.send(ctx, "Page.stopLoading", nil, nil) })
	t.navigationEnded("")
	if wait > 0 {
		return fault.New(fault.NavigationFailed, "%s was not requested: the rate for its host allows the next navigation in %.0f s.", words.Clip(address, 200), max(1, wait.Seconds())).
			Advise("Call again with a larger timeout.")
	}
	return fault.New(fault.NavigationFailed, "%s did not load in time, and loading was stopped.", words.Clip(address, 200)).
		Advise("Check that its server answers, or pass a larger timeout.")
}

// awaitMove waits until a navigation that qz started has committed, or has come to nothing.
func (t *Tab) awaitMove(ctx context.Context, before navigation) error {
	quietSince := time.Now()
	for {
		now := t.navState()
		switch {
		case now.pending():
			quietSince = time.Now()
		case now.moves != before.moves:
			return nil
		case time.Since(quietSince) > settleLimit:
			return fault.New(fault.NavigationFailed, "the browser cancelled the navigation, and %s shows the same page.", t.ID)
		}
		if err := sleep(ctx, pollInterval/2); err != nil {
			return err
		}
	}
}

// awaitPage waits out a navigation that no call has waited for. Until it commits the page cannot
// be asked anything, and just afterwards it would answer with half of itself.
func (t *Tab) awaitPage(ctx context.Context) error {
	for state := t.navState(); state.target != ""; state = t.navState() {
		if err := sleep(ctx, pollInterval/2); isDeadline(err) {
			return fault.New(fault.NavigationFailed, "%s is still waiting for %s.", t.ID, state.awaited()).
				Advise("Call again to wait longer, or use tabs action=goto to go elsewhere.")
		} else if err != nil {
			return err
		}
	}
	if nav := t.navState(); nav.loaded != nav.documents && time.Since(nav.committed) < settleLimit && ctx.Err() == nil {
		_, err := t.awaitLoad(ctx, nav.committed, settleLimit)
		return err
	}
	return context.Cause(ctx)
}

// awaitLoad waits for a new document to be parsed and to finish the work that loading began,
// following redirects made by script. It never waits for `load`, which some pages never fire.
func (t *Tab) awaitLoad(ctx context.Context, began time.Time, parsing time.Duration) (pending event.Pending, err error) {
	parsedBy := limitWithin(ctx, parsing)
	for !t.navState().parsed && t.opener == nil && time.Now().Before(parsedBy) {
		if err := sleep(ctx, pollInterval/2); err != nil {
			return nil, err
		}
	}
	settledBy := limitWithin(ctx, settleLimit)
	for {
		document := t.navState().documents
		quiet, err := t.awaitQuiet(ctx, nil, settling{since: began, until: settledBy, loading: true})
		if err != nil || document == t.navState().documents || time.Now().After(settledBy) {
			t.mu.Lock()
			t.nav.loaded = document
			t.mu.Unlock()
			return quiet.Pending, err
		}
	}
}

// noteErrorPage catches up with a popup whose first load failed before qz was listening.
func (t *Tab) noteErrorPage(ctx context.Context) {
	var reply struct{ FrameTree pageEvent }
	if !strings.HasPrefix(t.page.URL(), "chrome-error:") || t.cdp.send(ctx, "Page.getFrameTree", nil, &reply) != nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if address := t.secrets.Mask(reply.FrameTree.Frame.UnreachableURL); address != "" {
		t.url, t.nav.unreachable = address, address
	}
}

// loadFailure explains the browser's error page, if that is what the tab shows.
func (t *Tab) loadFailure() error {
	address := t.navState().unreachable
	if address == "" {
		return nil
	}
	if cause := t.profile.failureAt(address); fault.Is(cause, fault.Blocked) {
		return cause
	}
	if refusal := t.log.refusalOf(address); refusal != nil {
		return refusal
	}
	return fault.New(fault.NavigationFailed, "%s did not load: %s.", words.Clip(address, 200), t.log.outcomeOf(address)).
		Advise("Check the URL, and that its server is running.")
}

// explainFailure puts a network error into words. The proxy knows more than the browser does.
func explainFailure(browserSaid string, proxySaid error) string {
	_, isDNS := errors.AsType[*net.DNSError](proxySaid)
	switch {
	case isDNS:
		return "the host name was not found"
	case errors.Is(proxySaid, syscall.ECONNREFUSED):
		return "the connection was refused"
	case isDeadline(proxySaid):
		return "the host did not answer"
	case proxySaid != nil:
		return "the connection failed (" + words.Line(proxySaid.Error(), 120) + ")"
	case strings.Contains(browserSaid, "ERR_CERT_"):
		return "its certificate is not trusted (" + netErrorName.FindString(browserSaid) + ")"
	}
	return strings.TrimPrefix(browserSaid, "net::")
}
