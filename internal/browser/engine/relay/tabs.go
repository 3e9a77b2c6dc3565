package relay

import (
	"context"
	"slices"
)

// NewTab opens a blank tab without taking the person's focus. It is not shown to the driver yet.
func (r *Relay) NewTab(ctx context.Context) (target string, err error) {
	var created struct{ TargetID string }
	err = r.command(ctx, "Target.createTarget", map[string]any{"url": "about:blank", "background": true}, &created)
	return created.TargetID, err
}

// CloseTab closes a tab, whether or not the driver sees it.
func (r *Relay) CloseTab(ctx context.Context, target string) error {
	return r.command(ctx, "Target.closeTarget", map[string]any{"targetId": target}, nil)
}

// Tabs lists every tab of the browser, without attaching to any.
func (r *Relay) Tabs(ctx context.Context) ([]Target, error) {
	var listed struct{ TargetInfos []Target }
	err := r.command(ctx, "Target.getTargets", map[string]any{}, &listed)
	return slices.DeleteFunc(listed.TargetInfos, func(target Target) bool { return target.Type != "page" }), err
}

// Show attaches the driver to a tab. The driver then reports it as a new page.
func (r *Relay) Show(ctx context.Context, target string) error {
	var attached struct{ SessionID string }
	params := map[string]any{"targetId": target, "flatten": true}
	if err := r.command(ctx, "Target.attachToTarget", params, &attached); err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.shown[target] = attached.SessionID
	return nil
}

// Hide detaches the driver from a tab and leaves the tab open.
func (r *Relay) Hide(ctx context.Context, target string) error {
	r.mu.Lock()
	session := r.shown[target]
	delete(r.shown, target)
	r.mu.Unlock()
	return r.command(ctx, "Target.detachFromTarget", map[string]any{"sessionId": session}, nil)
}

// IsShown reports whether the driver is attached to a tab.
func (r *Relay) IsShown(target string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.shown[target] != ""
}
