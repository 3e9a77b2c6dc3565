package netlog

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"qz/internal/browser/event"
	"qz/internal/words"
)

// WhyNoPage says what became of the latest request for an address, for which the browser shows its error page.
func (l *Log) WhyNoPage(address string) (why string, status int) {
	address, _, _ = strings.Cut(address, "#")
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, each := range slices.Backward(l.requests.all) {
		switch {
		case each.URL != address:
		case each.status == http.StatusUnauthorized:
			return "the server answered 401, and asks for a user name and password (HTTP authentication)", each.status
		case each.status >= http.StatusBadRequest:
			return fmt.Sprintf("the server answered %d with no page", each.status), each.status
		case each.hasEnded():
			return each.outcome(), each.status
		}
	}
	return "the browser shows its error page", 0
}

// isResource is true for scripts, style sheets and frames. The tracker in the page sees none of them load.
func (r *record) isResource() bool {
	return !r.isHandedOver && (r.Type == "script" || r.Type == "stylesheet" || r.Type == "document")
}

// RequestedResource reports whether a script, style sheet or frame has been requested since a moment.
func (l *Log) RequestedResource(since time.Time) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.ContainsFunc(l.requests.all, func(each *record) bool {
		return each.isResource() && each.began.After(since)
	})
}

// Loading lists the scripts, style sheets and frames that were requested since a moment and have not arrived.
func (l *Log) Loading(since time.Time, pageURL string) event.Pending {
	l.mu.Lock()
	defer l.mu.Unlock()
	var pending event.Pending
	for _, each := range l.requests.open {
		if each.isResource() && each.began.After(since) {
			pending = append(pending, event.Work{Kind: event.Request, Text: "GET " + ShortURL(each.URL, pageURL)})
		}
	}
	return pending.Sorted()
}

// Writes lists the requests since a moment that may have changed something on a server.
func (l *Log) Writes(since time.Time, pageURL string) []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	var lines []string
	for _, each := range l.requests.all {
		if !each.began.After(since) || each.Method == http.MethodGet || each.Type == "ping" {
			continue
		}
		line := fmt.Sprintf("%s %s (%s)", each.Method, ShortURL(each.URL, pageURL), each.outcome())
		if !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	return lines
}

// FailedFetch describes the latest fetch or XHR that was sent since a moment and failed, or returns "".
func (l *Log) FailedFetch(since time.Time, pageURL string) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, each := range slices.Backward(l.requests.failed) {
		if each.began.After(since) && !each.Refused && (each.Type == "fetch" || each.Type == "xhr") {
			return each.line(pageURL)
		}
	}
	return ""
}

// PassedErrorPages lists the error pages that the main frame has loaded since a moment, and has left for another page.
func (l *Log) PassedErrorPages(since time.Time, pageURL string) event.List {
	pageURL, _, _ = strings.Cut(pageURL, "#")
	l.mu.Lock()
	defer l.mu.Unlock()
	var events event.List
	for _, each := range l.requests.failed {
		if each.IsPage && each.status >= http.StatusBadRequest && each.began.After(since) && each.URL != pageURL {
			text := fmt.Sprintf("passed an error page: %s · %d", words.Clip(each.URL, 200), each.status)
			events = append(events, event.Event{Kind: event.ErrorPage, Text: text, URL: each.URL, Status: each.status})
		}
	}
	return events
}

// HasScript reports whether the tab has asked for an address as a script.
func (l *Log) HasScript(address string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.ContainsFunc(l.requests.all, func(each *record) bool {
		return each.URL == address && each.Type == "script"
	})
}

// IsQuiet reports whether the code, styles and frames requested since a moment have all been here for a while.
func (l *Log) IsQuiet(since time.Time, lull time.Duration) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return !slices.ContainsFunc(l.requests.all, func(each *record) bool {
		isUpdate := each.isResource() || strings.Contains(each.URL, ".hot-update.")
		return isUpdate && each.began.After(since) && (!each.hasEnded() || time.Since(each.ended) < lull)
	})
}
