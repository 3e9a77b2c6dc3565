package browser

import (
	"context"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"qz/internal/browser/event"
	"qz/internal/browser/netlog"
	"qz/internal/browser/page"
	"qz/internal/browser/source"
	"qz/internal/browser/wait"
	"qz/internal/words"
)

const (
	errorChars = 200
	// traceDelay is the longest that a result waits for the source of an error.
	traceDelay = 3 * time.Second
	// A flood of errors is traced only up to these. The rest keep their served lines, until logs asks for one.
	mostUntraced    = 50
	tracesPerSecond = 5
)

// tracing finds the sources of a tab's errors in the background, one at a time. It does so at once, because the page's
// scripts and objects are gone after a navigation or a hot update.
type tracing struct {
	mu        sync.Mutex
	waiting   []untraced
	allowance *rate.Limiter
}

func newTracing() *tracing {
	return &tracing{allowance: rate.NewLimiter(tracesPerSecond, mostUntraced)}
}

type untraced struct {
	number  int
	sources *pageSources
	since   time.Time
}

func (t *Tab) logMessage(logged netlog.Logged) {
	t.mu.Lock()
	logged.Action = t.actions
	t.mu.Unlock()
	number, isNew := t.log.AddMessage(logged)
	if !netlog.IsError(logged.Level) {
		return
	}
	if isNew {
		t.traceLater(number)
	}
	if message, isKept := t.log.Message(number); isKept {
		t.news.addError(message)
	}
}

// errorEvent gives an error as a result reports it.
func errorEvent(message netlog.Message) event.Event {
	reported := event.Event{Kind: event.ConsoleError, Text: "console error: " + message.Line(errorChars)}
	if message.Level == netlog.Uncaught {
		reported = event.Event{Kind: event.Uncaught, Text: "uncaught: " + message.Line(errorChars)}
	}
	return reported
}

func (t *Tab) traceLater(number int) {
	sources := t.sources()
	t.tracing.mu.Lock()
	defer t.tracing.mu.Unlock()
	if len(t.tracing.waiting) >= mostUntraced || !t.tracing.allowance.Allow() {
		return
	}
	t.tracing.waiting = append(t.tracing.waiting, untraced{number, sources, time.Now()})
	if len(t.tracing.waiting) == 1 {
		go t.traceAll(t.tracing.waiting[0])
	}
}

// traceAll works through the waiting errors. Each stays in the list until it is done.
func (t *Tab) traceAll(next untraced) {
	for {
		if message, isKept := t.log.Message(next.number); isKept && t.Ending() == nil {
			ctx, cancel := context.WithTimeout(context.Background(), 2*sourceTimeout)
			t.log.SetTrace(next.number, t.trace(ctx, next.sources, message))
			cancel()
		}
		t.tracing.mu.Lock()
		t.tracing.waiting = t.tracing.waiting[1:]
		left := t.tracing.waiting
		t.tracing.mu.Unlock()
		if len(left) == 0 {
			return
		}
		next = left[0]
	}
}

// awaitTraces gives the errors up to a number a moment to be traced. A page that cannot answer is not waited for.
func (t *Tab) awaitTraces(upTo int) {
	isAwaited := func(each untraced) bool { return each.number <= upTo && time.Since(each.since) < traceDelay }
	for end := time.Now().Add(traceDelay); time.Now().Before(end) && t.Info().State == ""; {
		t.tracing.mu.Lock()
		isBusy := slices.ContainsFunc(t.tracing.waiting, isAwaited)
		t.tracing.mu.Unlock()
		if !isBusy {
			return
		}
		_ = wait.Sleep(context.Background(), pollInterval/2)
	}
}

// trace asks the page what it knows of a message. What the page cannot say is taken from the message's text.
func (t *Tab) trace(ctx context.Context, sources *pageSources, message netlog.Message) netlog.Trace {
	trace := traceOfText(message)
	if debugger, err := sources.open(ctx); err == nil {
		if call, _ := debugger.FindCall(ctx, message.Logged, t.log.Mask); call != nil {
			var values page.WrittenValues
			_ = debugger.Inspect(ctx, call, page.ValuesFunction(), &values) // The driver's previews then have to do.
			trace = traceOfCall(message, call.Frames, values)
		}
	}
	var frames []source.Frame
	for _, part := range trace.Parts {
		frames = append(frames, part.Frames...)
	}
	if place, isOwn := sources.OwnPlace(ctx, frames); isOwn {
		trace.Place = &place
	} else if len(frames) > 0 {
		trace.Place = new(source.Served(frames[0], t.Info().URL))
	}
	return trace
}

func traceOfText(message netlog.Message) netlog.Trace {
	whole := netlog.Part{Text: source.WithoutFrames(message.Text), Frames: source.ParseStack(message.Text)}
	return netlog.Trace{Parts: []netlog.Part{whole}}
}

// traceOfCall puts the stack that says most first: that of an error in the message, and else that of the call.
func traceOfCall(message netlog.Message, called []source.Frame, values page.WrittenValues) (trace netlog.Trace) {
	whole := traceOfText(message).Parts[0]
	if len(values.Texts) > 0 {
		whole.Text = source.WithoutFrames(netlog.Format(values.Texts))
	}
	var causes []netlog.Part
	for at, each := range values.Errors {
		part := netlog.Part{Text: each.Text, Frames: source.ParseStack(each.Stack)}
		if at == 0 {
			whole.Frames = part.Frames
			continue
		} else if each.IsCause {
			part.Text = "caused by: " + part.Text
		}
		causes = append(causes, part)
	}
	if message.IsOpaque && len(values.Texts) > 0 {
		trace.Text = whole.Text
	} else if len(causes) > 0 {
		trace.Text = source.WithoutFrames(message.Text) + " (" + words.Line(causes[len(causes)-1].Text, errorChars) + ")"
	}
	// An error's own stack ends after ten frames. The browser's goes on.
	goesOn := len(whole.Frames) > 0 && len(called) > len(whole.Frames) && called[0].Line == whole.Frames[0].Line
	if len(whole.Frames) == 0 || (message.Level == netlog.Uncaught && goesOn) {
		whole.Frames = called
	} else if message.Level != netlog.Uncaught && len(called) > 0 {
		causes = append(causes, netlog.Part{Text: "logged", Frames: called})
	}
	trace.Parts = append([]netlog.Part{whole}, causes...)
	return trace
}
