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
	Entry
	page int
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
	// Masking is slow, and sockets may be busy. A secret that this cuts through is beyond what is shown.
	data, _ := words.Split(event.Data, keptChars)
	data = passwordField.ReplaceAllString(l.mask(data), "$1$2$3(hidden)")
	text := words.Join(": ", l.mask(ShortURL(address, pageURL))+" "+string(event.Direction), words.Clip(data, listedChars))
	return Entry{Text: text, Count: 1, Error: event.Direction == Failed, Time: event.Time}
}

// AddTraffic adds an event of a WebSocket.
func (l *Log) AddTraffic(event Traffic, pageURL string) {
	entry := l.TrafficEntry(event, pageURL)
	l.mu.Lock()
	defer l.mu.Unlock()
	s := &l.sockets
	if last := len(s.all) - 1; last >= 0 && s.all[last].Text == entry.Text && s.all[last].page == l.page {
		s.all[last].Count++
	} else if _, wasFull := s.all.add(&traffic{Entry: entry, page: l.page}); wasFull {
		s.dropped++
	}
}

// SocketTraffic returns the events of WebSockets, oldest first, and how many older ones are no longer kept.
func (l *Log) SocketTraffic() (entries []Entry, dropped int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, each := range l.sockets.all {
		entry := each.Entry
		entry.Earlier = each.page != l.page
		entries = append(entries, entry)
	}
	return entries, l.sockets.dropped
}
