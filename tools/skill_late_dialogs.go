package tools

import (
	"context"
	"encoding/json"
	"slices"

	"qz/catalog"
	"qz/internal/fault"
	"qz/internal/store"
)

// noteUnmet keeps an optional click that found nothing. It is forgotten once its tab has a new page, or a step is done
// that may open a dialog of its own. The caller holds the lock.
func (h *scriptHost) noteUnmet(sent sentCall, result catalog.Result, done callValue, hasActed bool) {
	var step struct {
		Action string
		Submit bool
	}
	_ = json.Unmarshal(sent.args, &step) // The call itself reports invalid arguments.
	isQuiet := isOneOf(step.Action, "fill type paste expand collapse hover scroll") && !step.Submit
	if result.Facts.Page.URL != "" || (hasActed && !isQuiet) {
		h.unmet = slices.DeleteFunc(h.unmet, func(each sentCall) bool { return each.tab == sent.tab })
	} else if done.Skipped != nil && step.Action == "click" {
		h.unmet = append(h.unmet, sent)
	}
}

// closesLateDialog tries the optional clicks again that a flow has skipped, if a later step finds something in its way.
// A welcome dialog may come seconds after its page. It reports whether it clicked, so that the step can be tried again.
func (h *scriptHost) closesLateDialog(ctx context.Context, sent sentCall, result catalog.Result, stage string) bool {
	// Only a Skill whose manifest knows of page errors was saved with this in mind.
	if h.watch == nil || h.watch.skill.PageErrors == "" {
		return false
	}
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
