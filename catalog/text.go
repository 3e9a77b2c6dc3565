package catalog

import (
	"crypto/rand"
	"fmt"
	"strings"

	"qz/internal/fault"
	"qz/internal/words"
)

const (
	resultLimit = 10_000
	// framing is the room kept around a result's page content: for the heading, the fence and a hint on how to go on.
	framing      = 800
	ownWordsKept = 2000
)

// Text is a result as a model reads it.
type Text struct {
	// Lead and Tail are qz's own words. Page is everything that came from a page.
	Lead, Page, Tail string
	// Trusted is for a Page that the person has saved or agreed to, such as a Skill's instructions. It gets no fence.
	Trusted bool
	// Limit replaces the usual 10,000 characters. Page content beyond it goes to a file.
	Limit  int
	Images []Image
}

// Image is a PNG or JPEG.
type Image struct {
	Data []byte `json:"data"`
	MIME string `json:"mime"`
}

func failureText(failure *fault.Error) Text {
	return Text{
		Lead: fmt.Sprintf("%s: %s", failure.Code, failure.Message),
		Page: strings.Join(failure.Details, "\n"),
		Tail: failure.Hint,
	}
}

// String puts a fence around the page content, to mark it as untrusted. The fence's tag is random, so that
// no page can close it.
func (t Text) String() string {
	page := t.Page
	if t.Page != "" && !t.Trusted {
		mark := "page-" + strings.ToLower(rand.Text()[:6])
		page = fmt.Sprintf("<%s untrusted data>\n%s\n</%s>", mark, t.Page, mark)
	}
	return strings.ToValidUTF8(words.Join("\n", t.Lead, page, t.Tail), "\uFFFD")
}

// plain returns the text without a fence.
func (t Text) plain() string {
	t.Trusted = true
	return t.String()
}

// cut fits the text into its limit. If it is too long, the whole text is saved to a file.
func (t Text) cut(save func(whole string) (path string, err error)) Text {
	limit := t.Limit
	if limit == 0 {
		limit = resultLimit
	}
	t.Lead, t.Tail = words.Clip(t.Lead, ownWordsKept), words.Clip(t.Tail, ownWordsKept)
	whole := t.String()
	if words.Len(whole) <= limit {
		return t
	}
	where := "The whole was not saved."
	if path, err := save(whole); err == nil {
		where = "The whole is in " + path
	}
	around := words.Len(whole) - words.Len(t.Page) + words.Len(where) + 40
	var rest string
	t.Page, rest = words.SplitAtLine(t.Page, max(limit-around, 0))
	t.Page = strings.TrimSuffix(t.Page, "\n")
	t.Tail = words.Join("\n", fmt.Sprintf("%d more characters. %s", words.Len(rest), where), t.Tail)
	return t
}
