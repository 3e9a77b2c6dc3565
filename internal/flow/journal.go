package flow

import (
	"fmt"
	"slices"

	"qz/internal/store"
)

// compiler reads a journal into ops.
type compiler struct {
	name     string
	journal  []store.Entry
	tools    Tools
	callee   func(name string) Callee
	params   *parameters
	tabs     map[string]*tab
	named    []*tab
	ops      []*op
	secrets  []string
	warnings []string
	// maskable are the secrets that the journal may hold as marks.
	maskable []string
	// signedInAt is the journal's step that ended the sign-in, or 0.
	signedInAt int
	// err is the first reason why the journal cannot be compiled.
	err error
	// byAction holds the op of each action, so that a popup can be traced to the action that opened it.
	byAction map[tabAction]*op
}

func newCompiler(source Source, params *parameters) *compiler {
	return &compiler{
		name:     source.Name,
		callee:   source.Callee,
		maskable: source.Secrets,
		tools:    source.Tools,
		params:   params,
		tabs:     map[string]*tab{},
		byAction: map[tabAction]*op{},
	}
}

// tabAction identifies an action by its tab and its number among that tab's actions.
type tabAction struct {
	tab    string
	number int
}

func (c *compiler) fail(err error) {
	if c.err == nil {
		c.err = err
	}
}

func (c *compiler) warn(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(c.warnings, text) {
		c.warnings = append(c.warnings, text)
	}
}

func (c *compiler) readJournal() {
	seen := map[int]bool{}
	for _, entry := range c.journal {
		seen[entry.Step] = true
		// A script's own calls are read with the script.
		if !seen[entry.Parent] {
			c.readEntry(entry)
		}
	}
}

func replayOf(tools Tools, entry store.Entry) Replay {
	if entry.Kind != store.KindCall {
		return Omit{}
	}
	return tools.Replay(entry)
}

func (c *compiler) replayOf(entry store.Entry) Replay { return replayOf(c.tools, entry) }

// callsOf returns the calls that a script or a Skill made itself.
func (c *compiler) callsOf(entry store.Entry) []store.Entry {
	return slices.DeleteFunc(slices.Clone(c.journal), func(call store.Entry) bool { return call.Parent != entry.Step })
}

func (c *compiler) readEntry(entry store.Entry) {
	replay := c.replayOf(entry)
	switch replay.(type) {
	case Actions, Script, SkillRun:
		// These may have done part of their work before they failed.
	default:
		if entry.Code != "" {
			return
		}
	}
	replay.compile(c, entry, argumentsOf(entry.Args))
}

// add appends an op for an entry. The caller gives it a shape.
func (c *compiler) add(entry store.Entry, label string) *op {
	added := &op{step: entry.Step, label: []any{label}, effect: Prepares}
	if entry.Tab != "" {
		added.tab, added.urls = c.tabOf(entry), []string{entry.From, entry.URL}
	}
	c.ops = append(c.ops, added)
	return added
}

// kept drops the ops that only look, and the tabs in which nothing else happened.
// A run that did nothing but look keeps those ops.
func (c *compiler) kept() []*op {
	works := func(one *op) bool { return one.effect == Acts || one.effect == Proves }
	if slices.ContainsFunc(c.ops, works) {
		c.ops = slices.DeleteFunc(c.ops, func(one *op) bool { return one.effect == Looks })
	}
	for _, one := range slices.Backward(c.ops) {
		opensUsedTab := one.opens != nil && one.opens.used
		if one.tab != nil && (one.effect != Prepares || opensUsedTab) {
			one.tab.used = true
		}
	}
	return slices.DeleteFunc(c.ops, func(one *op) bool { return one.tab != nil && !one.tab.used })
}
