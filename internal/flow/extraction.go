package flow

import (
	"fmt"

	"qz/internal/store"
	"qz/internal/words"
)

// These checks follow an extraction. %[1]s is the variable that holds its value.
const (
	checkAllRows   = `if (%[1]s) qz.check("All rows were read", %[1]s.complete, %[1]s.stopped);`
	checkAllFields = `if (%[1]s) qz.check("Every field was found", !%[1]s.missing, %[1]s.missing);`
	checkRowsToMax = `if (%[1]s) qz.check("All rows were read, up to max", ` +
		`%[1]s.complete || %[1]s.reachedMax, %[1]s.stopped);`
)

// Extraction repeats a call as page.extract, and checks that the replay reads as much as the saved run did.
type Extraction struct{}

func (Extraction) compile(c *compiler, entry store.Entry, args arguments) {
	// An extraction that is directly followed by another in the same tab was only a trial.
	if last := len(c.ops) - 1; last >= 0 && c.ops[last].result == "extracted" && c.ops[last].tab == c.tabs[entry.Tab] {
		c.ops = c.ops[:last]
	}
	added := c.add(entry, words.Join(" into ", "Extract the rows", args.text("table")))
	added.effect, added.result = Proves, "extracted"
	if args.isSet("table") {
		added.result = "stored"
	}
	// Writing a locator adds to the label, which is not wanted here.
	label := added.label
	var properties []string
	if rows := rowsCode(added, pinned(entry, 0, "rows"), args); rows != "" {
		properties = append(properties, "rows: "+rows)
	}
	if next := nextCode(added, pinned(entry, 0, "next"), args); next != "" {
		properties = append(properties, "next: "+next)
	}
	properties = append(properties, added.properties(args.without("rows next"))...)
	added.label, added.shape = label, fmt.Sprintf("%s.extract(%s)", tabHole, braces(properties))
	added.after = checksAfter(entry.Facts.Extraction, args)
}

func rowsCode(added *op, rows *store.Element, args arguments) string {
	byHandle := isHandle(args.text("rows"))
	switch {
	case rows != nil && rows.Query.CSS == "" && (byHandle || rows.Role == "table" || rows.Role == "grid"):
		return added.handleOf(rows.Query)
	case rows != nil && byHandle:
		return quote("css:" + rows.Query.CSS)
	case args.isSet("rows"):
		return quote(args.text("rows"))
	}
	return ""
}

func nextCode(added *op, next *store.Element, args arguments) string {
	switch {
	case next != nil && next.Name != "":
		return quote(next.Name)
	case next != nil && isHandle(args.text("next")):
		return added.handleOf(next.Query)
	case args.isSet("next"):
		return quote(args.text("next"))
	}
	return ""
}

// checksAfter returns the checks that the saved run would have passed.
func checksAfter(saved *store.Extraction, args arguments) string {
	var rows, fields string
	switch {
	case saved.IsShort():
	case args.isSet("max"):
		rows = checkRowsToMax
	default:
		rows = checkAllRows
	}
	if args.isSet("fields") && (saved == nil || !saved.MissingFields) {
		fields = checkAllFields
	}
	return words.Join("\n", rows, fields)
}
