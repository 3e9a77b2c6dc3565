package browser

import (
	"context"
	"strings"
	"time"

	"qz/internal/browser/event"
	"qz/internal/browser/netlog"
	"qz/internal/fault"
	"qz/internal/passwords"
	"qz/internal/words"
)

const (
	bodyTimeout = 3 * time.Second
	errorChars  = 200
)

type (
	// LogEntry is a console message or a request, with its repeats.
	LogEntry = netlog.Entry
	// Exchange is one request and its response in full, without their credentials.
	Exchange = netlog.Exchange
)

func (t *Tab) consoleMessage(level, text string) {
	// Chromium writes both of these itself. The network log says the first better, and the inspector's arrival in a
	// sandboxed frame causes the second.
	if strings.HasPrefix(text, "Failed to load resource") || strings.HasPrefix(text, "Blocked script execution in") {
		return
	}
	t.log.AddMessage(level, text)
	if !netlog.IsError(level) {
		return
	}
	line := words.Line(passwords.HideInText(t.secrets.Mask(text)), errorChars)
	if level == netlog.Uncaught {
		t.news.add(event.Event{Kind: event.Uncaught, Text: "uncaught: " + line})
	} else {
		t.news.add(event.Event{Kind: event.ConsoleError, Text: "console error: " + line})
	}
}

// Console returns the tab's console messages, oldest first, and how many older ones are no longer kept.
func (t *Tab) Console() (entries []LogEntry, dropped int) { return t.log.Messages() }

// Requests is like Console, for the network. A request that was repeated has the number of its latest repeat.
func (t *Tab) Requests(refusedOnly bool) (entries []LogEntry, dropped int) {
	return t.log.Requests(t.Info().URL, refusedOnly)
}

// Exchange returns the request that has a number from Requests.
func (t *Tab) Exchange(ctx context.Context, number int) (*Exchange, error) {
	ctx, cancel := context.WithDeadline(ctx, endOfWait(ctx, bodyTimeout))
	defer cancel()
	if exchange := t.log.Exchange(ctx, number); exchange != nil {
		return exchange, nil
	}
	return nil, fault.New(fault.InvalidArguments, "%s has no request %d.", t.ID, number).
		Advise("logs kind=network lists the numbers.")
}
