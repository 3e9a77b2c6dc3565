package flow

import (
	"slices"
	"strings"

	"qz/internal/browser/durable"
)

// HasPresentNames reports whether a flow says that its queries hold the names that qz gives now.
func HasPresentNames(code string) bool {
	return slices.Contains(strings.Split(code, "\n"), durable.NamesMark)
}

// WithNamesMark returns the code of a flow that is about to be saved. `given` is the code that the agent gave, if any.
// If that is a copy of a compiled flow, it keeps the mark that it has or lacks.
func WithNamesMark(code, given string) string {
	if HasPresentNames(code) || strings.Contains(given, firstLine) {
		return code
	}
	return code + "\n" + durable.NamesMark + "\n"
}
