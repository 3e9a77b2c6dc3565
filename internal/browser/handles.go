package browser

import (
	"fmt"
	"regexp"
	"strconv"

	"qz/internal/browser/page"
	"qz/internal/fault"
)

var handleSyntax = regexp.MustCompile(`^\[?(?:uid:)?\s*(t\d+)\.(\d+)\]?$`)

// elementRef is an element as its document's inspector knows it.
type elementRef struct {
	doc *document
	ref int
}

func (e elementRef) target() page.Target { return page.Target{Ref: e.ref} }

// handles numbers the elements of all a tab's frames. An element gets a number only when it is shown, which keeps
// handles short. No number is given twice.
type handles struct {
	last     int
	elements map[int]elementRef
}

func (h *handles) expire() { h.elements = nil }

// numberFor takes a nil document for one that has gone. Its elements get numbers that are stale from the start.
func (h *handles) numberFor(doc *document, ref int) int {
	if doc != nil && doc.handles[ref] > 0 {
		return doc.handles[ref]
	}
	h.last++
	if doc != nil {
		if h.elements == nil {
			h.elements = map[int]elementRef{}
		}
		doc.handles[ref], h.elements[h.last] = h.last, elementRef{doc, ref}
	}
	return h.last
}

// TabOfHandle returns the tab that a target names, or "" if the target is not a handle.
func TabOfHandle(target string) string {
	if parts := handleSyntax.FindStringSubmatch(target); parts != nil {
		return parts[1]
	}
	return ""
}

func isHandle(target string) bool { return TabOfHandle(target) != "" }

// withHandles turns the tokens in an inspector's text into handles.
func (t *Tab) withHandles(text string) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return page.ReplaceTokens(text, func(document, ref int) string {
		return fmt.Sprintf("%s.%d", t.ID, t.handles.numberFor(t.docs.byNumber[document], ref))
	})
}

func (t *Tab) allWithHandles(texts []string) []string {
	shown := make([]string, len(texts))
	for i, text := range texts {
		shown[i] = t.withHandles(text)
	}
	return shown
}

// lookUp returns the element of a target that is a handle.
func (t *Tab) lookUp(target string) (elementRef, error) {
	parts := handleSyntax.FindStringSubmatch(target)
	tab, handle := parts[1], parts[1]+"."+parts[2]
	if tab != t.ID {
		return elementRef{}, fault.New(fault.InvalidArguments,
			"%s is in tab %s, and this call is for %s.", handle, tab, t.ID)
	}
	number, err := strconv.Atoi(parts[2])
	t.mu.Lock()
	element, known := t.handles.elements[number]
	wasGiven := err == nil && number >= 1 && number <= t.handles.last
	t.mu.Unlock()
	if !wasGiven {
		return elementRef{}, fault.New(fault.ElementNotFound, "%s has never shown a handle %s.", t.ID, handle).
			Advise("Take a handle from a result, or use role and name.")
	}
	if !known || !element.doc.isCurrent() {
		return elementRef{}, staleError(handle, "its page has navigated or reloaded since.")
	}
	return element, nil
}

func staleError(handle, reason string) error {
	return fault.New(fault.StaleElement, "%s is stale: %s", handle, reason).
		Advise("Use role, name and row instead, or get a new handle with find.")
}
