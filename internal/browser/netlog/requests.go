package netlog

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"qz/internal/passwords"
	"qz/internal/words"
)

// Request is what is known of a request as it begins.
type Request struct {
	// Source tells the request from all others.
	Source      Source
	Method, URL string
	// Type is what the page wants it for: "document", "script", "fetch" and so on.
	Type string
	// IsPage is true for the request that loads the tab's main frame.
	IsPage bool
}

// Ending says how a request ended. The zero value is for one whose response arrived whole.
type Ending struct {
	// Cancelled is true if the page or the browser no longer wanted it, which is no failure.
	Cancelled bool
	// Failure says why it failed.
	Failure string
	// Refused is true if the failure is that qz did not let it through.
	Refused bool
}

type record struct {
	Request
	Ending
	place          string
	number, status int
	began, ended   time.Time
	// page is the number of the page that sent it, or that it loaded.
	page int
	// streamType is the content type of a response that is a stream of messages.
	streamType string
	// isHandedOver is true for a request whose end the browser does not report to the page.
	isHandedOver bool
	// Mocked is true if a mock answered it.
	Mocked bool
}

type requests struct {
	count       int
	all, failed latest[*record]
	open        map[Source]*record
}

func (r *record) hasEnded() bool { return !r.ended.IsZero() }

func (r *record) hasFailed() bool { return r.status >= http.StatusBadRequest || r.Failure != "" }

// outcome is the request's status or, if that does not say how it ended, a few words.
func (r *record) outcome() string {
	switch {
	case r.status >= http.StatusBadRequest || (r.status > 0 && r.Failure == ""):
		return strconv.Itoa(r.status)
	case r.Failure != "":
		return r.Failure
	case r.Cancelled:
		return "cancelled"
	case r.isHandedOver:
		return "loaded by a shared worker"
	}
	return "pending"
}

func (r *record) line(pageURL string) string {
	line := fmt.Sprintf("%s %s · %s", r.Method, ShortURL(r.URL, pageURL), r.outcome())
	if r.Mocked {
		return line + " (mocked)"
	}
	return line
}

// ShortURL leaves out the origin if it is the page's own.
func ShortURL(address, pageURL string) string {
	if page, err := url.Parse(pageURL); err == nil && page.Host != "" {
		if path, ok := strings.CutPrefix(address, page.Scheme+"://"+page.Host+"/"); ok {
			address = "/" + path
		}
	}
	return words.Clip(address, 120)
}

// AddRequest adds a request that has just begun.
func (l *Log) AddRequest(request Request) {
	place := placeOf(request.URL)
	request.URL = l.secrets.Mask(passwords.StripURL(request.URL))
	l.mu.Lock()
	defer l.mu.Unlock()
	l.requests.count++
	added := &record{Request: request, place: place, number: l.requests.count, page: l.page, began: time.Now()}
	l.requests.open[request.Source] = added
	l.requests.keepIn(&l.requests.all, added)
	l.untaken.addRequest(added)
}

func (r *requests) keepIn(list *latest[*record], added *record) {
	if oldest, wasFull := list.add(added); wasFull {
		delete(r.open, oldest.Source)
	}
}

// SetStatus records the HTTP status of a request's response.
func (l *Log) SetStatus(source Source, status int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	answered := l.requests.open[source]
	if answered == nil {
		return
	}
	answered.status = status
	l.untaken.addAnswer(answered)
	if answered.hasFailed() {
		l.requests.keepIn(&l.requests.failed, answered)
	}
}

// MarkMocked records that a mock has answered a request which has not ended yet.
func (l *Log) MarkMocked(source Source) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if answered := l.requests.open[source]; answered != nil {
		answered.Mocked = true
	}
}

// EndRequest records how a request ended.
func (l *Log) EndRequest(source Source, ending Ending) {
	l.mu.Lock()
	defer l.mu.Unlock()
	ended := l.requests.open[source]
	if ended == nil {
		return
	}
	delete(l.requests.open, source)
	hadFailed := ended.hasFailed()
	ended.Ending = ending
	ended.ended = time.Now()
	if ended.hasFailed() && !hadFailed {
		l.requests.keepIn(&l.requests.failed, ended)
	}
}

// MarkSharedWorkers marks the requests for the scripts of shared workers, which the browser leaves open for ever.
func (l *Log) MarkSharedWorkers(addresses []string) {
	for _, address := range addresses {
		address, _, _ = strings.Cut(l.secrets.Mask(passwords.StripURL(address)), "#")
		l.mu.Lock()
		for _, each := range l.requests.open {
			each.isHandedOver = each.isHandedOver || (each.URL == address && each.status == 0)
		}
		l.mu.Unlock()
	}
}

// records returns a copy of each request that is still kept, oldest first.
func (l *Log) records() []record {
	l.mu.Lock()
	defer l.mu.Unlock()
	var records []record
	for _, each := range slices.Concat(l.requests.all, l.requests.failed) {
		records = append(records, *each)
	}
	slices.SortFunc(records, func(a, b record) int { return cmp.Compare(a.number, b.number) })
	return slices.CompactFunc(records, func(a, b record) bool { return a.number == b.number })
}
