// Package recording holds the result of recording the person, which the session tool gives and `qz record` reads.
package recording

import (
	"fmt"

	"qz/internal/words"
)

// Result is a recording whose steps are in the session's journal.
type Result struct {
	// Since is the number of its first step.
	Since int    `json:"since"`
	Steps []Step `json:"steps"`
	// Check is the number of the last check that qz has added at the end, or 0.
	Check int `json:"check,omitempty"`
	// Warnings tell what the person did that is not among the steps.
	Warnings []string `json:"warnings,omitempty"`
	// HasAction is false if the person only moved between pages.
	HasAction bool `json:"-"`
}

// Step is one step of the journal.
type Step struct {
	Number int    `json:"step"`
	Words  string `json:"words"`
	// Field names the element, and Values are what was typed, chosen or uploaded there.
	Field  string   `json:"field,omitempty"`
	Values []string `json:"values,omitempty"`
	// Password is true if the step enters one.
	Password bool `json:"password,omitempty"`
}

// Lines returns a line for each step.
func (r Result) Lines() []string {
	lines := make([]string, len(r.Steps))
	for at, step := range r.Steps {
		lines[at] = fmt.Sprintf("step %d: %s", step.Number, words.Clip(step.Words, 1000))
	}
	return lines
}
