package catalog

import (
	"context"
	"encoding/json"
	"slices"

	"qz/internal/browser"
	"qz/internal/session"
	"qz/internal/store"
	"qz/policy"
)

// Call is what the pipeline hands a tool.
type Call struct {
	Caller  session.Caller
	Session *session.Session
	// Folders are the caller's own, which may differ from those of others in its session.
	Folders policy.Folders
	// Tab is nil in a Guard and for NoTab. A tool that opens one sets it.
	Tab *browser.Tab
	// Room is how many characters of page content fit into the result.
	Room int

	catalog   *Catalog
	request   Request
	step      int
	earlier   []string
	elements  []store.Element
	concealed []string
	// abandoned is set where the tool never returned, and so never said what to conceal.
	abandoned bool
}

// Used records an element that the call resolved, for the journal.
func (c *Call) Used(used browser.Resolved) {
	element := store.Element{
		Step: used.Step, Use: used.Use, Handle: used.Handle(), Role: used.Role, Name: used.Name, Row: used.Row, Tag: used.Tag,
	}
	if element.Name == "" {
		element.Text = used.Text
	}
	c.elements = append(c.elements, element)
}

// Conceal keeps a value, such as a typed password, out of the journal.
func (c *Call) Conceal(value string) {
	if value != "" {
		c.concealed = append(c.concealed, value)
	}
}

// Reveal undoes one Conceal of a value.
func (c *Call) Reveal(value string) {
	if at := slices.Index(c.concealed, value); at >= 0 {
		c.concealed = slices.Delete(c.concealed, at, at+1)
	}
}

// Progress tells the client how far a long call has come.
func (c *Call) Progress(news string) {
	if c.request.Progress != nil {
		c.request.Progress(c.mask(news))
	}
}

// Invoke makes a call on this one's behalf, through the whole pipeline and within this session's
// limits. `stage` names the stretch of work that it belongs to. It may be used from any goroutine.
func (c *Call) Invoke(ctx context.Context, tool string, args json.RawMessage, stage string) Result {
	return c.catalog.Call(ctx, c.Caller.Within(c.Session), Request{Tool: tool, Args: args, Progress: c.request.Progress, Ask: c.request.Ask, parent: c, stage: stage})
}

// Nested reports whether another call made this one.
func (c *Call) Nested() bool { return c.request.parent != nil }

// Specs describes the tools that Invoke reaches.
func (c *Call) Specs() []Spec { return c.catalog.Specs() }
