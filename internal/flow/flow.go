// Package flow compiles a session's journal into a script that a person can read and edit.
package flow

import (
	"strings"

	"qz/internal/browser/event"
	"qz/internal/fault"
	"qz/internal/passwords"
	"qz/internal/store"
	"qz/internal/table"
)

// Tools says how each recorded call is replayed. A catalog implements it.
type Tools interface {
	Replay(call store.Entry) Replay
}

// Source is a recorded run, and what the agent has said about it.
type Source struct {
	// Name is the Skill's name. The flow's tabs get their aliases from it.
	Name    string
	Journal []store.Entry
	Tools   Tools
	// Params holds the literal that each parameter had in the run.
	Params table.Row
	// Passwords are the passwords that were typed. They are never written into the flow.
	Passwords []string
	// Secrets are the names of the session's secrets. A mark with any other name is a page's own text.
	Secrets []string
	// URLPasswords are those that came as user:password@ in a URL.
	URLPasswords []string
	// Since is the first step to keep, and Skip lists later ones to leave out.
	Since int
	Skip  []int
	// KeepsAttempts is true if no step is to be left out as abandoned.
	KeepsAttempts bool
	// PasswordsAreSecrets has the flow type each password from a secret, and not from a parameter.
	PasswordsAreSecrets bool
	// Latest is what the open pages have done since the journal's last entry.
	Latest event.Effects
	// Callee says how to use a Skill that the run replayed. Without it, that Skill's steps are copied.
	Callee func(name string) Callee
}

// Flow is a compiled run.
type Flow struct {
	Code string
	// Outline has a line for each step or loop. JournalSteps has the journal's step at which each of them begins.
	Outline      []string
	JournalSteps []int
	Params       []Param
	// Visited holds the URLs that the run acted on.
	Visited []string
	Secrets []string
	// Origins are all those that its pages asked for something.
	Origins []string
	// Known is what went wrong with its pages.
	Known []Known
	// Abandoned is that of Tidied. SignsIn is true if the flow begins with a sign-in.
	Abandoned []int
	SignsIn   bool
	// Doubts are warnings: what was left out, and what may stop working.
	Doubts []string
}

// Compile turns a journal into a flow, or says why it cannot.
func Compile(source Source) (*Flow, error) {
	flow, err := compile(source)
	// A step that used the value of a parameter was no abandoned attempt.
	if err != nil && !source.KeepsAttempts {
		source.KeepsAttempts = true
		return compile(source)
	}
	return flow, err
}

func compile(source Source) (*Flow, error) {
	tidied := Tidy(source)
	params, err := parseParams(source)
	if err != nil {
		return nil, err
	}
	c := newCompiler(source, params)
	c.journal, c.signedInAt = tidied.Entries, tidied.signIn.step
	c.readJournal()
	if c.err != nil {
		return nil, c.err
	}
	ops := c.kept()
	gap := store.GapIn(tidied.Entries, 0)
	if len(ops) == 0 && gap != nil {
		return nil, fault.New(fault.InvalidArguments, "nothing is left that a Skill could do again. %s", gap).
			Advise("Do the work again, or give code.")
	} else if len(ops) == 0 {
		return nil, fault.New(fault.InvalidArguments, "this session has done nothing that a Skill could do again.").
			Advise("Do the work first, in this session, or give code.")
	}
	c.nameTabs(ops)
	params.findFields(ops)
	blocks := c.arrange(ops, tidied.signIn)
	for _, each := range blocks {
		for _, one := range each.ops {
			params.substitute(one)
		}
	}
	c.bindScripts(ops)
	if err := params.checkUsed(ops); err != nil {
		return nil, err
	}
	flow := &Flow{Code: c.render(blocks), Params: params.declared(), Secrets: c.secrets}
	flow.Abandoned = tidied.Abandoned
	params.notePages(flow, source, tidied.Entries)
	for _, each := range blocks {
		flow.SignsIn = flow.SignsIn || each.condition != nil
		flow.Outline = append(flow.Outline, each.summary())
		flow.JournalSteps = append(flow.JournalSteps, each.ops[0].step)
	}
	for _, one := range ops {
		flow.Visited = append(flow.Visited, one.urls...)
	}
	if gap != nil {
		c.markIncomplete(flow, gap)
	}
	c.warnOfFixedLists()
	c.warnOfCoincidences(ops)
	c.warnOfKeptItems(blocks)
	c.warnOfChangingChecks(ops)
	c.warnOfTokens(ops)
	c.warnOfLeftovers(ops)
	c.warnOfUncheckedEnd(ops)
	flow.Doubts = c.warnings
	return flow, nil
}

// FromCode makes a flow from a script that was written by hand. It replaces the literals of the parameters.
func FromCode(code string, source Source) (*Flow, error) {
	params, err := parseParams(source)
	if err != nil {
		return nil, err
	}
	code = passwords.HideInText(code)
	for _, password := range source.Passwords {
		code = strings.ReplaceAll(code, quote(password), quote(hidden))
	}
	if handle := handleInCode.FindString(code); handle != "" {
		return nil, fault.New(fault.InvalidArguments, "the code has %s, which means nothing on another day.", handle).
			Advise("Open tabs with qz.openTab, and find elements by role, name and row.")
	}
	flow := &Flow{Code: strings.TrimSpace(params.substituteInCode(code, nil)) + "\n", Params: params.declared()}
	for _, name := range secretInCode.FindAllStringSubmatch(code, -1) {
		flow.Secrets = append(flow.Secrets, name[1])
	}
	flow.Visited = urlInCode.FindAllString(code, -1)
	params.notePages(flow, source, source.Journal)
	for _, cell := range source.Params {
		flow.Visited = append(flow.Visited, urlInCode.FindAllString(cell.Value.String(), -1)...)
	}
	return flow, nil
}
