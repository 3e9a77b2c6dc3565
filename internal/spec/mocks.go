package spec

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"qz/internal/browser/mock"
	"qz/internal/store"
)

// AddMock is the Intent of a call that adds a mock. Mock is nil if the journal lacks the call's arguments.
type AddMock struct{ Mock *mock.Mock }

// ClearMocks is the Intent of a call that removes mocks. An empty field stands for any.
type ClearMocks struct{ URL, Method string }

// activeMock is a mock that has not been cleared, and the statement that added it.
type activeMock struct {
	*mock.Mock
	added *statement
}

// router returns the code for what mocks are added to. A mock answers in all of a session's tabs.
func (t *translator) router() string {
	first := slices.IndexFunc(t.Journal, func(entry store.Entry) bool { return entry.Tab != "" })
	isInOtherTab := func(entry store.Entry) bool { return entry.Tab != "" && entry.Tab != t.Journal[first].Tab }
	if slices.ContainsFunc(t.Journal, isInOtherTab) {
		return t.context()
	}
	return "page"
}

func (t *translator) addMock(intent AddMock) {
	if intent.Mock == nil {
		t.cannot("adds a mock that was too large for the journal")
		return
	}
	t.awaitPage()
	added := t.add(t.route(intent.Mock))
	// The newest route answers first. A mock with `times` must, so the new one goes before any that was just added.
	for at := len(t.statements) - 1; at > 0; at-- {
		isTimed := func(each activeMock) bool { return each.added == t.statements[at-1] && each.Times > 0 }
		if !slices.ContainsFunc(t.mocks, isTimed) {
			break
		}
		t.statements[at-1], t.statements[at] = added, t.statements[at-1]
	}
	t.mocks = append(t.mocks, activeMock{intent.Mock, added})
}

func (t *translator) route(m *mock.Mock) string {
	answer := object(
		onlyIf(m.Method != "", "method: "+quote(m.Method)),
		onlyIf(m.Times > 0, fmt.Sprint("times: ", m.Times)),
		onlyIf(m.Delay > 0, fmt.Sprintf("delay: %.0f", m.Delay*1000)),
		onlyIf(m.Abort, "abort: true"),
		onlyIf(!m.Abort, fmt.Sprint("status: ", m.Status)),
		t.bodyOf(m),
	)
	return await(t.router()+".route", t.urlsOf(m), call(t.helper("answerWith"), answer))
}

func (t *translator) bodyOf(m *mock.Mock) string {
	if m.Body == "" {
		return ""
	}
	contentType, _, _ := strings.Cut(m.Header("", nil).Get("Content-Type"), ";")
	body := t.literal(m.Body)
	if compact, err := json.Marshal(json.RawMessage(m.Body)); err == nil && strings.Contains(m.Body, "\n") {
		body = t.literal(string(compact))
	}
	return "contentType: " + quote(contentType) + ", body: " + body
}

func (t *translator) urlsOf(m *mock.Mock) string { return call(t.helper("urlLike"), t.address(m.URL)) }

func (t *translator) clearMocks(intent ClearMocks) {
	t.awaitPage()
	if intent == (ClearMocks{}) {
		t.mocks = nil
		t.add(await(t.router()+".unrouteAll", `{ behavior: "ignoreErrors" }`))
		return
	}
	var urls []string
	t.mocks = slices.DeleteFunc(t.mocks, func(each activeMock) bool {
		isCleared := (intent.URL == "" || each.URL == intent.URL) &&
			(intent.Method == "" || strings.EqualFold(each.Method, intent.Method))
		if isCleared && !slices.Contains(urls, each.URL) {
			urls = append(urls, each.URL)
			t.add(await(t.router()+".unroute", t.urlsOf(each.Mock)))
		}
		return isCleared
	})
	// That has also removed the mocks of the same URL for other methods.
	for _, each := range t.mocks {
		if slices.Contains(urls, each.URL) && each.Times > 0 {
			t.cannot("clears one of several mocks of %s, and another has `times`", each.URL)
		} else if slices.Contains(urls, each.URL) {
			t.add(t.route(each.Mock))
		}
	}
}
