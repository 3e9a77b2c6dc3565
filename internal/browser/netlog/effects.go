package netlog

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"qz/internal/browser/event"
	"qz/internal/browser/source"
	"qz/internal/words"
)

const (
	// mostUntaken limits each list of untaken, so that a page which floods cannot fill a journal.
	mostUntaken  = 50
	troubleChars = 200
)

// untaken is what has happened since the last TakeEffects.
type untaken struct {
	uncaught             []*Message
	serverErrors, writes []*record
	// firsts holds the first request of the present page to each origin, and origins has the origins of those.
	firsts                []*record
	origins               map[string]bool
	fetched, sentOnSocket bool
	// overflowed is true if more writes were sent than are kept.
	overflowed bool
}

func originOf(address string) string {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" {
		return ""
	}
	scheme := strings.Replace(parsed.Scheme, "ws", "http", 1)
	if scheme != "http" && scheme != "https" {
		return ""
	}
	return scheme + "://" + parsed.Host
}

func (m *Message) key() string { return words.Line(source.WithoutFrames(m.Text), troubleChars) }

func (r *record) key() string { return r.Method + " " + event.PathOf(r.URL) }

func (u *untaken) addMessage(message *Message) {
	if message.Level != Uncaught || len(u.uncaught) == mostUntaken {
		return
	}
	isSame := func(known *Message) bool { return known.Text == message.Text }
	if !slices.ContainsFunc(u.uncaught, isSame) {
		u.uncaught = append(u.uncaught, message)
	}
}

func (u *untaken) addRequest(request *record) {
	if origin := originOf(request.URL); origin != "" && !u.origins[origin] && len(u.firsts) < mostUntaken {
		u.origins[origin], u.firsts = true, append(u.firsts, request)
	}
	u.fetched = u.fetched || slices.Contains([]string{"document", "fetch", "xhr"}, request.Type)
	isRead := slices.Contains([]string{http.MethodGet, http.MethodHead, http.MethodOptions}, request.Method)
	switch {
	case isRead:
	case len(u.writes) < mostUntaken:
		u.writes = append(u.writes, request)
	default:
		u.overflowed = true
	}
}

func (u *untaken) addAnswer(answered *record) {
	isSame := func(known *record) bool { return known.key() == answered.key() }
	if answered.status >= http.StatusInternalServerError && len(u.serverErrors) < mostUntaken &&
		!slices.ContainsFunc(u.serverErrors, isSame) {
		u.serverErrors = append(u.serverErrors, answered)
	}
}

func (u *untaken) addTraffic(traffic Traffic) {
	u.sentOnSocket = u.sentOnSocket || traffic.Direction == Sent
	if traffic.Direction == Opened {
		u.addRequest(&record{Request: Request{Method: http.MethodGet, URL: traffic.URL}})
	}
}

// TakeEffects returns what the tab's pages have done since it was last called.
func (l *Log) TakeEffects(pageURL string) event.Effects {
	l.mu.Lock()
	defer l.mu.Unlock()
	effects := l.untaken.effects(pageURL)
	l.untaken = untaken{origins: l.untaken.origins}
	return effects
}

// PeekEffects returns what TakeEffects would, and leaves it for that.
func (l *Log) PeekEffects(pageURL string) event.Effects {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.untaken.effects(pageURL)
}

func (u *untaken) effects(pageURL string) (effects event.Effects) {
	for _, each := range u.uncaught {
		text := "uncaught " + each.Line(troubleChars)
		effects.Troubles = append(effects.Troubles, event.Trouble{Kind: event.UncaughtError, Key: each.key(), Text: text})
	}
	for _, each := range u.serverErrors {
		// A mock's answer is what the test asked for.
		if !each.Mocked {
			text := "server error " + each.line(pageURL)
			effects.Troubles = append(effects.Troubles, event.Trouble{Kind: event.ServerError, Key: each.key(), Text: text})
		}
	}
	for _, each := range u.firsts {
		if !each.Refused {
			effects.Origins = append(effects.Origins, originOf(each.URL))
		}
	}
	effects.Fetched, effects.Wrote = u.fetched, u.sentOnSocket || u.overflowed
	for _, each := range u.writes {
		if each.status >= http.StatusBadRequest {
			effects.WriteRefused = true
		} else if !each.Refused {
			effects.Wrote = true
		}
	}
	return effects
}
