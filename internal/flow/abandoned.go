package flow

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"

	"qz/internal/browser/event"
	"qz/internal/store"
)

// The passes in this file leave out what was tried and given up. Losing a step that mattered would be far worse than
// keeping one that did not, so each goes by what the page sent and showed.

func (all moves) drop() {
	for _, each := range all {
		each.dropped = true
	}
}

// joinAnswers gives a navigation the page that it reached once the old page's "Leave this page?" was answered.
func (all moves) joinAnswers() {
	asks := func(each store.Event) bool { return each.Kind == event.Dialog }
	working := all.working()
	for at, leaving := range working[:max(len(working)-1, 0)] {
		if leaving.navigation().Action == "" || !slices.ContainsFunc(leaving.Facts.Events, asks) {
			continue
		}
		leaving.Facts.Page = store.Page{}
		answer := working[at+1]
		if _, isCall := answer.replay.(Call); isCall && answer.Tab == leaving.Tab && answer.Facts.Page.URL != "" {
			leaving.answer, leaving.Facts.Page = answer, answer.Facts.Page
			leaving.Facts.Wrote = leaving.Facts.Wrote || answer.Facts.Wrote
			leaving.Facts.Troubles, answer.Facts.Page = answer.Facts.Troubles, store.Page{}
		}
	}
}

// dropRestarted leaves out what was done between two arrivals at one page, if the second started over.
func (all moves) dropRestarted() {
	for at, restart := range all {
		action := restart.navigation().Action
		comesBack := (action != "" && action != "forward") || (restart.action() == "click" && restart.isPlainVisit())
		if restart.inScript || restart.Facts.Page.URL == "" || !comesBack {
			continue
		}
		isArrival := func(each *move) bool {
			// A new tab starts over only if the old one is not used again.
			isLeft := action == "open" && !slices.ContainsFunc(all[at:].inTab(each.Tab).working(), usesPage)
			return !each.dropped && each.Facts.Page.URL == restart.Facts.Page.URL && (each.Tab == restart.Tab || isLeft)
		}
		for from, arrival := range slices.Backward(all[:at]) {
			if isArrival(arrival) {
				startOver(arrival, all[from+1:at].inTab(arrival.Tab), restart, all[at+1:].inTab(restart.Tab).working())
				break
			}
		}
	}
}

func usesPage(each *move) bool { return each.navigation().Action != "close" }

// startOver drops an attempt, unless it may have left something behind.
func startOver(arrival *move, attempt moves, restart *move, later moves) {
	looksTheSame := arrival.Facts.Page.Digest != 0 && arrival.Facts.Page.Digest == restart.Facts.Page.Digest
	// A page may save a draft late, or as it is left.
	if restart.Facts.Wrote && !arrival.Facts.Wrote {
		return
	}
	// A link that leads back may be on a page of the attempt, so it can only go together with that.
	isLink := restart.action() != ""
	if isLink && !looksTheSame {
		return
	}
	var setUp moves
	for _, each := range attempt {
		call, isCall := each.replay.(Call)
		switch {
		case each.dropped:
		case each.inScript || each.Facts.Wrote || each.madeSomething():
			return
		case each.isIdle():
		case isCall && call.Effect == Prepares:
			setUp = append(setUp, each)
		case looksTheSame && each.leavesNothing(arrival):
		case !each.isDoneAgain(later, attempt):
			return
		}
	}
	steps := len(attempt.working()) - len(setUp)
	if (isLink || restart.answer != nil) && (steps == 0 || setUp != nil) {
		return
	}
	if restart.answer != nil {
		// Without the attempt, the page would not ask whether to leave.
		moves{restart, restart.answer}.drop()
	}
	slices.DeleteFunc(slices.Clone(attempt), func(each *move) bool { return slices.Contains(setUp, each) }).drop()
	// Whatever was wrong with the page before may have been mended since.
	arrival.Facts.Troubles = restart.Facts.Troubles
	action := restart.navigation().Action
	isNeedless := looksTheSame && steps > 0 && setUp == nil && action != "open" && restart.navigation().Alias == ""
	if isNeedless || (action == "back" && steps > 0) {
		restart.dropped = true
	}
}

// madeSomething is true for a move that downloaded a file or opened a tab.
func (m *move) madeSomething() bool {
	return m.Facts.Download || slices.ContainsFunc(m.Facts.Events, func(each store.Event) bool {
		return each.Kind == event.Popup || each.Kind == event.Downloaded
	})
}

// isPlainVisit is true for a move that only went to another page. A query or a redirect often means that the server
// did something, as it does for a link that signs out or empties a cart.
func (m *move) isPlainVisit() bool {
	wanted := m.navigation().URL
	if element := m.element(); m.action() == "click" && element != nil {
		wanted = element.Href
	}
	landed, err := url.Parse(m.Facts.Page.URL)
	asked, askedErr := url.Parse(wanted)
	if wanted == "" || m.Facts.Page.URL == "" || err != nil || askedErr != nil {
		return false
	}
	isAsAsked := asked.RawQuery == "" && asked.Path == landed.Path && !m.Facts.Wrote
	return isAsAsked || (m.Facts.Page.Status >= http.StatusBadRequest && !m.Facts.Wrote)
}

// page returns the URL that the move's tab had before it.
func (m *move) page() string { return cmp.Or(m.From, m.URL) }

// leavesNothing is true for a move that no server can have acted on. What a page keeps for itself would show on that
// page, and only the page of the arrival has been seen again.
func (m *move) leavesNothing(arrival *move) bool {
	if m.action() == "" {
		return m.isPlainVisit() || m.navigation().Action == "reload"
	}
	onlyTypes := m.setsField() && !m.submits()
	isLocal := !m.Facts.Fetched && m.page() == arrival.URL
	return onlyTypes || isLocal || m.Facts.WriteRefused || m.isPlainVisit()
}

// isDoneAgain reports whether a later action repeats this one. It may have another value only if the attempt sent no
// form, or had it refused: the same steps with other values may be the next item of a list.
func (m *move) isDoneAgain(later, attempt moves) bool {
	wasSent := slices.ContainsFunc(attempt, func(each *move) bool { return each.submits() && !each.Facts.WriteRefused })
	return m.action() != "" && slices.ContainsFunc(later, func(other *move) bool {
		hasSameValue := m.args.text("value") == other.args.text("value")
		isSame := other.action() == m.action() && other.hasElementOf(m) && other.page() == m.page()
		return isSame && (hasSameValue || !wasSent)
	})
}

// dropErrorPages leaves out a visit to an error page from which the run went straight to another address.
func (all moves) dropErrorPages() {
	for at, visit := range all {
		isMistake := visit.Facts.Page.Status >= http.StatusBadRequest && visit.isPlainVisit() && !visit.inScript
		if !isMistake || visit.navigation().Alias != "" {
			continue
		}
		if later := all[at+1:].inTab(visit.Tab).working(); len(later) > 0 && later[0].navigation().Action == "goto" {
			visit.dropped = true
		}
	}
}

// dropOverwritten leaves out a value that was corrected before anything was done with it.
func (all moves) dropOverwritten() {
	onlyFills := func(each *move) bool { return each.action() == "fill" && !each.inScript }
	working := all.working()
	for at, first := range working {
		if !onlyFills(first) || first.submits() {
			continue
		}
		for _, next := range working[at+1:] {
			if !onlyFills(next) || first.Facts.Wrote || first.Facts.Page.URL != "" {
				break
			}
			if next.Tab == first.Tab && next.hasElementOf(first) {
				first.dropped = true
			}
			if first.dropped || next.submits() || next.Facts.Wrote {
				break
			}
		}
	}
}

// dropCancelledDialogs leaves out a dialog that was filled in, left without sending anything, and opened again.
func (all moves) dropCancelledDialogs() {
	working := all.working()
	for at, opener := range working {
		attempt := working[at:].upToDialogsEnd()
		if opener.inScript || len(attempt) < 3 || at+len(attempt) == len(working) {
			continue
		}
		again := working[at+len(attempt):].upToDialogsEnd()
		wrote := slices.ContainsFunc(attempt, func(each *move) bool { return each.Facts.Wrote })
		if wrote || again == nil || !again[0].hasElementOf(opener) {
			continue
		}
		// A button has cancelled if another one, the second time, sent what this one did not.
		closer, sender := attempt[len(attempt)-1], again[len(again)-1]
		isEscape := closer.action() == "press" && closer.args.text("value") == "Escape"
		if isEscape || (closer.isInDialog() && !closer.Facts.Fetched && sender.Facts.Wrote && !sender.hasElementOf(closer)) {
			attempt.drop()
		}
	}
}

// upToDialogsEnd returns the first move if it is a click, the fields set in a dialog after it, and the next move.
func (all moves) upToDialogsEnd() moves {
	if all[0].action() != "click" {
		return nil
	}
	end := 1
	for end < len(all)-1 && all[end].setsField() && !all[end].submits() && all[end].isInDialog() {
		end++
	}
	return all[:min(end+1, len(all))]
}

func (m *move) isInDialog() bool { return m.element() != nil && m.element().InDialog }
