package browser

import (
	"strings"

	"qz/internal/browser/durable"
	"qz/internal/browser/page"
)

// Element is one match of a query.
type Element struct {
	Target string   `json:"target"`
	Role   string   `json:"role"`
	Name   string   `json:"name"`
	Tag    string   `json:"tag"`
	Text   string   `json:"text"`
	Value  string   `json:"value"`
	States []string `json:"states"`
	Row    string   `json:"row"`
	Href   string   `json:"href,omitempty"`
	// NameGuessed is true if the page gives no name, and Name comes from a caption, an icon or an attribute.
	NameGuessed bool `json:"nameGuessed,omitempty"`
	// Rect is in the viewport of the element's own frame.
	Rect Rect `json:"rect"`
	// Explanation is filled only by inspect.
	Explanation

	// Line is the element as the tree shows it, with its row.
	Line     string `json:"-"`
	Password bool   `json:"-"`

	elementRef
	// mention is the element's role, name and handle, for a sentence.
	mention, checked string
	hidden, scrolls  bool
	layer            page.Layer
	badge            string
	markup           durable.Markup
}

// Handle returns the element's handle as text shows it.
func (e *Element) Handle() string { return strings.TrimPrefix(e.Target, "uid:") }

// itself is a finder that runs no query.
func (e *Element) itself() (*Element, error) { return e, nil }

// element gives an element that the inspector has described its handle.
func (d *document) element(from page.Description) *Element {
	return &Element{
		Target:      "uid:" + d.tab.withHandles(from.Token),
		Role:        from.Role,
		Name:        from.Name,
		NameGuessed: from.NameGuessed,
		Tag:         from.Tag,
		Text:        from.Text,
		Value:       from.Value,
		States:      from.States,
		Row:         from.Row,
		Href:        from.Href,
		Rect:        from.Rect,
		Line:        d.tab.withHandles(from.Line),
		Password:    from.Password,
		elementRef:  elementRef{d, from.Ref()},
		mention:     d.tab.withHandles(from.Mention),
		checked:     from.Checked,
		hidden:      from.Hidden,
		scrolls:     from.Scrolls,
		layer:       from.Layer,
		badge:       from.Badge,
		markup:      from.Markup,
	}
}
