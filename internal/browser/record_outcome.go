package browser

import (
	"context"
	"slices"
	"time"

	"qz/internal/browser/durable"
	"qz/internal/browser/event"
	"qz/internal/browser/page"
)

const (
	// outcomeWindow is how long after a step, or after the load that it caused, the page is asked what came of it.
	outcomeWindow = 2 * time.Second
	// viewInterval spaces the looks at a new page, which cost more than the recorder's other questions.
	viewInterval = 500 * time.Millisecond
)

// stepOutcome is what came of a step, until the next step in its tab.
type stepOutcome struct {
	// view is the new page, if there is one, as it was at viewTime.
	view     *View
	viewTime time.Time
	// lacksTarget is true if that page has nothing like the step's element.
	lacksTarget bool
	click       durable.ClickEffect
	news        []takenNews
}

// takenNews is news whose errors may still be traced.
type takenNews struct {
	items   []newsItem
	omitted map[newsGroup]int
}

// closeLatest gives the tab's latest step all that has happened since it began.
func (in *recordedTab) closeLatest() {
	step := in.latest
	if step == nil {
		return
	}
	items, omitted := in.news.take()
	step.URL, step.outcome.news = in.Info().URL, append(step.outcome.news, takenNews{items, omitted})
	step.Effects = TakeEffects(in.Tab)
}

// keepEffectsOfIdleTabs gives the last step what happened in the popups that the person only looked at.
func (r *Recorder) keepEffectsOfIdleTabs(tabs []*recordedTab) {
	for _, in := range tabs {
		if in.latest == nil && in.opener != nil && len(r.steps) > 0 {
			last := r.steps[len(r.steps)-1]
			last.Effects = joinedEffects(last.Effects, TakeEffects(in.Tab))
		}
	}
}

func joinedEffects(a, b event.Effects) event.Effects {
	a.Troubles, a.Origins = slices.Concat(a.Troubles, b.Troubles), slices.Concat(a.Origins, b.Origins)
	a.Fetched, a.Wrote, a.WriteRefused = a.Fetched || b.Fetched, a.Wrote || b.Wrote, a.WriteRefused || b.WriteRefused
	return a
}

// queryByName returns false for an element that its role and name do not identify.
func queryByName(pinned *page.Pinned) (query Query, isNamed bool) {
	if pinned == nil {
		return query, false
	}
	known := pinned.Query
	isNamed = known.Role != "" && known.Name != "" && known.Row == "" && known.Within == nil && known.Position == 0
	return Query{Role: known.Role, Name: known.Name, Exact: true}, isNamed
}

// noteOutcome asks the page what has come of a step. The answer counts only if no other step has begun meanwhile.
func (r *Recorder) noteOutcome(ctx context.Context, in *recordedTab, step *RecordedStep) {
	if step == nil {
		return
	}
	r.mu.Lock()
	input, outcome := step.Input, step.outcome
	r.mu.Unlock()
	switch nav := in.navState(); {
	case nav.isPending():
		return
	case nav.documents != step.documents:
		isUsable := outcome.view != nil && !outcome.view.Blank
		isFinal := isUsable && outcome.viewTime.Sub(nav.committed) > outcomeWindow
		isFresh := isUsable && outcome.viewTime.After(nav.committed) && time.Since(outcome.viewTime) < viewInterval
		if !nav.parsed || isFinal || isFresh {
			return
		}
		view, err := in.firstView(ctx, viewBudget)
		if err != nil {
			return
		}
		// Its handles mean nothing to an agent that never saw them.
		view.Tree = ""
		outcome.view, outcome.viewTime, outcome.click = &view, time.Now(), durable.ClickEffect{}
		if query, isNamed := queryByName(input.Target); isNamed {
			found, err := in.search(ctx, query, searching{limit: 1})
			outcome.lacksTarget = err == nil && found.Total == 0
		}
	case input.Action == "click" && outcome.click == (durable.ClickEffect{}) && time.Since(step.Time) < outcomeWindow:
		if !step.doc.isCurrent() {
			return
		}
		outcome.click = EffectOfClick(ctx, step.doc.element(input.Target.Element))
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if step == in.latest {
		step.outcome = outcome
	}
}
