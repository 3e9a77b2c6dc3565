package netlog

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"qz/internal/words"
)

var (
	credentialHeader = regexp.MustCompile(`(?i)cookie|authorization|api-?key|token|secret`)
	// passwordField finds a password in a URL-encoded form, in JSON, or in a multipart form.
	passwordField = regexp.MustCompile(`(?i)((?:^|&)[^=&\s]*(?:pass|pwd)[^=&\s]*=)[^&]*|` +
		`("[^"]*(?:pass|pwd)[^"]*"\s*:\s*)"(?:[^"\\]|\\.)*"|` +
		`(name="[^"]*(?:pass|pwd)[^"]*"\r\n\r\n)[^\r]*`)
)

// Source is a request in the browser, which keeps its headers and bodies. It must be comparable.
type Source interface {
	Contents(ctx context.Context, answered, ended bool) Contents
	Cost(ctx context.Context) Cost
}

// Contents are the headers and bodies of a request and its response, with nothing masked.
type Contents struct {
	RequestHeaders, ResponseHeaders map[string]string
	RequestBody, ResponseBody       []byte
	HasResponseBody                 bool
}

// Exchange is one request and its response in full, without their credentials.
type Exchange struct {
	Method          string            `json:"method"`
	URL             string            `json:"url"`
	Outcome         string            `json:"outcome"`
	RequestHeaders  map[string]string `json:"requestHeaders"`
	RequestBody     string            `json:"requestBody,omitempty"`
	ResponseHeaders map[string]string `json:"responseHeaders,omitempty"`
	ResponseBody    string            `json:"responseBody,omitempty"`
}

// Exchange returns the request that has a number from Requests, or nil if the log does not have it.
func (l *Log) Exchange(ctx context.Context, number int) *Exchange {
	records := l.records()
	i := slices.IndexFunc(records, func(each record) bool { return each.number == number })
	if i < 0 {
		return nil
	}
	found := records[i]
	contents := found.Source.Contents(ctx, found.status > 0, found.hasEnded())
	sent := l.Mask(BodyText(contents.RequestBody))
	exchange := &Exchange{
		Method:          found.Method,
		URL:             found.URL,
		Outcome:         found.outcome(),
		RequestHeaders:  l.withoutCredentials(contents.RequestHeaders),
		RequestBody:     passwordField.ReplaceAllString(sent, "$1$2$3(hidden)"),
		ResponseHeaders: l.withoutCredentials(contents.ResponseHeaders),
	}
	if contents.HasResponseBody {
		exchange.ResponseBody = l.Mask(BodyText(contents.ResponseBody))
	} else if found.status > 0 {
		exchange.ResponseBody = "(the browser no longer has the body, or it has not ended)"
	}
	return exchange
}

// Hide takes a value out of the request's body, where it is a JSON string or a whole part of a multipart form.
func (e *Exchange) Hide(value string) {
	hider := strings.NewReplacer(strconv.Quote(value), `"(hidden)"`, "\r\n"+value+"\r\n", "\r\n(hidden)\r\n")
	e.RequestBody = hider.Replace(e.RequestBody)
}

func (l *Log) withoutCredentials(headers map[string]string) map[string]string {
	shown := map[string]string{}
	for name, value := range headers {
		switch {
		case name == "proxy-connection":
		case credentialHeader.MatchString(name):
			shown[name] = "(hidden)"
		default:
			shown[name] = l.Mask(value)
		}
	}
	return shown
}

// BodyText returns a body, or its size if it is not text.
func BodyText(body []byte) string {
	if !utf8.Valid(body) || slices.Contains(body, 0) {
		return "(" + words.Count(len(body), "byte") + " that are not text)"
	}
	return string(body)
}
