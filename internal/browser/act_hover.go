package browser

import (
	"context"

	"qz/internal/browser/durable"
	"qz/internal/browser/page"
)

// findOrReveal is findOne for a step. If the element may show only under the pointer, as a row's buttons do, it hovers
// there as a person would, and looks again.
func (r *run) findOrReveal(ctx context.Context, step Step, wanted searching) (*Element, *Matches, error) {
	element, found, err := r.tab.findOne(ctx, step.Query, wanted)
	// The styles of a hidden element say why it is hidden.
	if found != nil && found.Total == 0 && found.hidden > 0 && len(step.Styles) > 0 {
		return r.tab.findOne(ctx, step.Query, searching{action: "styles"})
	}
	if found == nil || step.Action == "inspect" || isHandle(step.Target) {
		return element, found, err
	}
	isMissing := found.Total == 0 && (found.hidden > 0 || step.Row != "" || step.Within != "" || step.Exact)
	mayHideBetter := found.Loose && found.hidden > 0 && step.Row != ""
	if (isMissing || mayHideBetter) && r.hoverForQuery(ctx, step.Query) {
		if element, found, err = r.tab.findOne(ctx, step.Query, wanted); err == nil {
			r.use(element, durable.UseRevealed)
		}
	}
	return element, found, err
}

// hoverForQuery reports whether it moved the pointer. If the page is in trouble, the next search finds that out.
func (r *run) hoverForQuery(ctx context.Context, query Query) bool {
	var scopes []scope
	if query.Within != "" {
		scopes, _, _ = r.tab.scopesOf(ctx, query.Within)
	} else {
		docs, _ := r.tab.visibleDocuments(ctx)
		for _, doc := range docs {
			scopes = append(scopes, scope{doc: doc})
		}
	}
	for _, each := range scopes {
		if r.hoverFor(ctx, each, query.forInspector()) {
			return true
		}
	}
	return false
}

// hoverFor is hoverForQuery in one document.
func (r *run) hoverFor(ctx context.Context, in scope, query page.Query) bool {
	spot, err := page.HoverSpot(ctx, in.doc, page.HoverRequest{Query: query, Within: in.refs})
	if err != nil || spot == nil {
		return false
	}
	mapping, err := in.doc.toTab(ctx)
	return err == nil && r.moveTo(ctx, mapping.apply(*spot), 1) == nil && page.Paint(ctx, in.doc) == nil
}
