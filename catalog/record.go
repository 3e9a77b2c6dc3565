package catalog

import (
	"bytes"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
	"time"

	"qz/internal/fault"
	"qz/internal/store"
	"qz/internal/words"
)

const (
	journalChars = 4000
	concealedAs  = "(hidden)"
	// A shorter value would be found in much that is not a password.
	shortestMasked = 4
)

// record writes the call to the journal. Arguments that failed validation are not kept: there is
// no telling which of them was a password.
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
	c.Session.Record(entry)
}

func (c *Call) mask(text string) string {
	for _, value := range c.concealed {
		if words.Len(value) >= shortestMasked {
			text = strings.NewReplacer(value, concealedAs, url.QueryEscape(value), concealedAs).Replace(text)
		}
	}
	return text
}

// maskArguments replaces each `value` that is concealed, however its client escaped it.
func (c *Call) maskArguments(args json.RawMessage) json.RawMessage {
	if len(c.concealed) == 0 {
		return args
	}
	const key = `"value":`
	var masked []byte
	for {
		before, after, found := bytes.Cut(args, []byte(key))
		if masked = append(masked, before...); !found {
			return masked
		}
		masked, args = append(masked, key...), after
		var value string
		decoder := json.NewDecoder(bytes.NewReader(after))
		if decoder.Decode(&value) == nil && slices.Contains(c.concealed, value) {
			masked, args = append(masked, quote(concealedAs)...), after[decoder.InputOffset():]
		}
	}
}
