package netlog

import (
	"bytes"
	"context"
	"strings"

	"github.com/tmaxmax/go-sse"
)

// mostStreams is how many of a page's latest streams are read.
const mostStreams = 10

// MarkStream notes the content type of a response, if it is that of a stream of messages.
func (l *Log) MarkStream(source Source, contentType string) {
	if !strings.Contains(contentType, "event-stream") && !strings.Contains(contentType, "ndjson") {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	// The page's tracker has the messages of an EventSource.
	if answered := l.requests.open[source]; answered != nil && answered.Type != "eventsource" {
		answered.streamType = contentType
	}
}

// FetchedStreams returns the messages of the streams that the present page has read with fetch or XHR. The browser
// hands over such a stream only once it has ended.
func (l *Log) FetchedStreams(ctx context.Context, pageURL string) []Entry {
	var streams []record
	page := l.Page()
	for _, each := range l.records() {
		if each.streamType != "" && each.page == page {
			streams = append(streams, each)
		}
	}
	var entries []Entry
	for _, stream := range streams[max(0, len(streams)-mostStreams):] {
		add := func(direction Direction, data string) {
			entries = append(entries, l.TrafficEntry(Traffic{stream.URL, direction, data, stream.began}, pageURL))
		}
		if !stream.hasEnded() {
			add(Opened, "(a fetched stream, whose messages can be read once it has ended)")
			continue
		}
		contents := stream.Source.Contents(ctx, true, true)
		if !contents.HasResponseBody {
			add(Closed, "(a fetched stream, whose messages the browser did not keep)")
			continue
		}
		messages := streamMessages(contents.ResponseBody, stream.streamType)
		for _, message := range messages[max(0, len(messages)-mostKept):] {
			add(Received, message)
		}
	}
	return entries
}

func streamMessages(body []byte, contentType string) (messages []string) {
	if !strings.Contains(contentType, "event-stream") {
		return strings.FieldsFunc(BodyText(body), func(r rune) bool { return r == '\n' || r == '\r' })
	}
	for event, err := range sse.Read(bytes.NewReader(body), &sse.ReadConfig{MaxEventSize: len(body) + 1}) {
		if err != nil {
			return append(messages, "(the rest is not a whole message)")
		}
		messages = append(messages, NamedEvent(event.Type, event.Data))
	}
	return messages
}

// NamedEvent returns a stream's message with its name, unless that is the usual one.
func NamedEvent(name, data string) string {
	if name == "" || name == "message" {
		return data
	}
	return "(" + name + ") " + data
}
