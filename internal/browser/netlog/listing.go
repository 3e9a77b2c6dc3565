package netlog

import (
	"context"
	"net/http"
	"slices"
	"sync"
)

// apiTypes are the kinds of request that carry an app's data, as opposed to its code, styles and pictures.
var apiTypes = []string{"document", "fetch", "xhr", "eventsource", "ping"}

// Cost is what a request took.
type Cost struct{ Milliseconds, Bytes int }

// Requests returns the requests, oldest first, and how many older ones are no longer kept. A request that was
// repeated has the number of its latest repeat.
func (l *Log) Requests(pageURL string, refusedOnly bool) (entries []Entry, dropped int) {
	records, page := l.records(), l.Page()
	type likeness struct {
		text string
		page int
	}
	indexes := map[likeness][]int{}
	for _, each := range records {
		if refusedOnly && !each.Refused {
			continue
		}
		like := likeness{each.line(pageURL), each.page}
		// Writes that look the same may have sent different things.
		if same := indexes[like]; len(same) >= listedRepeats || (len(same) > 0 && each.Method == http.MethodGet) {
			repeated := &entries[same[len(same)-1]]
			repeated.Count++
			repeated.Request = each.number
			continue
		}
		indexes[like] = append(indexes[like], len(entries))
		entries = append(entries, Entry{
			Request: each.number,
			Text:    like.text,
			Count:   1,
			Error:   each.hasFailed(),
			Earlier: each.page != page,
			IsAsset: !slices.Contains(apiTypes, each.Type),
		})
	}
	if len(records) > 0 && !refusedOnly {
		dropped = records[len(records)-1].number - len(records)
	}
	return append(entries, l.unmatchedRefusals()...), dropped
}

// AddCosts fills in the times and sizes of those entries that are finished requests.
func (l *Log) AddCosts(ctx context.Context, entries []Entry) {
	indexes := map[int]int{}
	for at, entry := range entries {
		indexes[entry.Request] = at
	}
	var asking sync.WaitGroup
	for _, each := range l.records() {
		if at, isListed := indexes[each.number]; isListed && each.hasEnded() && each.status > 0 {
			asking.Go(func() {
				cost := each.Source.Cost(ctx)
				entries[at].Milliseconds, entries[at].Bytes = cost.Milliseconds, cost.Bytes
			})
		}
	}
	asking.Wait()
}

// APIAddresses returns the addresses from which the present page has asked for data, without repeats.
func (l *Log) APIAddresses() []string {
	var addresses []string
	page := l.Page()
	for _, each := range l.records() {
		if each.page == page && slices.Contains(apiTypes, each.Type) && !slices.Contains(addresses, each.URL) {
			addresses = append(addresses, each.URL)
		}
	}
	return addresses
}

// ServerErrors describes the present page's requests that were answered with a 5xx, without repeats.
func (l *Log) ServerErrors(pageURL string) []string {
	var lines []string
	page := l.Page()
	for _, each := range l.records() {
		if each.page == page && each.status >= http.StatusInternalServerError {
			if line := each.line(pageURL); !slices.Contains(lines, line) {
				lines = append(lines, line)
			}
		}
	}
	return lines
}
