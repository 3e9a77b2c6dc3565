package browser

import (
	"fmt"
	"regexp"
	"strconv"

	"qz/internal/fault"
)

var (
	// tokenSyntax is how an agent writes an element: its document's number and its own.
	tokenSyntax  = regexp.MustCompile("\x01(\\d+):(\\d+)\x02")
	handleSyntax = regexp.MustCompile(`^\[?(?:uid:)?\s*(t\d+)\.(\d+)\]?$`)
)

// elementRef is an element as its document's agent knows it.
type elementRef struct {
	doc *document
	ref int
}

// handleBook numbers elements across a tab's frames. A number is given only when it is shown,
// which keeps handles short, and is never given again.
type handleBook struct {
	last     int
	elements map[int]elementRef
}

func (h *handleBook) expire() { h.elements = nil }

// TabOfHandle returns the tab that a target names, or "" if the target is not a handle.
func TabOfHandle(target string) string {
	if parts := handleSyntax.FindStringSubmatch(target); parts != nil {
		return parts[1]
	}
	return ""
}

func parseToken(token string) (document, ref int) {
	if parts := tokenSyntax.FindStringSubmatch(token); parts != nil {
		document, _ = strconv.Atoi(parts[1])
		ref, _ = strconv.Atoi(parts[2])
	}
	return document, ref
}

// mint turns the tokens in an agent's text into handles.
func (t *Tab) mint(text string) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return tokenSyntax.ReplaceAllStringFunc(text, func(token string) string {
		number, ref := parseToken(token)
		return fmt.Sprintf("%s.%d", t.ID, t.handles.numberFor(t.docs.byNumber[number], ref))
	})
}

func (t *Tab) mintAll(texts []string) []string {
	minted := make([]string, len(texts))
	for at, text := range texts {
		minted[at] = t.mint(text)
	}
	return minted
}

func (h *handleBook) numberFor(doc *document, ref int) int {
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

// lookUp returns the element of a target for which TabOfHandle is not empty.
func (t *Tab) lookUp(target string) (elementRef, error) {
	parts := handleSyntax.FindStringSubmatch(target)
	handle := parts[1] + "." + parts[2]
	if parts[1] != t.ID {
		return elementRef{}, fault.New(fault.InvalidArguments, "%s is in tab %s, and this call is for %s.", handle, parts[1], t.ID)
	}
	number, err := strconv.Atoi(parts[2])
	t.mu.Lock()
	element, known := t.handles.elements[number]
	given := err == nil && number >= 1 && number <= t.handles.last
	t.mu.Unlock()
	if !given {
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
