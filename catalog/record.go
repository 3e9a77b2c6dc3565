package catalog

import (
	"encoding/json"
	"time"

	"qz/internal/fault"
	"qz/internal/store"
	"qz/internal/words"
)

const (
	journalChars = 4000
	// Larger arguments are rows on their way into a table, which keeps them already.
	journalArgumentBytes = 128 << 10
)

// record writes the call to the journal. Arguments that failed validation are not kept, nor
// the error that quotes them: there is no telling which of them was a password.
func (c *Call) record(args json.RawMessage, began time.Time, result Result, err error) {
	entry := store.Entry{
		Step: c.step, Time: began, Seconds: time.Since(began).Seconds(), Tool: words.Clip(c.request.Tool, 64),
		Elements: c.elements, Progress: c.progress, Text: words.Clip(c.Mask(result.Text), journalChars),
	}
	if len(args) <= journalArgumentBytes {
		entry.Args = c.maskArguments(args)
	}
	if parent := c.request.parent; parent != nil && parent.Session == c.Session {
		entry.Parent, entry.Stage = parent.step, words.Line(c.request.stage, 100)
	}
	if c.Tab != nil {
		entry.Tab, entry.URL = c.Tab.ID, c.Mask(c.Tab.Info().URL)
		if entry.Opener, entry.OpenedBy = c.Tab.Opening(); c.Mask(c.from) != entry.URL {
			entry.From = c.Mask(c.from)
		}
	}
	if err != nil {
		entry.Code = string(fault.From(err).Code)
	}
	if args == nil || c.abandoned {
		entry.Args, entry.Text = nil, ""
	}
	c.Session.Record(entry)
}
