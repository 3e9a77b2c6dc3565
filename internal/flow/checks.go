package flow

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"qz/internal/browser/durable"
	"qz/internal/store"
	"qz/internal/table"
)

// Check repeats a call as a locator's wait, or as waitForURL. Its query stays as inexact as it was written,
// because an exact query would be a different check.
type Check struct{}

func (Check) compile(c *compiler, entry store.Entry, args arguments) {
	added := c.add(entry, "Check")
	added.effect, added.isCheck = Proves, true
	query := slices.DeleteFunc(args.without("target within"), func(cell table.Cell) bool {
		isEmpty := !args.isSet(cell.Column) && !cell.Value.IsText()
		return isEmpty || !slices.Contains(strings.Fields(queryArguments), cell.Column)
	})
	var subject string
	target := pinned(entry, 0, "target")
	switch {
	case target != nil:
		subject = added.locator(target.Query)
	case isHandle(args.text("target")) || (isHandle(args.text("within")) && pinned(entry, 0, "within") == nil):
		earlier := c.earlierQuery(handleInCode.FindString(args.text("target")))
		if earlier == nil {
			c.ops = c.ops[:len(c.ops)-1]
			c.warn("The check at step %d is left out: its handle was gone. Check by role, name or text.", entry.Step)
			return
		}
		subject = added.locator(earlier)
	case len(query) == 0 && !args.isSet("target") && args.isSet("noErrors"):
		added.label = []any{"Check that the page has had no errors"}
		properties := append([]string{"tab: " + tabHole + ".tabRef"}, added.properties(args.without(queryArguments))...)
		added.shape = fmt.Sprintf(`qz.call("expect", %s)`, braces(properties))
		return
	case len(query) == 0 && !args.isSet("target"):
		timeout := cmp.Or(strings.TrimPrefix(args.text("timeout"), "0"), "10")
		address := added.text("url", args.text("url"))
		added.label = []any{"Check the URL"}
		added.shape = fmt.Sprintf("%s.waitForURL(%s, { timeout: %s })", tabHole, address, timeout)
		return
	default:
		subject = c.locatorAsWritten(added, entry, args, query)
	}
	if state := args.text("state"); state != "" && state != "visible" {
		added.label = append(added.label, " is "+state)
	}
	options := braces(added.properties(args.without(queryArguments)))
	added.shape = fmt.Sprintf("%s.wait(%s)", subject, strings.TrimPrefix(options, "{}"))
}

// locatorAsWritten writes a locator with the check's own query.
func (c *compiler) locatorAsWritten(added *op, entry store.Entry, args arguments, query table.Row) string {
	scope := tabHole
	if args.isSet("within") {
		outer := cssQuery(args.text("within"))
		if within := pinned(entry, 0, "within"); within != nil {
			outer = within.Query
		}
		scope = added.locator(outer)
		added.label = added.label[:1]
	}
	first := len(added.leaves)
	properties := added.properties(query)
	if args.isSet("target") {
		properties = slices.Insert(properties, 0, "target: "+quote(args.text("target")))
		c.warn("Step %d checks by CSS, which may not last.", entry.Step)
	}
	added.describe(added.leaves[first:], cmp.Or(args.text("role"), args.text("target")))
	return scope + ".locator(" + braces(properties) + ")"
}

// earlierQuery returns the query that another step recorded for a handle whose element has since gone, or nil.
func (c *compiler) earlierQuery(handle string) *durable.Query {
	for _, entry := range slices.Backward(c.journal) {
		for _, element := range entry.Elements {
			if element.Query != nil && element.Handle == handle {
				exact := *element.Query
				exact.Steady = nil
				return &exact
			}
		}
	}
	return nil
}

func cssQuery(target string) *durable.Query {
	return &durable.Query{CSS: strings.TrimPrefix(target, "css:")}
}
