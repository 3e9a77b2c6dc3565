package browser

import (
	"context"
	"strings"
)

type domNode struct {
	BackendNodeID  int
	FrameID        string
	ShadowRootType string
	Children       []domNode
	ShadowRoots    []domNode
}

func (n domNode) closedRoots(found []int) []int {
	if n.ShadowRootType == "closed" {
		found = append(found, n.BackendNodeID)
	}
	for _, below := range [][]domNode{n.ShadowRoots, n.Children} {
		for _, node := range below {
			found = node.closedRoots(found)
		}
	}
	return found
}

// adoptClosedRoots hands the agent the shadow roots that only DevTools can reach. Looking for
// them in the markup first is much quicker than describing every node.
func (d *document) adoptClosedRoots(ctx context.Context) error {
	var markup struct{ OuterHTML string }
	err := d.withNode(ctx, wholeDocument, "DOM.getOuterHTML", params{"includeShadowDOM": true}, &markup)
	if err != nil || !strings.Contains(markup.OuterHTML, `shadowrootmode="closed"`) {
		return err
	}
	var described struct{ Node domNode }
	if err := d.withNode(ctx, wholeDocument, "DOM.describeNode", params{"depth": -1, "pierce": true}, &described); err != nil {
		return err
	}
	var roots []params
	for _, id := range described.Node.closedRoots(nil) {
		if d.adopted[id] {
			continue
		}
		var resolved struct{ Object remoteObject }
		if err := d.guarded(ctx, 0, func(ctx context.Context) error {
			return d.cdp.send(ctx, "DOM.resolveNode", params{"backendNodeId": id, "executionContextId": d.context}, &resolved)
		}); err != nil {
			return err
		}
		defer d.releaseObject(ctx, resolved.Object.ObjectID)
		d.adopted[id] = true
		roots = append(roots, params{"objectId": resolved.Object.ObjectID})
	}
	if len(roots) > 0 {
		_, err = d.invoke(ctx, 0, "adopt", roots...)
	}
	return err
}
