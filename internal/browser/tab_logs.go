package browser

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"qz/internal/browser/netlog"
	"qz/internal/browser/page"
	"qz/internal/browser/source"
	"qz/internal/fault"
)

const (
	bodyTimeout = 3 * time.Second
	// mostCookieAddresses bounds the addresses whose cookies are asked for.
	mostCookieAddresses = 200
)

type (
	// LogEntry is a console message or a request, with its repeats.
	LogEntry = netlog.Entry
	// Exchange is one request and its response in full, without their credentials.
	Exchange = netlog.Exchange
)

// WholeMessage is a console message with its objects written out, and its stacks.
type WholeMessage struct {
	Level string `json:"level"`
	// Earlier is true for a message of a page that the tab has left. Only what qz kept of it is left.
	Earlier bool          `json:"earlier,omitempty"`
	Source  *source.Place `json:"source,omitempty"`
	// Parts are the message, and then the further errors in it and their causes.
	Parts []MessagePart `json:"parts"`
}

// MessagePart is a text and its stack.
type MessagePart struct {
	Text  string         `json:"text"`
	Stack []source.Place `json:"stack,omitempty"`
}

// Console returns the tab's console messages, oldest first, and how many older ones are no longer kept.
func (t *Tab) Console() (entries []LogEntry, dropped int) {
	t.awaitTraces(math.MaxInt)
	return t.log.Messages()
}

// Requests is like Console, for the network. A request that was repeated has the number of its latest repeat.
func (t *Tab) Requests(refusedOnly bool) (entries []LogEntry, dropped int) {
	return t.log.Requests(t.Info().URL, refusedOnly)
}

// Exchange returns the request that has a number from Requests.
func (t *Tab) Exchange(ctx context.Context, number int) (*Exchange, error) {
	ctx, cancel := limitWait(ctx, bodyTimeout)
	defer cancel()
	if exchange := t.log.Exchange(ctx, number); exchange != nil {
		return exchange, nil
	}
	return nil, fault.New(fault.InvalidArguments, "%s has no request %d.", t.ID, number).
		Advise("logs kind=network lists the numbers.")
}

// Logs reads the parts of a tab's log that need the browser. None of them waits in the tab's queue.
type Logs struct{ Tab *Tab }

// AddCosts fills in the times and sizes of the requests among some entries.
func (l Logs) AddCosts(ctx context.Context, entries []LogEntry) {
	ctx, cancel := limitWait(ctx, time.Second)
	defer cancel()
	l.Tab.log.AddCosts(ctx, entries)
}

// Message returns the message that has a number from Console.
func (l Logs) Message(ctx context.Context, number int) (*WholeMessage, error) {
	t := l.Tab
	t.awaitTraces(number)
	message, isKept := t.log.Message(number)
	if !isKept {
		return nil, fault.New(fault.InvalidArguments, "%s has no message %d.", t.ID, number).
			Advise("logs kind=console lists the numbers.")
	}
	limit := 2 * sourceTimeout
	if t.Info().State != "" {
		limit = probeTimeout
	}
	ctx, cancel := limitWait(ctx, limit)
	defer cancel()
	whole := &WholeMessage{Level: message.Level, Earlier: message.Page != t.log.Page()}
	trace := message.Trace
	if trace.Parts == nil && whole.Earlier {
		trace = traceOfText(message)
	} else if trace.Parts == nil {
		trace = t.log.Masked(t.trace(ctx, t.sources(), message))
	}
	whole.Source = trace.Place
	for _, part := range trace.Parts {
		written := MessagePart{Text: part.Text}
		for _, frame := range part.Frames {
			written.Stack = append(written.Stack, l.placeOf(ctx, frame, whole.Earlier))
		}
		whole.Parts = append(whole.Parts, written)
	}
	return whole, nil
}

func (l Logs) placeOf(ctx context.Context, frame source.Frame, isEarlier bool) source.Place {
	if !isEarlier {
		return l.Tab.sources().Place(ctx, frame)
	}
	served := source.Served(frame, l.Tab.Info().URL)
	served.Unmapped = "as served"
	return served
}

// Traffic returns the messages of sockets and streams, oldest first, and how many older ones are no longer kept.
// `hasAll` is false if the page could not be asked for those of its EventSources.
func (l Logs) Traffic(ctx context.Context) (entries []LogEntry, dropped int, hasAll bool) {
	t := l.Tab
	ctx, cancel := limitWait(ctx, bodyTimeout)
	defer cancel()
	pageURL := t.Info().URL
	entries, dropped = t.log.SocketTraffic(pageURL)
	entries = append(entries, t.log.FetchedStreams(ctx, pageURL)...)
	messages, err := t.streamMessages(ctx)
	for _, message := range messages {
		entries = append(entries, t.log.TrafficEntry(netlog.Traffic{
			URL:       message.URL,
			Direction: netlog.Received,
			Data:      netlog.NamedEvent(message.Name, message.Data),
			Time:      time.UnixMilli(int64(message.Time)),
		}, pageURL))
	}
	slices.SortStableFunc(entries, func(a, b LogEntry) int { return a.Time.Compare(b.Time) })
	return entries, dropped, err == nil
}

func (t *Tab) streamMessages(ctx context.Context) ([]page.StreamMessage, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*probeTimeout)
	defer cancel()
	// To wait in the queue would end the wait of a call that has asked the person a question.
	select {
	case t.queue <- struct{}{}:
		defer func() { <-t.queue }()
	default:
		return nil, errors.New("another call has the tab")
	}
	ctx, done := t.begin(ctx)
	defer done()
	answer, err := surveyTab(ctx, t, page.StreamMessages, page.None{})
	if err != nil {
		return nil, err
	}
	return slices.Concat(answer.replies()...), nil
}

// Cookies lists the cookies that go with the present page and its API calls, without their values.
func (l Logs) Cookies(ctx context.Context) ([]LogEntry, error) {
	t := l.Tab
	ctx, cancel := limitWait(ctx, bodyTimeout)
	defer cancel()
	addresses := append([]string{t.Info().URL}, t.log.APIAddresses()...)
	cookies, err := t.page.Cookies(ctx, addresses[:min(len(addresses), mostCookieAddresses)])
	var entries []LogEntry
	for _, cookie := range cookies {
		entries = append(entries, LogEntry{Text: cookie.String(), Count: 1, Cookie: &cookie})
	}
	return entries, err
}
