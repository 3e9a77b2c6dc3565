package catalog

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"qz/internal/fault"
	"qz/internal/words"
)

const earlierChars = 1500

func (c *Call) earlierText() string {
	if len(c.earlier) == 0 {
		return ""
	}
	return words.Clip("before this call: "+strings.Join(c.earlier, "\nbefore this call: "), earlierChars)
}

// present renders the outcome, with the news that came between calls, and cuts it to size.
func (c *Call) present(outcome Outcome, err error) Result {
	text, value := render(outcome, err)
	// No model reads a nested call's text: notices wait for the outer call's, and what is cut is not worth a file.
	save := func(string) (string, error) { return "", errors.ErrUnsupported }
	var notes []string
	if !c.Nested() {
		notes = c.Session.Notes(true)
		save = func(whole string) (string, error) {
			return c.Folders.Save(c.request.Tool+".txt", strings.NewReader(whole))
		}
		if notices := c.Session.Notices(); err != nil {
			text.Tail = words.Join("\n", append(notices, text.Tail)...)
		} else {
			text.Lead = words.Join("\n", append(notices, text.Lead)...)
		}
		if c.Tab != nil && c.catalog.Mention != nil && err == nil {
			text.Tail = words.Join("\n", text.Tail, c.catalog.Mention(c, c.Tab.Info().URL))
		}
	}
	text.Page = words.Join("\n", c.earlierText(), text.Page)
	secrets := c.Session.Secrets()
	text.Lead, text.Page = c.maskQueries(secrets.Mask(text.Lead)), c.maskQueries(secrets.Mask(text.Page))
	text.Lead, text.Page, text.Tail = disarmed(text.Lead), disarmed(text.Page), disarmed(text.Tail)
	said := fromThePerson(notes)
	text.Limit = max(cmp.Or(text.Limit, resultLimit)-words.Len(said), framing)
	// A failure starts with its code, so there the person's words come second.
	if text = text.cut(save); err == nil {
		text.Lead = words.Join("\n", said, text.Lead)
	} else {
		text.Lead = words.Join("\n", text.Lead, said)
	}
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	if encodingErr := encoder.Encode(value); encodingErr != nil {
		return Failure(fmt.Errorf("the value of %s is not JSON: %w", c.request.Tool, encodingErr))
	}
	masked := c.maskQueries(string(secrets.MaskJSON(bytes.TrimSpace(encoded.Bytes()))))
	return Result{Text: text.String(), Images: text.Images, Value: json.RawMessage(masked), Failed: err != nil, Notes: notes}
}

func render(outcome Outcome, err error) (text Text, value any) {
	if err == nil {
		return outcome.Text(), outcome
	}
	if own := Outcome(nil); errors.As(err, &own) {
		return own.Text(), own
	}
	if errors.Is(err, context.Canceled) {
		err = context.Canceled
	}
	failure := fault.From(err)
	return failureText(failure), failure
}
