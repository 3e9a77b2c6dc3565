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
	ctx, cancel := limitWait(ctx, durableTimeout)
	defer cancel()
	others := func() []durable.Query {
		// Without any, the count has to be there.
		all, _ := page.DurableQueries(ctx, element.doc, page.DurableRequest{Ref: element.ref, Use: action})
		return all
	}
	makeSteady(element, query, others, func(candidate durable.Query) bool {
		candidate.Name, candidate.Text, candidate.Pattern = "", "", candidate.Steady.Pattern()
		matches := t.replayMatches(ctx, candidate, searching{action: action, limit: 2})
		return len(matches) == 1 && matches[0].elementRef == element.elementRef
	})
}

// makeSteady is steady without the page. `others` gives the element's other durable queries.
func makeSteady(
	element *Element, query *durable.Query, others func() []durable.Query, findsOnlyIt func(durable.Query) bool,
) {
	// The name of a choice is its value, and an element among twins has nothing else to go by.
	isChoice := slices.Contains([]string{"option", "radio", "checkbox", "menuitemradio", "gridcell"}, element.Role)
	if query == nil || isChoice || query.Position > 0 || query.Pattern != "" || (query.Name != "") == (query.Text != "") {
		return
	}
	parts := durable.Split(query.Name+query.Text, element.badge)
	if parts == nil {
		return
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
	candidates := append(placedQueries(loose, others), loose)
	candidates[len(candidates)-1].Steady = parts.WithCounts()
	if at := slices.IndexFunc(candidates, findsOnlyIt); at >= 0 {
		*query = candidates[at]
	}
}

// placedQueries returns copies of a query that also name a row or a region around the element, without a number.
func placedQueries(query durable.Query, others func() []durable.Query) (placed []durable.Query) {
	if query.Row != "" || query.Within != nil {
		return nil
	}
	for _, each := range others() {
		isPlaced := (each.Row != "" || each.Within != nil) && !strings.ContainsFunc(each.Row, unicode.IsDigit)
		if isPlaced && len(placed) < mostSteadyTries {
			query.Row, query.Within = each.Row, each.Within
			placed = append(placed, query)
		}
	}
	return placed
}
