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
	// fewestRepeats is how often steps must repeat to become a loop where no parameter asks for one.
	fewestRepeats = 4
)

var itemMember = regexp.MustCompile(`\$\{item\.(\w+)\}`)

// block is one op, or a loop whose body is its ops.
type block struct {
	ops []*op
	// head opens the loop, and before comes ahead of it. Both are empty for a single op.
	head, before string
	over         string
	// checks refuse arguments that do not fit.
	checks []string
}

// column is one value for each turn of a loop over a parameter.
type column struct {
	values []string
	// name is the member of an item that it comes from, or "" for the item itself.
	name string
}

// columnsOf returns the ways in which a list's items, or an object's entries, give values.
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
		switch turns++; typeOf(item) {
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

// turnsFrom counts how many times in a row the first `size` ops repeat, but for their leaves.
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

// stretch is some turns of a body.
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

// fit returns the text around a column's values where those, so wrapped, are a leaf's.
func (c column) fit(first *leaf, values []string) (before, after string, fits bool) {
	before, after, fits = strings.Cut(values[0], c.values[0])
	if (!varies(values) && (first.key == "row" || before+after != "")) || c.values[0] == "" {
		return "", "", slices.Equal(values, c.values) && first.key != "name"
	}
	for turn, value := range values {
		fits = fits && value == before+c.values[turn]+after
	}
	return before, after, fits
}

// isOver reports whether a parameter's items are those of the turns. An object's values must be, as well as its keys.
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

// fold turns repeats into loops: over a list that is a parameter, or else over the values that the run had.
func fold(ops []*op, params *parameters) (blocks []block) {
	names := namer{"args": true, "qz": true, "i": true}
	for _, one := range ops {
		if one.tab != nil {
			names[one.tab.variable] = true
		}
	}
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
			if candidate := (stretch{ops, size, turns}); turns > 1 && turns <= turnsFrom(ops, size) && candidate.isOver(one) {
				return candidate, slices.DeleteFunc(slices.Clone(params.all), func(other *parameter) bool { return !candidate.isOver(other) })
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
		if candidate.turns < fewestRepeats {
			continue
		}
		// The fields of a form read better one by one, and a value that is a parameter needs its own place.
		plain := true
		candidate.eachLeaf(func(first *leaf, values []string) {
			isBound := func(each *binding) bool {
				return !each.owner.looped && slices.ContainsFunc(values, func(value string) bool { return strings.Contains(value, each.literal) })
			}
			plain = plain && (!varies(values) || ((first.key != "name" || size > 1) && !first.number && !slices.Contains(values, hidden) && !slices.ContainsFunc(params.bindings, isBound)))
		})
		if plain {
			return candidate, nil
		}
	}
	return stretch{}, nil
}

// namer gives each variable a name of its own.
type namer map[string]bool

func (n namer) name(wanted string) string {
	name := wanted
	for number := 2; n[name]; number++ {
		name = fmt.Sprint(wanted, number)
	}
	n[name] = true
	return name
}

// bindTo puts the parameters' items into the leaves that they fit, and returns the leaves that vary besides, with their values.
func (s stretch) bindTo(over []*parameter, item func(*parameter, column) string) (fixed []*leaf, rows [][]string) {
	taken := map[string]bool{}
	rows = make([][]string, s.turns)
	s.eachLeaf(func(first *leaf, values []string) {
		for _, fresh := range []bool{true, false} {
			for _, one := range over {
				columns, _ := columnsOf(one)
				for _, each := range columns {
					// Of two columns that are alike, each gets a leaf.
					if before, after, fits := each.fit(first, values); fits && fresh != taken[item(one, each)] {
						first.template, taken[item(one, each)] = inTemplate(before)+"${"+item(one, each)+"}"+inTemplate(after), true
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

func (s stretch) loop(over []*parameter, names namer) block {
	loop := block{ops: s.ops[:s.size], over: fmt.Sprintf("each of %d", s.turns)}
	listOf := func(one *parameter) string {
		return map[bool]string{true: "Object.entries(args." + one.Name + ")", false: "args." + one.Name}[one.Type == "object"]
	}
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
			parts = append(parts, own.name(variableName(each.key)))
			each.become(parts[len(parts)-1])
		}
		for turn, row := range rows {
			items[turn] = bracketed(row)
		}
		length, loop.before = variable+".length", fmt.Sprintf("const %s = [\n%s];\n", variable, wrapped(items))
		if loop.head = fmt.Sprintf("for (const [i, %s] of %s.entries()) {", bracketed(parts), variable); len(over) == 0 {
			loop.head = fmt.Sprintf("for (const %s of %s) {", bracketed(parts), variable)
		}
	}
	for _, one := range over {
		if own := listOf(one) + ".length"; own != length {
			loop.checks = append(loop.checks, fmt.Sprintf("if (%s !== %s) throw new Error(`%s needs ${%[2]s} items, not ${%[1]s}`);\n", own, length, one.Name))
		}
	}
	return loop
}

// loopOverOne takes each item itself, with no index.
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
		loop.checks = append(loop.checks, fmt.Sprintf("for (const key of [%s]) {\n  if (%s.some((item) => item?.[key] == null)) throw new Error(`each of %s needs ${key}`);\n}\n",
			strings.Join(members, ", "), list, one.Name))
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
