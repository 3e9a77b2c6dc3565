package tools

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"qz/internal/script"
)

// shortfall is a call that succeeded with less than was asked for, which a script may not have looked at.
type shortfall struct {
	// cause is what a script that did look would quote.
	cause, text, stage string
}

func (v callValue) shortfall(stage string) (found shortfall, isShort bool) {
	if v.Status >= http.StatusBadRequest {
		return shortfall{fmt.Sprintf(" %d", v.Status), fmt.Sprintf("%s answered %d", v.URL, v.Status), stage}, true
	}
	return shortfall{v.Stopped, "Not all rows were read: " + v.Stopped, stage}, v.Stopped != "" && !v.ReachedMax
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
