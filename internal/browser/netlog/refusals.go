package netlog

import (
	"cmp"
	"net"
	"net/url"
	"slices"
	"time"

	"qz/internal/passwords"
)

type refusals struct {
	// byURL holds why qz stopped a navigation. The browser learns only that it was denied.
	byURL map[string]error
	// unmatched are the proxy's refusals for which the browser reported no request, such as a WebSocket's.
	unmatched []*unmatchedRefusal
}

type unmatchedRefusal struct {
	Entry
	place string
}

// Refuse records why qz stopped a navigation to an address.
func (l *Log) Refuse(address string, why error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.refusals.byURL) > mostKept {
		clear(l.refusals.byURL)
	}
	l.refusals.byURL[passwords.StripURL(address)] = why
}

// RefusalOf returns what Refuse recorded for an address, or nil.
func (l *Log) RefusalOf(address string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.refusals.byURL[passwords.StripURL(address)]
}

// placeOf returns an address's host and port, which is all that the proxy knows of a request.
func placeOf(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return ""
	}
	usualPort := "80"
	if parsed.Scheme == "https" {
		usualPort = "443"
	}
	return net.JoinHostPort(parsed.Hostname(), cmp.Or(parsed.Port(), usualPort))
}

// HasRefusal reports whether a request to a place, given as host:port, has been refused since a moment.
func (l *Log) HasRefusal(place string, since time.Time) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.ContainsFunc(l.requests.failed, func(each *record) bool {
		return each.Refused && each.place == place && each.ended.After(since)
	})
}

// AddUnmatchedRefusal records a refusal of the proxy's that no tab has a request for.
func (l *Log) AddUnmatchedRefusal(place, reason string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, each := range l.refusals.unmatched {
		if each.place == place {
			each.Count++
			return
		}
	}
	if len(l.refusals.unmatched) < mostKept {
		entry := Entry{Text: "refused: " + l.secrets.Mask(reason), Count: 1, Error: true}
		l.refusals.unmatched = append(l.refusals.unmatched, &unmatchedRefusal{entry, place})
	}
}

func (l *Log) unmatchedRefusals() []Entry {
	l.mu.Lock()
	defer l.mu.Unlock()
	var entries []Entry
	for _, each := range l.refusals.unmatched {
		entries = append(entries, each.Entry)
	}
	return entries
}
