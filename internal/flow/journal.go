package flow

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"qz/internal/browser/durable"
	"qz/internal/store"
	"qz/internal/table"
	"qz/internal/words"
)

// changesPage tells code that does something from code that only looks.
var changesPage = regexp.MustCompile(`[.\]]\s*\w*\s*[-+]?=[^=>]|\.(click|submit|requestSubmit|remove\w*|set[A-Z]\w*|dispatchEvent|scroll\w*|focus|append\w*|clear|\w+State)\(|\bfetch\(`)

// compiler reads a journal into ops.
type compiler struct {
	name    string
	journal []store.Entry
	params  *parameters
	tabs    map[string]*tab
	named   []*tab
	ops     []*op
	secrets []string
	doubts  []string
	// byAction finds the op of a tab's action, for the popup that it opened.
	byAction map[string]*op
}

// arguments are a call's, in their given order.
type arguments table.Row

func argumentsOf(value []byte) arguments {
	var row table.Row
	_ = row.UnmarshalJSON(value)
	return arguments(row)
}

func (a arguments) value(name string) table.Value {
	if at := slices.IndexFunc(a, func(cell table.Cell) bool { return cell.Column == name }); at >= 0 {
		return a[at].Value
	}
	return nil
}

func (a arguments) text(name string) string { return a.value(name).String() }

func (a arguments) isSet(name string) bool {
	return !slices.Contains([]string{"", "0", "false"}, a.text(name))
}

// without leaves out the named arguments, and those that belong to one session.
func (a arguments) without(names string) table.Row {
	return slices.DeleteFunc(slices.Clone(table.Row(a)), func(cell table.Cell) bool {
		return slices.Contains(strings.Fields(names+" tab session"), cell.Column) || (cell.Column == "timeout" && !a.isSet("timeout"))
	})
}

func (c *compiler) doubt(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(c.doubts, text) {
		c.doubts = append(c.doubts, text)
	}
}

func (c *compiler) readJournal() error {
	c.byAction = map[string]*op{}
	steps := map[int]bool{}
	for _, entry := range c.journal {
		steps[entry.Step] = true
		var err error
		switch {
		case steps[entry.Parent]:
		case entry.Tool == "script" || entry.Tool == "run_skill":
			err = c.readScript(entry)
		default:
			err = c.readCall(entry)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *compiler) add(entry store.Entry, verb string) *op {
	added := &op{step: entry.Step, label: []any{verb}}
	if entry.Tab != "" {
		added.tab, added.urls = c.tabOf(entry), []string{entry.From, entry.URL}
	}
	c.ops = append(c.ops, added)
	return added
}

// tabOf returns an entry's tab. For one that the run had no step to open, it adds one.
func (c *compiler) tabOf(entry store.Entry) *tab {
	if known := c.tabs[entry.Tab]; known != nil {
		return known
	}
	found := &tab{known: []string{entry.Tab}}
	c.tabs[entry.Tab] = found
	if opener := c.byAction[fmt.Sprint(entry.Opener, " ", entry.OpenedBy)]; opener != nil && opener.opens == nil {
		opener.opens = found
	} else {
		c.open(entry, cmp.Or(entry.From, entry.URL))
	}
	return found
}

func (c *compiler) open(entry store.Entry, address string) {
	added := c.add(entry, "Open "+placeOf(address))
	added.opens, added.shape = added.tab, fmt.Sprintf("qz.openTab({ url: %s, tabAlias: %s.tabRef })", added.text("url", address), tabHole)
}

func placeOf(address string) string {
	if parsed, err := url.Parse(address); err == nil && parsed.Host != "" {
		return cmp.Or(strings.Trim(words.Clip(parsed.Path, 50), "/"), "the start page")
	}
	return words.Clip(address, 50)
}

func (c *compiler) readCall(entry store.Entry) error {
	args := argumentsOf(entry.Args)
	if entry.Tool == "locate" {
		return c.readActions(entry, args)
	} else if entry.Code != "" {
		return nil
	}
	switch entry.Tool {
	case "tabs":
		c.readTabs(entry, args)
	case "expect":
		c.readCheck(entry, args)
	case "extract":
		c.readExtraction(entry, args)
	case "dialog":
		c.plainCall(entry, args, fmt.Sprintf("Answer the dialog: %s", args.text("action"))).acts = true
	case "emulate":
		c.plainCall(entry, args, words.Join(" ", "Emulate", args.text("device")))
	case "screenshot":
		if args.isSet("file") || args.text("format") == "pdf" || args.text("format") == "mhtml" {
			c.onTarget(entry, "Save a screenshot", "screenshot", func(o *op) string { return braces(o.properties(args.without("target"))) }).proves = true
		}
	case "read":
		added := c.onTarget(entry, "Read the page", "read", func(o *op) string { return braces(o.properties(args.without("target"))) })
		added.looks, added.result = true, "reading"
	case "evaluate":
		c.readEvaluation(entry, args)
	case "data_store":
		c.readData(entry, args)
	}
	return nil
}

func (c *compiler) plainCall(entry store.Entry, args arguments, label string) *op {
	added := c.add(entry, label)
	properties := added.properties(args.without(""))
	if added.tab != nil {
		properties = slices.Insert(properties, 0, "tab: "+tabHole+".tabRef")
	}
	added.shape = fmt.Sprintf("qz.call(%s, %s)", quote(entry.Tool), braces(properties))
	return added
}

func pinned(entry store.Entry, step int, use string) *store.Element {
	for _, element := range slices.Backward(entry.Elements) {
		if element.Step == step && element.Use == use && element.Query != nil {
			return &element
		}
	}
	return nil
}

// onTarget adds a method's call on the page or, where the call had a target, on that.
func (c *compiler) onTarget(entry store.Entry, label, method string, given func(*op) string) *op {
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

func cssQuery(target string) *durable.Query {
	return &durable.Query{CSS: strings.TrimPrefix(target, "css:")}
}

func (c *compiler) readTabs(entry store.Entry, args arguments) {
	action := args.text("action")
	if action == "" && args.isSet("url") {
		action = map[bool]string{false: "open", true: "goto"}[args.isSet("tab")]
	}
	isFile := strings.Contains(entry.Text, "That URL is a file")
	switch {
	case entry.Tab == "":
		return
	case isFile:
		entry.Tab = ""
		c.plainCall(entry, arguments(rowOf("url", args.text("url"))), "Download "+placeOf(args.text("url"))).proves = true
		return
	case action == "open":
		c.tabs[entry.Tab] = &tab{known: []string{entry.Tab}}
		c.open(entry, args.text("url"))
	case action == "goto":
		added := c.add(entry, "Go to "+placeOf(args.text("url")))
		added.shape = fmt.Sprintf("%s.goto(%s)", tabHole, added.text("url", args.text("url")))
	case action == "close":
		c.add(entry, "Close the tab").shape = tabHole + ".close()"
	case action == "back" || action == "forward" || action == "reload":
		c.plainCall(entry, arguments(rowOf("action", action)), map[string]string{"back": "Go back", "forward": "Go forward", "reload": "Reload"}[action])
	}
	if args.isSet("alias") {
		named := c.tabOf(entry)
		named.known = append(named.known, args.text("alias"))
	}
}

const queryArguments = "target within role name text row tag type pattern position exact"

// readCheck keeps a check as loose as it was written: an exact one would not be the same check.
func (c *compiler) readCheck(entry store.Entry, args arguments) {
	added := c.add(entry, "Check")
	added.proves = true
	rest := args.without(queryArguments)
	query := slices.DeleteFunc(args.without("target within"), func(cell table.Cell) bool {
		return !slices.Contains(strings.Fields(queryArguments), cell.Column) || (!args.isSet(cell.Column) && !cell.Value.IsText())
	})
	subject, target, within := tabHole, pinned(entry, 0, "target"), pinned(entry, 0, "within")
	switch {
	case target != nil:
		subject = added.locator(target.Query)
	case isHandle(args.text("target")) || (isHandle(args.text("within")) && within == nil):
		if subject = c.goneElement(added, args); subject == "" {
			c.ops = c.ops[:len(c.ops)-1]
			c.doubt("The check at step %d is left out: its handle was gone. Check by role, name or text.", entry.Step)
			return
		}
	case len(query) == 0 && !args.isSet("target"):
		added.label = []any{"Check the URL"}
		added.shape = fmt.Sprintf("%s.waitForURL(%s, { timeout: %s })", tabHole, added.text("url", args.text("url")), cmp.Or(strings.TrimPrefix(args.text("timeout"), "0"), "10"))
		return
	default:
		if args.isSet("within") {
			scope := cssQuery(args.text("within"))
			if within != nil {
				scope = within.Query
			}
			subject, added.label = added.locator(scope), added.label[:1]
		}
		first := len(added.leaves)
		properties := added.properties(query)
		if args.isSet("target") {
			properties = slices.Insert(properties, 0, "target: "+quote(args.text("target")))
			c.doubt("Step %d checks by CSS, which may not last.", entry.Step)
		}
		added.describe(added.leaves[first:], cmp.Or(args.text("role"), args.text("target")))
		subject += ".locator(" + braces(properties) + ")"
	}
	if state := args.text("state"); state != "" && state != "visible" {
		added.label = append(added.label, " is "+state)
	}
	added.shape = fmt.Sprintf("%s.wait(%s)", subject, strings.TrimPrefix(braces(added.properties(rest)), "{}"))
}

// goneElement finds what an earlier step knew of a handle whose element has since gone.
func (c *compiler) goneElement(check *op, args arguments) string {
	for _, entry := range slices.Backward(c.journal) {
		for _, element := range entry.Elements {
			if element.Query != nil && element.Handle == handleInCode.FindString(args.text("target")) {
				return check.locator(element.Query)
			}
		}
	}
	return ""
}

func (c *compiler) readExtraction(entry store.Entry, args arguments) {
	// An extraction that is done again at once was a trial.
	if last := len(c.ops) - 1; last >= 0 && c.ops[last].result == "extracted" && c.ops[last].tab == c.tabs[entry.Tab] {
		c.ops = c.ops[:last]
	}
	added := c.add(entry, words.Join(" into ", "Extract the rows", args.text("table")))
	added.proves, added.result = true, map[bool]string{false: "extracted", true: "stored"}[args.isSet("table")]
	var properties []string
	label, rows, next := added.label, pinned(entry, 0, "rows"), pinned(entry, 0, "next")
	switch {
	case rows != nil && rows.Query.CSS == "" && (isHandle(args.text("rows")) || rows.Role == "table" || rows.Role == "grid"):
		properties = append(properties, fmt.Sprintf("rows: (await %s.inspect()).target", added.locator(rows.Query)))
	case rows != nil && isHandle(args.text("rows")):
		properties = append(properties, "rows: "+quote("css:"+rows.Query.CSS))
	case args.isSet("rows"):
		properties = append(properties, "rows: "+quote(args.text("rows")))
	}
	switch {
	case next != nil && next.Name != "":
		properties = append(properties, "next: "+quote(next.Name))
	case next != nil && isHandle(args.text("next")):
		properties = append(properties, fmt.Sprintf("next: (await %s.inspect()).target", added.locator(next.Query)))
	case args.isSet("next"):
		properties = append(properties, "next: "+quote(args.text("next")))
	}
	added.label, added.shape = label, fmt.Sprintf("%s.extract(%s)", tabHole, braces(append(properties, added.properties(args.without("rows next"))...)))
	added.after = completenessCheck(entry.Text, args.isSet("max"))
	if args.isSet("fields") && !strings.Contains(entry.Text, "matched nothing in any row") {
		added.after = words.Join("\n", added.after, `if (%[1]s) qz.check("Every field was found", !%[1]s.missing, %[1]s.missing);`)
	}
}

// completenessCheck holds a replay to as much as the saved run read.
func completenessCheck(result string, hasMax bool) string {
	stoppedAtMax := hasMax && strings.Contains(result, "that max allows")
	switch {
	case strings.Contains(result, "It stopped before the end") && !stoppedAtMax:
		return ""
	case hasMax:
		return `if (%[1]s) qz.check("All rows were read, up to max", %[1]s.complete || %[1]s.reachedMax, %[1]s.stopped);`
	}
	return `if (%[1]s) qz.check("All rows were read", %[1]s.complete, %[1]s.stopped);`
}

func (c *compiler) readEvaluation(entry store.Entry, args arguments) {
	added := c.onTarget(entry, "Run code in the page", "evaluate", func(o *op) string {
		if given := args.value("args"); given != nil {
			return quote(args.text("code")) + ", " + o.literal("args", given)
		}
		return quote(args.text("code"))
	})
	if added.acts = changesPage.MatchString(args.text("code")); !added.acts {
		added.looks, added.result = true, "value"
	}
}

func (c *compiler) readData(entry store.Entry, args arguments) {
	switch action := args.text("action"); action {
	case "tables", "query":
	case "insert", "upsert":
		c.doubt("Step %d is left out: the rows that it stored were that day's. Gather them with extract or a script.", entry.Step)
	default:
		added := c.plainCall(entry, args, fmt.Sprintf("%s%s %s", strings.ToUpper(action[:1]), action[1:], args.text("table")))
		if added.proves = true; action == "export" {
			added.result = "exported"
		}
	}
}

// kept drops the looking around, and the tabs that saw nothing else. A run that only read keeps its reading.
func (c *compiler) kept() []*op {
	works := func(one *op) bool { return one.acts || one.proves }
	if slices.ContainsFunc(c.ops, works) {
		c.ops = slices.DeleteFunc(c.ops, func(one *op) bool { return one.looks })
	}
	for _, one := range slices.Backward(c.ops) {
		if one.tab != nil && (works(one) || one.looks || (one.opens != nil && one.opens.used)) {
			one.tab.used = true
		}
	}
	return slices.DeleteFunc(c.ops, func(one *op) bool { return one.tab != nil && !one.tab.used })
}
