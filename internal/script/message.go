// Package script runs an agent's JavaScript in QuickJS, in a child process that can reach nothing
// but the tools. A child can be killed; QuickJS cannot be interrupted inside some built-ins.
package script

import (
	"encoding/json"

	"qz/internal/fault"
)

// order is a JSON line to the child: first the script, then the answers to its calls.
type order struct {
	Code   string          `json:"code,omitempty"`
	Args   json.RawMessage `json:"args,omitempty"`
	Resume *Resumption     `json:"resume,omitempty"`
	// OnlyCheck compiles the code and runs none of it.
	OnlyCheck bool `json:"onlyCheck,omitempty"`

	ID     int             `json:"id,omitempty"`
	Failed bool            `json:"failed,omitempty"`
	Value  json.RawMessage `json:"value,omitempty"`
}

// report is a JSON line from the child; the SDK writes them.
type report struct {
	// Kind is "call", "tools", "trace", "end", or an Event's.
	Kind string `json:"kind"`

	ID    int             `json:"id,omitempty"`
	Tool  string          `json:"tool,omitempty"`
	Args  json.RawMessage `json:"args,omitempty"`
	Line  int             `json:"line,omitempty"`
	Stage string          `json:"stage,omitempty"`

	Text   string `json:"text,omitempty"`
	Failed bool   `json:"failed,omitempty"`

	Result  json.RawMessage `json:"result,omitempty"`
	Failure *fault.Error    `json:"failure,omitempty"`
}

// Resumption has a script skip the steps before one.
type Resumption struct {
	At string `json:"at"`
	// Values holds each earlier step's Event.Value.
	Values map[string]json.RawMessage `json:"values,omitempty"`
}

// Event is a "check" or "finding" of the script's own, or the "begin" or the end ("step") of an outermost step.
// One that a resumed run leaves out, though the earlier run had not done it, is "skipped".
type Event struct {
	Kind, Stage, Text string
	Failed            bool
	Value             json.RawMessage
}
