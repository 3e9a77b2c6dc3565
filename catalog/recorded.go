package catalog

import (
	"encoding/json"
	"time"

	"qz/internal/browser"
	"qz/internal/browser/event"
	"qz/internal/store"
)

// PersonsStep is something that the person did, as the call that would have done the same.
type PersonsStep struct {
	Tool string
	Args json.RawMessage
	Time time.Time
	Tab  *browser.Tab
	// From and URL are the tab's address before and after the step.
	From, URL string
	// Outcome is the value that the call would have had, and Acted is its receipt if it acted on an element.
	Outcome Outcome
	Acted   *browser.Receipt
	Effects event.Effects
}

// RecordPersons adds a step of the person's to the journal, and returns its entry. It has no picture, which could show
// a password, and `hide` is applied to every text of its elements. It may be called after the call has ended.
func (c *Call) RecordPersons(step PersonsStep, hide func(string) string) store.Entry {
	call := &Call{Session: c.Session, catalog: c.catalog, request: Request{Tool: step.Tool}}
	call.role = c.catalog.find(step.Tool).role()
	call.step = c.Session.Begun(call.entry(step.Time))
	if step.Acted != nil {
		call.Acted(step.Acted)
	}
	text := step.Outcome.Text()
	facts := call.factsOf(step.Outcome, text, nil)
	facts.Effects = step.Effects
	entry := call.finishedEntry(step.Args, step.Time, Result{Facts: facts, journalText: text.plain()})
	elements, _ := json.Marshal(entry.Elements)
	entry.Seconds, entry.Elements = 0, nil
	_ = json.Unmarshal(replaceStrings(elements, func(_, text string) string { return hide(text) }), &entry.Elements)
	call.place(&entry, step.Tab, step.From, step.URL)
	c.Session.Record(entry, [][]byte{}, step.Tab)
	return entry
}
