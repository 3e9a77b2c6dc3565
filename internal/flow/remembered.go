package flow

import (
	"slices"

	"qz/internal/fault"
	"qz/internal/table"
)

// The passes in this file adapt the steps that depend on what a site remembers from an earlier visit.

func (m *move) isPlainClick() bool {
	return m.action() == "click" && m.element() != nil && !m.args.isSet("modifiers") && !m.args.isSet("waitFor") &&
		!m.args.isSet("x") && !m.args.isSet("y")
}

func (m *move) makeOptional() { m.set("optional", table.Value("true")) }

// adaptDisclosures turns a click that opened a section into expand. A second click would close it again.
func (all moves) adaptDisclosures() {
	for _, each := range all.working() {
		if !each.isPlainClick() {
			continue
		}
		effect := each.element().Effect
		if effect.Expanded {
			each.set("action", table.Text("expand"))
		} else if effect.Collapsed {
			each.set("action", table.Text("collapse"))
		}
		if effect.Renamed {
			each.makeOptional()
		}
	}
}

// closesLayer is true for a click in a dialog or on a banner, which led to no other page.
func (m *move) closesLayer() bool {
	return m.isPlainClick() && m.Facts.Page.URL == "" && !m.madeSomething() && (m.isInDialog() || m.element().Effect.Gone)
}

// adaptOneTimeDialogs makes the clicks optional that closed a dialog which no step had opened, such as a welcome or a
// cookie notice. A step beneath the dialog must follow, which a dialog that is left open would stop.
func (all moves) adaptOneTimeDialogs() {
	for at, first := range all {
		if first.dropped || !first.closesLayer() || !all[:at].inTab(first.Tab).endsBeforeUnaskedDialog(first) {
			continue
		}
		run := all[at:].inTab(first.Tab).working()
		end := slices.IndexFunc(run, func(each *move) bool { return !each.closesLayer() })
		if end < 0 || run[end].isInDialog() || !slices.ContainsFunc(run[end:], isWork) {
			continue
		}
		// A dialog stops no check. If the click sent something, it may have been the work itself.
		wrote := slices.ContainsFunc(run[:end], func(each *move) bool { return each.Facts.Wrote })
		if wrote && run[end].action() == "" {
			continue
		}
		// Of several clicks, the later ones may be in a dialog that the run itself has opened, if the first was not in one.
		for _, each := range run[:end] {
			if each == first || (first.isInDialog() && each.isInDialog()) {
				each.makeOptional()
			}
		}
	}
}

// isWork is true for a move that acts on a page or checks it.
func isWork(each *move) bool {
	switch each.replay.(type) {
	case Actions, Check, Extraction:
		return true
	}
	return false
}

// endsBeforeUnaskedDialog reports whether none of a tab's moves opened the dialog in which the next one clicks. That
// is so if none has acted on its page, or if the last of them failed because the dialog had come in its way.
func (all moves) endsBeforeUnaskedDialog(click *move) bool {
	for _, each := range slices.Backward(all) {
		_, isAction := each.replay.(Actions)
		switch {
		case each.dropped:
		case isAction && each.Code == string(fault.ElementNotReady) && each.Done == 0:
			return click.isInDialog()
		case each.Facts.Page.URL != "" && each.Code == "":
			return true
		case each.action() == "" || each.args.isSet("optional"):
		case each.element() != nil && each.element().Document != click.element().Document:
			// A call with several steps does not say which of them led to a new page.
			return each.Step == click.Step
		default:
			return false
		}
	}
	// The step that opened it may be among those that were left out.
	return false
}
