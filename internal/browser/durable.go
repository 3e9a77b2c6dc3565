package browser

import (
	"context"
	"slices"
	"strings"
	"time"

	"qz/internal/browser/durable"
)

const (
	mostTwins = 50
	// durablePatience bounds what the journal may add to a call.
	durablePatience = 2 * time.Second
)

// isDurable reports whether a query says what an element is, and nothing of where it happens to be.
func (q Query) isDurable() bool { return q.Target == "" && q.Within == "" && q.Position == 0 }

func (q Query) asDurable() *durable.Query {
	return &durable.Query{Role: q.Role, Name: q.Name, Text: q.Text, Tag: q.Tag, Type: q.Type, Pattern: q.Pattern, Row: q.Row}
}

// matchesOf searches as a replay would.
func (t *Tab) matchesOf(ctx context.Context, way durable.Query, action string, limit int) []*Element {
	query := Query{Role: way.Role, Name: way.Name, Text: way.Text, Tag: way.Tag, Type: way.Type, Pattern: way.Pattern, Row: way.Row, Exact: true}
	if way.Within != nil {
		outer := t.matchesOf(ctx, *way.Within, "", 2)
		if len(outer) != 1 {
			return nil
		}
		query.Within = outer[0].Target
	}
	if found, err := t.search(ctx, query, action, 0, limit); err == nil {
		return found.Elements
	}
	return nil
}

// durableQuery returns a query that finds only this element now, and should again on another day.
// `use` is an action, "sight" for a check, a drag's "destination", or "value" or "scope" for an element that is not known by its text.
func (t *Tab) durableQuery(ctx context.Context, element *Element, given Query, use string) *durable.Query {
	ctx, cancel := context.WithDeadline(ctx, limitWithin(ctx, durablePatience))
	defer cancel()
	ways, _ := ask[[]durable.Query](ctx, element.doc, "waysTo", params{"ref": element.ref, "use": use, "row": given.Row})
	action := use
	if slices.Contains([]string{"value", "scope", "sight", "destination"}, use) {
		action = ""
	}
	isIt := func(match *Element) bool { return match.elementRef == element.elementRef }
	for _, way := range ways {
		if matches := t.matchesOf(ctx, way, action, 2); len(matches) == 1 && isIt(matches[0]) {
			return &way
		}
	}
	if len(ways) > 0 && element.hidden {
		return &ways[0]
	}
	if given.Target != "" && TabOfHandle(given.Target) == "" && given.Within == "" && use == "scope" {
		return &durable.Query{CSS: strings.TrimPrefix(given.Target, "css:")}
	}
	if len(ways) > 0 {
		twins := t.matchesOf(ctx, ways[0], "", mostTwins)
		if at := slices.IndexFunc(twins, isIt); at >= 0 && len(twins) < mostTwins {
			ways[0].Position, ways[0].Of = at+1, len(twins)
			return &ways[0]
		}
	}
	if css, err := ask[string](ctx, element.doc, "selectorFor", params{"ref": element.ref}); err == nil {
		return &durable.Query{CSS: css}
	}
	return nil
}

// pin notes how to find a step's element again. It must come before the input, which may take the element away.
func (r *run) pin(ctx context.Context, element *Element, step Step, loose bool) {
	switch {
	case step.Action == "inspect" || r.pinned == element.elementRef:
	case step.isDurable() && !loose:
		r.receipt.Queries[r.step] = step.asDurable()
	default:
		r.pinned, r.receipt.Queries[r.step] = element.elementRef, r.tab.durableQuery(ctx, element, step.Query, step.Action)
	}
}

// Pin returns a target's element with its durable query, if the target has exactly one match now.
func (t *Tab) Pin(ctx context.Context, target, use string) (pinned *Element, query *durable.Query) {
	ctx, done := t.begin(ctx)
	defer done()
	if target == "" || t.Info().State != "" {
		return nil, nil
	}
	found, err := t.search(ctx, Query{Target: target}, "", 0, 1)
	if err != nil || found.Total != 1 {
		return nil, nil
	}
	return found.Elements[0], t.durableQuery(ctx, found.Elements[0], Query{Target: target}, use)
}

// Opening says how a popup came to be: its opener's id, and the number of that tab's action which opened it.
func (t *Tab) Opening() (opener string, action int) {
	if t.opener == nil {
		return "", 0
	}
	return t.opener.ID, t.openedBy
}
