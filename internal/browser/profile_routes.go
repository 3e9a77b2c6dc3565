package browser

import (
	"context"
	"slices"
	"strings"

	"qz/internal/browser/engine"
	"qz/internal/browser/wait"
	"qz/policy"
)

// A route is a pattern of URLs whose requests the profile's interception pauses for a session: to answer them with a
// mock, to add a credential, or to keep a trusted certificate from other sessions.

// routePatterns returns the routes of the sessions that have tabs. The caller holds the interception's lock.
func (p *Profile) routePatterns() (patterns []string) {
	hosts := policy.Access{TrustedHosts: p.interception.trustedHosts}.HostNames()
	for _, tab := range p.allTabs() {
		patterns = append(patterns, tab.owner.Mocks().BrowserPatterns()...)
		hosts = append(hosts, tab.owner.Access().HostNames()...)
	}
	for _, host := range hosts {
		patterns = append(patterns, "*"+host+"*")
	}
	return slices.Compact(slices.Sorted(slices.Values(patterns)))
}

// updateRoutes makes the browser pause what the sessions' routes match. It sends nothing if they are as before.
func (p *Profile) updateRoutes(ctx context.Context, of Owner) error {
	i := &p.interception
	i.mu.Lock()
	defer i.mu.Unlock()
	for _, host := range of.Access().TrustedHosts {
		if !slices.Contains(i.trustedHosts, host) {
			i.trustedHosts = append(i.trustedHosts, host)
		}
	}
	return p.pauseRequests(ctx, i.kinds, p.routePatterns())
}

// hasTrusted reports whether some session of the profile has had a URL's host among its trusted ones.
func (p *Profile) hasTrusted(address string) bool {
	p.interception.mu.Lock()
	defer p.interception.mu.Unlock()
	return policy.Access{TrustedHosts: p.interception.trustedHosts}.Trusts(address)
}

// screenRequest decides what becomes of a request that the profile's interception has paused.
func (p *Profile) screenRequest(request engine.RequestPaused) {
	i := &p.interception
	i.unanswered.Add(1)
	defer i.unanswered.Add(-1)
	i.mu.Lock()
	// In an attached browser, each tab holds its scripts' requests itself.
	hasRoutes, mayHold := len(i.routes) > 0, len(i.kinds) > 0 && (p.attached == nil || request.IsNavigation)
	i.mu.Unlock()
	if hasRoutes && p.route(&request) {
		return
	}
	if mayHold {
		p.screenWrite(request)
		return
	}
	_ = wait.Detached(context.Background(), parseTimeout, request.Continue) // The page may have given it up.
}

// screenChallenge keeps the browser's prompt for a password from stopping a request, if nobody could answer it or the
// session's own password has been refused. For a tab's own page, the browser ends the navigation before it prompts.
func (p *Profile) screenChallenge(request engine.RequestPaused) {
	// The request may be another profile's in the same browser.
	mayPrompt := request.IsNavigation || !p.launch.Headless
	if from := p.senderOf(request); from.tab != nil {
		mayPrompt = from.isPage(request) || (!p.launch.Headless && !from.tab.hasCredentialsFor(request.URL))
	}
	// This fails only if the page has given the request up.
	_ = wait.Detached(context.Background(), parseTimeout, func(ctx context.Context) error {
		return request.AnswerChallenge(ctx, mayPrompt)
	})
}

// screenScriptRequest is for a request that a tab of an attached browser has paused, before or after its profile.
func (t *Tab) screenScriptRequest(request engine.RequestPaused) {
	if !(sender{tab: t}).answerWithMock(request) {
		t.profile.screenWrite(request)
	}
}

// route ends a request and returns true, or else adds its session's credentials.
func (p *Profile) route(request *engine.RequestPaused) (hasEnded bool) {
	isConcerned := func(tab *Tab) bool { return tab.hasRouteFor(*request) }
	wasTrusted := p.hasTrusted(request.URL)
	if !wasTrusted && !slices.ContainsFunc(p.allTabs(), isConcerned) {
		return false
	}
	from := p.senderOf(*request)
	if wasTrusted {
		isNew := from.popup != "" || (from.tab != nil && !wait.IsClosed(from.tab.connected))
		p.pool.certificates.expect(request.URL, isNew && from.tab.trusts(request.URL))
	}
	switch {
	case from.tab == nil:
		return false
	case from.answerWithMock(*request):
		return true
	case p.borrowsTrust(from.tab, *request):
		_ = wait.Detached(context.Background(), parseTimeout, request.Abort) // The page may have given it up.
		return true
	}
	*request = request.WithHeaders(from.tab.owner.Access().HeadersFor(request.URL, request.Header))
	return false
}

func (t *Tab) hasRouteFor(request engine.RequestPaused) bool {
	return t.hasMockFor(request) || t.hasCredentialsFor(request.URL)
}

// sender is where a request came from. Its tab is nil if that is none of the profile's.
type sender struct {
	tab *Tab
	// popup is the main frame of a popup that is no tab yet. The tab is then its opener.
	popup string
}

// isPage reports whether a request is for the main frame's document.
func (s sender) isPage(request engine.RequestPaused) bool {
	s.tab.mu.Lock()
	defer s.tab.mu.Unlock()
	return request.IsNavigation && (request.FrameID == s.tab.mainFrame || request.FrameID == s.popup)
}

func (p *Profile) senderOf(request engine.RequestPaused) sender {
	ctx, cancel := context.WithTimeout(context.Background(), parseTimeout)
	defer cancel()
	return p.senderIn(ctx, request.FrameID)
}

// senderIn finds the tab of a frame or a worker.
func (p *Profile) senderIn(ctx context.Context, frameID string) sender {
	if frameID == "" {
		return sender{}
	}
	tabs := append(p.allTabs(), p.lateTabs(nil)...)
	if at := slices.IndexFunc(tabs, func(tab *Tab) bool { return tab.hasFrame(frameID) }); at >= 0 {
		return sender{tab: tabs[at]}
	}
	target := p.targetOf(ctx, frameID)
	switch {
	case target.Type == "page":
		// A tab that the person opened has no opener, and one of another profile has none in this.
		if opener := p.senderIn(ctx, target.OpenerID); opener.tab != nil {
			return sender{tab: opener.tab, popup: frameID}
		}
		return sender{}
	case target.Type == "service_worker" || target.Type == "shared_worker":
		return sender{tab: p.soleUserOf(ctx, target)}
	case target.ParentFrameID != "":
		return p.senderIn(ctx, target.ParentFrameID)
	}
	for _, tab := range tabs {
		if session := tab.openedSession(ctx); session != nil && session.HasFrame(ctx, frameID) {
			tab.holds.noteFrame(frameID, false)
			return sender{tab: tab}
		}
	}
	return sender{}
}

// openedSession returns the tab's DevTools session, for which a new popup may take a moment. It may be nil.
func (t *Tab) openedSession(ctx context.Context) *engine.Session {
	for t.Ending() == nil {
		t.mu.Lock()
		session := t.session
		t.mu.Unlock()
		if session != nil || t.opener == nil || wait.Sleep(ctx, pollInterval) != nil {
			return session
		}
	}
	return nil
}

// soleUserOf returns a tab on the origin of a worker that tabs share, if all such tabs belong to one session. In an
// attached browser, the person's own tabs may use it too.
func (p *Profile) soleUserOf(ctx context.Context, worker engine.TargetInfo) (user *Tab) {
	origin := originOf(worker.URL) + "/"
	for _, tab := range p.allTabs() {
		if !strings.HasPrefix(tab.Info().URL, origin) && !strings.HasPrefix(tab.navState().target, origin) {
			continue
		}
		if p.attached != nil || (user != nil && user.owner.Mocks() != tab.owner.Mocks()) {
			return nil
		}
		user = tab
	}
	if user == nil {
		return nil
	}
	session := user.openedSession(ctx)
	if session == nil || p.targetOf(ctx, session.FrameID).BrowserContextID != worker.BrowserContextID {
		return nil
	}
	return user
}
