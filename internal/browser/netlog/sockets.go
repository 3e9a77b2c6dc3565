package netlog

import (
	"strings"
	"time"

	"qz/internal/words"
)

// Direction says what happened on a socket or stream.
type Direction string

// The directions, as a list shows them.
const (
	Opened   Direction = "opened"
	Sent     Direction = "sent"
	Received Direction = "received"
	Failed   Direction = "failed"
	Closed   Direction = "closed"
)

// Traffic is one event on a WebSocket or an event stream.
type Traffic struct {
	URL       string
	Direction Direction
	Data      string
	Time      time.Time
}

type traffic struct {
	Traffic
	page, count int
}

type sockets struct {
	all     latest[*traffic]
	dropped int
}

// TrafficEntry returns the entry for an event, with secrets and passwords hidden.
func (l *Log) TrafficEntry(event Traffic, pageURL string) Entry {
	// A query often holds the socket's token.
	address, _, _ := strings.Cut(event.URL, "?")
	if rest, isSocket := strings.CutPrefix(address, "ws"); isSocket {
		if short := ShortURL("http"+rest, pageURL); strings.HasPrefix(short, "/") {
			address = short
		}
	}
	data := passwordField.ReplaceAllString(l.Mask(keptOf(event.Data)), "$1$2$3(hidden)")
	text := words.Join(": ", l.Mask(ShortURL(address, pageURL))+" "+string(event.Direction), words.Clip(data, listedChars))
	return Entry{Text: text, Count: 1, Error: event.Direction == Failed, Time: event.Time}
}

// keptOf cuts a message. A secret that this cuts through is beyond what is shown.
func keptOf(data string) string {
	kept, _ := words.Split(data, keptChars)
	return strings.Clone(kept)
}

// AddTraffic adds an event of a WebSocket. A socket may be busy, so nothing is masked until it is asked for.
func (l *Log) AddTraffic(event Traffic) {
	event.Data = keptOf(event.Data)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.untaken.addTraffic(event)
	s := &l.sockets
	if len(s.all) > 0 {
		last := s.all[len(s.all)-1]
		if last.URL == event.URL && last.Direction == event.Direction && last.Data == event.Data && last.page == l.page {
			last.count++
			return
		}
	}
	if _, wasFull := s.all.add(&traffic{event, l.page, 1}); wasFull {
		s.dropped++
	}
}

// SocketTraffic returns the events of WebSockets, oldest first, and how many older ones are no longer kept.
func (l *Log) SocketTraffic(pageURL string) (entries []Entry, dropped int) {
	l.mu.Lock()
	var events []traffic
	for _, each := range l.sockets.all {
		events = append(events, *each)
	}
	page, dropped := l.page, l.sockets.dropped
	l.mu.Unlock()
	for _, each := range events {
		entry := l.TrafficEntry(each.Traffic, pageURL)
		entry.Count, entry.Earlier = each.count, each.page != page
		entries = append(entries, entry)
	}
	return entries, dropped
}
