// Package catalog says what a tool is, and holds the one pipeline that every call takes.
// It knows no particular tool.
package catalog

import (
	"context"
	"encoding/json"
	"reflect"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"

	"qz/internal/browser"
	"qz/internal/session"
	"qz/internal/store"
	"qz/policy"
)

// Tool declares a tool whose arguments are the struct A and whose value is an R.
//
// A's fields give the schema, through the tags json, doc, enum, min and max. A embeds TabRef.
// If it has a method `Check() error`, that validates what the schema cannot; if it has
// `Targets() []string`, a handle among them names the tab.
type Tool[A arguments, R Outcome] struct {
	Name, Title, Doc string
	// ReadOnly tools change no page.
	ReadOnly bool
	// Queue says how a call takes its tab. Without it, every call is Queued.
	Queue func(A) Queue
	// Guard applies policy before the call waits for anything, and may put arguments in their checked form.
	Guard func(context.Context, *Call, *A) error
	Run   func(context.Context, *Call, A) (R, error)
}

// Queue is how a call takes its tab.
type Queue int

const (
	// Queued calls wait for the tab's earlier calls.
	Queued Queue = iota
	// Unqueued calls get through to a tab that an earlier call still holds.
	Unqueued
	// NoTab calls need none.
	NoTab
)

// Outcome is a tool's value. Programs get it as JSON, and models as its Text.
type Outcome interface{ Text() Text }

// TabRef holds the arguments that the pipeline itself acts on.
type TabRef struct {
	Tab     string  `json:"tab,omitempty" doc:"Id or alias. Optional with one tab, or a handle."`
	Timeout float64 `json:"timeout,omitempty" doc:"Seconds."`
	Session string  `json:"session,omitempty"`
}

func (r TabRef) tabRef() TabRef { return r }

type arguments interface{ tabRef() TabRef }

// Call is what the pipeline hands a tool.
type Call struct {
	Session *session.Session
	// Folders are the caller's own, which may differ from those of others in its session.
	Folders policy.Folders
	// Tab is nil in a Guard and for NoTab. A tool that opens one sets it.
	Tab *browser.Tab
	// Room is how many characters of page content fit into the result.
	Room int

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

// Spec is a tool as clients see it.
type Spec struct {
	Name, Title, Doc string
	ReadOnly         bool
	Schema           *jsonschema.Schema
}

// Entry is a Tool of any argument and value.
type Entry interface {
	name() string
	arguments() reflect.Type
	spec() Spec
	bind(mended json.RawMessage) (bound, error)
}

// bound is a tool with one call's arguments.
type bound struct {
	TabRef
	targets []string
	queue   Queue
	guard   func(context.Context, *Call) error
	run     func(context.Context, *Call) (Outcome, error)
}

func (t Tool[A, R]) name() string { return t.Name }

func (t Tool[A, R]) arguments() reflect.Type { return reflect.TypeFor[A]() }

func (t Tool[A, R]) spec() Spec {
	return Spec{Name: t.Name, Title: t.Title, Doc: t.Doc, ReadOnly: t.ReadOnly, Schema: schemaOf(t.arguments())}
}

func (t Tool[A, R]) bind(mended json.RawMessage) (bound, error) {
	var args A
	if err := json.Unmarshal(mended, &args); err != nil {
		return bound{}, err
	}
	call := bound{
		TabRef: args.tabRef(),
		guard: func(ctx context.Context, call *Call) error {
			if t.Guard == nil {
				return nil
			}
			return t.Guard(ctx, call, &args)
		},
		run: func(ctx context.Context, call *Call) (Outcome, error) { return t.Run(ctx, call, args) },
	}
	if checked, ok := any(args).(interface{ Check() error }); ok {
		if err := checked.Check(); err != nil {
			return call, err
		}
	}
	if aimed, ok := any(args).(interface{ Targets() []string }); ok {
		call.targets = aimed.Targets()
	}
	if t.Queue != nil {
		call.queue = t.Queue(args)
	}
	return call, nil
}
