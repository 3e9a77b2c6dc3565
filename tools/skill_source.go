package tools

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"qz/catalog"
	"qz/internal/browser"
	"qz/internal/browser/event"
	"qz/internal/flow"
	"qz/internal/session"
	"qz/internal/store"
	"qz/skills"
)

// keepAttempts is the number in `skip` with which qz leaves out no step of its own accord.
const keepAttempts = 0

// sourceOf returns the session's whole journal as the compiler takes it.
func sourceOf(call *catalog.Call, name string) (flow.Source, error) {
	journal, err := call.Session.Journal(0)
	return flow.Source{
		Name: name, Tools: call.Catalog(), Journal: session.WithLocalPaths(call.Session, journal),
		Passwords: call.Session.Passwords(), URLPasswords: session.URLPasswords(call.Session),
		Secrets: session.SecretNames(call.Session),
	}, err
}

// sourceToSave returns what a Skill is made from. For code, its journal has only the calls from that code's last run.
func sourceToSave(ctx context.Context, call *catalog.Call, args saveArgs) (flow.Source, error) {
	source, err := sourceOf(call, args.Name)
	if err != nil {
		return source, err
	}
	for _, step := range args.Skip {
		isIt := func(entry store.Entry) bool { return entry.Step == step }
		if step != keepAttempts && !slices.ContainsFunc(source.Journal, isIt) {
			return source, invalid("skip names step %d, which this session does not have. Nothing was saved.", step).
				Advise("Save without skip: the result numbers the steps.")
		}
	}
	source.Params, _ = objectOf("params", call.Session.Secrets().MaskJSON(args.Params))
	source.Since, source.Skip, source.KeepsAttempts = args.Since, args.Skip, slices.Contains(args.Skip, keepAttempts)
	source.Skip = slices.Concat(source.Skip, trialsOf(source))
	source.PasswordsAreSecrets = args.Workspace && len(call.Session.Mocks().List()) == 0
	source.Callee = func(name string) flow.Callee { return calleeFor(libraryOf(call), name, args.Workspace) }
	if args.Code != "" {
		source.Journal = lastRunOf(args.Code, source)
	}
	source.Latest = latestEffects(ctx, call, source)
	return source, nil
}

// savedIn returns the name of the Skill that a step has saved, or "".
func savedIn(entry store.Entry) string {
	var args saveArgs
	if entry.Tool != saveSkillName || entry.Code != "" || json.Unmarshal(entry.Args, &args) != nil || args.Code != "" {
		return ""
	}
	return args.Name
}

// trialsOf lists the steps with which the Skill was tried since it was first saved: its replays and, unless attempts
// are kept, all that was done in their tabs. Saving it again must not add those to it.
func trialsOf(source flow.Source) (steps []int) {
	hasWork, wasSaved, tabs := false, false, map[string]bool{}
	for _, entry := range source.Journal {
		if entry.Step < source.Since {
			continue
		}
		run, _ := source.Tools.Replay(entry).(flow.SkillRun)
		isTrial := (wasSaved && run.Name == source.Name) || slices.Contains(steps, entry.Parent) || tabs[entry.Tab]
		if isTrial {
			steps = append(steps, entry.Step)
			tabs[entry.Tab] = entry.Tab != "" && !source.KeepsAttempts
		}
		hasWork = hasWork || entry.Tab != ""
		wasSaved = wasSaved || (hasWork && savedIn(entry) == source.Name)
	}
	return steps
}

// calleeFor says how a new Skill uses one that the session has replayed. One for the workspace must find it there.
func calleeFor(library skills.Library, name string, inWorkspace bool) flow.Callee {
	find := library.Find
	if inWorkspace {
		find = library.FindInWorkspace
	}
	switch skill, err := find(name); {
	case err != nil || skill.Origin == skills.BuiltIn:
		return flow.Copied
	case skill.IsTrusted():
		return flow.SharesTabs
	}
	return flow.Called
}

// lastRunOf returns the calls that a script made when it last ran to its end, or nil.
func lastRunOf(code string, source flow.Source) (calls []store.Entry) {
	for _, entry := range slices.Backward(source.Journal) {
		var given struct{ Code string }
		hasRun := entry.Role == store.RoleRun && entry.Code == ""
		if hasRun && json.Unmarshal(entry.Args, &given) == nil && given.Code == code {
			return slices.DeleteFunc(slices.Clone(source.Journal), func(call store.Entry) bool {
				return call.Step != entry.Step && call.Parent != entry.Step
			})
		}
	}
	return nil
}

// latestEffects returns what the run's open pages have done since its last call, and whether one of them is blank.
func latestEffects(ctx context.Context, call *catalog.Call, source flow.Source) (latest event.Effects) {
	for _, tab := range call.Session.Tabs() {
		opener, _ := tab.Opening()
		isKept := func(entry store.Entry) bool {
			isItsOwn := entry.Tab == tab.ID || (opener != "" && entry.Tab == opener)
			return isItsOwn && entry.Step >= source.Since && !slices.Contains(source.Skip, entry.Step)
		}
		if !slices.ContainsFunc(source.Journal, isKept) {
			continue
		}
		limited, cancel := context.WithTimeout(ctx, 2*time.Second)
		view, _ := browser.Look(limited, tab, 0) // A page that cannot be asked is not known to be blank.
		cancel()
		effects := browser.PeekEffects(tab)
		if view.Blank {
			effects.Troubles = append(effects.Troubles, event.PageTrouble(event.BlankPage, view.URL))
		} else if view.SignIn && endsWithoutInput(source.Journal, tab.ID) {
			effects.Troubles = append(effects.Troubles, event.PageTrouble(event.SignInPage, view.URL))
		}
		effects = effects.Masked(call.Mask)
		latest.Troubles = append(latest.Troubles, effects.Troubles...)
		latest.Origins = append(latest.Origins, effects.Origins...)
	}
	return latest
}

// endsWithoutInput reports whether a tab was sent to its present page, and has had no input since.
func endsWithoutInput(journal []store.Entry, tab string) bool {
	for _, entry := range slices.Backward(journal) {
		if entry.Tab == tab && entry.Role == store.RoleInput && entry.Done > 0 {
			return false
		} else if entry.Tab == tab && entry.Role == store.RoleNavigation {
			return true
		}
	}
	return true
}
