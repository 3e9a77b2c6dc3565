package tools

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"qz/catalog"
	"qz/internal/script"
)

// shortfall is a call that succeeded with less than was asked for, which a script may not have looked at.
type shortfall struct {
	// cause is what a script that did look would quote.
	cause, text, stage string
}

func shortfallOf(tool string, result catalog.Result, stage string) (found shortfall, isShort bool) {
	var value struct {
		URL, Stopped string
		Status       int
		ReachedMax   bool
	}
	switch {
	case (tool != "tabs" && tool != "extract") || result.Decode(&value) != nil:
		return found, false
	case value.Status >= http.StatusBadRequest:
		return shortfall{fmt.Sprintf(" %d", value.Status), fmt.Sprintf("%s answered %d", value.URL, value.Status), stage}, true
	}
	return shortfall{value.Stopped, "Not all rows were read: " + value.Stopped, stage}, value.Stopped != "" && !value.ReachedMax
}

// reportShortfalls makes a finding of each that the script's own checks and findings are silent on.
func (h *scriptHost) reportShortfalls() {
	h.mu.Lock()
	told, noted := strings.Join(slices.Concat(h.checks.Failed, h.findings), "\n"), h.shortfalls
	h.mu.Unlock()
	for _, each := range noted {
		if !strings.Contains(told, each.cause) {
			h.heard(script.Event{Kind: "finding", Text: each.text, Stage: each.stage})
		}
	}
}
