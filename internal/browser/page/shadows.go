package page

import (
	"context"
	"slices"
	"strings"

	"qz/internal/browser/engine"
)

// closedRoots returns the backend node ids of the closed shadow roots at and below a node.
func (n domNode) closedRoots() []int {
	var found []int
	if n.ShadowRootType == "closed" {
		found = append(found, n.BackendNodeID)
	}
	for _, below := range slices.Concat(n.ShadowRoots, n.Children) {
		found = append(found, below.closedRoots()...)
	}
	return found
}

// adoptClosedRoots gives the inspector the closed shadow roots, which only DevTools can reach. It looks for them in
// the markup first, which is much quicker than describing every node.
func (i *Inspector) adoptClosedRoots(ctx context.Context) error {
	var markup struct{ OuterHTML string }
	err := i.SendAbout(ctx, WholeDocument, "DOM.getOuterHTML", engine.Params{"includeShadowDOM": true}, &markup)
	if err != nil || !strings.Contains(markup.OuterHTML, `shadowrootmode="closed"`) {
		return err
	}
	document, err := i.describeNode(ctx, WholeDocument, engine.Params{"depth": -1, "pierce": true})
	if err != nil {
		return err
	}
	var roots []engine.Params
	for _, node := range document.closedRoots() {
		if i.closedRoots[node] {
			continue
		}
		object, err := i.resolveNode(ctx, engine.Params{"backendNodeId": node, "executionContextId": i.context})
		if err != nil {
			return err
		}
		defer i.releaseObject(ctx, object)
		i.closedRoots[node] = true
		roots = append(roots, engine.Params{"objectId": object})
	}
	if len(roots) > 0 {
		_, err = i.invoke(ctx, 0, "adopt", roots...)
	}
	return err
}
