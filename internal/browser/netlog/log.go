// Package netlog keeps what a tab's page logged and requested, as plain structs with secrets masked.
package netlog

import (
	"slices"
	"strings"
	"sync"
	"time"

	"qz/internal/browser/source"
	"qz/internal/passwords"
	"qz/policy"
)

// mostKept limits each list. Errors are kept apart from the rest, so that a flood of one never pushes out the other.
const mostKept = 1000

// Entry is a console message, a request, a socket's message or a cookie, with its repeats.
type Entry struct {
	// Request numbers a request, from 1.
	Request int    `json:"request,omitempty"`
	Text    string `json:"text"`
	Count   int    `json:"count"`
	Error   bool   `json:"error,omitempty"`
	// Message numbers a console message, from 1. Source is where an error comes from.
	Message int           `json:"message,omitempty"`
	Source  *source.Place `json:"source,omitempty"`
	// Uncaught is true for an error that the page threw and did not catch.
	Uncaught bool `json:"uncaught,omitempty"`
	// Earlier is true for an entry of a page that the tab has left.
	Earlier bool `json:"earlier,omitempty"`
	// Milliseconds and Bytes are a finished request's time, and the size of its response's body as it was sent.
	Milliseconds int `json:"ms,omitempty"`
	Bytes        int `json:"bytes,omitempty"`
	// IsAsset is true for a request for code, styles, fonts or media.
	IsAsset bool `json:"-"`
	// Time is set for the messages of sockets and streams.
	Time   time.Time `json:"time,omitzero"`
	Cookie *Cookie   `json:"cookie,omitempty"`
}

// Log is the log of one tab. It may be used from any goroutine.
type Log struct {
	secrets *policy.Secrets

	mu       sync.Mutex
	console  console
	requests requests
	refusals refusals
	sockets  sockets
	untaken  untaken
	// page counts the pages that the tab has loaded.
	page int
}

// New returns an empty log. `secrets` may be nil.
func New(secrets *policy.Secrets) *Log {
	return &Log{
		secrets:  secrets,
		console:  console{repeats: map[Logged][]*Message{}},
		requests: requests{open: map[Source]*record{}},
		refusals: refusals{byURL: map[string]error{}},
		untaken:  untaken{origins: map[string]bool{}},
	}
}

// BeginPage says that the tab has a new page, which was loaded from an address.
func (l *Log) BeginPage(address string) {
	address, _, _ = strings.Cut(address, "#")
	l.mu.Lock()
	defer l.mu.Unlock()
	l.page++
	clear(l.console.repeats)
	clear(l.untaken.origins)
	for _, each := range slices.Backward(l.requests.all) {
		if each.IsPage && each.URL == address {
			each.page = l.page
			return
		}
	}
}

// Page returns the number of the present page.
func (l *Log) Page() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.page
}

// Mask hides the secrets in a text, and the passwords of its URLs.
func (l *Log) Mask(text string) string { return passwords.HideInText(l.secrets.Mask(text)) }

// latest holds the newest items of a kind, oldest first.
type latest[T any] []T

// add appends an item. If that makes too many, it removes the oldest and returns it.
func (l *latest[T]) add(item T) (removed T, wasFull bool) {
	*l = append(*l, item)
	if len(*l) <= mostKept {
		return removed, false
	}
	removed = (*l)[0]
	*l = (*l)[1:]
	return removed, true
}
