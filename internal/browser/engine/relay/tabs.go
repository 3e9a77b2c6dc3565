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

// CloseTab closes a tab, shown or not.
func (r *Relay) CloseTab(ctx context.Context, target string) error {
	return r.command(ctx, "Target.closeTarget", map[string]any{"targetId": target}, nil)
}

// Tabs lists every tab of the browser, without touching any.
func (r *Relay) Tabs(ctx context.Context) ([]Target, error) {
	var listed struct{ TargetInfos []Target }
	err := r.command(ctx, "Target.getTargets", map[string]any{}, &listed)
	return slices.DeleteFunc(listed.TargetInfos, func(target Target) bool { return target.Type != "page" }), err
}

// Show gives the driver a tab, which it then reports as a new page.
func (r *Relay) Show(ctx context.Context, target string) error {
	var attached struct{ SessionID string }
	if err := r.command(ctx, "Target.attachToTarget", map[string]any{"targetId": target, "flatten": true}, &attached); err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.shown[target] = attached.SessionID
	return nil
}

// Hide takes a tab from the driver and leaves it open.
func (r *Relay) Hide(ctx context.Context, target string) error {
	r.mu.Lock()
	session := r.shown[target]
	delete(r.shown, target)
	r.mu.Unlock()
	return r.command(ctx, "Target.detachFromTarget", map[string]any{"sessionId": session}, nil)
}

// IsShown reports whether the driver has a tab.
func (r *Relay) IsShown(target string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.shown[target] != ""
}
