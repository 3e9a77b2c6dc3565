package browser

import (
	"context"
	"slices"
	"strings"
	"time"

	"qz/internal/browser/durable"
	"qz/internal/browser/page"
)

const (
	mostTwins = 50
	// durableTimeout bounds the time that working out a durable query may add to a call.
	durableTimeout = 2 * time.Second
)

// isDurable reports whether a query says what an element is, and nothing about where it happens to be.
func (q Query) isDurable() bool { return q.Target == "" && q.Within == "" && q.Position == 0 }

func (q Query) asDurable() *durable.Query {
	return &durable.Query{
		Role: q.Role, Name: q.Name, Text: q.Text, Tag: q.Tag, Type: q.Type, Pattern: q.Pattern, Row: q.Row,
	}
}

// replayMatches searches as a replay would.
func (t *Tab) replayMatches(ctx context.Context, d durable.Query, wanted searching) []*Element {
	query := Query{
		Role: d.Role, Name: d.Name, Text: d.Text, Tag: d.Tag, Type: d.Type, Pattern: d.Pattern, Row: d.Row, Exact: true,
	}
	if d.Within != nil {
		outer := t.replayMatches(ctx, *d.Within, searching{limit: 2})
		if len(outer) != 1 {
			return nil
		}
		query.Within = outer[0].Target
	}
	if found, err := t.search(ctx, query, wanted); err == nil {
		return found.Elements
	}
	return nil
}

// durableQuery returns a query that finds only this element now, and should find it again on another day.
//
// `use` is an action, "sight" for a check, "destination" for a drag's, or "value" or "scope" for an element that is
// not known by its text.
func (t *Tab) durableQuery(ctx context.Context, element *Element, given Query, use string) *durable.Query {
	ctx, cancel := limitWait(ctx, durableTimeout)
	defer cancel()
	request := page.DurableRequest{Ref: element.ref, Use: use, Row: given.Row}
	candidates, _ := page.DurableQueries(ctx, element.doc, request) // Without any, CSS is the last resort.
	unique := searching{action: use, limit: 2}
	if slices.Contains([]string{"value", "scope", "sight", "destination"}, use) {
		unique.action = ""
	}
	isElement := func(match *Element) bool { return match.elementRef == element.elementRef }
	for _, candidate := range candidates {
		if matches := t.replayMatches(ctx, candidate, unique); len(matches) == 1 && isElement(matches[0]) {
			return &candidate
		}
	}
	if len(candidates) > 0 && element.hidden {
		return &candidates[0]
	}
	if given.Target != "" && !isHandle(given.Target) && given.Within == "" && use == "scope" {
		return &durable.Query{CSS: strings.TrimPrefix(given.Target, "css:")}
	}
	if len(candidates) > 0 {
		best := &candidates[0]
		twins := t.replayMatches(ctx, *best, searching{limit: mostTwins})
		if i := slices.IndexFunc(twins, isElement); i >= 0 && len(twins) < mostTwins {
			best.Position, best.Of = i+1, len(twins)
			return best
		}
	}
	if css, err := page.SelectorFor(ctx, element.doc, element.target()); err == nil {
		return &durable.Query{CSS: css}
	}
	return nil
}

// Pin returns a target's element with its durable query, if the target has exactly one match now.
func (t *Tab) Pin(ctx context.Context, target, use string) (pinned *Element, query *durable.Query) {
	ctx, done := t.begin(ctx)
	defer done()
	if target == "" || t.Info().State != "" {
		return nil, nil
	}
	found, err := t.search(ctx, Query{Target: target}, searching{limit: 1})
	if err != nil || found.Total != 1 {
		return nil, nil
	}
	return found.Elements[0], t.durableQuery(ctx, found.Elements[0], Query{Target: target}, use)
}
