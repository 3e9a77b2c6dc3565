package report

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strings"

	"qz/internal/fault"
	"qz/internal/store"
	"qz/internal/table"
	"qz/internal/words"
)

const (
	sentenceChars  = 200
	argumentsChars = 4000
	checkPrefix    = "Check: "
)

// handles finds the handles of elements, which mean nothing to a person.
var handles = regexp.MustCompile(` \[t\d+\.\d+\]`)

// Tools says in a few words what each recorded call did. A catalog implements it.
type Tools interface {
	Summary(call store.Entry) string
}

// Step is an entry of the journal as a person reads it.
type Step struct {
	store.Entry
	// Words says what the step did, and Why says why it failed.
	Words string `json:"words"`
	Why   string `json:"why,omitempty"`
	// Said is the model's summary, for a task's outcome.
	Said     string    `json:"-"`
	Check    bool      `json:"check,omitempty"`
	Pictures []Picture `json:"pictures,omitempty"`
	Running  bool      `json:"-"`

	// subject is Words without the prefix of a check.
	subject string
}

// NewStep puts an entry into words.
func NewStep(entry store.Entry, tools Tools) *Step {
	entry.Text = strings.TrimSpace(entry.Text)
	step := &Step{Entry: entry, Check: entry.IsCheck()}
	entry.Facts.Headline = WithoutHandles(entry.Facts.Headline)
	summary := entry.Text
	switch entry.Kind {
	case store.KindCall:
		summary = tools.Summary(entry)
		if entry.Code != "" {
			step.Why = words.Line(entry.Facts.Headline, 2*sentenceChars)
		}
	case store.KindPerson:
		summary = "You " + entry.Text
	case store.KindOutcome:
		summary = entry.Facts.Headline
		_, afterHeadline, _ := strings.Cut(entry.Text, "\n")
		step.Said = words.Clip(afterHeadline, 5*sentenceChars)
	}
	prefix := ""
	if entry.Kind == store.KindCheck || entry.Role == store.RoleCheck {
		prefix = checkPrefix
	}
	step.subject = words.Line(summary, sentenceChars-len(prefix))
	step.Words = prefix + step.subject
	return step
}

// RunningStep puts a call that has not ended into words. It shows no arguments, because it is not yet known
// which of them is a password.
func RunningStep(entry store.Entry) *Step {
	var text string
	switch entry.Facts.Reason {
	case fault.Unanswered:
		text = "Waiting for you: " + entry.Facts.Headline
	case fault.Paused:
		text = "Running " + entry.Tool + ": you have paused this session"
	default:
		text = words.Join(": ", "Running "+entry.Tool, entry.Text)
	}
	return &Step{Entry: entry, Running: true, Words: words.Line(text, sentenceChars)}
}

// IsRun reports whether the step stands for many others: it is a script, a Skill's run, or a task's outcome.
func (s *Step) IsRun() bool { return s.Role == store.RoleRun || s.Kind == store.KindOutcome }

// IsGap reports whether the step stands for what the journal lacks.
func (s *Step) IsGap() bool { return s.Kind == store.KindMissing || s.Kind == store.KindCutOff }

// State returns "running", "held", "failed", "passed", "note" or "done".
func (s *Step) State() string {
	switch {
	case s.Running:
		return "running"
	case s.Code == string(fault.ApprovalRequired) || s.Facts.Reason == fault.Paused:
		return "held"
	case s.Code != "" || s.IsGap():
		return "failed"
	case s.Check || s.IsRun():
		return "passed"
	case s.Kind != store.KindCall:
		return "note"
	}
	return "done"
}

// Arguments returns the call's arguments, one on each line.
func (s *Step) Arguments() string {
	var args table.Row
	_ = args.UnmarshalJSON(s.Args) // Some entries have none.
	var lines []string
	for _, cell := range args {
		var value bytes.Buffer
		if cell.Value.IsText() || len(cell.Value) < 80 || json.Indent(&value, cell.Value, "", "  ") != nil {
			value.WriteString(cell.Value.String())
		}
		lines = append(lines, cell.Column+": "+value.String())
	}
	return words.Clip(strings.Join(lines, "\n"), argumentsChars)
}
