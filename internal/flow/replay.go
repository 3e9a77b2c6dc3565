package flow

import (
	"fmt"
	"slices"
	"strings"

	"qz/internal/fault"
	"qz/internal/store"
	"qz/internal/table"
)

// Replay says how a flow repeats one call. Each tool declares one of this package's types: Omit or Call for most
// tools, or the type for a construct of the script SDK. The compiler knows no tool by its name.
type Replay interface {
	compile(c *compiler, entry store.Entry, args arguments)
}

// Effect says what a step is for, which decides whether the flow keeps it.
type Effect int

const (
	// Acts is for a step that changes something. It is always kept, and a check should follow it.
	Acts Effect = iota
	// Proves is for a step that checks or gathers something. It is always kept.
	Proves
	// Prepares is for a step that only sets a tab up. It is kept if its tab is.
	Prepares
	// Looks is for a step that only reads. It is kept only if no step acts or proves.
	Looks
)

// Omit leaves a call out of the flow.
type Omit struct {
	// Reads is true if the call's value can decide what a script does next.
	Reads bool
	// UsesTable is true if the call works on a table. A script that makes such a call is kept.
	UsesTable bool
	// Person is true if the person did something during the call, which an exported test cannot repeat.
	Person bool
	// Why, if set, is given in a warning.
	Why string
}

func (o Omit) compile(c *compiler, entry store.Entry, _ arguments) {
	if o.Why != "" {
		c.warn("Step %d is left out: %s", entry.Step, o.Why)
	}
}

// Call repeats a call through qz.call, with the same arguments.
type Call struct {
	// Label is the step's name.
	Label  string
	Effect Effect
	// Result, if set, names the variable for the call's value, which the flow returns.
	Result string
	// Reads is true if the call's value can decide what a script does next.
	Reads bool
	// Intent says what the call does, for an exported test. It has one of the types that package spec knows, or is nil.
	Intent any
}

func (call Call) compile(c *compiler, entry store.Entry, args arguments) {
	if entry.Args == nil {
		c.failTooLarge(entry)
		return
	}
	added := c.addCall(entry, args, call.Label)
	added.effect, added.result = call.Effect, call.Result
}

func (c *compiler) failTooLarge(entry store.Entry) {
	c.fail(fault.New(fault.LimitExceeded, "the arguments of step %d were too large for the journal.", entry.Step).
		Advise("Give code, or a later since."))
}

// Undeclared is the Replay of a tool that may act and declares none. It is a Call that acts, with a warning.
type Undeclared struct{ Label string }

func (u Undeclared) compile(c *compiler, entry store.Entry, args arguments) {
	c.warn("Step %d calls %s again with the same arguments, as that tool does not say how it replays.",
		entry.Step, entry.Tool)
	Call{Label: u.Label, Effect: Acts}.compile(c, entry, args)
}

// Method repeats a call as a method of the SDK's page or, if the call had a target, of its locator.
// The method takes the call's other arguments as options.
type Method struct {
	Name string
	// Label is the step's name.
	Label  string
	Effect Effect
	// Result, if set, names the variable for the call's value, which the flow returns.
	Result string
}

func (m Method) compile(c *compiler, entry store.Entry, args arguments) {
	options := func(o *op) string { return braces(o.properties(args.without("target"))) }
	added := c.addMethod(entry, m.Label, m.Name, options)
	added.effect, added.result, added.onlyReports = m.Effect, m.Result, m.Result != ""
}

// addCall adds a step that uses qz.call.
func (c *compiler) addCall(entry store.Entry, args arguments, label string) *op {
	added := c.add(entry, label)
	var properties []string
	if added.tab != nil {
		properties = append(properties, "tab: "+tabHole+".tabRef")
	}
	for _, cell := range args.without("") {
		properties = append(properties, c.callProperty(added, entry, cell))
	}
	added.shape = fmt.Sprintf("qz.call(%s, %s)", quote(entry.Tool), braces(properties))
	return added
}

// callProperty writes one argument. A handle is valid only in its own session, so it becomes a query if the tool
// has pinned one.
func (c *compiler) callProperty(added *op, entry store.Entry, cell table.Cell) string {
	if text := cell.Value.String(); text != "" && handleInCode.FindString(text) == text {
		if element := pinned(entry, 0, cell.Column); element != nil {
			return propertyName(cell.Column) + ": " + added.handleOf(element.Query)
		}
		c.warn("Step %d gives %s, and a handle means nothing on another day. Mend flow.js.", entry.Step, text)
	}
	return added.properties(table.Row{cell})[0]
}

// addMethod adds a step that calls a method of the page or, if the call had a target, of that element.
func (c *compiler) addMethod(entry store.Entry, label, method string, given func(*op) string) *op {
	added, subject := c.add(entry, label), tabHole
	if element := pinned(entry, 0, "target"); element != nil {
		added.label = append(added.label, " of")
		subject = added.locator(element.Query)
	} else if css := argumentsOf(entry.Args).text("target"); css != "" && !isHandle(css) {
		subject = added.locator(cssQuery(css))
	}
	added.shape = fmt.Sprintf("%s.%s(%s)", subject, method, strings.TrimPrefix(given(added), "{}"))
	return added
}

// pinned returns the element that a step of the call used in one way, if the journal has a query for it.
func pinned(entry store.Entry, step int, use string) *store.Element {
	for _, element := range slices.Backward(entry.Elements) {
		if element.Step == step && element.Use == use && element.Query != nil {
			return &element
		}
	}
	return nil
}
