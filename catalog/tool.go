// Package catalog says what a tool is, and holds the one pipeline that every call takes.
// It knows no particular tool.
package catalog

import (
	"cmp"
	"context"
	"encoding/json"
	"reflect"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
)

// Tool declares a tool whose arguments are the struct A and whose value is an R.
//
// A's fields give the schema, through the tags json, doc, enum, min and max. A embeds TabRef or SessionRef.
// If it has a method `Check() error`, that validates what the schema cannot; if it has
// `Targets() []string`, those are all its handles and CSS, and a handle among them names the tab.
type Tool[A arguments, R Outcome] struct {
	Name, Title, Doc string
	// ReadOnly tools change no page.
	ReadOnly bool
	// Evidence has a failure take a picture of the tab, for the journal.
	Evidence bool
	// Beside tools may be called while a task has the session.
	Beside bool
	// Past picks the calls that only read a journal, and so may name a session that has ended.
	Past func(A) bool
	// Timeout replaces the usual 30 s.
	Timeout time.Duration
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
	// Apart calls need no tab, and take none of the session's ten places: they make calls, or end them.
	Apart
)

// Outcome is a tool's value. Programs get it as JSON, and models as its Text.
// An error that is an Outcome too gives the value and text of its failure.
type Outcome interface{ Text() Text }

// TabRef holds the arguments that the pipeline itself acts on.
type TabRef struct {
	Tab     string  `json:"tab,omitempty" doc:"Needed with several."`
	Timeout float64 `json:"timeout,omitempty" doc:"Seconds."`
	Session string  `json:"session,omitempty"`
}

func (r TabRef) tabRef() TabRef { return r }

// SessionRef is TabRef for a tool that works on no tab.
type SessionRef struct {
	Timeout float64 `json:"timeout,omitempty"`
	Session string  `json:"session,omitempty"`
}

func (r SessionRef) tabRef() TabRef { return TabRef{Timeout: r.Timeout, Session: r.Session} }

type arguments interface{ tabRef() TabRef }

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
	targets                []string
	queue                  Queue
	evidence, past, beside bool
	usual                  time.Duration
	guard                  func(context.Context, *Call) error
	run                    func(context.Context, *Call) (Outcome, error)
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
		TabRef: args.tabRef(), evidence: t.Evidence, beside: t.Beside, past: t.Past != nil && t.Past(args),
		usual: cmp.Or(t.Timeout, usualTimeout),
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
