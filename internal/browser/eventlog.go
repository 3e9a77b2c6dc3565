package browser

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/mxschmitt/playwright-go"

	"qz/internal/browser/event"
	"qz/internal/fault"
	"qz/internal/words"
	"qz/policy"
)

const (
	// Errors and the rest are kept apart, so that a flood of one never pushes out the other.
	keptOfAKind  = 1000
	consoleChars = 2000
	newsOfAKind  = 4
	newsChars    = 200
)

// LogEntry is a console message or a request, with its repeats.
type LogEntry struct {
	// Request numbers a request, from 1.
	Request int    `json:"request,omitempty"`
	Text    string `json:"text"`
	Count   int    `json:"count"`
	Error   bool   `json:"error,omitempty"`

	order int
}

type requestRecord struct {
	number        int
	request       playwright.Request
	began, ended  time.Time
	url           string
	status        int
	failure       string
	refused, done bool
}

func (r *requestRecord) failed() bool {
	return r.status >= 400 || (r.failure != "" && r.failure != "cancelled")
}

func (r *requestRecord) outcome() string {
	switch {
	case r.status >= 400 || (r.status > 0 && !r.failed()):
		return fmt.Sprint(r.status)
	case r.failure != "":
		return r.failure
	}
	return "pending"
}

// newsItem is something to tell with the tab's next result.
type newsItem struct {
	kind string
	event.Event
}

// eventLog is what a tab's page did besides changing.
type eventLog struct {
	secrets *policy.Secrets

	mu       sync.Mutex
	order    int
	console  map[string]*LogEntry
	recent   [2][]string
	dropped  int
	count    int
	requests [2][]*requestRecord
	open     map[playwright.Request]*requestRecord
	refusals map[string]error
	strays   []*strayRefusal
	news     []newsItem
	unlisted map[string]int
}

// listen routes the profile's events to the logs of their tabs.
func (p *Profile) listen() {
	source := p.context
	source.On("console", func(message playwright.ConsoleMessage) {
		// The network log tells of the first better, and qz's own look into a sandboxed frame causes the second.
		isNoise := strings.HasPrefix(message.Text(), "Failed to load resource") || strings.HasPrefix(message.Text(), "Blocked script execution in")
		if tab := p.tabOf(message.Page()); tab != nil && !isNoise {
			tab.log.addConsole(message.Type(), message.Text())
		}
	})
	onRequest := func(event string, handle func(*Tab, playwright.Request)) {
		source.On(event, func(request playwright.Request) {
			if tab := p.tabOfRequest(request); tab != nil {
				handle(tab, request)
			}
		})
	}
	onRequest("request", func(tab *Tab, request playwright.Request) { tab.log.addRequest(request) })
	onRequest("requestfinished", func(tab *Tab, request playwright.Request) { tab.log.endRequest(request, "", false) })
	onRequest("requestfailed", (*Tab).requestFailed)
	source.On("response", func(response playwright.Response) {
		if tab := p.tabOfRequest(response.Request()); tab != nil {
			tab.log.addResponse(response, tab.isMainNavigation(response.Request()), tab.Info().URL)
		}
	})
}

func (p *Profile) tabOfRequest(request playwright.Request) *Tab {
	frame := request.Frame()
	if frame == nil || strings.HasPrefix(request.URL(), "data:") || strings.HasSuffix(request.URL(), "/favicon.ico") {
		return nil
	}
	return p.tabOf(frame.Page())
}

func (t *Tab) isMainNavigation(request playwright.Request) bool {
	return request.IsNavigationRequest() && request.Frame().ParentFrame() == nil
}

func (t *Tab) requestFailed(request playwright.Request) {
	said := "failed"
	if err := request.Failure(); err != nil {
		said = err.Error()
	}
	if strings.HasSuffix(said, "ERR_ABORTED") {
		t.log.endRequest(request, "cancelled", false)
		if t.isMainNavigation(request) {
			t.navigationEnded(t.secrets.Mask(request.URL()))
		}
		return
	}
	cause := t.profile.failureAt(request.URL())
	if cause == nil {
		cause = t.log.refusalOf(request.URL())
	}
	failure, refused := explainFailure(said, cause), fault.Is(cause, fault.Blocked)
	if refused {
		failure = "refused: " + fault.From(cause).Message
	}
	t.log.endRequest(request, failure, refused)
	address := t.secrets.Mask(request.URL())
	t.log.tell("request", event.Event{Kind: event.RequestFailed, URL: address, Text: fmt.Sprintf("request failed: %s %s · %s", request.Method(), shortURL(address, t.Info().URL), failure)})
}

// shortURL leaves out the origin where it is the page's own.
func shortURL(address, page string) string {
	if parsed, err := url.Parse(page); err == nil && parsed.Host != "" {
		if path, ok := strings.CutPrefix(address, parsed.Scheme+"://"+parsed.Host+"/"); ok {
			address = "/" + path
		}
	}
	return words.Clip(address, 120)
}

func kindIndex(isError bool) int {
	if isError {
		return 1
	}
	return 0
}

func (l *eventLog) addConsole(level, text string) {
	text = l.secrets.Mask(text)
	isError := level == "error" || level == "uncaught" || level == "assert"
	if level == "uncaught" {
		l.tell("console", event.Event{Kind: event.Uncaught, Text: "uncaught: " + words.Line(text, newsChars)})
	} else if isError {
		l.tell("console", event.Event{Kind: event.ConsoleError, Text: "console error: " + words.Line(text, newsChars)})
	}
	text = level + ": " + words.Clip(text, consoleChars)
	l.mu.Lock()
	defer l.mu.Unlock()
	if repeated := l.console[text]; repeated != nil {
		repeated.Count++
		return
	}
	if l.console == nil {
		l.console = map[string]*LogEntry{}
	}
	l.order++
	l.console[text] = &LogEntry{Text: text, Count: 1, Error: isError, order: l.order}
	recent := &l.recent[kindIndex(isError)]
	if *recent = append(*recent, text); len(*recent) > keptOfAKind {
		delete(l.console, (*recent)[0])
		*recent = (*recent)[1:]
		l.dropped++
	}
}

func (l *eventLog) addUncaught(err error) {
	text := err.Error()
	if thrown, ok := errors.AsType[*playwright.Error](err); ok {
		text = words.Join(": ", thrown.Name, thrown.Message)
		if _, frames, found := strings.Cut(thrown.Stack, "\n    at "); found {
			place, _, _ := strings.Cut(frames, "\n")
			text += " at " + place
		}
	}
	l.addConsole("uncaught", text)
}

func (l *eventLog) addRequest(request playwright.Request) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.open == nil {
		l.open = map[playwright.Request]*requestRecord{}
	}
	l.count++
	record := &requestRecord{number: l.count, request: request, began: time.Now(), url: l.secrets.Mask(request.URL())}
	l.open[request] = record
	l.keep(record, false)
}

// keep files a request among the latest of all, or among the latest that failed.
func (l *eventLog) keep(record *requestRecord, failed bool) {
	kept := &l.requests[kindIndex(failed)]
	if *kept = append(*kept, record); len(*kept) > keptOfAKind {
		delete(l.open, (*kept)[0].request)
		*kept = (*kept)[1:]
	}
}

func (l *eventLog) addResponse(response playwright.Response, isPage bool, pageURL string) {
	request := response.Request()
	l.mu.Lock()
	if record := l.open[request]; record != nil {
		if record.status = response.Status(); record.failed() {
			l.keep(record, true)
		}
	}
	l.mu.Unlock()
	// A page's own status is in its heading.
	if response.Status() >= 400 && !isPage {
		address := l.secrets.Mask(request.URL())
		l.tell("request", event.Event{Kind: event.RequestFailed, URL: address, Status: response.Status(), Text: fmt.Sprintf("request failed: %s %s · %d", request.Method(), shortURL(address, pageURL), response.Status())})
	}
}

func (l *eventLog) endRequest(request playwright.Request, failure string, refused bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	record := l.open[request]
	if record == nil {
		return
	}
	delete(l.open, request)
	wasFailed := record.failed()
	record.failure, record.refused, record.done, record.ended = failure, refused, true, time.Now()
	if record.failed() && !wasFailed {
		l.keep(record, true)
	}
}

func (l *eventLog) refuse(address string, refusal error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.refusals == nil || len(l.refusals) > keptOfAKind {
		l.refusals = map[string]error{}
	}
	l.refusals[address] = refusal
}

func (l *eventLog) refusalOf(address string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.refusals[address]
}

// outcomeOf says what became of the latest request for a URL.
func (l *eventLog) outcomeOf(address string) string {
	address, _, _ = strings.Cut(address, "#")
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, record := range slices.Backward(l.requests[0]) {
		if record.url == address && record.status >= 400 {
			return fmt.Sprintf("the server answered %d with no page", record.status)
		} else if record.url == address && record.done {
			return record.outcome()
		}
	}
	return "the browser shows its error page"
}

// loading lists the code and frames that are still being fetched since a moment. The page's
// own tracker sees neither.
func (l *eventLog) loading(since time.Time, pageURL string) event.Pending {
	l.mu.Lock()
	defer l.mu.Unlock()
	var labels event.Pending
	for request, record := range l.open {
		kind := request.ResourceType()
		if record.began.After(since) && (kind == "script" || kind == "stylesheet" || kind == "document") {
			labels = append(labels, event.Work{Kind: event.Request, Text: "GET " + shortURL(record.url, pageURL)})
		}
	}
	return labels.Sorted()
}

// writes lists the requests since a moment that may have changed something on a server.
func (l *eventLog) writes(since time.Time, pageURL string) []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	var labels []string
	for _, record := range l.requests[0] {
		method := record.request.Method()
		label := fmt.Sprintf("%s %s (%s)", method, shortURL(record.url, pageURL), record.outcome())
		if record.began.After(since) && method != "GET" && record.request.ResourceType() != "ping" && !slices.Contains(labels, label) {
			labels = append(labels, label)
		}
	}
	return labels
}

// failedFetch names the latest request for data that has failed since a moment, or nothing.
func (l *eventLog) failedFetch(since time.Time, pageURL string) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, record := range slices.Backward(l.requests[1]) {
		if kind := record.request.ResourceType(); record.began.After(since) && !record.refused && (kind == "fetch" || kind == "xhr") {
			return fmt.Sprintf("%s %s · %s", record.request.Method(), shortURL(record.url, pageURL), record.outcome())
		}
	}
	return ""
}

func (l *eventLog) tell(kind string, news event.Event) {
	l.mu.Lock()
	defer l.mu.Unlock()
	ofKind := 0
	for at, item := range l.news {
		if item.Text == news.Text {
			l.news[at].Repeats++
			return
		}
		if item.kind == kind {
			ofKind++
		}
	}
	if ofKind < newsOfAKind || (kind == "" && ofKind < 5*newsOfAKind) {
		l.news = append(l.news, newsItem{kind, news})
		return
	}
	if l.unlisted == nil {
		l.unlisted = map[string]int{}
	}
	l.unlisted[kind]++
}

func (l *eventLog) takeNews() event.List {
	l.mu.Lock()
	defer l.mu.Unlock()
	var lines event.List
	for _, item := range l.news {
		lines = append(lines, item.Event)
	}
	for _, kind := range [][2]string{{"request", "failed request"}, {"console", "console error"}, {"", "event"}} {
		if more := l.unlisted[kind[0]]; more > 0 {
			lines = append(lines, event.Event{Kind: event.Omitted, Text: "… " + words.Count(more, "more "+kind[1])})
		}
	}
	l.news, l.unlisted = nil, nil
	return lines
}
