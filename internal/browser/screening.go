package browser

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"qz/internal/browser/event"
	"qz/internal/fault"
)

// claimPatience is how long a tab has to report a refused request as its own.
const claimPatience = 300 * time.Millisecond

// isBehindOwnRules is false in an attached browser, and for a Skill that has its own sites in the lasting profile.
func (t *Tab) isBehindOwnRules() bool { return t.profile.network == t.owner.Network() }

// screenNavigations stops each navigation for a look where no proxy has the session's rules, and under
// a rate, since a proxy cannot tell a navigation from other traffic.
func (t *Tab) screenNavigations(ctx context.Context) error {
	if t.isBehindOwnRules() && !t.owner.Network().Paces() {
		return nil
	}
	return t.cdp.send(ctx, "Fetch.enable", params{"patterns": []params{{"resourceType": "Document"}}}, nil)
}

func (t *Tab) screenNavigation(event pageEvent) {
	network, address := t.owner.Network(), event.Request.URL
	if event.RedirectedRequestID == "" && !t.awaitTurn(event) {
		return
	}
	_ = briefly(context.Background(), parsePatience, func(ctx context.Context) (err error) {
		if !t.isBehindOwnRules() && strings.HasPrefix(address, "http") {
			_, err = network.CheckURL(ctx, address)
		}
		if !fault.Is(err, fault.Blocked) {
			return t.cdp.send(context.WithoutCancel(ctx), "Fetch.continueRequest", params{"requestId": event.RequestID}, nil)
		}
		t.log.refuse(address, err)
		return t.cdp.send(ctx, "Fetch.failRequest", params{"requestId": event.RequestID, "errorReason": "AccessDenied"}, nil)
	})
}

// awaitTurn reports false for a navigation that was given up while it waited, and that so takes no turn.
func (t *Tab) awaitTurn(event pageEvent) bool {
	t.mu.Lock()
	isMain, started := event.FrameID == t.mainFrame, t.nav.starts
	t.mu.Unlock()
	for waited := false; isMain; waited = true {
		if now := t.navState(); waited && (now.starts != started || now.target == "" || t.Ending() != nil) {
			return false
		}
		wait := t.owner.Network().TakeTurn(event.Request.URL)
		t.mu.Lock()
		t.nav.turn = time.Now().Add(wait)
		t.mu.Unlock()
		if wait == 0 {
			break
		}
		time.Sleep(wait)
	}
	return true
}

// proxyRefused tells every tab of a refusal that none reports as its own: a service worker's, say, or a WebSocket's.
// The lasting profile's tabs belong to many sessions, which must not hear of each other's requests.
func (p *Profile) proxyRefused(place string, why error) {
	if !p.private {
		return
	}
	refused := time.Now()
	time.AfterFunc(claimPatience, func() {
		p.mu.Lock()
		tabs := slices.Collect(maps.Values(p.tabs))
		p.mu.Unlock()
		if slices.ContainsFunc(tabs, func(tab *Tab) bool { return tab.log.hasRefusal(place, refused) }) {
			return
		}
		for _, tab := range tabs {
			tab.log.addStrayRefusal(place, fault.From(why).Message)
		}
	})
}

func (l *eventLog) hasRefusal(place string, since time.Time) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.ContainsFunc(l.requests[1], func(record *requestRecord) bool {
		return record.refused && record.ended.After(since) && strings.Contains(record.failure, place+" ")
	})
}

func (l *eventLog) addStrayRefusal(place, message string) {
	message = l.secrets.Mask(message)
	l.tell("request", event.Event{Kind: event.RequestRefused, Text: "request refused: " + message})
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, entry := range l.strays {
		if entry.place == place {
			entry.Count++
			return
		}
	}
	if len(l.strays) < keptOfAKind {
		l.strays = append(l.strays, &strayRefusal{place, LogEntry{Text: "refused: " + message, Count: 1, Error: true}})
	}
}

// strayRefusal is one of which the browser gave no request.
type strayRefusal struct {
	place string
	LogEntry
}
