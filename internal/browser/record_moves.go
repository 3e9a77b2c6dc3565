package browser

import (
	"context"
	"strings"
	"time"

	"qz/internal/browser/engine"
)

// unannouncedDelay is how soon after input a navigation that no frame has announced is still the page's. Nobody types
// an address so quickly.
const unannouncedDelay = 300 * time.Millisecond

// recordedMoves tells the navigations that the person makes with the browser's own controls from those of the page.
type recordedMoves struct {
	// requested is the address that the page last asked to go to, until that navigation starts.
	requested string
	// pending is the step of a navigation that has started. It counts only once the tab has moved.
	pending *RecordedStep
	// action is what pending will be, and isTraversal is true if it moves through the history.
	action      string
	isTraversal bool
	// pageTravelled is when a script last asked for such a move.
	pageTravelled time.Time
	// earlier and later are the neighbours of the present page in the tab's history, as of the tab's move number `seen`.
	earlier, later string
	seen           int
	isKnown        bool
}

func isWebAddress(address string) bool {
	return strings.HasPrefix(address, "http://") || strings.HasPrefix(address, "https://")
}

func (r *Recorder) followMoves(in *recordedTab, happened engine.Event) {
	in.mu.Lock()
	main := in.mainFrame
	in.mu.Unlock()
	switch e := happened.(type) {
	case engine.NavigationRequested:
		in.confirmClick()
		r.rememberPasswords()
		if e.FrameID == main && !e.InNewTab {
			in.moves.requested = e.URL
		}
	case engine.NavigationStarted:
		if e.FrameID == main {
			r.moveStarted(in, e.URL, e.Kind)
		}
	case engine.MoveInDocumentStarted:
		if e.FrameID == main {
			r.moveStarted(in, e.URL, e.Kind)
		}
	case engine.NavigationCommitted:
		if e.FrameID == main {
			r.moveEnded(in, e.UnreachableURL == "")
		}
		in.wakeUp()
	case engine.URLChanged:
		if e.FrameID == main {
			in.confirmClick()
			r.moveEnded(in, true)
		}
	case engine.DownloadAnnounced:
		if step := in.moves.pending; step != nil {
			step.isDownload = true
			r.moveEnded(in, true)
		}
	}
}

func (r *Recorder) moveStarted(in *recordedTab, address string, kind engine.NavigationKind) {
	moves := &in.moves
	wasRequested := withoutFragment(moves.requested) == withoutFragment(address)
	moves.pending = nil
	// A popup's first page is the doing of what opened it.
	isFirstOfPopup := in.opener != nil && !isWebAddress(in.Info().URL)
	if wasRequested || isFirstOfPopup || !isWebAddress(address) {
		return
	}
	moves.isTraversal, moves.action = kind == engine.Traversal, "goto"
	switch {
	case kind == engine.Reload:
		moves.action = "reload"
	case moves.isTraversal && address == moves.earlier:
		moves.action = "back"
	case moves.isTraversal && address == moves.later:
		moves.action = "forward"
	case kind == engine.NewAddress && time.Since(r.latestInput) < unannouncedDelay:
		return
	case !isWebAddress(in.Info().URL):
		moves.action = "open"
	}
	moves.pending = &RecordedStep{Address: address}
	r.addStep(in, moves.pending)
}

func (r *Recorder) moveEnded(in *recordedTab, hasLoaded bool) {
	moves := &in.moves
	switch {
	case moves.pending == nil:
	case moves.isTraversal && moves.pending.Time.Sub(moves.pageTravelled) < causeWindow:
		moves.pageTravelled = time.Time{}
	case hasLoaded:
		moves.pending.Move = moves.action
	default:
		r.warn(lostPage)
	}
	moves.pending, moves.requested = nil, ""
}

// readHistory notes where Back and Forward would lead. The browser's events say only that the tab has travelled.
func (r *Recorder) readHistory(ctx context.Context, in *recordedTab) {
	count := in.navState().moves
	r.mu.Lock()
	isCurrent := in.moves.isKnown && in.moves.seen == count
	r.mu.Unlock()
	var history tabHistory
	if isCurrent || in.session.Send(ctx, "Page.getNavigationHistory", nil, &history) != nil {
		return
	}
	addressAt := func(at int) string {
		if at < 0 || at >= len(history.Entries) {
			return ""
		}
		return history.Entries[at].URL
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	in.moves.earlier, in.moves.later = addressAt(history.CurrentIndex-1), addressAt(history.CurrentIndex+1)
	in.moves.seen, in.moves.isKnown = count, true
}
