package flow

import (
	"slices"
	"strings"

	"qz/internal/browser/durable"
)

// steadied returns a query that leaves out the dates, counts and ids in its element's name, unless a parameter holds
// them. A check is never loosened: the browser finds such parts only for an action.
func (p *parameters) steadied(query *durable.Query) *durable.Query {
	name := query.Name + query.Text
	isParameter := func(part durable.Part) bool {
		return part.Pattern != "" && slices.ContainsFunc(p.bindings, func(each *binding) bool {
			core := strings.Trim(part.Text, " #()")
			return each.literal == core || (strings.Contains(each.literal, core) && strings.Contains(name, each.literal))
		})
	}
	if query.Steady == nil || slices.ContainsFunc(query.Steady, isParameter) {
		exact := *query
		exact.Steady = nil
		return &exact
	}
	return query
}

// steadyPattern writes the pattern for a name in parts. Each part that stays is a leaf, and may hold a parameter.
func (o *op) steadyPattern(parts durable.Parts) string {
	code := "`^"
	for _, part := range parts {
		if part.Pattern != "" {
			code += inTemplate(part.Pattern)
			continue
		}
		code += o.text("name", part.Text)
		o.leaves[len(o.leaves)-1].inPattern = true
	}
	return code + "$`"
}

// patternCode returns a leaf as a piece of a regular expression in a template literal.
func (l *leaf) patternCode() string {
	if l.template == "" {
		return inTemplate(durable.Escape(l.text))
	}
	return "${qz.literal(" + (&leaf{text: l.text, template: l.template}).code() + ")}"
}

// warnOfChangingChecks names the checks that hold a date or an id of the saved run.
func (c *compiler) warnOfChangingChecks(ops []*op) {
	for _, one := range ops {
		for _, each := range one.leaves {
			isChecked := one.isCheck && each.argument != "pattern"
			if !isChecked || each.number {
				continue
			}
			for _, part := range durable.Split(each.text, "") {
				isKept := each.template == "" || strings.Contains(each.template, part.Text)
				if part.Pattern != "" && !part.IsCount && isKept {
					c.warn("Step %d checks for %s, which may differ in a replay. Check with pattern, or make it a parameter.",
						one.step, quote(part.Text))
				}
			}
		}
	}
}
