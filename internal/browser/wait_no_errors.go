package browser

import (
	"context"
	"fmt"
	"math"
	"net/http"
	"slices"

	"qz/internal/browser/netlog"
	"qz/internal/browser/page"
	"qz/internal/words"
)

const listedErrors = 5

// shownOverlay returns the line of a dev server's error overlay in any of the tab's frames, or "".
func (t *Tab) shownOverlay(ctx context.Context) (line string, left omissions, err error) {
	answer, err := surveyTab(ctx, t, page.Overlay, page.None{})
	if err != nil {
		return "", left, err
	}
	return slices.Max(answer.replies()), answer.omissions(), nil
}

// expectNoErrors returns what it saw, if the present page has had no error.
func (t *Tab) expectNoErrors(ctx context.Context) (seen string, err error) {
	var left omissions
	err = t.retry(ctx, func() error {
		if address := t.navState().unreachable; address != "" {
			why, _ := t.log.WhyNoPage(address)
			return unmet("%s did not load: %s.", words.Clip(address, 200), why)
		}
		view, _, err := t.viewFromPage(ctx)
		if err != nil {
			return err
		}
		var overlay string
		if overlay, left, err = t.shownOverlay(ctx); err != nil {
			return err
		}
		return t.checkNoErrors(view, overlay)
	})
	seen = "no errors"
	if t.log.Page() == 0 && t.borrowed != "" {
		seen += " since qz took this tab"
	}
	if frames := left.frames(); frames > 0 {
		seen += "; " + words.Count(frames, "frame") + " could not be checked for an overlay"
	}
	return seen, err
}

// checkNoErrors fails if the present page has had an error. Waiting can cure only an overlay.
func (t *Tab) checkNoErrors(view View, overlay string) error {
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
	// The log lacks the request for a popup's first page.
	if len(serverErrors) == 0 && view.Status >= http.StatusInternalServerError {
		serverErrors = []string{fmt.Sprintf("the page itself · %d", view.Status)}
	}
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
