package flow

import (
	"cmp"
	"fmt"
	"strings"

	"qz/internal/words"
)

const (
	lineWidth   = 120
	longestName = 50
	// longestAlias leaves room for a number in the 40 characters that an alias may have.
	longestAlias = 36
	// firstLine begins every compiled flow.
	firstLine = "// Each step is named, so that a run that has stopped can resume at it. " +
		"`qz script --types` lists what a flow can use."
)

// nameTabs gives each tab a variable and an alias. A run that resumes finds its tabs again by their aliases.
func (c *compiler) nameTabs(ops []*op) {
	for _, one := range ops {
		for _, each := range []*tab{one.tab, one.opens} {
			if each == nil || !each.used || each.variable != "" {
				continue
			}
			c.named = append(c.named, each)
			alias, _ := words.Split(c.name, longestAlias)
			each.variable = "page"
			if len(c.named) > 1 {
				each.variable, alias = fmt.Sprint("page", len(c.named)), fmt.Sprint(alias, " ", len(c.named))
			}
			each.alias = cmp.Or(each.alias, alias)
		}
	}
}

// renamedTabs maps each id and alias that a tab had in the run to the code for its alias in the flow.
func (c *compiler) renamedTabs() map[string]string {
	renamed := map[string]string{}
	for _, each := range c.named {
		for _, name := range each.known {
			renamed[name] = quote(each.alias)
		}
	}
	return renamed
}

// bindScripts puts parameters and aliases into the scripts that are kept as they were written.
func (c *compiler) bindScripts(ops []*op) {
	renamed := c.renamedTabs()
	for _, one := range ops {
		if one.script == "" {
			continue
		}
		one.script = c.params.substituteInCode(one.script, renamed)
		for _, each := range one.leaves {
			if renamed[each.text] != "" {
				each.become(renamed[each.text])
			}
		}
	}
}

func (c *compiler) render(blocks []block) string {
	var head, body strings.Builder
	head.WriteString(firstLine + "\n")
	names := namer{}
	for _, each := range c.named {
		fmt.Fprintf(&head, "const %s = qz.tab(%s);\n", each.variable, quote(each.alias))
	}
	head.WriteString(c.params.lengthChecks())
	var results []string
	for _, each := range blocks {
		if each.condition != nil {
			body.WriteString(c.signInCode(each))
			continue
		}
		if each.head == "" {
			one := each.ops[0]
			if one.result != "" {
				one.result = names.name(one.result)
				results = append(results, one.result)
			}
			body.WriteString(one.code(""))
			continue
		}
		// An argument of the wrong length is refused before anything is done.
		head.WriteString(each.before + strings.Join(each.checks, ""))
		body.WriteString("\n" + each.head + "\n")
		for _, one := range each.ops {
			body.WriteString(one.code("  "))
		}
		body.WriteString("}\n\n")
	}
	if len(results) > 1 {
		results = []string{braces(results)}
	}
	for _, result := range results {
		body.WriteString("\nreturn " + result + ";\n")
	}
	return head.String() + "\n" + strings.ReplaceAll(strings.TrimSpace(body.String()), "}\n\n\n", "}\n\n") + "\n"
}

// name returns the step's name as the content of a template literal. isFixed is true if it has no variable.
func (o *op) name() (template string, isFixed bool) {
	isFixed = true
	for _, part := range o.label {
		if known, isLeaf := part.(*leaf); !isLeaf {
			template += inTemplate(fmt.Sprint(part))
		} else if known.template == "" {
			template += inTemplate(words.Line(known.text, longestName))
		} else {
			template, isFixed = template+known.template, false
		}
	}
	return template, isFixed
}

// words returns the step's name as the outline shows it.
func (o *op) words() (text string) {
	for _, part := range o.label {
		if known, isLeaf := part.(*leaf); !isLeaf {
			text += fmt.Sprint(part)
		} else if known.template == "" {
			text += words.Line(known.text, longestName)
		} else {
			readable := strings.NewReplacer("${args.", "{", "${", "{", "`", "'").Replace(known.template)
			text += "`" + words.Line(readable, longestName) + "`"
		}
	}
	return text
}

// expression fills the op's holes.
func (o *op) expression() string {
	shape := o.shape
	if before, options, takes := strings.Cut(shape, popupHole); takes {
		options = strings.TrimSuffix(options, ")")
		if o.opens != nil && o.opens.used {
			options = words.Join(", ", options, `waitFor: "popup", tabAlias: `+o.opens.variable+".tabRef")
		}
		if options != "" {
			options = "{ " + options + " }"
			if !strings.HasSuffix(before, "(") {
				options = ", " + options
			}
		}
		shape = before + options + ")"
	}
	if o.tab != nil {
		shape = strings.ReplaceAll(shape, tabHole, o.tab.variable)
	}
	parts := strings.Split(shape, hole)
	for at, each := range o.leaves {
		if code := each.code(); strings.HasSuffix(parts[at], " "+code+": ") {
			parts[at] = strings.TrimSuffix(parts[at], ": ")
		} else {
			parts[at] += code
		}
	}
	return strings.Join(parts, "")
}

func (o *op) code(indent string) string {
	template, isFixed := o.name()
	name := "`" + strings.TrimSpace(template) + "`"
	if isFixed {
		name = quote(o.words())
	}
	start, expression := indent+"await qz.step("+name+", ", o.expression()
	if o.result != "" {
		start = indent + "const " + o.result + " = " + strings.TrimPrefix(start, indent)
	}
	after := ""
	if o.after != "" {
		after = fmt.Sprintf(o.after, o.result) + "\n"
	}
	if o.script != "" {
		return start + o.scriptCode(expression) + ");\n"
	}
	if strings.Contains(o.shape, "(await ") {
		start += "async "
	}
	start += "() =>"
	if line := start + " " + expression + ");"; words.Len(line) <= lineWidth {
		return line + "\n" + after
	}
	return start + "\n" + indent + "  " + expression + ",\n" + indent + ");\n" + after
}

// scriptCode wraps a script in a function. The script gets the arguments that it had, and those of the flow.
func (o *op) scriptCode(given string) string {
	script := strings.TrimSpace(o.script)
	// Indenting would change a template literal that has several lines.
	if !strings.Contains(script, "`") {
		script = strings.ReplaceAll(script, "\n", "\n  ")
	}
	if given == "{}" {
		return "async () => {\n  " + script + "\n}"
	} else if strings.HasPrefix(given, "{ ") {
		given = "{ ...args, " + given[2:]
	}
	return "() => (async (args) => {\n  " + script + "\n})(" + given + ")"
}

func (b block) summary() string {
	parts := make([]string, len(b.ops))
	for at, one := range b.ops {
		parts[at] = one.words()
	}
	if b.condition != nil {
		return "If the page asks for a sign-in: " + strings.Join(parts, "; ")
	}
	if b.head == "" {
		return parts[0]
	}
	return fmt.Sprintf("For %s: %s", b.over, strings.Join(parts, "; "))
}
