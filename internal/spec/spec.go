// Package spec translates a session's journal into a test for @playwright/test.
//
// It never leaves out a step that acts or checks without saying so. If it cannot translate one, the test throws there.
package spec

import (
	"fmt"
	"slices"
	"strings"

	"qz/internal/fault"
	"qz/internal/flow"
	"qz/internal/store"
	"qz/internal/words"
	"qz/policy"
)

// Source is a recorded session.
type Source struct {
	// Title names the test. Without one, it is named after its site.
	Title   string
	Journal []store.Entry
	Tools   flow.Tools
	// Passwords are those that were typed. They are never written into the test.
	Passwords []string
	// Secrets are the names of the session's secrets. A mark with any other name is a page's own text.
	Secrets []string
	// Credentials are the session's passwords and headers for hosts. Only their names are used.
	Credentials []policy.Credential
	// HasState is true if the session started from a saved sign-in.
	HasState bool
	// Workspace holds the folders to which the paths of uploads are made relative.
	Workspace []string
}

// Test is a translated session.
type Test struct {
	Code string `json:"-"`
	// Steps counts the actions and navigations.
	Steps  int `json:"steps"`
	Checks int `json:"checks"`
	// Variables are the environment variables without which the test fails.
	Variables []string `json:"variables,omitempty"`
	// Untranslated lists the steps at which the test throws, until someone writes them by hand.
	Untranslated []string `json:"untranslated,omitempty"`
	// Notes say where the test differs from the session.
	Notes []string `json:"notes,omitempty"`
}

// statement is the code for one step. Later steps may add lines to it, such as those that wait for its popup.
type statement struct {
	before, lines, after []string
	// tab is set for an action or a navigation. dialogs counts the dialogs that followed it.
	tab     string
	dialogs int
}

// translator reads a journal into statements.
type translator struct {
	Source
	test       Test
	statements []*statement
	// entry is the one that is being read. seen holds the elements of the entries before it.
	entry store.Entry
	seen  []seenElement
	// stage is the latest qz.step that has had its comment.
	stage string

	pages    map[string]string
	byAction map[tabAction]*statement
	// latest is the latest action or navigation. isBusy is true if the page may still be working on an action.
	latest *statement
	isBusy bool
	// quietAfter is the latest step after which the test has waited for the page.
	quietAfter *statement
	// call is that of the latest action.
	call actionCall
	// lastLocator is the code for the element of the latest action.
	lastLocator string

	constants []*constant
	names     map[string]bool
	helpers   []string
	// options go into test.use, and setup comes first in the test.
	options     []option
	setup       []string
	usesContext bool
	scene       scene
	mocks       []activeMock
}

// Translate writes the test for a journal, or says why there is none.
func Translate(source Source) (*Test, error) {
	t := &translator{
		Source:   source,
		pages:    map[string]string{},
		byAction: map[tabAction]*statement{},
		names:    map[string]bool{"URL": true, "JSON": true, "CSS": true},
	}
	t.setOption("viewport", "{ width: 1280, height: 800 }")
	if gap := store.GapIn(source.Journal, 0); gap != nil {
		t.fail(gap.String())
	}
	t.tidy()
	for _, entry := range t.Journal {
		t.entry = entry
		t.readEntry()
		t.rememberElements()
	}
	if len(t.pages) == 0 {
		return nil, fault.New(fault.InvalidArguments, "this session has opened no page, so there is nothing to test.").
			Advise("Do the steps and their checks first, in this session.")
	}
	t.awaitPage()
	t.addSignIns()
	if t.test.Checks == 0 {
		t.note("The test checks nothing but that its steps can be done. Use expect, and export again.")
	}
	t.test.Code = t.render()
	return &t.test, nil
}

// tidy leaves out the attempts that were abandoned, as a Skill does, and says so.
func (t *translator) tidy() {
	tidied := flow.Tidy(flow.Source{Journal: t.Journal, Tools: t.Tools})
	var steps []string
	for _, entry := range t.Journal {
		isKept := func(kept store.Entry) bool { return kept.Step == entry.Step }
		isLostCheck := entry.IsCheck() && !slices.ContainsFunc(tidied.Entries, isKept)
		if isLostCheck || slices.Contains(tidied.Abandoned, entry.Step) {
			steps = append(steps, fmt.Sprint(entry.Step))
		}
	}
	if t.Journal = tidied.Entries; steps != nil {
		t.note("What was tried and then done over is left out, at step %s.", strings.Join(steps, ", "))
	}
}

func (t *translator) note(format string, args ...any) {
	if text := t.prose(fmt.Sprintf(format, args...)); !slices.Contains(t.test.Notes, text) {
		t.test.Notes = append(t.test.Notes, text)
	}
}

// leaveOut says, in the result and in the test, that the present step is not repeated.
func (t *translator) leaveOut(why string) {
	t.note("Step %d is left out: %s.", t.entry.Step, why)
	t.add(t.comment(fmt.Sprintf("Step %d is left out: %s.", t.entry.Step, why)))
}

// cannot makes the test throw at the present step.
func (t *translator) cannot(format string, args ...any) *statement {
	return t.fail(fmt.Sprintf("Step %d %s.", t.entry.Step, fmt.Sprintf(format, args...)))
}

func (t *translator) fail(why string) *statement {
	t.test.Untranslated = append(t.test.Untranslated, t.prose(why))
	return t.add(fmt.Sprintf("%s(%s);", t.helper("notTranslated"), quote(t.prose(why))))
}

func (t *translator) add(lines ...string) *statement {
	added := &statement{lines: lines}
	if stage := t.entry.Stage; stage != t.stage {
		t.stage = stage
		t.statements = append(t.statements, &statement{lines: []string{words.Join("\n", " ", t.comment(stage))}})
	}
	t.statements = append(t.statements, added)
	return added
}

// addStep adds an action or a navigation.
func (t *translator) addStep(lines ...string) *statement {
	t.test.Steps++
	t.latest = t.add(lines...)
	t.latest.tab = t.entry.Tab
	return t.latest
}

// awaitPage lets the page finish what the latest actions caused. qz does that after every action, and Playwright
// never. It is needed where no locator would wait: before leaving a page, and before checking that something is absent.
func (t *translator) awaitPage() {
	if t.isBusy {
		t.setUp(fmt.Sprintf("const networkQuiet = %s(%s);", t.helper("watchRequests"), t.context()))
		t.statements = append(t.statements, &statement{lines: []string{"await networkQuiet();"}})
		t.quietAfter = t.latest
	}
	t.isBusy = false
}

// awaitWholePage is awaitPage for a step that looks only once. It also waits for what a navigation still loads.
func (t *translator) awaitWholePage() {
	t.isBusy = t.isBusy || t.quietAfter != t.latest
	t.awaitPage()
}

func (t *translator) setUp(line string) {
	if !slices.Contains(t.setup, line) {
		t.setup = append(t.setup, line)
	}
}

// context returns the code for the browser context.
func (t *translator) context() string {
	t.usesContext = true
	return "context"
}
