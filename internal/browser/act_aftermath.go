package browser

import (
	"context"
	"slices"

	"qz/internal/browser/durable"
	"qz/internal/browser/page"
)

// Traits returns what a Skill needs to know of an element, as it was before a step used it.
func (e *Element) Traits() durable.Traits {
	traits := durable.Traits{Password: e.Password, InDialog: e.layer == page.DialogLayer, Href: e.Href}
	if e.doc != nil {
		traits.Document = e.doc.number
	}
	return traits
}

// EffectOfClick says what a click has done to its element. It asks the page only about a control that discloses
// something, or one in a box on top of the page. The element must have been described before the click.
func EffectOfClick(ctx context.Context, clicked *Element) durable.ClickEffect {
	// A click on a link, a tab or an item of a tree does more than expand it.
	isButton := clicked.Role == "button" || clicked.Tag == "summary"
	wasExpanded := slices.Contains(clicked.States, "expanded")
	discloses := isButton && (wasExpanded || slices.Contains(clicked.States, "collapsed"))
	if !discloses && clicked.layer != page.FixedLayer {
		return durable.ClickEffect{}
	}
	ctx, cancel := limitWait(ctx, durableTimeout)
	defer cancel()
	after, err := page.AftermathOf(ctx, clicked.doc, clicked.target())
	if err != nil {
		return durable.ClickEffect{}
	}
	effect := durable.ClickEffect{Gone: after.Gone}
	if discloses && !after.Gone && after.Expanded != wasExpanded {
		effect.Expanded, effect.Collapsed, effect.Renamed = after.Expanded, wasExpanded, after.Name != clicked.Name
	}
	return effect
}

// noteEffectOfClick adds that to the element which the present step has used.
func (r *run) noteEffectOfClick(ctx context.Context, clicked *Element) {
	nav := r.tab.navState()
	if last := len(r.receipt.Resolved) - 1; last >= 0 && !nav.isPending() && nav.documents == r.document {
		r.receipt.Resolved[last].Effect = EffectOfClick(ctx, clicked)
	}
}
