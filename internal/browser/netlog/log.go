// Package netlog keeps what a tab's page logged and requested, as plain structs with secrets masked.
package netlog

import (
	"sync"

	"qz/internal/passwords"
	"qz/policy"
)

// mostKept limits each list. Errors are kept apart from the rest, so that a flood of one never pushes out the other.
const mostKept = 1000

// Entry is a console message or a request, with its repeats.
type Entry struct {
	// Request numbers a request, from 1.
	Request int    `json:"request,omitempty"`
	Text    string `json:"text"`
	Count   int    `json:"count"`
	Error   bool   `json:"error,omitempty"`
}

// Log is the log of one tab. It may be used from any goroutine.
type Log struct {
	secrets *policy.Secrets

	mu       sync.Mutex
	console  console
	requests requests
	refusals refusals
}

// New returns an empty log. `secrets` may be nil.
func New(secrets *policy.Secrets) *Log {
	return &Log{
		secrets:  secrets,
		console:  console{byText: map[string]*message{}},
		requests: requests{open: map[Source]*record{}},
		refusals: refusals{byURL: map[string]error{}},
	}
}

// mask hides the secrets in a text, and the passwords of its URLs.
func (l *Log) mask(text string) string { return passwords.HideInText(l.secrets.Mask(text)) }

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
