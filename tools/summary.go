package tools

import (
	"strings"

	"qz/catalog"
	"qz/internal/words"
)

// summaryIs returns a Summary that is the same for every call.
func summaryIs[A any](text string) func(A, catalog.Step) string {
	return func(A, catalog.Step) string { return text }
}

// headlineOr returns the first line of what a successful call said, or else `otherwise`.
func headlineOr(step catalog.Step, otherwise string) string {
	if step.Code != "" || step.Facts.Headline == "" {
		return otherwise
	}
	return strings.TrimSuffix(step.Facts.Headline, ".")
}

func quotedIfAny(text string) string {
	if text == "" {
		return ""
	}
	return words.Quote(text)
}

// capitalized is for the name of an action, which is ASCII and not empty.
func capitalized(action string) string { return strings.ToUpper(action[:1]) + action[1:] }
