package browser

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"qz/internal/browser/event"
	"qz/internal/words"
)

// requestGrace is how long a navigation that the page asked for may take to start. Some never
// do: a mailto link, or one that the page intercepts.
const requestGrace = 250 * time.Millisecond

// navigation is the state of a tab's main frame.
type navigation struct {
	requested time.Time
	// target is where a navigation that has started and not yet committed is going.
	target string
	// began is closed while there is such a navigation. The browser holds back commands meanwhile.
	began chan struct{}
	// documents counts commits; moves counts history changes within a document as well.
	documents, moves int
	// starts counts the navigations that began, and turn is when a rate lets the latest go on.
	starts    int
	turn      time.Time
	parsed    bool
	committed time.Time
	// loaded is the latest document whose loading has been waited for.
	loaded int
	// unreachable is the URL whose failure the current document, the browser's error page, stands for.
	unreachable string
}

func (n *navigation) pending() bool {
	return n.target != "" || time.Since(n.requested) < requestGrace
}

// awaited is the target, and why it has not been asked for yet.
func (n navigation) awaited() string {
	if wait := time.Until(n.turn); wait > 0 {
		return fmt.Sprintf("%s (its host's rate allows it in %.0f s)", words.Clip(n.target, 100), max(1, wait.Seconds()))
	}
	return words.Clip(n.target, 200)
}

func (n navigation) asPending() event.Pending {
	return event.Pending{{Kind: event.Navigation, Text: "the navigation to " + n.awaited()}}
}

func (n *navigation) start(target string) {
	if n.target == "" {
		close(n.began)
	}
	n.starts++
	n.target = cmp.Or(target, "about:blank")
}

func (n *navigation) stop() {
	if n.target != "" {
		n.began = make(chan struct{})
	}
	n.target, n.requested = "", time.Time{}
}

func (t *Tab) navState() navigation {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.nav
}

type pageEvent struct {
	FrameID                        string
	URL                            string
	Disposition                    string
	NavigationType                 string
	SuggestedFilename              string
	GUID, State                    string
	Mode                           string
	BackendNodeID                  int
	RequestID, RedirectedRequestID string
	Type                           string
	Request                        struct{ URL string }
	Frame                          struct{ ID, URL, URLFragment, UnreachableURL string }
}

// onEvent runs on the driver's only event goroutine, so it must not wait for the driver.
func (t *Tab) onEvent(message map[string]any) {
	method, _ := message["method"].(string)
	var event pageEvent
	if method == "Page.screencastFrame" || convert(message["params"], &event) != nil {
		return
	}
	event.Frame.URL, event.Frame.URLFragment = event.Frame.URL+event.Frame.URLFragment, ""
	for _, text := range []*string{&event.URL, &event.SuggestedFilename, &event.Frame.URL, &event.Frame.UnreachableURL} {
		*text = t.secrets.Mask(*text)
	}
	switch method {
	case "Page.windowOpen":
		t.expectPopup()
	case "Page.downloadWillBegin":
		t.expectDownload(download{event.GUID, event.SuggestedFilename})
	case "Page.downloadProgress":
		t.downloadProgressed(event.GUID, event.State)
	case "Page.fileChooserOpened":
		t.chooserOpened(t.cdp, event)
	case "Fetch.requestPaused":
		go t.screenNavigation(event)
	default:
		t.followNavigation(method, event)
	}
}

func (t *Tab) followNavigation(method string, event pageEvent) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if method == "Page.domContentEventFired" {
		t.nav.parsed = true
	}
	if event.FrameID != t.mainFrame && event.Frame.ID != t.mainFrame {
		if method == "Page.frameRequestedNavigation" {
			t.work.frameRequested = time.Now()
		}
		return
	}
	switch method {
	case "Page.frameRequestedNavigation":
		if event.Disposition == "currentTab" {
			t.nav.requested = time.Now()
		} else {
			t.work.popupExpected = time.Now()
		}
	case "Page.frameStartedNavigating":
		if !strings.Contains(strings.ToLower(event.NavigationType), "samedocument") {
			t.nav.start(event.URL)
		}
	case "Page.frameNavigated":
		t.nav.stop()
		t.nav.committed = time.Now()
		t.nav.documents++
		t.nav.moves++
		t.nav.parsed, t.nav.unreachable = event.Type == "BackForwardCacheRestore", event.Frame.UnreachableURL
		t.url, t.title, t.frozen = event.Frame.URL, "", false
		if t.nav.unreachable != "" {
			t.url = t.nav.unreachable
		}
		t.docs.reset()
		t.handles.expire()
	case "Page.navigatedWithinDocument":
		t.nav.requested = time.Time{}
		t.nav.moves++
		t.url = event.URL
	case "Page.frameStoppedLoading":
		t.nav.stop()
		t.nav.parsed = true
	}
}

// navigationEnded is for one that ends without a document: a download, a 204, a dismissed beforeunload.
func (t *Tab) navigationEnded(address string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if target, _, _ := strings.Cut(t.nav.target, "#"); address == "" || target == address {
		t.nav.stop()
	}
}

// expectNavigation is for one that is about to start, of which the browser has said nothing yet.
func (t *Tab) expectNavigation() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.nav.requested = time.Now()
}

// place is a URL in one of a tab's documents.
type place struct {
	document int
	url      string
}

// markPlaceTold reports whether the agent had yet to hear where the tab is now.
func (t *Tab) markPlaceTold() (url string, isNews bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	now := place{t.nav.documents, t.url}
	isNews, t.told = now != t.told && t.told != place{}, now
	return now.url, isNews
}
