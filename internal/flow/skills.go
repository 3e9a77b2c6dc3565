package flow

import (
	"fmt"
	"regexp"
	"slices"

	"qz/internal/store"
)

// skillInCode finds the Skills that a flow calls by a name that stands in its code.
var skillInCode = regexp.MustCompile(
	`\bqz\.(?:runSkill\(|call\(\s*["']run_skill["']\s*,\s*\{\s*["']?name["']?\s*:)\s*["']([^"'\n]+)["']`)

var lineComment = regexp.MustCompile(`(?m)^\s*//.*$`)

// SkillsIn lists the Skills that a flow calls, apart from those whose names it computes.
func SkillsIn(code string) (names []string) {
	for _, found := range skillInCode.FindAllStringSubmatch(lineComment.ReplaceAllString(code, ""), -1) {
		if !slices.Contains(names, found[1]) {
			names = append(names, found[1])
		}
	}
	return names
}

// Callee says how a new flow can use a Skill that its run has replayed.
type Callee int

const (
	// Copied is for a Skill whose steps the new flow repeats itself.
	Copied Callee = iota
	// Called is for one that it calls.
	Called
	// SharesTabs is for one that it calls, and in whose tabs it can go on.
	SharesTabs
)

// SkillRun repeats the replay of a Skill as a call of that Skill, so that one sign-in serves many flows. A replay that
// stopped, or was resumed, gives its steps, since that Skill alone did not do the work.
type SkillRun struct {
	Name    string
	Resumed bool
}

func (s SkillRun) compile(c *compiler, entry store.Entry, args arguments) {
	use := Copied
	if c.callee != nil && s.Name != c.name && !s.Resumed && entry.Code == "" && entry.Args != nil {
		use = c.callee(s.Name)
	}
	if use == Copied {
		Script{}.compile(c, entry, args)
		return
	}
	calls := c.callsOf(entry)
	if use == SharesTabs {
		c.tabsUsedBy(calls)
	}
	added := c.add(entry, "Run "+s.Name)
	added.effect, added.shape = Proves, fmt.Sprintf("qz.runSkill(%s)", quote(s.Name))
	if given := args.value("args"); len(argumentsOf(given)) > 0 {
		added.shape = fmt.Sprintf("qz.runSkill(%s, %s)", quote(s.Name), added.literal("args", given))
	}
	for _, call := range calls {
		added.urls = append(added.urls, call.URL)
	}
}
