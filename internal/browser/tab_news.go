package browser

import (
	"maps"
	"slices"
	"strconv"
	"sync"

	"qz/internal/browser/event"
	"qz/internal/browser/netlog"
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
	items   []newsItem
	omitted map[newsGroup]int
}

type newsItem struct {
	event.Event
	// message is the log's number of an error, whose text is final only once its source has been found.
	message int
	// likeness is the same for items that repeat each other.
	likeness string
}

func (n *news) add(added event.Event) { n.addItem(newsItem{Event: added, likeness: added.Text}) }

func (n *news) addError(message netlog.Message) {
	n.addItem(newsItem{errorEvent(message), message.Number, "message " + strconv.Itoa(message.Number)})
}

func (n *news) addItem(added newsItem) {
	n.mu.Lock()
	defer n.mu.Unlock()
	group, inGroup := groupOf(added.Kind), 0
	for i, earlier := range n.items {
		if earlier.likeness == added.likeness {
			n.items[i].Repeats++
			return
		}
		if groupOf(earlier.Kind) == group {
			inGroup++
		}
	}
	// Errors may turn out to repeat each other once they are traced, so their limit is applied when they are taken.
	if inGroup < group.limit || (added.message > 0 && inGroup < mostUntraced) {
		n.items = append(n.items, added)
		return
	}
	if n.omitted == nil {
		n.omitted = map[newsGroup]int{}
	}
	n.omitted[group]++
}

// insertBeforeErrors puts an event before the errors that the log has after a number.
func (n *news) insertBeforeErrors(number int, added event.Event) {
	n.mu.Lock()
	defer n.mu.Unlock()
	at := slices.IndexFunc(n.items, func(each newsItem) bool { return number > 0 && each.message > number })
	if at < 0 {
		at = len(n.items)
	}
	n.items = slices.Insert(n.items, at, newsItem{Event: added})
}

// remove takes back an event that no result has reported yet.
func (n *news) remove(outdated event.Event) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.items = slices.DeleteFunc(n.items, func(each newsItem) bool { return each.Text == outdated.Text })
}

// removeErrors takes back the errors whose numbers in the log pass a test.
func (n *news) removeErrors(isOutdated func(number int) bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.items = slices.DeleteFunc(n.items, func(each newsItem) bool { return each.message > 0 && isOutdated(each.message) })
}

func (n *news) isEmpty() bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return len(n.items) == 0
}

func (n *news) take() (items []newsItem, omitted map[newsGroup]int) {
	n.mu.Lock()
	defer n.mu.Unlock()
	items, omitted = n.items, map[newsGroup]int{}
	maps.Copy(omitted, n.omitted)
	n.items, n.omitted = nil, nil
	return items, omitted
}

// takeNews returns the tab's news, with the source of each error.
func (t *Tab) takeNews() event.List { return t.eventsOf(t.news.take()) }

func (t *Tab) eventsOf(items []newsItem, omitted map[newsGroup]int) (events event.List) {
	errors := 0
	for _, item := range items {
		if item.message > 0 {
			// An error that will only be counted is not waited for.
			if errors < consoleNews.limit {
				t.awaitTraces(item.message)
			}
			if message, isKept := t.log.Message(item.message); isKept {
				item.Text = errorEvent(message).Text
			}
		}
		at := slices.IndexFunc(events, func(each event.Event) bool { return each.Text == item.Text })
		switch {
		case at >= 0:
			events[at].Repeats += item.Repeats + 1
		case item.message == 0:
			events = append(events, item.Event)
		case errors < consoleNews.limit:
			errors++
			events = append(events, item.Event)
		default:
			omitted[consoleNews]++
		}
	}
	for _, group := range []newsGroup{requestNews, consoleNews, otherNews} {
		if more := omitted[group]; more > 0 {
			events = append(events, event.Event{Kind: event.Omitted, Text: "… " + words.Count(more, "more "+group.noun)})
		}
	}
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

// markReloadReported records that the agent knows of the present page, if that has the URL that it last heard of.
func (t *Tab) markReloadReported() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.reported.url == t.url {
		t.reported.document = t.nav.documents
	}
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
	return append(events, t.takeNews()...)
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
