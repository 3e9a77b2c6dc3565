package browser

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	"qz/internal/browser/engine"
	"qz/internal/browser/page"
)

const (
	// causeWindow is how soon after a click a navigation, a popup or a dialog counts as that click's doing.
	causeWindow       = time.Second
	mostRecordedSteps = 2000
)

var asksForPassword = regexp.MustCompile(`(?i)pass(word|phrase|code)|\bpin\b`)

// inputID identifies a page.Input in a recording.
type inputID struct {
	tab              *Tab
	document, number int
}

// recordEvent passes an event to the tab's recorder, if it has one. It returns true for a report, which may hold a
// password, and which nothing else may see.
func (t *Tab) recordEvent(happened engine.Event) (isReport bool) {
	r := t.recorder.Load()
	if message, isMessage := happened.(engine.ConsoleMessage); isMessage {
		report, key, isReport := page.ReadReport(message.Text)
		if isReport && r != nil && key == r.key {
			r.inTab(t, func(in *recordedTab) { r.takeReport(in, report) })
		}
		return isReport
	}
	if r != nil {
		r.inTab(t, func(in *recordedTab) { r.takeEvent(in, happened) })
	}
	return false
}

// inTab runs a function under the recorder's lock, unless the recording has ended.
func (r *Recorder) inTab(t *Tab, change func(*recordedTab)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.hasEnded {
		change(r.tabs[t])
	}
}

func (r *Recorder) takeEvent(in *recordedTab, happened engine.Event) {
	switch e := happened.(type) {
	case engine.DialogShown:
		in.confirmClick()
		in.isPrompting = e.Type == "prompt"
		in.asksPassword = in.isPrompting && asksForPassword.MatchString(e.Message)
	case engine.DialogHidden:
		r.takeAnswer(in, e)
	case engine.PopupAnnounced:
		in.confirmClick()
	case engine.RequestBegan:
		if kind := e.Request.Describe().Type; kind == "fetch" || kind == "xhr" {
			in.confirmClick()
		}
	case engine.FileChooserOpened:
		r.takeChooser(in, e)
	case engine.SignInAsked:
		r.warn(lostHTTPSignIn)
	case engine.DocumentParsed, engine.LoadingStopped:
		in.wakeUp()
	default:
		r.followMoves(in, happened)
	}
}

// confirmClick keeps a click on something that looked inert, since the page has answered it.
func (in *recordedTab) confirmClick() {
	step := in.latest
	if step != nil && (step.Action == "click" || step.Action == "doubleClick") && time.Since(step.Time) < causeWindow {
		step.isConfirmed = true
	}
}

func (r *Recorder) takeReport(in *recordedTab, report page.Report) {
	switch {
	case in.opener == nil && strings.HasPrefix(in.Info().URL, "about:"):
		// The person has yet to give this tab an address.
	case report.Loss != "":
		r.warn(report.Loss)
	case report.Travels:
		in.confirmClick()
		in.moves.pageTravelled = time.Now()
	case report.Input != nil:
		r.takeInput(in, report)
	}
}

func (r *Recorder) takeInput(in *recordedTab, report page.Report) {
	input := *report.Input
	id := inputID{in.Tab, report.Document, input.Number}
	step := r.byInput[id]
	if step == nil {
		step = &RecordedStep{doc: in.documentNumbered(report.Document), before: report.Before}
		if input.Target != nil && (step.doc.parent != nil || len(in.documents) > 1) {
			in.chores = append(in.chores, func(ctx context.Context) { r.checkAcrossFrames(ctx, in, step) })
		}
		// The step's own document knows only what it shows itself.
		if len(in.documents) > 1 {
			step.before = slices.Concat(step.before, in.cues)
		}
		r.byInput[id] = step
		r.addStep(in, step)
	}
	if len(input.Files) > 0 {
		in.chores = append(in.chores, func(ctx context.Context) { r.findPaths(ctx, in, step, input) })
	}
	step.Input = input
	if step.isKept() {
		r.latestInput = time.Now()
	}
	if len(in.chores) > 0 {
		in.wakeUp()
	}
}

// documentNumbered returns a stand-in for a document that has gone.
func (t *Tab) documentNumbered(number int) *document {
	t.mu.Lock()
	defer t.mu.Unlock()
	if doc := t.docs.byNumber[number]; doc != nil {
		return doc
	}
	return &document{tab: t, number: number}
}

// addStep makes a step the latest of its tab, and numbers it as an action so that a popup can be traced to it.
func (r *Recorder) addStep(in *recordedTab, step *RecordedStep) {
	if len(r.steps) >= mostRecordedSteps {
		r.warn(lostTooMany)
		return
	}
	r.rememberPasswords()
	in.closeLatest()
	in.mu.Lock()
	in.actions++
	step.Tab, step.Time, step.From, step.number = in.Tab, time.Now(), in.url, in.actions
	step.documents = in.nav.documents
	in.mu.Unlock()
	r.steps, in.latest = append(r.steps, step), step
}

// rememberPasswords has the session hide the passwords so far. It is not called while one is being typed: if every
// beginning of a password were hidden, that would give the password away.
func (r *Recorder) rememberPasswords() {
	for _, step := range r.steps {
		if step.Password {
			r.owner.RememberPassword(step.Value)
		}
	}
}

func (r *Recorder) takeAnswer(in *recordedTab, answer engine.DialogHidden) {
	step := &RecordedStep{Answer: "dismiss"}
	if answer.Accepted {
		step.Answer = "accept"
		step.Value, step.Password, step.HasText = answer.Text, in.asksPassword, in.isPrompting || answer.Text != ""
	}
	// The page asked whether to leave it. If the person stays, neither the move nor the question need be repeated.
	if move := in.moves.pending; move != nil && !answer.Accepted {
		in.moves.pending = nil
		return
	}
	r.addStep(in, step)
	r.latestInput = time.Now()
}

// takeChooser reaches a file field that the page has not put into its document.
func (r *Recorder) takeChooser(in *recordedTab, chooser engine.FileChooserOpened) {
	step := in.latest
	if chooser.Node == 0 || !HasWindow(in.Tab) {
		r.warn(lostFiles)
	} else if step != nil && step.doc != nil && step.doc.isCurrent() {
		in.chores = append(in.chores, func(ctx context.Context) {
			if step.doc.ExpectFiles(ctx, chooser.Node) != nil {
				r.inTab(in.Tab, func(*recordedTab) { r.warn(lostFiles) })
			}
		})
		in.wakeUp()
	}
}

// findPaths keeps a file's bare name if the page has gone before its path could be asked for.
func (r *Recorder) findPaths(ctx context.Context, in *recordedTab, step *RecordedStep, input page.Input) {
	paths := slices.Clone(input.Files)
	for at := 0; at < len(paths) && step.doc.isCurrent(); at++ {
		if path, err := step.doc.ChosenPath(ctx, input.Number, at); err == nil && path != "" {
			paths[at] = path
		}
	}
	r.inTab(in.Tab, func(*recordedTab) { step.Files = paths })
}

// checkAcrossFrames replaces a query that also matches in another frame, which the step's own document cannot know.
func (r *Recorder) checkAcrossFrames(ctx context.Context, in *recordedTab, step *RecordedStep) {
	r.mu.Lock()
	input := step.Input
	r.mu.Unlock()
	query := input.Target.Query
	if query.CSS != "" || !step.doc.isCurrent() {
		return
	}
	element := step.doc.element(input.Target.Element)
	matches := in.replayMatches(ctx, query, searching{action: input.Action, limit: mostTwins})
	isElement := func(match *Element) bool { return match.elementRef == element.elementRef }
	isElsewhere := func(match *Element) bool { return match.doc != step.doc }
	if slices.ContainsFunc(matches, isElement) && slices.ContainsFunc(matches, isElsewhere) {
		better := in.durableQuery(ctx, element, Query{}, input.Action)
		r.inTab(in.Tab, func(*recordedTab) { step.query = better })
	}
}
