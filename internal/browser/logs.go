package browser

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/mxschmitt/playwright-go"

	"qz/internal/fault"
	"qz/internal/words"
	"qz/policy"
)

const bodyPatience = 3 * time.Second

var (
	credentialHeader = regexp.MustCompile(`(?i)cookie|authorization|api-?key|token|secret`)
	// passwordField finds a password in a form's body, plain or multipart, or in JSON.
	passwordField = regexp.MustCompile(`(?i)((?:^|&)[^=&\s]*(?:pass|pwd)[^=&\s]*=)[^&]*|("[^"]*(?:pass|pwd)[^"]*"\s*:\s*)"(?:[^"\\]|\\.)*"|` +
		`(name="[^"]*(?:pass|pwd)[^"]*"\r\n\r\n)[^\r]*`)
)

// Console returns the tab's console messages, oldest first, and how many older ones are no longer kept.
func (t *Tab) Console() (entries []LogEntry, dropped int) {
	l := &t.log
	l.mu.Lock()
	defer l.mu.Unlock()
	for entry := range maps.Values(l.console) {
		entries = append(entries, *entry)
	}
	slices.SortFunc(entries, func(a, b LogEntry) int { return cmp.Compare(a.order, b.order) })
	return entries, l.dropped
}

func (l *eventLog) records() []requestRecord {
	l.mu.Lock()
	defer l.mu.Unlock()
	var records []requestRecord
	for _, record := range slices.Concat(l.requests[0], l.requests[1]) {
		records = append(records, *record)
	}
	slices.SortFunc(records, func(a, b requestRecord) int { return cmp.Compare(a.number, b.number) })
	return slices.CompactFunc(records, func(a, b requestRecord) bool { return a.number == b.number })
}

// Requests is Console for the network. A repeated request has the number of its latest.
func (t *Tab) Requests(refusedOnly bool) (entries []LogEntry, dropped int) {
	records, page := t.log.records(), t.Info().URL
	places := map[string]int{}
	for _, record := range records {
		if refusedOnly && !record.refused {
			continue
		}
		text := fmt.Sprintf("%s %s · %s", record.request.Method(), shortURL(record.url, page), record.outcome())
		if at, repeated := places[text]; repeated {
			entries[at].Count++
			entries[at].Request = record.number
			continue
		}
		places[text] = len(entries)
		entries = append(entries, LogEntry{Request: record.number, Text: text, Count: 1, Error: record.failed()})
	}
	if len(records) > 0 && !refusedOnly {
		dropped = records[len(records)-1].number - len(records)
	}
	t.log.mu.Lock()
	defer t.log.mu.Unlock()
	for _, stray := range t.log.strays {
		entries = append(entries, stray.LogEntry)
	}
	return entries, dropped
}

// Exchange is one request in full, less its credentials.
type Exchange struct {
	Method          string            `json:"method"`
	URL             string            `json:"url"`
	Outcome         string            `json:"outcome"`
	RequestHeaders  map[string]string `json:"requestHeaders"`
	RequestBody     string            `json:"requestBody,omitempty"`
	ResponseHeaders map[string]string `json:"responseHeaders,omitempty"`
	ResponseBody    string            `json:"responseBody,omitempty"`
}

// Exchange returns the request with a number from Requests.
func (t *Tab) Exchange(ctx context.Context, number int) (*Exchange, error) {
	records := t.log.records()
	at := slices.IndexFunc(records, func(record requestRecord) bool { return record.number == number })
	if at < 0 {
		return nil, fault.New(fault.InvalidArguments, "%s has no request %d.", t.ID, number).Advise("logs kind=network lists the numbers.")
	}
	record := records[at]
	ctx, cancel := context.WithDeadline(ctx, limitWithin(ctx, bodyPatience))
	defer cancel()
	request := record.request
	exchange := &Exchange{Method: request.Method(), URL: record.url, Outcome: record.outcome(), RequestHeaders: withoutCredentials(request.Headers())}
	defer exchange.mask(t.secrets)
	if sent, err := request.PostDataBuffer(); err == nil {
		exchange.RequestBody = passwordField.ReplaceAllString(t.secrets.Mask(bodyText(sent)), "$1$2$3(hidden)")
	}
	if record.status == 0 {
		return exchange, nil
	}
	exchange.ResponseBody = "(the browser no longer has the body, or it has not ended)"
	response, err := await(ctx, request.Response)
	if err != nil || response == nil {
		return exchange, nil // What is known of the request is still worth having.
	}
	exchange.complete(ctx, request, response, record.done)
	return exchange, nil
}

func (e *Exchange) mask(secrets *policy.Secrets) {
	e.ResponseBody = secrets.Mask(e.ResponseBody)
	for _, headers := range []map[string]string{e.RequestHeaders, e.ResponseHeaders} {
		for name, value := range headers {
			headers[name] = secrets.Mask(value)
		}
	}
}

// Hide takes a value out of the request's body, where it is a JSON string or a part of its own.
func (e *Exchange) Hide(value string) {
	e.RequestBody = strings.NewReplacer(strconv.Quote(value), `"(hidden)"`, "\r\n"+value+"\r\n", "\r\n(hidden)\r\n").Replace(e.RequestBody)
}

func (e *Exchange) complete(ctx context.Context, request playwright.Request, response playwright.Response, ended bool) {
	e.ResponseHeaders = withoutCredentials(response.Headers())
	if all, err := await(ctx, request.AllHeaders); err == nil {
		e.RequestHeaders = withoutCredentials(all)
	}
	if all, err := await(ctx, response.AllHeaders); err == nil {
		e.ResponseHeaders = withoutCredentials(all)
	}
	if ended {
		if body, err := await(ctx, response.Body); err == nil {
			e.ResponseBody = bodyText(body)
		}
	}
}

func withoutCredentials(headers map[string]string) map[string]string {
	shown := map[string]string{}
	for name, value := range headers {
		if credentialHeader.MatchString(name) {
			value = "(hidden)"
		}
		if name != "proxy-connection" {
			shown[name] = value
		}
	}
	return shown
}

func bodyText(body []byte) string {
	if !utf8.Valid(body) || slices.Contains(body, 0) {
		return "(" + words.Count(len(body), "byte") + " that are not text)"
	}
	return string(body)
}
