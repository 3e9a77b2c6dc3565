package report

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"html/template"
	"regexp"
	"strings"

	"qz/internal/store"
	"qz/internal/table"
	"qz/internal/words"
)

const (
	sentenceChars  = 200
	argumentsChars = 4000
)

var (
	// framing is what a result has for its model alone.
	framing     = regexp.MustCompile(`(?m)^</?page-\w{6}( untrusted data)?>\n?|^<from-the-person>.*\n?`)
	handles     = regexp.MustCompile(` \[t\d+\.\d+\]`)
	waiting     = regexp.MustCompile(`^.*waiting for the person \((.*)\): qz approve \w+$`)
	toThePerson = strings.NewReplacer("the person has ", "you have ", "the person must ", "you must ", "the person denied ", "you denied ")
	codes       = regexp.MustCompile(`^[A-Z_]+: `)
)

// Step is a journal's entry as a person reads it.
type Step struct {
	store.Entry
	// Words says what it did, and Why what kept it from that.
	Words string `json:"words"`
	Why   string `json:"why,omitempty"`
	// Said is the summary of a task's outcome.
	Said     string    `json:"-"`
	Check    bool      `json:"check,omitempty"`
	Pictures []Picture `json:"pictures,omitempty"`
	Running  bool      `json:"-"`

	args table.Row
}

// Picture is in a report as Data. The panel fetches it from Address when it comes into view.
type Picture struct {
	Data    template.URL `json:"data"`
	Address string       `json:"-"`
}

// NewStep puts an entry into words.
func NewStep(entry store.Entry) *Step {
	step := &Step{Entry: entry, Check: entry.IsCheck()}
	_ = step.args.UnmarshalJSON(entry.Args)
	step.Text = strings.TrimSpace(framing.ReplaceAllString(entry.Text, ""))
	first, rest, _ := strings.Cut(step.Text, "\n")
	if entry.Tool == "outcome" {
		step.Said = words.Clip(rest, 5*sentenceChars)
	}
	first = handles.ReplaceAllString(first, "")
	if step.Words = words.Line(step.sentence(first), sentenceChars); entry.Code != "" && entry.Tool != "check" && entry.Tool != "outcome" {
		step.Why = words.Line(toThePerson.Replace(codes.ReplaceAllString(first, "")), 2*sentenceChars)
	}
	return step
}

// RunningStep is a call that has not ended. Its arguments are not shown: which of them is a password is not known yet.
func RunningStep(entry store.Entry) *Step {
	text := waiting.ReplaceAllString(words.Join(": ", "Running "+entry.Tool, entry.Text), "Waiting for you: $1")
	return &Step{Entry: entry, Running: true, Words: words.Line(toThePerson.Replace(text), sentenceChars)}
}

func (s *Step) argument(name string) string { return s.args.Get(name).String() }

// IsRun reports whether the step stands for many: a script, a Skill, or a task's outcome.
func (s *Step) IsRun() bool {
	return s.Tool == "script" || s.Tool == "run_skill" || s.Tool == "outcome"
}

// State is running, held, failed, passed, note or done.
func (s *Step) State() string {
	switch {
	case s.Running:
		return "running"
	case s.Code == "APPROVAL_REQUIRED" || strings.HasPrefix(s.Why, "you have paused"):
		return "held"
	case s.Code != "":
		return "failed"
	case s.Check || s.IsRun():
		return "passed"
	case s.Tool == "finding" || s.Tool == "person" || s.Tool == "model":
		return "note"
	}
	return "done"
}

// Arguments are the call's, laid out to be read.
func (s *Step) Arguments() string {
	var lines []string
	for _, cell := range s.args {
		var value bytes.Buffer
		if cell.Value.IsText() || len(cell.Value) < 80 || json.Indent(&value, cell.Value, "", "  ") != nil {
			value.WriteString(cell.Value.String())
		}
		lines = append(lines, cell.Column+": "+value.String())
	}
	return words.Clip(strings.Join(lines, "\n"), argumentsChars)
}

// subject is what the call's query asks for.
func (s *Step) subject() string {
	quoted := func(text string) string { return map[bool]string{false: words.Quote(text)}[text == ""] }
	name := cmp.Or(s.argument("name"), s.argument("text"), s.argument("pattern"))
	role, row := cmp.Or(s.argument("role"), s.argument("tag")), s.argument("row")
	if name+role == "" && len(s.Elements) > 0 {
		name, role = cmp.Or(s.Elements[0].Name, s.Elements[0].Text), s.Elements[0].Role
	}
	return words.Join(" in ", cmp.Or(words.Join(" ", role, quoted(name)), s.argument("target"), "an element"), quoted(row))
}

func (s *Step) expectation() string {
	var parts []string
	state := cmp.Or(s.argument("state"), "visible")
	switch {
	case s.argument("count") != "":
		parts = append(parts, fmt.Sprintf("%s is there %s times", s.subject(), s.argument("count")))
	case s.argument("value") != "":
		parts = append(parts, fmt.Sprintf("%s holds %s", s.subject(), words.Quote(s.argument("value"))))
	case s.argument("items") != "":
		parts = append(parts, fmt.Sprintf("%s lists %s", s.subject(), s.argument("items")))
	case s.subject() != "an element" || s.argument("url") == "":
		parts = append(parts, s.subject()+" is "+state)
	}
	if address := s.argument("url"); address != "" {
		parts = append(parts, "the URL is "+address)
	}
	return strings.Join(parts, ", and ")
}

// sentence is the step in plain words. `first` is its result's first line, which often says it best.
func (s *Step) sentence(first string) string {
	action, failed := s.argument("action"), s.Code != ""
	switch s.Tool {
	case "expect":
		return "Check: " + s.expectation()
	case "check":
		return "Check: " + s.Text
	case "finding", "model":
		return s.Text
	case "outcome":
		return first
	case "task":
		return cmp.Or(map[string]string{"start": "Task: " + s.argument("goal"), "steer": "Steer the task: " + s.argument("message")}[action], "Task: "+action)
	case "person":
		return "You " + s.Text
	case "tabs":
		moves := map[string]string{"close": "Close the tab", "reload": "Reload", "back": "Go back", "forward": "Go forward", "alias": "Name the tab"}
		return cmp.Or(moves[action], map[bool]string{true: "List the tabs", false: "Open " + s.argument("url")}[s.argument("url") == ""])
	case "locate":
		return s.actions(first)
	case "find":
		return "Look for " + s.subject()
	case "run_skill":
		return words.Join(" from ", "Run the Skill "+s.argument("name"), s.argument("resumeAt"))
	case "session":
		return map[bool]string{true: "Ask you: " + s.argument("message"), false: "Session: " + action}[action == "ask"]
	case "data_store", "extract", "dialog", "emulate", "save_skill":
		if !failed && first != "" && action != "query" && action != "tables" {
			return strings.TrimSuffix(first, ".")
		}
	}
	return words.Join(" ", cmp.Or(map[string]string{
		"read": "Read the page", "screenshot": "Take a screenshot", "logs": "Read the logs", "evaluate": "Run code in the page", "script": "Run a script",
		"extract": "Extract rows", "data_store": "Table: " + action, "dialog": "Answer the dialog", "load_skill": "Read about Skills",
	}[s.Tool], s.Tool), s.argument("table"))
}

func (s *Step) actions(first string) string {
	var steps []json.RawMessage
	_ = json.Unmarshal([]byte(s.argument("steps")), &steps)
	action := cmp.Or(s.argument("action"), "inspect")
	switch {
	case len(steps) > 1:
		var names []string
		for _, element := range s.Elements {
			if name := cmp.Or(element.Name, element.Text); element.Use == "" && name != "" && (names == nil || names[len(names)-1] != name) {
				names = append(names, name)
			}
		}
		done := map[bool]string{true: fmt.Sprintf("%d of ", s.Done)}[s.Code != ""]
		return words.Join(": ", fmt.Sprintf("%s%d actions", done, len(steps)), strings.Join(names, ", "))
	case s.Code == "" && action != "inspect" && action != "fill" && first != "":
		return words.Join(" in ", strings.TrimSuffix(first, "."), map[bool]string{true: words.Quote(s.argument("row"))}[s.argument("row") != ""])
	}
	with := cmp.Or(map[bool]string{true: "the key " + s.argument("secret")}[s.argument("secret") != ""], map[bool]string{true: words.Quote(s.argument("value"))}[s.argument("value") != ""])
	return words.Join(" with ", strings.ToUpper(action[:1])+action[1:]+" "+s.subject(), with)
}
