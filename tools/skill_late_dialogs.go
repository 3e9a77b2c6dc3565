package tools

import (
	"context"
	"encoding/json"
	"slices"

	"qz/catalog"
	"qz/internal/fault"
	"qz/internal/store"
)

// noteUnmet keeps an optional click that found nothing, until its tab has a new page. The caller holds the lock.
func (h *scriptHost) noteUnmet(sent sentCall, result catalog.Result, done callValue) {
	var step struct{ Action string }
	if result.Facts.Page.URL != "" {
		h.unmet = slices.DeleteFunc(h.unmet, func(each sentCall) bool { return each.tab == sent.tab })
	} else if done.Skipped != nil && json.Unmarshal(sent.args, &step) == nil && step.Action == "click" {
		h.unmet = append(h.unmet, sent)
	}
}

// closesLateDialog tries the optional clicks again that a flow has skipped, if a later step finds something in its way.
// A welcome dialog may come seconds after its page. It reports whether it clicked, so that the step can be tried again.
func (h *scriptHost) closesLateDialog(ctx context.Context, sent sentCall, result catalog.Result, stage string) bool {
	failedAt := result.Facts.FailedAt
	if result.Role != store.RoleInput || failedAt == nil || failedAt.Sent != fault.SentNothing || failedAt.Step > 1 ||
		!fault.Is(result.Decode(new(any)), fault.ElementNotReady) {
		return false
	}
	h.mu.Lock()
	unmet := h.unmet
	h.unmet = nil
	h.mu.Unlock()
	hasClicked := false
	for _, click := range unmet {
		var done callValue
		if click.tab == sent.tab && h.call.Invoke(ctx, click.tool, click.args, stage).Decode(&done) == nil {
			hasClicked = hasClicked || done.Skipped == nil
		}
	}
	return hasClicked
}
