package browser

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"unicode"

	"qz/internal/browser/durable"
	"qz/internal/browser/page"
)

// mostSteadyTries limits the searches that one action may spend on this.
const mostSteadyTries = 6

// steady fills a query's Steady, if the element is still the only match without its name's dates, counts and ids.
// For that it may add a row or a region to the query.
func (t *Tab) steady(ctx context.Context, element *Element, query *durable.Query, action string) {
	// The name of a choice is its value, and an element among twins has nothing else to go by.
	isChoice := slices.Contains([]string{"option", "radio", "checkbox", "menuitemradio", "gridcell"}, element.Role)
	if query == nil || isChoice || query.Position > 0 || query.Pattern != "" || (query.Name != "") == (query.Text != "") {
		return
	}
	parts := durable.Split(query.Name+query.Text, element.badge)
	if parts == nil {
		return
	}
	ctx, cancel := limitWait(ctx, durableTimeout)
	defer cancel()
	findsOnlyIt := func(candidate durable.Query) bool {
		candidate.Name, candidate.Text, candidate.Pattern = "", "", candidate.Steady.Pattern()
		matches := t.replayMatches(ctx, candidate, searching{action: action, limit: 2})
		return len(matches) == 1 && matches[0].elementRef == element.elementRef
	}
	loose := *query
	loose.Steady, loose.Role = parts, cmp.Or(query.Role, element.Role)
	if findsOnlyIt(loose) {
		*query = loose
		return
	}
	// An id or a date that tells an element from its like says which one is meant. A count never does.
	if slices.ContainsFunc(parts, func(each durable.Part) bool { return each.Pattern != "" && !each.IsCount }) {
		return
	}
	candidates := append(placedQueries(ctx, element, loose, action), loose)
	candidates[len(candidates)-1].Steady = parts.WithCounts()
	if at := slices.IndexFunc(candidates, findsOnlyIt); at >= 0 {
		*query = candidates[at]
	}
}

// placedQueries returns copies of a query that also name a row or a region around the element, without a number.
func placedQueries(ctx context.Context, element *Element, query durable.Query, action string) (placed []durable.Query) {
	if query.Row != "" || query.Within != nil {
		return nil
	}
	// Without any, the count has to be there.
	candidates, _ := page.DurableQueries(ctx, element.doc, page.DurableRequest{Ref: element.ref, Use: action})
	for _, each := range candidates {
		isPlaced := (each.Row != "" || each.Within != nil) && !strings.ContainsFunc(each.Row, unicode.IsDigit)
		if isPlaced && len(placed) < mostSteadyTries {
			query.Row, query.Within = each.Row, each.Within
			placed = append(placed, query)
		}
	}
	return placed
}
