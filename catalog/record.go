package catalog

import (
	"encoding/json"
	"slices"
	"time"

	"qz/internal/fault"
	"qz/internal/store"
	"qz/internal/words"
)

// Larger arguments are rows on their way into a table, which keeps them already.
const journalArgumentBytes = 128 << 10

// record writes the call to the journal. Arguments that failed validation are not kept, nor
// the error that quotes them: there is no telling which of them was a password.
func (c *Call) record(args json.RawMessage, began time.Time, result Result, err error) {
	entry := c.entry(began)
	entry.Seconds, entry.Elements, entry.Progress = time.Since(began).Seconds(), c.elements, c.progress
	entry.Text = words.Clip(c.Mask(result.Text), store.EntryChars)
	if len(args) <= journalArgumentBytes {
		entry.Args = c.maskArguments(args)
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
	// A call that no tool takes must not pass for one of the journal's own kinds, such as a check or the person's word.
	if !slices.ContainsFunc(c.catalog.entries, func(known Entry) bool { return known.name() == entry.Tool }) {
		entry.Tool = "(unknown)"
	}
	if args == nil || c.abandoned {
		entry.Args, entry.Text = nil, ""
	}
	var pictures [][]byte
	if c.evidence != nil {
		pictures = append(pictures, c.evidence)
	} else if c.Tab != nil {
		for _, image := range result.Images {
			pictures = append(pictures, image.Data)
		}
	}
	c.Session.Record(entry, pictures, c.Tab)
}

// entry is what is known of the call as it begins.
func (c *Call) entry(began time.Time) store.Entry {
	entry := store.Entry{Step: c.step, Time: began, Tool: words.Clip(c.request.Tool, 64), Stage: c.turn.Stage}
	if parent := c.request.parent; parent != nil && parent.Session == c.Session {
		entry.Parent, entry.Stage = parent.step, words.Line(c.Mask(c.request.stage), 100)
	}
	return entry
}
