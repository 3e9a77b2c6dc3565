package flow

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"qz/internal/browser/durable"
	"qz/internal/store"
	"qz/internal/table"
	"qz/internal/words"
)

// In an op's shape, hole marks the place of a leaf, and tabHole the place of the tab's variable.
const (
	hole    = "\x00"
	tabHole = "\x01"
)

var identifier = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

// tab is a tab that the run used.
type tab struct {
	// variable and alias are set once it is known which tabs are kept.
	variable, alias string
	// known holds the id and the aliases that the tab had in the run.
	known []string
	used  bool
	// guessedOpen is the step that opens the tab, if the kept part of the run has none and has not left that page.
	guessedOpen *op
}

// leaf is a text or a number in an op. A parameter or a loop's variable may replace it.
type leaf struct {
	// argument is the name of the argument that had this value.
	argument, text string
	number         bool
	// template is the leaf as the content of a template literal. It is set once a variable replaces some of the text.
	template string
	// base, if set, is the expression for the site to which this URL is relative.
	base string
	// inPattern is true for a leaf that is a piece of a regular expression.
	inPattern bool
}

func (l *leaf) become(expression string) { l.template = "${" + expression + "}" }

func (l *leaf) code() string {
	inner, isOne := strings.CutPrefix(l.template, "${")
	switch {
	case l.inPattern:
		return l.patternCode()
	case l.base != "":
		return fmt.Sprintf("new URL(%s, %s).href", (&leaf{text: l.text, template: l.template}).code(), l.base)
	case isOne && strings.IndexByte(inner, '}') == len(inner)-1:
		return strings.TrimSuffix(inner, "}")
	case l.template != "":
		return "`" + l.template + "`"
	case l.number:
		return l.text
	}
	return quote(l.text)
}

// op is one step of the flow: code in a fixed shape, with leaves in its holes.
type op struct {
	// onlyReports is true for a step, such as an audit, that returns what it finds and does not fail on it.
	onlyReports bool
	isCheck     bool
	step        int
	tab         *tab
	shape       string
	leaves      []*leaf
	// label is the step's name, as a list of strings and leaves.
	label []any
	// subject is the name of the op's element. It tells apart parameters that have the same value.
	subject string
	urls    []string
	// element is set for an action on one.
	element *store.Element

	effect Effect
	// result names the variable for the op's value, if the flow returns that value.
	result string
	// after is code that follows the step.
	after string
	// opens is the tab that the op opens.
	opens *tab
	// script is set for an op that runs a script as it was written.
	script string
}

func quote(text string) string {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text)
	return strings.TrimSpace(encoded.String())
}

func inTemplate(text string) string {
	quoted := quote(text)
	return strings.NewReplacer(`\\`, `\\`, `\"`, `"`, "`", "\\`", "${", `\${`).Replace(quoted[1 : len(quoted)-1])
}

func member(owner, name string) string {
	if identifier.MatchString(name) {
		return owner + "." + name
	}
	return owner + "[" + quote(name) + "]"
}

func propertyName(name string) string {
	if identifier.MatchString(name) {
		return name
	}
	return quote(name)
}

// text adds a leaf, and returns its hole. Holes must go into the shape in the order in which they are made.
func (o *op) text(argument, text string) string {
	o.leaves = append(o.leaves, &leaf{argument: argument, text: text})
	return hole
}

// literal writes JSON as JavaScript.
func (o *op) literal(argument string, value table.Value) string {
	var members table.Row
	var items []json.RawMessage
	switch {
	case value.IsText() && fixedArguments[argument]:
		return quote(value.String())
	case value.IsText():
		return o.text(argument, value.String())
	case value.IsNumber() && !fixedArguments[argument]:
		o.leaves = append(o.leaves, &leaf{argument: argument, text: string(value), number: true})
		return hole
	case bytes.HasPrefix(value, []byte("{")) && members.UnmarshalJSON(value) == nil:
		return braces(o.properties(members))
	case json.Unmarshal(value, &items) == nil && items != nil:
		parts := make([]string, len(items))
		for at, item := range items {
			parts[at] = o.literal(argument, table.Value(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	}
	return string(value)
}

// fixedArguments say what a call does, and never become parameters.
var fixedArguments = map[string]bool{
	"action": true, "role": true, "tag": true, "type": true,
	"state": true, "timeout": true, "waitFor": true, "secret": true,
}

func (o *op) properties(members table.Row) []string {
	parts := make([]string, len(members))
	for at, each := range members {
		parts[at] = propertyName(each.Column) + ": " + o.literal(each.Column, each.Value)
	}
	return parts
}

func braces(properties []string) string {
	if len(properties) == 0 {
		return "{}"
	}
	return "{ " + strings.Join(properties, ", ") + " }"
}

func rowOf(pairs ...string) (row table.Row) {
	for at := 0; at < len(pairs); at += 2 {
		if pairs[at+1] != "" {
			row = append(row, table.Cell{Column: pairs[at], Value: table.Text(pairs[at+1])})
		}
	}
	return row
}

// handleOf writes the code that gets an element's handle during a replay.
func (o *op) handleOf(query *durable.Query) string {
	return fmt.Sprintf("(await %s.inspect()).target", o.locator(query))
}

// locator writes the code that finds an element, and adds the element's name to the op's label.
func (o *op) locator(query *durable.Query) string {
	code := tabHole
	if query.Within != nil {
		label, subject := o.label, o.subject
		code = o.locator(query.Within)
		o.label, o.subject = label, subject
	}
	if query.CSS != "" {
		o.label = append(o.label, " "+query.CSS)
		return fmt.Sprintf("%s.locator(%s)", code, quote("css:"+query.CSS))
	}
	fields := rowOf(
		"role", query.Role, "tag", query.Tag, "type", query.Type,
		"name", query.Name, "text", query.Text, "pattern", query.Pattern, "row", query.Row,
	)
	if query.Steady != nil {
		fields = arguments(fields).without("name text")
	}
	first := len(o.leaves)
	properties := o.properties(fields)
	if query.Steady != nil {
		properties = append(properties, "pattern: "+o.steadyPattern(query.Steady))
	}
	if query.Row != "" || (query.Name+query.Text != "" && query.Steady == nil) {
		properties = append(properties, "exact: true")
	}
	o.describe(o.leaves[first:], query.Role+query.Tag+query.Type)
	code += ".locator(" + braces(properties) + ")"
	if query.Position > 0 {
		code += fmt.Sprintf(".nth(%d)", query.Position-1)
	}
	return code
}

// describe adds the element's name and row to the label, such as "Refund in Order 77".
func (o *op) describe(leaves []*leaf, otherwise string) {
	var name, row *leaf
	for _, each := range leaves {
		if each.argument == "row" {
			row = each
		} else if name == nil && (each.argument == "name" || each.argument == "text" || each.argument == "pattern") {
			name = each
		}
	}
	switch {
	case name != nil:
		o.label, o.subject = append(o.label, " ", name), name.text
	case o.subject != "":
		o.label = append(o.label, " "+words.Line(o.subject, longestName))
	case otherwise != "":
		o.label = append(o.label, " "+otherwise)
	}
	if row != nil {
		o.label = append(o.label, " in ", row)
	}
}
