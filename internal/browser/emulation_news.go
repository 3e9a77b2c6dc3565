package browser

import (
	"context"
	"slices"
	"strconv"

	"qz/internal/browser/event"
	"qz/internal/browser/page"
	"qz/internal/words"
)

// noteSceneNews tells the agent of a notification or a copy, and carries a copy to the tab's other documents. It runs
// on the driver's event goroutine.
func (t *Tab) noteSceneNews(news page.SceneNews) {
	if news.Notification != nil {
		text := "notification: " + strconv.Quote(t.secrets.Mask(*news.Notification))
		t.news.add(event.Event{Kind: event.Notification, Text: text})
	}
	if news.Clipboard == nil {
		return
	}
	copied := "copied to the emulated clipboard"
	if text := news.Clipboard.Texts["text/plain"]; text != "" {
		copied += ": " + words.Quote(text)
	}
	t.news.add(event.Event{Kind: event.Copied, Text: copied})
	t.emulator.change(func(o *overrides) {
		if slices.Contains(o.scene.MadeUp, page.PromptClipboard) {
			o.scene.Clipboard = news.Clipboard
		}
	})
	go t.applyOverridesUnasked(context.Background(), unaskedTimeout)
}
