package catalog

import (
	"slices"
	"strings"

	"qz/internal/browser"
	"qz/internal/browser/event"
	"qz/internal/store"
	"qz/internal/words"
)

const mockNoteChars = 300

// mockNote names the mocks that have shaped the call's page, unless the call's own events do.
func (c *Call) mockNote(facts store.Facts) string {
	isMocked := func(each store.Event) bool { return each.Kind == event.Mocked }
	if c.Tab == nil || slices.ContainsFunc(facts.Events, isMocked) {
		return ""
	}
	shaping := browser.ShapingMocks(c.Tab)
	if len(shaping) == 0 {
		return ""
	}
	return "This page got mocked answers: " + words.Clip(strings.Join(shaping, ", "), mockNoteChars) + "."
}
