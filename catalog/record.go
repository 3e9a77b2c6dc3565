package catalog

import (
	"encoding/json"
	"time"

	"qz/internal/fault"
	"qz/internal/store"
	"qz/internal/words"
)

const journalChars = 4000

// record writes the call to the journal. Arguments that failed validation are not kept, nor
// the error that quotes them: there is no telling which of them was a password.
func (c *Call) record(tool string, args json.RawMessage, began time.Time, result Result, err error) {
	entry := store.Entry{
		Time: began, Seconds: time.Since(began).Seconds(), Tool: words.Clip(tool, 64),
		Args: c.maskArguments(args), Elements: c.elements, Text: words.Clip(c.mask(result.Text), journalChars),
	}
	if c.Tab != nil {
		entry.Tab, entry.URL = c.Tab.ID, c.mask(c.Tab.Info().URL)
	}
	if err != nil {
		entry.Code = string(fault.From(err).Code)
	}
	if args == nil || c.abandoned {
		entry.Args, entry.Text = nil, ""
	}
	c.Session.Record(entry)
}
