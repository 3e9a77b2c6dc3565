package flow

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"qz/internal/table"
)

const (
	longestBody = 12
	// fewestRepeats is how often steps must repeat to become a loop, if no parameter is a list of their values.
	fewestRepeats = 4
)

var itemMember = regexp.MustCompile(`\$\{item\.(\w+)\}`)

// block is one op, or a loop whose body is its ops.
type block struct {
	ops []*op
	// head is the line that opens the loop, and before is code that the loop needs. Both are empty for a single op.
	head, before string
	// over says in words what the loop goes through.
	over string
	// checks is code that refuses arguments which do not fit the loop.
	checks []string
	// condition is set for a sign-in, whose ops are done only if this one finds the form.
	condition *op
}

// column has one value for each turn of a loop over a parameter.
type column struct {
	values []string
	// name is the code that selects the value from an item, such as ".who". It is empty for the item itself.
	name string
}

// columnsOf returns the columns that a list's items, or an object's entries, all have.
func columnsOf(one *parameter) (columns []column, turns int) {
	add := func(name string, value table.Value) {
		at := slices.IndexFunc(columns, func(known column) bool { return known.name == name })
		if at < 0 {
			at, columns = len(columns), append(columns, column{name: name})
		}
		columns[at].values = append(columns[at].values, value.String())
	}
	for _, entry := range argumentsOf(one.Example) {
		add("[0]", table.Text(entry.Column))
		add("[1]", entry.Value)
		turns++
	}
	for _, item := range itemsOf(one.Example) {
		turns++
		switch typeOf(item) {
		case "object":
			for _, cell := range argumentsOf(item) {
				add(member("", cell.Column), cell.Value)
			}
		case "list":
			for at, part := range itemsOf(item) {
				add(fmt.Sprintf("[%d]", at), part)
			}
		default:
			add("", item)
		}
	}
	return slices.DeleteFunc(columns, func(each column) bool { return len(each.values) != turns }), turns
}

// turnsFrom counts how many times in a row the first `size` ops repeat, ignoring the values of their leaves.
func turnsFrom(ops []*op, size int) int {
	isPlain := func(one *op) bool {
		return one.script == "" && one.result == "" && (one.opens == nil || !one.opens.used)
	}
	for at, one := range ops {
		if first := ops[at%size]; !isPlain(one) || one.shape != first.shape || one.tab != first.tab {
			return at / size
		}
	}
	return len(ops) / size
}

// stretch is a run of ops in which a body of `size` ops repeats `turns` times.
type stretch struct {
	ops         []*op
	size, turns int
}

// eachLeaf visits the first turn's leaves, each with its text in every turn.
func (s stretch) eachLeaf(visit func(first *leaf, values []string)) {
	for at, one := range s.ops[:s.size] {
		for place, first := range one.leaves {
			values := make([]string, s.turns)
			for turn := range values {
				values[turn] = s.ops[turn*s.size+at].leaves[place].text
			}
			visit(first, values)
		}
	}
}

func varies(values []string) bool { return len(slices.Compact(slices.Clone(values))) > 1 }

// fit reports whether a leaf's values are the column's values, each with the same text before and after it.
func (c column) fit(first *leaf, values []string) (before, after string, fits bool) {
	before, after, fits = strings.Cut(values[0], c.values[0])
	if (!varies(values) && (first.argument == "row" || before+after != "")) || c.values[0] == "" {
		return "", "", slices.Equal(values, c.values) && first.argument != "name"
	}
	for turn, value := range values {
		fits = fits && value == before+c.values[turn]+after
	}
	return before, after, fits
}

// isOver reports whether the turns go through a parameter's items. For an object, both names and values must be used.
func (s stretch) isOver(one *parameter) bool {
	columns, turns := columnsOf(one)
	if turns != s.turns || one.looped {
		return false
	}
	fitting := 0
	for _, each := range columns {
		fits := false
		s.eachLeaf(func(first *leaf, values []string) {
			_, _, here := each.fit(first, values)
			fits = fits || here
		})
		if fits {
			fitting++
		}
	}
	return fitting > 0 && (one.Type == "list" || fitting == len(columns))
}

// namesTakenBy returns a namer that avoids the variables of the ops' tabs.
func namesTakenBy(ops []*op) namer {
	names := namer{"args": true, "qz": true, "i": true}
	for _, one := range ops {
		if one.tab != nil {
			names[one.tab.variable] = true
		}
	}
	return names
}

// fold turns repeated ops into loops: over a list parameter if one fits, or else over the values that the run had.
func fold(ops []*op, params *parameters, names namer) (blocks []block) {
	for len(ops) > 0 {
		found, over := findLoop(ops, params)
		if found.turns == 0 {
			blocks, ops = append(blocks, block{ops: ops[:1]}), ops[1:]
			continue
		}
		blocks, ops = append(blocks, found.loop(over, names)), ops[found.size*found.turns:]
	}
	return blocks
}

func loopOverParams(ops []*op, params *parameters) (found stretch, over []*parameter) {
	for size := 1; size <= min(longestBody, len(ops)); size++ {
		for _, one := range params.all {
			_, turns := columnsOf(one)
			candidate := stretch{ops, size, turns}
			if turns > 1 && turns <= turnsFrom(ops, size) && candidate.isOver(one) {
				isUnrelated := func(other *parameter) bool { return !candidate.isOver(other) }
				return candidate, slices.DeleteFunc(slices.Clone(params.all), isUnrelated)
			}
		}
	}
	return found, nil
}

func findLoop(ops []*op, params *parameters) (stretch, []*parameter) {
	if found, over := loopOverParams(ops, params); over != nil {
		return found, over
	}
	for size := 1; size <= min(longestBody, len(ops)/fewestRepeats); size++ {
		candidate := stretch{ops, size, turnsFrom(ops, size)}
		if candidate.turns >= fewestRepeats && candidate.suitsFixedLoop(params) {
			return candidate, nil
		}
	}
	return stretch{}, nil
}

// suitsFixedLoop reports whether the values that vary can go into a list in the flow itself. The fields of a form
// are easier to read one by one, and a parameter or a password needs a step of its own.
func (s stretch) suitsFixedLoop(params *parameters) bool {
	suits := true
	s.eachLeaf(func(first *leaf, values []string) {
		isBound := func(each *binding) bool {
			holdsIt := func(value string) bool { return strings.Contains(value, each.literal) }
			return !each.owner.looped && slices.ContainsFunc(values, holdsIt)
		}
		isFormField := first.argument == "name" && s.size == 1
		needsOwnStep := first.number || slices.Contains(values, hidden) || slices.ContainsFunc(params.bindings, isBound)
		if varies(values) && (isFormField || needsOwnStep) {
			suits = false
		}
	})
	return suits
}

// namer gives each variable a unique name.
type namer map[string]bool

func (n namer) name(wanted string) string {
	name := wanted
	for number := 2; n[name]; number++ {
		name = fmt.Sprint(wanted, number)
	}
	n[name] = true
	return name
}

// bindTo puts the parameters' items into the leaves that they fit. It returns the other leaves that vary,
// and their values in each turn.
func (s stretch) bindTo(over []*parameter, item func(*parameter, column) string) (fixed []*leaf, rows [][]string) {
	taken := map[string]bool{}
	rows = make([][]string, s.turns)
	s.eachLeaf(func(first *leaf, values []string) {
		for _, fresh := range []bool{true, false} {
			for _, one := range over {
				columns, _ := columnsOf(one)
				for _, each := range columns {
					// If two columns have the same values, each gets a leaf of its own.
					expression := item(one, each)
					if before, after, fits := each.fit(first, values); fits && fresh != taken[expression] {
						first.template = inTemplate(before) + "${" + expression + "}" + inTemplate(after)
						taken[expression] = true
						return
					}
				}
			}
		}
		if varies(values) {
			fixed = append(fixed, first)
			for turn, value := range values {
				rows[turn] = append(rows[turn], quote(value))
			}
		}
	})
	for _, one := range over {
		one.used, one.looped = true, true
	}
	return fixed, rows
}

// listOf returns the code for a parameter's items.
func listOf(one *parameter) string {
	if one.Type == "object" {
		return "Object.entries(args." + one.Name + ")"
	}
	return "args." + one.Name
}

func (s stretch) loop(over []*parameter, names namer) block {
	loop := block{ops: s.ops[:s.size], over: fmt.Sprintf("each of %d", s.turns)}
	fixed, rows := s.bindTo(over, func(one *parameter, each column) string { return listOf(one) + "[i]" + each.name })
	if len(over) == 1 && len(fixed) == 0 {
		return s.loopOverOne(loop, over[0], listOf(over[0]))
	}
	length := fmt.Sprint(s.turns)
	if len(over) > 0 {
		length, loop.over = listOf(over[0])+".length", "each of `"+over[0].Name+"`"
	}
	loop.head = fmt.Sprintf("for (let i = 0; i < %s; i++) {", length)
	if len(fixed) > 0 {
		variable, own, items := names.name("rows"), namer{}, make([]string, s.turns)
		var parts []string
		for _, each := range fixed {
			parts = append(parts, own.name(variableName(each.argument)))
			each.become(parts[len(parts)-1])
		}
		for turn, row := range rows {
			items[turn] = bracketed(row)
		}
		length, loop.before = variable+".length", fmt.Sprintf("const %s = [\n%s];\n", variable, wrapped(items))
		loop.head = fmt.Sprintf("for (const [i, %s] of %s.entries()) {", bracketed(parts), variable)
		if len(over) == 0 {
			loop.head = fmt.Sprintf("for (const %s of %s) {", bracketed(parts), variable)
		}
	}
	for _, one := range over {
		if own := listOf(one) + ".length"; own != length {
			const check = "if (%s !== %s) throw new Error(`%s needs ${%[2]s} items, not ${%[1]s}`);\n"
			loop.checks = append(loop.checks, fmt.Sprintf(check, own, length, one.Name))
		}
	}
	return loop
}

// loopOverOne writes a loop over the items of one parameter, which needs no index.
func (s stretch) loopOverOne(loop block, one *parameter, list string) block {
	variable, renames := "item", []string{list + "[i]", "item"}
	if one.Type == "object" {
		variable, renames = "[key, value]", []string{list + "[i][0]", "key", list + "[i][1]", "value"}
	}
	var members []string
	s.eachLeaf(func(first *leaf, _ []string) {
		first.template = strings.NewReplacer(renames...).Replace(first.template)
		for _, found := range itemMember.FindAllStringSubmatch(first.template, -1) {
			if !slices.Contains(members, quote(found[1])) {
				members = append(members, quote(found[1]))
			}
		}
	})
	if members != nil {
		const check = "for (const key of [%s]) {\n" +
			"  if (%s.some((item) => item?.[key] == null)) throw new Error(`each of %s needs ${key}`);\n}\n"
		loop.checks = append(loop.checks, fmt.Sprintf(check, strings.Join(members, ", "), list, one.Name))
	}
	loop.head, loop.over = fmt.Sprintf("for (const %s of %s) {", variable, list), "each of `"+one.Name+"`"
	return loop
}

func bracketed(parts []string) string {
	if len(parts) == 1 {
		return parts[0]
	}
	return "[" + strings.Join(parts, ", ") + "]"
}

// wrapped lays a list's items out in indented lines.
func wrapped(items []string) string {
	lines := []string{" "}
	for _, item := range items {
		if len(lines[len(lines)-1])+len(item)+2 > lineWidth && lines[len(lines)-1] != " " {
			lines = append(lines, " ")
		}
		lines[len(lines)-1] += " " + item + ","
	}
	return strings.Join(lines, "\n") + "\n"
}
