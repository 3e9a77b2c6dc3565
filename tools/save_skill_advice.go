package tools

import (
	"fmt"
	"slices"
	"strings"

	"qz/catalog"
	"qz/internal/flow"
	"qz/internal/words"
	"qz/policy"
	"qz/skills"
)

// warnOfSession names what the rest of the session has brought into a Skill, and what the Skill will not find later.
func warnOfSession(call *catalog.Call, args saveArgs, source flow.Source, compiled *flow.Flow) (warnings []string) {
	warn := func(format string, values ...any) {
		if text := fmt.Sprintf(format, values...); !slices.Contains(warnings, text) {
			warnings = append(warnings, text)
		}
	}
	options, earlierSave := call.Session.Options(), ""
	hasOwnTables := args.Workspace || (options.HasOwnProfile() && !options.Confined())
	lastStep := slices.Max(compiled.JournalSteps)
	for _, entry := range flow.Tidy(source).Entries {
		run, _ := source.Tools.Replay(entry).(flow.SkillRun)
		name, table := savedIn(entry), entry.Facts.Table
		switch {
		case name != "" && name != args.Name && entry.Step > compiled.JournalSteps[0] && entry.Step < lastStep:
			earlierSave = fmt.Sprintf("The steps before %d are saved as %s too. since=%[1]d leaves them out.", entry.Step, name)
		case args.Workspace && run.Name != "" && source.Callee(run.Name) == flow.Copied:
			warn("The workspace has no Skill %s, so its steps are copied.", run.Name)
		case hasOwnTables && table != "" && strings.Contains(compiled.Code, "table: "+words.Quote(table)):
			warn("`qz run` cannot use this session's table %s, or its name. Make that name a parameter.", words.Quote(table))
		}
	}
	for _, entry := range source.Journal {
		isWork := entry.Parent == 0 && entry.Code == "" && (entry.Done > 0 || entry.IsCheck())
		if isWork && slices.Contains(source.Skip, entry.Step) && !slices.Contains(args.Skip, entry.Step) {
			warn("Step %d is left out, as it was in the tab of a trial replay. To keep it, pass skip=[0].", entry.Step)
		}
	}
	if earlierSave != "" {
		warnings = append(warnings, earlierSave)
	}
	return warnings
}

// adviseOnWorkspace says how CI runs a Skill that was saved into the workspace, and what may stand in its way.
func adviseOnWorkspace(library skills.Library, draft skills.Draft) (advice []string) {
	skill, err := library.FindInWorkspace(draft.Name)
	if err != nil {
		return nil
	}
	command := "qz run " + skill.Name + " --yes"
	if slices.ContainsFunc(draft.Flow.Origins, policy.IsLoopback) {
		command += " --allow-loopback"
	}
	for _, input := range skill.Intake {
		command += " --intake " + input.ID + "=…"
	}
	if secrets := skill.Secrets(); len(secrets) > 0 {
		command += ", with " + strings.Join(secrets, " and ") + " set"
	}
	advice = append(advice, "In CI: "+command+". Its first run here asks the person to allow it.")
	if draft.LoggedIn && !draft.Flow.SignsIn && len(draft.Callees) == 0 {
		advice = append(advice, "It starts signed out. If the site needs a sign-in, save that with it, or pass --state.")
	}
	if found, _ := library.Find(draft.Name); found != nil && found.Folder != skill.Folder {
		advice = append(advice, fmt.Sprintf("On this computer, the Skill in %s hides it.", found.Folder))
	}
	return advice
}
