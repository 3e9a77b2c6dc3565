package flow

import (
	"encoding/json"
	"reflect"
	"slices"

	"qz/internal/store"
	"qz/internal/table"
)

// Tidied is a journal as it is worth repeating.
type Tidied struct {
	// Entries has an entry of its own for each action of a call with several.
	Entries []store.Entry
	// Abandoned lists the steps from which something was left out, as it had no lasting effect or was done again.
	Abandoned []int

	signIn signIn
}

// move is an entry of the journal, with what the passes over it need to know.
type move struct {
	store.Entry
	replay Replay
	args   arguments
	// inScript is true for a call that a script made. Such a call is never left out on a guess.
	inScript bool
	dropped  bool
	// answer is the move that let a navigation go on, if its old page asked whether to leave.
	answer *move
}

// action returns what was done to an element, or "" for any other move.
func (m *move) action() string {
	if _, isAction := m.replay.(Actions); !isAction || (m.Done == 0 && !m.EnterHeld) {
		return ""
	}
	if action := m.args.text("action"); verbs[action] != "" {
		return action
	}
	return ""
}

// element returns the element of an action, or nil.
func (m *move) element() *store.Element { return pinned(m.Entry, onlyStep, "") }

// navigation returns how the move opened, moved or closed its tab. Its Action is empty for any other move.
func (m *move) navigation() Navigation {
	navigation, _ := m.replay.(Navigation)
	moves := []string{"open", "goto", "back", "forward", "reload", "close"}
	if m.Code != "" || m.Facts.Download || !slices.Contains(moves, navigation.Action) {
		return Navigation{}
	}
	return navigation
}

// isIdle is true for a move that gives the flow no step.
func (m *move) isIdle() bool {
	switch replay := m.replay.(type) {
	case Omit:
		return true
	case Actions:
		return m.action() == ""
	case Script, SkillRun:
		return false
	case Evaluation:
		return m.Code != "" || !changesPage.MatchString(m.args.text("code"))
	case Method:
		return m.Code != "" || replay.Effect == Looks
	case Call:
		return m.Code != "" || replay.Effect == Looks
	case Navigation:
		return m.navigation().Action == "" && !m.Facts.Download
	}
	return m.Code != ""
}

func (m *move) setsField() bool {
	return slices.Contains([]string{"fill", "type", "paste", "select", "check", "uncheck"}, m.action())
}

// submits is true for an action that may send a form.
func (m *move) submits() bool {
	return m.action() == "click" || m.args.isSet("submit") || (m.action() == "press" && m.args.text("value") == "Enter")
}

// hasElementOf reports whether two actions, perhaps in two pages, were on the same element.
func (m *move) hasElementOf(other *move) bool {
	own, theirs := m.element(), other.element()
	if own == nil || theirs == nil {
		return false
	}
	isDescribedAlike := own.Name != "" && own.Query.Position+theirs.Query.Position == 0 &&
		own.Role == theirs.Role && own.Name == theirs.Name && own.Row == theirs.Row && own.Handle == theirs.Handle
	return isDescribedAlike || reflect.DeepEqual(own.Query, theirs.Query)
}

// set gives an argument of the move another value.
func (m *move) set(name string, value table.Value) {
	others := slices.DeleteFunc(table.Row(m.args), func(cell table.Cell) bool { return cell.Column == name })
	m.args = arguments(append(others, table.Cell{Column: name, Value: value}))
	m.Args, _ = json.Marshal(table.Row(m.args))
}

// moves are a journal's, in order.
type moves []*move

// working returns the moves that give the flow a step.
func (all moves) working() moves {
	return slices.DeleteFunc(slices.Clone(all), func(each *move) bool { return each.dropped || each.isIdle() })
}

func (all moves) inTab(tab string) moves {
	return slices.DeleteFunc(slices.Clone(all), func(each *move) bool { return each.Tab != tab })
}

// Tidy prepares a journal for a replay on another day. It leaves out the steps before Since, those in Skip and the
// attempts that were abandoned, and adapts the clicks that depend on what a site remembers.
func Tidy(source Source) Tidied {
	all := movesOf(source)
	// In a run that only looks, each page that it visits is the work.
	if !source.KeepsAttempts && slices.ContainsFunc(all.working(), isWork) {
		all.joinAnswers()
		all.dropRestarted()
		all.dropErrorPages()
		all.dropOverwritten()
		all.dropCancelledDialogs()
		all.dropWrongPasswords()
	}
	all.adaptDisclosures()
	all.adaptOneTimeDialogs()
	tidied := Tidied{signIn: all.findSignIn()}
	for _, each := range all {
		if !each.dropped {
			tidied.Entries = append(tidied.Entries, each.Entry)
		} else if !each.isIdle() && !slices.Contains(tidied.Abandoned, each.Step) {
			tidied.Abandoned = append(tidied.Abandoned, each.Step)
		}
	}
	return tidied
}

func movesOf(source Source) (all moves) {
	seen, skipped := map[int]bool{}, map[int]bool{}
	for _, entry := range source.Journal {
		skipped[entry.Step] = slices.Contains(source.Skip, entry.Step) || skipped[entry.Parent]
		if entry.Step < source.Since || skipped[entry.Step] {
			continue
		}
		seen[entry.Step] = true
		replay := replayOf(source.Tools, entry)
		parts := []store.Entry{entry}
		if _, isAction := replay.(Actions); isAction {
			parts = splitSteps(entry)
		}
		for _, part := range parts {
			all = append(all, &move{Entry: part, replay: replay, args: argumentsOf(part.Args), inScript: seen[entry.Parent]})
		}
	}
	return all
}

// splitSteps returns an entry for each step of a call that was begun. What the call as a whole sent counts for each of
// them, and the page that it led to belongs to the last.
func splitSteps(entry store.Entry) (parts []store.Entry) {
	var steps []json.RawMessage
	if _ = json.Unmarshal(argumentsOf(entry.Args).value("steps"), &steps); len(steps) == 0 {
		return []store.Entry{entry}
	}
	steps = steps[:min(len(steps), entry.Done+1)]
	for at, step := range steps {
		part := entry
		part.Args, part.Elements = step, nil
		part.Progress = store.Progress{Action: entry.Action + at, EnterHeld: entry.EnterHeld && at == entry.Done}
		if at < entry.Done {
			part.Done, part.Code = 1, ""
		}
		if label, isSet := entry.Labels[at+1]; isSet {
			part.Labels = map[int]string{onlyStep: label}
		}
		for _, element := range entry.Elements {
			if element.Step == at+1 {
				element.Step = onlyStep
				part.Elements = append(part.Elements, element)
			}
		}
		if at < len(steps)-1 {
			part.Facts.Page, part.Facts.Events, part.Facts.Troubles = store.Page{}, nil, nil
		}
		parts = append(parts, part)
	}
	return parts
}
