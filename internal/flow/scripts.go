package flow

import (
	"regexp"
	"slices"

	"qz/internal/fault"
	"qz/internal/store"
)

// computes matches a script that may behave differently each time, even if it reads nothing.
var computes = regexp.MustCompile(`\bDate\b|Math\.random|\.inspect\(|\bcatch\b|allSettled|Promise\.(race|any)|` +
	`\.(changes|noChange|tree)\b|qz\.(check|finding)`)

// Script repeats a call that made other calls. Usually the flow gets those calls, with their durable queries.
// But if what the script read decided what it did, they would repeat that day's data, so the flow gets the code.
type Script struct {
	// Code is empty if it is not among the call's arguments.
	Code string
}

func (s Script) compile(c *compiler, entry store.Entry, args arguments) {
	calls := c.callsOf(entry)
	reads := computes.MatchString(s.Code) || slices.ContainsFunc(calls, c.reads)
	// A script that names handles was written for one page, and has made its choices already.
	if reads && entry.Code == "" && s.Code != "" && !handleInCode.Match(entry.Args) {
		c.keepScript(entry, s.Code, args, calls)
		return
	}
	if entry.Args == nil && entry.Code == "" {
		c.fail(fault.New(fault.LimitExceeded, "the script at step %d was too large for the journal.", entry.Step).
			Advise("Give code, or a later since."))
		return
	}
	before := len(c.ops)
	for _, call := range calls {
		c.readEntry(call)
	}
	// An extraction may have replaced the op before the script.
	added := c.ops[min(before, len(c.ops)):]
	if reads && slices.ContainsFunc(added, func(one *op) bool { return one.effect == Acts }) {
		c.warn("Of the script at step %d, only the actions that it took are kept, not how it chose them.", entry.Step)
	}
}

// reads reports whether a call's value can decide what its script does next.
func (c *compiler) reads(call store.Entry) bool {
	switch replay := c.replayOf(call).(type) {
	case Omit:
		return replay.Reads
	case Call:
		return replay.Reads
	case Method, Evaluation:
		return true
	case Extraction:
		return !argumentsOf(call.Args).isSet("table")
	}
	return false
}

// works reports whether a script's call acts, checks, sets the scene or uses a table. Such a script is always kept.
func (c *compiler) works(call store.Entry) bool {
	args := argumentsOf(call.Args)
	switch replay := c.replayOf(call).(type) {
	case Omit:
		return replay.UsesTable || call.Kind == store.KindCheck
	case Call:
		// Without a mock or an emulation, the steps after the script would do something else.
		return replay.Effect == Acts || replay.Effect == Proves || replay.Effect == Prepares
	case Method:
		return replay.Effect == Acts || (replay.Effect == Proves && replay.Result != "")
	case Actions:
		return (call.Done > 0 && args.isSet("action")) || args.isSet("steps")
	case Extraction:
		return args.isSet("table")
	case Check, Undeclared, SkillRun:
		return true
	}
	return false
}

// isLastWork reports whether no script, action, extraction or check of the agent's succeeded after an entry.
func (c *compiler) isLastWork(entry store.Entry) bool {
	return !slices.ContainsFunc(c.journal, func(later store.Entry) bool {
		if later.Step <= entry.Step || later.Parent != 0 || later.Code != "" {
			return false
		}
		switch replay := c.replayOf(later).(type) {
		case Script:
			return replay.Code != ""
		case Actions, Extraction, Check:
			return true
		}
		return false
	})
}

// tabsUsedBy returns the tabs that a script used and did not open itself. It also records the aliases of its own tabs.
func (c *compiler) tabsUsedBy(calls []store.Entry) (used []*tab) {
	opened := map[string]bool{}
	for _, call := range calls {
		if call.Tab == "" {
			continue
		}
		navigation, _ := c.replayOf(call).(Navigation)
		opens := navigation.Action == "open"
		if opens || opened[call.Opener] {
			opened[call.Tab] = true
		}
		if !opened[call.Tab] {
			used = append(used, c.tabOf(call))
		}
		if opens && navigation.Alias != "" && call.Code == "" {
			c.tabs[call.Tab] = &tab{alias: navigation.Alias}
		}
	}
	return used
}

// keepScript adds a script as one step, as it was written.
func (c *compiler) keepScript(entry store.Entry, code string, args arguments, calls []store.Entry) {
	used := c.tabsUsedBy(calls)
	// A script that only reads is kept if it came last, because its result may be what the run was for.
	if !slices.ContainsFunc(calls, c.works) && !c.isLastWork(entry) {
		return
	}
	for _, each := range used {
		each.used = true
	}
	added := c.add(entry, "Run the script")
	added.script, added.effect, added.result, added.shape = code, Proves, "result", "{}"
	for _, call := range calls {
		added.urls = append(added.urls, call.URL)
	}
	if given := args.value("args"); given != nil {
		added.shape = added.literal("args", given)
	}
	for _, name := range secretInCode.FindAllStringSubmatch(code, -1) {
		c.secrets = append(c.secrets, name[1])
	}
}
