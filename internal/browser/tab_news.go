package browser

import (
	"slices"
	"sync"

	"qz/internal/browser/event"
	"qz/internal/words"
)

// newsGroup is a group of event kinds that share a limit, so that a noisy page cannot fill a result.
type newsGroup struct {
	noun  string
	limit int
}

var (
	requestNews = newsGroup{"failed request", 4}
	consoleNews = newsGroup{"console error", 4}
	mockNews    = newsGroup{"mocked request", 4}
	otherNews   = newsGroup{"event", 20}
)

func groupOf(kind event.Kind) newsGroup {
	switch kind {
	case event.RequestFailed, event.RequestRefused:
		return requestNews
	case event.ConsoleError, event.Uncaught:
		return consoleNews
	case event.Mocked:
		return mockNews
	default:
		return otherNews
	}
}

// news holds the events that the tab's next result will report.
type news struct {
	mu      sync.Mutex
	events  event.List
	omitted map[newsGroup]int
}

func (n *news) add(added event.Event) {
	n.mu.Lock()
	defer n.mu.Unlock()
	group, inGroup := groupOf(added.Kind), 0
	for i, earlier := range n.events {
		if earlier.Text == added.Text {
			n.events[i].Repeats++
			return
		}
		if groupOf(earlier.Kind) == group {
			inGroup++
		}
	}
	if inGroup < group.limit {
		n.events = append(n.events, added)
		return
	}
	if n.omitted == nil {
		n.omitted = map[newsGroup]int{}
	}
	n.omitted[group]++
}

// remove takes back an event that no result has reported yet.
func (n *news) remove(outdated event.Event) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.events = slices.DeleteFunc(n.events, func(each event.Event) bool { return each.Text == outdated.Text })
}

func (n *news) isEmpty() bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return len(n.events) == 0
}

func (n *news) take() event.List {
	n.mu.Lock()
	defer n.mu.Unlock()
	events := n.events
	for _, group := range []newsGroup{requestNews, consoleNews, mockNews, otherNews} {
		if more := n.omitted[group]; more > 0 {
			events = append(events, event.Event{Kind: event.Omitted, Text: "… " + words.Count(more, "more "+group.noun)})
		}
	}
	n.events, n.omitted = nil, nil
	return events
}

// place is a URL in one of a tab's documents.
type place struct {
	document int
	url      string
}

// markPlaceReported records that the agent knows where the tab is now. `moved` is true if it knew of another place.
func (t *Tab) markPlaceReported() (url string, moved bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	now := place{t.nav.documents, t.url}
	moved = t.reported != now && t.reported != place{}
	t.reported = now
	return now.url, moved
}

// TakeEvents returns what has happened in the tab that no result has reported yet.
func (t *Tab) TakeEvents() event.List {
	var events event.List
	if url, moved := t.markPlaceReported(); moved {
		events = append(events, event.Event{Kind: event.Navigated, URL: url, Text: "navigated to " + words.Clip(url, 300)})
	}
	for _, popup := range t.takePopups() {
		events = append(events, popup.announcement(popup.viewFromInfo()))
	}
	return append(events, t.news.take()...)
}

// News is TakeEvents as lines of text.
func (t *Tab) News() []string { return t.TakeEvents().Lines() }

// takeEventsAndDialog is TakeEvents, and the dialog if one is open.
func (t *Tab) takeEventsAndDialog() event.List {
	dialog := t.Dialog()
	events := t.TakeEvents()
	if dialog != nil {
		events = append(events, event.Event{Kind: event.Dialog, Text: dialog.String()})
	}
	return events
}
