package tools

import (
	"cmp"

	"qz/catalog"
	"qz/internal/browser"
	"qz/internal/browser/durable"
	"qz/internal/words"
)

// query holds the arguments that select elements. They are the same in every tool that takes them.
type query struct {
	Target   string `json:"target,omitempty" doc:"A handle (t1.5) or css:SELECTOR."`
	Role     string `json:"role,omitempty"`
	Name     string `json:"name,omitempty" doc:"Accessible name or label."`
	Text     string `json:"text,omitempty" doc:"The smallest element showing it."`
	Row      string `json:"row,omitempty" doc:"Text in its table row, list item or card."`
	Within   string `json:"within,omitempty" doc:"A target to search in."`
	Tag      string `json:"tag,omitempty"`
	Type     string `json:"type,omitempty"`
	Pattern  string `json:"pattern,omitempty" doc:"Regex over name, text and value."`
	Position int    `json:"position,omitempty" doc:"Pick one match, from 1."`
	Exact    bool   `json:"exact,omitempty"`
}

func (q query) Targets() []string { return []string{q.Target, q.Within} }

func (q query) forBrowser() browser.Query {
	return browser.Query{
		Target: q.Target, Role: q.Role, Name: q.Name, Text: q.Text, Row: q.Row, Within: q.Within,
		Tag: q.Tag, Type: q.Type, Pattern: q.Pattern, Position: q.Position, Exact: q.Exact,
	}
}

func (q query) isEmpty() bool { return q.forBrowser().IsEmpty() }

// subject names what the query asks for, in a summary. For a handle or CSS, it names the element that was found.
func (q query) subject(step catalog.Step) string {
	name, role := cmp.Or(q.Name, q.Text, q.Pattern), cmp.Or(q.Role, q.Tag)
	if name == "" && role == "" && len(step.Elements) > 0 && step.Elements[0].Use != durable.UseFirst {
		found := step.Elements[0]
		name, role = cmp.Or(found.Name, found.Text), found.Role
	}
	element := cmp.Or(words.Join(" ", role, quotedIfAny(name)), q.Target, "an element")
	return words.Join(" in ", element, quotedIfAny(q.Row))
}

const queryHint = "Give target, or any of role, name, text, row, tag, type and pattern."
