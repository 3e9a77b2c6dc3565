package flow

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"qz/internal/store"
	"qz/internal/table"
)

const mostRepairSteps = 5

// Stop is where a replay stopped, because a step no longer fitted its page.
type Stop struct {
	// Step is the step's name, and Line the line of the flow in which it begins.
	Step string
	Line int
	// Tab and Args are those of the call that failed.
	Tab  string
	Args json.RawMessage
	// After is the journal's last step when the replay stopped, and Before that of the call which resumed it.
	After, Before int
	// WasDoneByHand is true if the replay went on after the step, and false if it tried the step again.
	WasDoneByHand bool
}

// Edit is a change to a flow: `Code` takes the place of the lines from From up to To, counted from 0.
type Edit struct {
	From, To int
	Code     string
	// Secrets are those that the new steps type.
	Secrets []string
}

// Repair turns what was done by hand at a stop into steps of the flow. They replace the step if that was done by hand,
// and else go before it. The source's Params are the arguments of the replay. The error says why there is no repair.
func Repair(code string, stop Stop, source Source) (Edit, error) {
	lines := strings.Split(code, "\n")
	old, isStep := statementAt(lines, stop.Line)
	receiver := tabInCode.FindStringSubmatch(old.call)
	switch {
	case !isStep || receiver == nil:
		return Edit{}, errors.New("the step is not a single call on a page")
	case stop.WasDoneByHand && old.isCheck():
		return Edit{}, errors.New("the step is a check, which a repair never changes")
	case stop.WasDoneByHand && old.keepsValue:
		return Edit{}, errors.New("later code uses the step's value")
	}
	c, err := compileByHand(stop, source, old, receiver[1])
	if err != nil {
		return Edit{}, err
	}
	edit := Edit{From: old.from, To: old.from, Secrets: c.secrets}
	var calls string
	for _, one := range c.ops {
		c.params.substitute(one)
		if slices.ContainsFunc(one.leaves, c.params.isFixedItem) {
			return Edit{}, errors.New("what was done by hand used an item of a list, which the step itself does not")
		}
		edit.Code, calls = edit.Code+one.code(old.indent), calls+" "+one.expression()
	}
	if slices.ContainsFunc(c.params.all, func(one *parameter) bool { return one.used && !source.hasParam(one.Name) }) {
		return Edit{}, errors.New("a password was typed for which the Skill has no parameter")
	}
	if !stop.WasDoneByHand {
		return edit, nil
	}
	// A step with this run's value written into it would do the wrong thing in the next run, and succeed.
	for _, name := range variablesIn(old.call) {
		if name != receiver[1]+".tabRef" && !slices.Contains(variablesIn(calls), name) {
			return Edit{}, fmt.Errorf("the step uses %s, and what was done by hand did not", name)
		}
	}
	edit.To = old.to
	return edit, nil
}

func (s Source) hasParam(name string) bool { return arguments(s.Params).value(name) != nil }

// compileByHand returns a compiler whose ops are the steps that were done by hand.
func compileByHand(stop Stop, source Source, old statement, variable string) (*compiler, error) {
	source.Params = slices.DeleteFunc(slices.Clone(source.Params), func(cell table.Cell) bool {
		return cell.Value.IsEmpty() || !identifier.MatchString(cell.Column)
	})
	params, err := parseParams(source)
	if err != nil {
		return nil, err
	}
	params.bindAsIn(old, argumentsOf(stop.Args))
	c := newCompiler(source, params)
	c.tabs[stop.Tab] = &tab{variable: variable, used: true}
	// The calls before and after the stop tell Tidy whether a dialog was merely in the way.
	c.journal = slices.DeleteFunc(Tidy(source).Entries, func(entry store.Entry) bool {
		return entry.Step <= stop.After || entry.Step >= stop.Before
	})
	for at, entry := range slices.Backward(c.journal) {
		// What takes the place of a step must be done, as that had to be.
		if stop.WasDoneByHand && entry.Done > 0 && argumentsOf(entry.Args).isSet("action") {
			c.journal[at].Args, _ = json.Marshal(argumentsOf(entry.Args).without("optional"))
			break
		}
	}
	c.readJournal()
	// Checks and reads by hand were for the moment. The flow has its own.
	c.ops = slices.DeleteFunc(c.ops, func(one *op) bool { return one.effect == Looks || one.isCheck })
	for _, one := range c.ops {
		if one.tab != c.tabs[stop.Tab] || one.script != "" || one.result != "" || strings.Contains(one.shape, ".evaluate(") {
			return nil, errors.New("what was done by hand is not only input to the step's own tab")
		}
	}
	switch {
	case c.err != nil:
		return nil, c.err
	case !slices.ContainsFunc(c.ops, func(one *op) bool { return one.effect == Acts || !stop.WasDoneByHand }):
		return nil, ErrNothingByHand
	case len(c.ops) > mostRepairSteps:
		return nil, fmt.Errorf("more than %d steps were done by hand", mostRepairSteps)
	}
	return c, nil
}

// ErrNothingByHand is Repair's error if no step was done at the stop.
var ErrNothingByHand = errors.New("nothing was done by hand")

// bindAsIn lets the values of a failed call stand for the expressions that gave them, such as a loop's variables.
func (p *parameters) bindAsIn(old statement, failed arguments) {
	var own []*binding
	for _, given := range givenInCode.FindAllStringSubmatch(old.call, -1) {
		argument := cmp.Or(given[1], "value")
		expression, literal := cmp.Or(given[3], given[1]), failed.text(argument)
		if literal != "" && len(variablesIn(expression)) > 0 {
			own = append(own, &binding{literal: literal, expression: expression, owner: &parameter{}})
		}
	}
	// An item of a list is the right value only in this turn of a loop.
	p.items = slices.DeleteFunc(slices.Clone(p.bindings), func(each *binding) bool { return !each.isItem })
	p.bindings = slices.DeleteFunc(p.bindings, func(each *binding) bool {
		return each.isItem || slices.ContainsFunc(own, func(other *binding) bool { return other.literal == each.literal })
	})
	p.bindings = append(own, p.bindings...)
}

// isFixedItem reports whether a leaf would keep the value that an item of a list had in this run.
func (p *parameters) isFixedItem(given *leaf) bool {
	return given.template == "" && slices.ContainsFunc(p.items, func(item *binding) bool {
		return given.text == item.literal || (!item.isShort() && strings.Contains(given.text, item.literal))
	})
}

// Apply makes edits to a flow. Of several to the same step, it takes the first.
func Apply(code string, edits []Edit) string {
	edits = slices.Clone(edits)
	slices.SortStableFunc(edits, func(a, b Edit) int { return cmp.Or(a.From-b.From, a.To-b.To) })
	edits = slices.CompactFunc(edits, func(a, b Edit) bool { return a.From == b.From && a.To == b.To })
	lines := strings.Split(code, "\n")
	for _, edit := range slices.Backward(edits) {
		lines = slices.Replace(lines, edit.From, edit.To, strings.TrimSuffix(edit.Code, "\n"))
	}
	return strings.Join(lines, "\n")
}
