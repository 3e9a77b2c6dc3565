package flow

import (
	"slices"
	"strings"

	"qz/internal/browser/durable"
	"qz/internal/store"
)

// steadied returns a query that leaves out the dates, counts and ids in its element's name, unless they say which
// element is meant. A check is never loosened: the browser finds such parts only for an action.
func (c *compiler) steadied(entry store.Entry, element *store.Element) *durable.Query {
	p, query := c.params, element.Query
	name := query.Name + query.Text
	isParameter := func(part durable.Part) bool {
		return part.Pattern != "" && slices.ContainsFunc(p.bindings, func(each *binding) bool {
			core := strings.Trim(part.Text, " #()")
			return each.literal == core || (strings.Contains(each.literal, core) && strings.Contains(name, each.literal))
		})
	}
	marksRecord := slices.ContainsFunc(query.Steady, func(part durable.Part) bool {
		return part.Pattern != "" && !part.IsCount
	})
	isNamed := slices.ContainsFunc(p.bindings, func(each *binding) bool {
		return !each.isShort() && (strings.Contains(name, each.literal) || each.literal == query.Row)
	})
	// In a list, an id or a date picks the item, unless a parameter does, or the run may have made that item itself.
	picksItem := marksRecord && element.Row != "" && !isNamed && !c.hasWrittenBefore(entry)
	if query.Steady == nil || picksItem || slices.ContainsFunc(query.Steady, isParameter) {
		exact := *query
		exact.Steady = nil
		return &exact
	}
	if marksRecord && !isNamed {
		c.warn("Step %d takes any date or id in the name of its element. If only that one is meant, make it a parameter.",
			entry.Step)
	}
	return query
}

// hasWrittenBefore reports whether an earlier action sent something, apart from the sign-in.
func (c *compiler) hasWrittenBefore(entry store.Entry) bool {
	return slices.ContainsFunc(c.journal, func(earlier store.Entry) bool {
		isBefore := earlier.Step < entry.Step && earlier.Step > c.signedInAt
		return isBefore && earlier.Done > 0 && earlier.Facts.Wrote
	})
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
