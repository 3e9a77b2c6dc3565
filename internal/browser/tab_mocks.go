package browser

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"qz/internal/browser/engine"
	"qz/internal/browser/event"
	"qz/internal/browser/mock"
	"qz/internal/browser/netlog"
	"qz/internal/browser/wait"
	"qz/policy"
)

const (
	// rewireTimeout bounds the wait for a page that is frozen.
	rewireTimeout = 2 * time.Second
	keptMocked    = 500
)

// mocked is what mocks have done in a tab, and in its popups before they were tabs.
type mocked struct {
	mu sync.Mutex
	// unreported are the answers that the browser has not reported yet.
	unreported []mockedRequest
	shaping    []shapingMock
	// pageStart is the number of the navigation that brought the present page.
	pageStart int
}

type mockedRequest struct {
	method, url string
	isPopups    bool
}

// shapingMock is a mock that answered after the navigation with a number had started.
type shapingMock struct {
	*mock.Mock
	popup string
	start int
}

// ApplyMocks puts a session's mocks in force in its open tabs. A tab that opens later does that by itself. `late` are
// the tabs whose pages are stopped or busy, and whose next requests may therefore miss the mocks.
func ApplyMocks(ctx context.Context, tabs []*Tab) (late []string, err error) {
	for _, tab := range tabs {
		if err := tab.profile.updateRoutes(ctx, tab.owner); err != nil && tab.profile.IsAlive() {
			return nil, err
		}
	}
	var rewiring sync.WaitGroup
	isLate := make([]bool, len(tabs))
	for at, tab := range tabs {
		if len(tab.owner.Mocks().List()) > 0 {
			rewiring.Go(func() { isLate[at] = !tab.rewire(ctx) })
		}
	}
	rewiring.Wait()
	for at, tab := range tabs {
		if isLate[at] {
			late = append(late, tab.ID)
		}
	}
	return late, nil
}

// rewire has the interception see the requests of the documents that have loaded. A page that is busy, or stopped by a
// dialog, catches up only when it is idle again, and then the result is false.
func (t *Tab) rewire(ctx context.Context) (isWired bool) {
	interceptor, done := t.profile.currentInterceptor(), make(chan struct{})
	areOlder := t.wiredTo.Load() != interceptor
	t.rewired.Store(&done)
	go func() {
		defer close(done)
		ctx, cancel := context.WithTimeout(context.Background(), popupPrepareTimeout)
		defer cancel()
		t.page.Rewire(ctx, areOlder)
		t.wiredTo.Store(interceptor)
	}()
	if t.Dialog() == nil {
		t.awaitRewiring(ctx)
	}
	return t.wiredTo.Load() == interceptor
}

// awaitRewiring keeps a call from acting before the mocks that were set for it are in force.
func (t *Tab) awaitRewiring(ctx context.Context) {
	if done := t.rewired.Load(); done != nil && !wait.IsClosed(*done) {
		ctx, cancel := context.WithTimeout(ctx, rewireTimeout)
		defer cancel()
		_ = wait.Until(ctx, *done)
	}
}

func (t *Tab) hasMockFor(request engine.RequestPaused) bool {
	if asked, _ := mock.Preflight(request.Method, request.Header); asked != "" {
		return t.owner.Mocks().Has(asked, request.URL)
	}
	return t.owner.Mocks().Has(request.Method, request.URL)
}

// mayMock keeps made-up content from the sites on which the person may be signed in.
func (s sender) mayMock(request engine.RequestPaused) bool {
	t := s.tab
	if t.profile.mocksAnySite {
		return true
	}
	pageURL, target := t.Info().URL, t.navState().target
	// A new page's first requests may come before the news that it has committed.
	isLocal := policy.IsLoopback(pageURL) || (!strings.HasPrefix(pageURL, "http") && policy.IsLoopback(target))
	return policy.IsLoopback(request.URL) && (isLocal || s.isPage(request))
}

// answerWithMock ends a request if its session has a mock for it, and reports whether it did.
func (s sender) answerWithMock(request engine.RequestPaused) bool {
	t := s.tab
	if !t.hasMockFor(request) {
		return false
	}
	name := request.Method + " " + netlog.ShortURL(t.shownURL(request.URL), t.Info().URL)
	asked, allowing := mock.Preflight(request.Method, request.Header)
	if !s.mayMock(request) {
		if asked == "" {
			const why = " went to its server: in a profile with the person's logins, mocks answer only on loopback sites"
			t.news.add(event.Event{Kind: event.MockRefused, Text: "not mocked: " + name + why})
		}
		return false
	}
	// The answers below fail only if the page has given the request up.
	ctx := context.Background()
	if asked != "" {
		_ = wait.Detached(ctx, parseTimeout, func(ctx context.Context) error {
			return request.Answer(ctx, http.StatusNoContent, allowing, "")
		})
		return true
	}
	found := t.owner.Mocks().Take(request.Method, request.URL)
	if found == nil {
		return false
	}
	s.noteMocked(request, found)
	text := fmt.Sprintf("mocked: %s · %s", name, found.Outcome())
	t.news.add(event.Event{Kind: event.Mocked, Text: text, URL: t.shownURL(request.URL), Status: found.Status})
	select {
	case <-time.After(time.Duration(found.Delay * float64(time.Second))):
	case <-t.profile.ended:
	}
	_ = wait.Detached(ctx, parseTimeout, func(ctx context.Context) error {
		if found.Abort {
			return request.Disconnect(ctx)
		}
		return request.Answer(ctx, found.Status, found.Header(request.Kind, request.Header), found.Body)
	})
	return true
}

func (s sender) noteMocked(request engine.RequestPaused, by *mock.Mock) {
	m, shaping := &s.tab.mocked, shapingMock{by, s.popup, s.tab.navState().starts}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.unreported = m.unreported[max(0, len(m.unreported)-keptMocked):]
	m.unreported = append(m.unreported, mockedRequest{request.Method, request.URL, s.popup != ""})
	if !slices.Contains(m.shaping, shaping) {
		m.shaping = append(m.shaping[max(0, len(m.shaping)-keptMocked):], shaping)
	}
}

// take reports whether a mock has answered a request, and forgets that.
func (m *mocked) take(request mockedRequest) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	at := slices.Index(m.unreported, request)
	if at >= 0 {
		m.unreported = slices.Delete(m.unreported, at, at+1)
	}
	return at >= 0
}

// markIfMocked marks a request in the log if a mock has answered it, and reports whether one has.
func (t *Tab) markIfMocked(request netlog.Request) bool {
	address := withoutFragment(request.URL)
	isMocked := t.mocked.take(mockedRequest{request.Method, address, false}) ||
		(t.opener != nil && t.opener.mocked.take(mockedRequest{request.Method, address, true}))
	if isMocked {
		t.log.MarkMocked(request.Source)
	}
	return isMocked
}

// pageReplaced is told the number of the navigation that has brought a new page.
func (m *mocked) pageReplaced(start int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.pageStart = start
}

// answersTo returns the mocks that have answered a popup or, with "", the tab's present page.
func (m *mocked) answersTo(popup string) (mocks []*mock.Mock, isFirstPage bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, each := range m.shaping {
		if each.popup == popup && (popup != "" || each.start >= m.pageStart) {
			mocks = append(mocks, each.Mock)
		}
	}
	return mocks, m.pageStart == 0
}

// ShapingMocks describes the mocks that have answered requests of a tab's present page, even if they are gone by now.
func ShapingMocks(t *Tab) (described []string) {
	mocks, isFirstPage := t.mocked.answersTo("")
	t.mu.Lock()
	mainFrame := t.mainFrame
	t.mu.Unlock()
	if t.opener != nil && isFirstPage && mainFrame != "" {
		early, _ := t.opener.mocked.answersTo(mainFrame)
		mocks = append(early, mocks...)
	}
	for _, each := range mocks {
		if !slices.Contains(described, each.String()) {
			described = append(described, each.String())
		}
	}
	return described
}
