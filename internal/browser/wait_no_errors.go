package browser

import (
	"context"
	"math"
	"slices"

	"qz/internal/browser/netlog"
	"qz/internal/browser/page"
	"qz/internal/words"
)

const listedErrors = 5

// shownOverlay returns the line of a dev server's error overlay in any of the tab's frames, or "".
func (t *Tab) shownOverlay(ctx context.Context) (string, error) {
	answer, err := surveyTab(ctx, t, page.Overlay, page.None{})
	if err != nil {
		return "", err
	}
	return slices.Max(answer.replies()), nil
}

// checkNoErrors fails if the present page has had an error. Waiting can cure only an overlay.
func (t *Tab) checkNoErrors(ctx context.Context) error {
	if address := t.navState().unreachable; address != "" {
		why, _ := t.log.WhyNoPage(address)
		return unmet("%s did not load: %s.", words.Clip(address, 200), why)
	}
	overlay, err := t.shownOverlay(ctx)
	if err != nil {
		return err
	}
	t.awaitTraces(math.MaxInt)
	messages := t.log.Errors(t.log.Page())
	var lines []string
	if overlay != "" {
		messages = slices.DeleteFunc(messages, isFromDevServer)
		lines = append(lines, overlay)
	}
	for _, message := range messages {
		if line := errorEvent(message).Text; !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	serverErrors := t.log.ServerErrors(t.Info().URL)
	for _, line := range serverErrors {
		lines = append(lines, "request failed: "+line)
	}
	if len(lines) == 0 {
		return nil
	}
	failure := unmet("the page has had %s.", words.Count(len(lines), "error")).
		Show(lines[:min(len(lines), listedErrors)]...)
	if len(messages)+len(serverErrors) == 0 {
		return notYet{failure}
	}
	if len(messages) > 0 && t.isBeforeHotUpdate(messages[len(messages)-1]) {
		return failure.Advise("The page's code has changed since. Reload it, and repeat the steps.")
	}
	if len(messages) > 0 {
		return failure.Advise("logs message=%d gives the first one's stack.", messages[0].Number)
	}
	return failure
}

func (t *Tab) isBeforeHotUpdate(message netlog.Message) bool {
	t.hotUpdates.mu.Lock()
	defer t.hotUpdates.mu.Unlock()
	return message.Number < t.hotUpdates.toldMark
}
