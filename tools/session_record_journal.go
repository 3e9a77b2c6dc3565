package tools

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"qz/catalog"
	"qz/internal/browser"
	"qz/internal/recording"
	"qz/internal/session"
	"qz/internal/words"
)

// shortestTelling is the length from which a text that holds a password is taken to give it away. A shorter password,
// such as "admin", is in many texts by chance.
const shortestTelling = 6

// recordingJournal writes the person's steps into the journal, as the calls that would have done the same.
type recordingJournal struct {
	call   *catalog.Call
	result recording.Result
}

func journalRecording(call *catalog.Call, done browser.Recording) recording.Result {
	j := &recordingJournal{call: call}
	numbers := map[*browser.RecordedStep]int{}
	for _, step := range done.Steps {
		j.addStep(step)
		numbers[step] = j.result.Steps[len(j.result.Steps)-1].Number
		j.result.HasAction = j.result.HasAction || step.Move == ""
	}
	if done.Check != nil {
		j.addChecks(*done.Check)
	}
	for _, warning := range done.Warnings {
		place := "At the start"
		if warning.After != nil {
			place = fmt.Sprint("After step ", numbers[warning.After])
		}
		j.warn("%s, %s.", place, warning.Text)
	}
	return j.result
}

func (j *recordingJournal) warn(format string, args ...any) {
	j.result.Warnings = append(j.result.Warnings, fmt.Sprintf(format, args...))
}

// add writes one call. `listed` gets its number and, unless it has some, its words.
func (j *recordingJournal) add(made catalog.PersonsStep, args any, listed recording.Step) int {
	made.Args, _ = json.Marshal(args) // They hold only texts and numbers.
	entry := j.call.RecordPersons(made, j.hide)
	listed.Number, listed.Words = entry.Step, cmp.Or(listed.Words, j.call.Catalog().Summary(entry))
	j.result.Since = cmp.Or(j.result.Since, entry.Step)
	j.result.Steps = append(j.result.Steps, listed)
	return entry.Step
}

func (j *recordingJournal) addStep(done *browser.RecordedStep) {
	made := catalog.PersonsStep{Time: done.Time, Tab: done.Tab, From: done.From, URL: done.URL, Effects: done.Effects}
	switch {
	case done.Move != "":
		args := tabsArgs{Action: done.Move}
		if isOneOf(done.Move, "open goto") {
			session.RememberURL(j.call.Session, done.Address)
			args.URL = j.call.Session.Secrets().Mask(done.Address)
		}
		made.Tool, made.Outcome = tabsTool.Name, tabsResult{Arrival: done.Arrival}
		j.add(made, args, recording.Step{})
	case done.Answer != "":
		args, listed := dialogArgs{Action: done.Answer}, recording.Step{}
		if done.HasText {
			args.Value = new(j.withoutPassword(done))
			listed = entered("Answer the prompt", "answer", *args.Value)
		}
		made.Tool, made.Outcome = dialogTool.Name, receipt{Receipt: done.Receipt}
		j.add(made, args, listed)
	default:
		made.Tool, made.Outcome, made.Acted = locateTool.Name, receipt{Receipt: done.Receipt}, done.Receipt
		j.addAction(made, done)
	}
}

func (j *recordingJournal) addAction(made catalog.PersonsStep, done *browser.RecordedStep) {
	args := step{Action: done.Action, Place: done.Place, Modifiers: strings.Join(done.Modifiers, "+")}
	var listed recording.Step
	var field string
	for _, used := range done.Receipt.Resolved {
		if used.Use == "destination" {
			args.To = used.Handle()
		}
		if used.Use != "" {
			continue
		}
		found := done.Receipt.Queries[1]
		args.query = query{Role: found.Role, Name: j.hide(found.Name), Text: j.hide(found.Text), Row: j.hide(found.Row)}
		if args.isEmpty() {
			args.Target = used.Handle()
		}
		field = j.hide(cmp.Or(used.Name, found.Text, used.Role))
		if isOneOf(used.Role, "option radio menuitemradio menuitemcheckbox") && args.Name != "" {
			listed.Field, listed.Values = "choice", []string{args.Name}
		}
	}
	var unreadable []string
	switch done.Action {
	case "fill":
		args.Value = new(j.withoutPassword(done))
		listed = entered("Fill "+words.Join(" in ", words.Quote(field), quotedIfAny(args.Row)), field, *args.Value)
	case "select":
		args.Value, listed = &done.Value, recording.Step{Field: field, Values: []string{done.Value}}
	case "press":
		args.Value = &done.Value
	case "upload":
		args.Files, unreadable = j.asGiven(done.Files)
		listed = recording.Step{Field: "file", Values: args.Files}
		listed.Words = fmt.Sprintf("Upload %s to %s", strings.Join(args.Files, ", "), words.Quote(field))
	}
	number := j.add(made, args, listed)
	for _, path := range unreadable {
		j.warn("Step %d uploads %s. A replay takes files only from its workspace or --files, so make that a parameter.",
			number, words.Quote(path))
	}
}

// entered lists a step that enters a text. The text is whole, so that it can be given as a parameter's literal.
func entered(did, field, value string) recording.Step {
	switch value {
	case session.Concealed:
		return recording.Step{Words: did + " with a password, which becomes a parameter", Field: field, Password: true}
	case "":
		return recording.Step{Words: did + ` with ""`}
	}
	return recording.Step{Words: did + " with " + strconv.Quote(value), Field: field, Values: []string{value}}
}

// withoutPassword returns what a step entered. It hides a password even if that went into the wrong field.
func (j *recordingJournal) withoutPassword(done *browser.RecordedStep) string {
	masked := j.call.Session.Secrets().Mask(done.Value)
	// A password may only contain a secret, and then the rest of it must not show.
	isSecret := masked != done.Value && oneSecret.MatchString(masked)
	if !isSecret && done.Value != "" && (done.Password || j.tellsPassword(done.Value)) {
		return session.Concealed
	}
	return masked
}

var oneSecret = regexp.MustCompile(`^<secret>\w+</secret>$`)

func (j *recordingJournal) tellsPassword(text string) bool {
	return slices.ContainsFunc(j.call.Session.Passwords(), func(password string) bool {
		return words.Len(password) >= shortestTelling && strings.Contains(text, password)
	})
}

// hide is for a page that shows a password in the name or the row of an element.
func (j *recordingJournal) hide(text string) string {
	if j.tellsPassword(text) {
		return j.call.Session.Mask(text)
	}
	return text
}

// asGiven writes paths as an agent would, from the workspace. It also returns those that a replay may not read.
func (j *recordingJournal) asGiven(paths []string) (given, unreadable []string) {
	for _, path := range paths {
		resolved, err := j.call.Folders.Readable(path)
		if err != nil {
			unreadable = append(unreadable, path)
		} else if roots := j.call.Folders.Workspace(); j.call.Folders.Files == "" && len(roots) > 0 {
			if relative, err := filepath.Rel(roots[0], resolved); err == nil && filepath.IsLocal(relative) {
				path = filepath.ToSlash(relative)
			}
		}
		given = append(given, path)
	}
	return given, unreadable
}

func (j *recordingJournal) addChecks(check browser.EndCheck) {
	address := check.Tab.Info().URL
	made := catalog.PersonsStep{
		Tool: expectTool.Name, Time: time.Now(), Tab: check.Tab, From: address, URL: address, Outcome: expectResult{},
	}
	add := func(args expectArgs) {
		if told := args.Text + args.Name + args.URL; told != "" && !j.tellsPassword(told) {
			j.result.Check = j.add(made, args, recording.Step{Words: "Check that " + args.summary(catalog.Step{})})
		}
	}
	add(expectArgs{query: query{Text: check.Text}, URL: check.URL})
	if gone := check.Gone; gone != nil {
		add(expectArgs{query: query{Role: gone.Role, Name: gone.Name, Exact: true}, State: "hidden"})
	}
}
