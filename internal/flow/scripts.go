package flow

import (
	"regexp"
	"slices"

	"qz/internal/fault"
	"qz/internal/store"
)

// computes finds a script that may not do the same twice, even though it has read nothing.
var computes = regexp.MustCompile(`\bDate\b|Math\.random|\.inspect\(|\bcatch\b|allSettled|Promise\.(race|any)|\.(changes|noChange|tree)\b|qz\.(check|finding)`)

// readScript keeps a script's calls, with their durable queries. Where what it read decided what it did,
// those calls would freeze that day's data, so it keeps the script itself.
func (c *compiler) readScript(entry store.Entry) error {
	calls := slices.DeleteFunc(slices.Clone(c.journal), func(call store.Entry) bool { return call.Parent != entry.Step })
	args := argumentsOf(entry.Args)
	code := args.text("code")
	reads := computes.MatchString(code) || slices.ContainsFunc(calls, func(call store.Entry) bool {
		return slices.Contains([]string{"read", "find", "evaluate", "logs", "data_store", "screenshot"}, call.Tool) ||
			(call.Tool == "extract" && !argumentsOf(call.Args).isSet("table"))
	})
	// A script that names handles was written for that one page, and has made its choices already.
	if reads && entry.Code == "" && code != "" && !handleInCode.Match(entry.Args) {
		c.keepScript(entry, args, calls)
		return nil
	}
	if entry.Args == nil && entry.Code == "" {
		return fault.New(fault.LimitExceeded, "the script at step %d was too large for the journal.", entry.Step).Advise("Give code, or a later since.")
	}
	before := len(c.ops)
	for _, call := range calls {
		if err := c.readCall(call); err != nil {
			return err
		}
	}
	if reads && slices.ContainsFunc(c.ops[before:], func(one *op) bool { return one.acts }) {
		c.doubt("Of the script at step %d, only the actions that it took are kept, not how it chose them.", entry.Step)
	}
	return nil
}

func (c *compiler) keepScript(entry store.Entry, args arguments, calls []store.Entry) {
	opened, works := map[string]bool{}, false
	var urls []string
	var borrowed []*tab
	for _, call := range calls {
		given := argumentsOf(call.Args)
		opens := call.Tool == "tabs" && given.isSet("url") && !given.isSet("tab")
		if opened[call.Tab] = opened[call.Tab] || opens || opened[call.Opener]; call.Tab != "" && !opened[call.Tab] {
			borrowed = append(borrowed, c.tabOf(call))
		}
		if opens && given.isSet("alias") && call.Code == "" {
			c.tabs[call.Tab] = &tab{alias: given.text("alias")}
		}
		works = works || call.Done > 0 && given.isSet("action") || given.isSet("steps") || given.isSet("table") || call.Tool == "expect" || call.Tool == "check"
		urls = append(urls, call.URL)
	}
	// Of the scripts that only read, the last may be what the run was for.
	isLast := !slices.ContainsFunc(c.journal, func(later store.Entry) bool {
		return later.Step > entry.Step && later.Parent == 0 && later.Code == "" && slices.Contains([]string{"script", "locate", "extract", "expect"}, later.Tool)
	})
	if !works && !isLast {
		return
	}
	for _, each := range borrowed {
		each.used = true
	}
	added := c.add(entry, "Run the script")
	added.script, added.proves, added.result, added.urls, added.shape = args.text("code"), true, "result", urls, "{}"
	if given := args.value("args"); given != nil {
		added.shape = added.literal("args", given)
	}
	for _, name := range secretInCode.FindAllStringSubmatch(added.script, -1) {
		c.secrets = append(c.secrets, name[1])
	}
}
