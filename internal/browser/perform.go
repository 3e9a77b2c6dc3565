package browser

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"qz/internal/browser/durable"
	"qz/internal/fault"
	"qz/internal/words"
	"qz/policy"
)

// watchedFrames is how many frames besides an action's own are followed for the work that it causes.
const watchedFrames = 5

// Step is one action on one element.
type Step struct {
	Query
	Action string
	Value  string
	// Secret names a key to type in place of a value.
	Secret string
	Submit bool
	// To is a drag's destination: a target, or "x,y" in the last screenshot.
	To string
	// Files are real paths that policy has allowed.
	Files []string
	// At is a pixel of the last screenshot.
	At      *[2]float64
	WaitFor string
}

// Resolved is an element that a step used.
type Resolved struct {
	*Element
	// Step counts from 1. Use is empty for the element acted on, else "option" or "destination".
	Step int
	Use  string
	// Query finds it again, where it is known.
	Query *durable.Query
}

// run is one call's acting on a tab, from its first look at the page to its receipt.
type run struct {
	tab     *Tab
	receipt *Receipt
	// start is the tab before the call; page is the document that is watched now.
	start    navigation
	startURL string
	opened   time.Time
	page     int
	// docs have a baseline to compare with. It is taken just before the first input.
	docs []*document

	step  int
	began time.Time
	// sent is true once the present step has sent anything.
	sent, anySent bool
	// toCome is above zero while the present step has more input to send.
	toCome   int
	scrolled bool
	pointer  point
	state    quiet
	// exactMayCome is when a timer of an earlier step will have fired; until then a loose match is not taken.
	exactMayCome time.Time
	// fields were set and read back; those from `checked` on have not been looked at again.
	fields  []setField
	checked int
	// unsent are the fields of the steps just before this one, which it may be about to submit.
	unsent   []setField
	choosers []*cdp
	// granted is what the person approved for the present step. replacing is true while keys empty a field.
	granted   *policy.Action
	replacing bool
	// pinned is the element whose durable query the present step has.
	pinned elementRef
}

func (t *Tab) newRun() *run {
	t.reading = nil
	nav := t.navState()
	return &run{tab: t, receipt: &Receipt{Tab: t.ID, Queries: map[int]*durable.Query{}, Labels: map[int]string{}}, start: nav, startURL: t.Info().URL, page: nav.documents, opened: time.Now(), began: time.Now()}
}

// resumeRun carries on the run that a dialog stopped, whose baseline is still in the page.
func (t *Tab) resumeRun() *run {
	r := t.newRun()
	t.mu.Lock()
	defer t.mu.Unlock()
	if stopped := t.stopped; stopped != nil && stopped.page == r.page {
		r.docs, r.choosers = stopped.docs, stopped.choosers
	}
	t.stopped = nil
	return r
}

// Perform runs steps in order and stops at the first that fails. It returns a receipt even then.
func (t *Tab) Perform(call context.Context, steps []Step) (*Receipt, error) {
	ctx, done := t.begin(call)
	defer done()
	r := t.newRun()
	if ctx.Err() != nil {
		return r.receipt, r.explain(context.Cause(ctx), 1)
	}
	var err error
	for at, step := range steps {
		r.step, r.anySent, r.sent, r.toCome, r.granted = at+1, r.anySent || r.sent, false, 0, nil
		r.pinned = elementRef{}
		t.withWork(func(w *sideWork) { w.actions++; r.receipt.FirstAction = w.actions - at })
		if err = gateOf(ctx).Proceed(ctx); err == nil {
			err = r.perform(ctx, step)
		}
		if err == nil || (r.sent && r.toCome == 0 && r.wasCutShort(err)) {
			r.receipt.Completed = r.step
		}
		if err != nil {
			break
		}
	}
	if err == nil && len(steps) > 1 {
		err = r.recheckFields(ctx)
	}
	// A dialog, or a page that closes itself, is no failure of the action that caused it; but it stops what was to follow.
	if r.sent && r.wasCutShort(err) && (r.toCome > 0 || r.step < len(steps)) {
		_, _ = r.conclude(ctx, err)
		return r.receipt, r.explainCut(err, len(steps))
	}
	receipt, err := r.conclude(ctx, t.withNearest(ctx, err))
	if err != nil {
		return r.receipt, r.explain(err, len(steps))
	}
	return receipt, nil
}

// leadingUp runs input after which, if `more`, the step has more to send.
func (r *run) leadingUp(more bool, input func() error) error {
	if !more {
		return input()
	}
	r.toCome++
	err := input()
	if err == nil {
		r.toCome--
	}
	return err
}

func (r *run) perform(ctx context.Context, step Step) error {
	if !slices.Contains([]string{"fill", "select", "check", "uncheck"}, step.Action) {
		if err := r.recheckFields(ctx); err != nil {
			return err
		}
	} else {
		r.unsent = nil
	}
	moves, popups := r.tab.navState().moves, r.tab.popupCount()
	err := r.leadingUp(step.Submit, func() error { return r.act(ctx, step) })
	if err == nil && step.Submit {
		err = r.submit(ctx)
		r.receipt.EnterHeld = fault.Is(err, fault.ApprovalRequired)
	}
	if err == nil && step.WaitFor != "" {
		err = r.waitFor(ctx, step.WaitFor, moves, popups)
	}
	if err == nil && r.tab.navState().documents != r.start.documents {
		err = r.tab.loadFailure()
	}
	return err
}

func (r *run) act(ctx context.Context, step Step) error {
	switch step.Action {
	case "inspect":
		return r.inspect(ctx, step)
	case "click", "doubleClick", "rightClick", "hover":
		return r.point(ctx, step)
	case "drag":
		return r.drag(ctx, step)
	case "scroll":
		return r.scroll(ctx, step)
	case "type", "press":
		if step.Secret == "" {
			return r.keys(ctx, step)
		}
	case "upload":
		return r.upload(ctx, step)
	}
	return r.set(ctx, step)
}

func (t *Tab) popupCount() (count int) {
	t.withWork(func(w *sideWork) { count = w.popupCount })
	return count
}

func (r *run) inspect(ctx context.Context, step Step) error {
	return r.tab.retry(ctx, func() error {
		element, err := r.resolve(ctx, step)
		if err == nil {
			r.receipt.Element = element
			r.use(element, "")
			r.receipt.Inspected = append(r.receipt.Inspected, element.details())
		}
		return err
	})
}

// details is the element's line, and what that leaves out.
func (e *Element) details() string {
	facts := fmt.Sprintf("<%s> at %.0f,%.0f size %.0f×%.0f", e.Tag, e.Rect.X, e.Rect.Y, e.Rect.Width, e.Rect.Height)
	text := ""
	if e.Text != "" && (e.Name != "" || words.Len(e.Text) > 100) && e.Text != e.Name && e.Text != e.Value {
		text = "text: " + e.Text
	}
	if words.Len(e.Value) > 120 {
		text = "value: " + e.Value
	}
	return words.Join("\n", e.Line, words.Join(" · ", facts, words.Clip(e.Href, 300)), text)
}

// resolve finds the step's element, and notes how loosely.
func (r *run) resolve(ctx context.Context, step Step) (*Element, error) {
	if step.At != nil && step.IsEmpty() {
		element, _, err := r.tab.elementAt(ctx, *step.At)
		return element, err
	}
	element, found, err := r.tab.one(ctx, step.Query, step.Action)
	if err != nil {
		if found != nil && found.revealer != nil && step.Action != "inspect" {
			r.hoverOver(ctx, found.revealer)
		}
		return nil, err
	}
	if found.Loose && time.Now().Before(r.exactMayCome) {
		return nil, notYet{fault.New(fault.ElementNotFound, "nothing matches %s exactly yet.", step.Query).Show(element.Line)}
	}
	if found.Loose {
		r.note("Nothing matched %s exactly; used %s.", step.Query, element.Line)
	}
	if found.Moved {
		r.note("%s was redrawn; its handle moved to the new element.", element.Handle())
	}
	r.pin(ctx, element, step, found.Loose)
	return element, nil
}

// hoverOver does what a person would for a row's button that shows only under the pointer.
func (r *run) hoverOver(ctx context.Context, row *Element) {
	if found, err := aim(ctx, row, needSight); err == nil {
		_ = r.moveTo(ctx, found.inTab, 1) // The next search finds out if the page is in trouble.
	}
}

func (r *run) note(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(r.receipt.Notes, text) {
		r.receipt.Notes = append(r.receipt.Notes, text)
	}
}

func (r *run) use(element *Element, use string) {
	r.receipt.Resolved = append(r.receipt.Resolved, Resolved{Element: element, Step: r.step, Use: use})
}

func (r *run) did(format string, args ...any) {
	r.receipt.Done = append(r.receipt.Done, fmt.Sprintf(format, args...))
}

// watch readies the page for input into doc. It takes the baseline, unless an earlier step did.
func (r *run) watch(ctx context.Context, doc *document) error {
	if page := r.tab.navState().documents; page != r.page {
		r.page, r.docs = page, nil
	}
	if r.docs == nil {
		answer, err := surveyPage[any](ctx, r.tab, "takeBaseline", nil)
		if err != nil {
			return err
		}
		r.docs = documentsOf(answer)
	}
	r.began = time.Now()
	for _, other := range r.followed(doc) {
		if other != doc {
			_ = tell(ctx, other, "arm", nil) // A frame that has gone has no work to follow.
		}
	}
	return context.Cause(ctx)
}

// followed lists the documents whose work is awaited after input into doc, which may be nil.
func (r *run) followed(doc *document) []*document {
	docs := doc.lineage()
	for _, other := range r.docs[:min(len(r.docs), watchedFrames+1)] {
		if !slices.Contains(docs, other) && (other.isCurrent() || other.parent == nil) {
			docs = append(docs, other)
		}
	}
	return docs
}

// send gives input to the page. From here on the step may have had its effect.
func (r *run) send(ctx context.Context, input func() error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	r.sent = true
	err := r.tab.attend(ctx, 0, func(ctx context.Context) error { return do(ctx, input) })
	if errors.Is(err, errGone) {
		return nil // The input closed or replaced the page, which settling finds out.
	}
	return err
}

// settle waits for the work that input into doc caused.
func (r *run) settle(ctx context.Context, doc *document) (err error) {
	return r.settleAs(ctx, doc, false)
}

func (r *run) settleAs(ctx context.Context, doc *document, paint bool) (err error) {
	t := r.tab
	if t.navState().documents == r.page {
		how := settling{since: r.began, until: limitWithin(ctx, settleLimit), paint: paint, glimpses: r.toCome == 0}
		if r.state, err = t.awaitQuiet(ctx, r.followed(doc), how); err != nil {
			return err
		}
		if late := time.Duration(r.state.LateTimer) * time.Millisecond; late > 0 && late < settleLimit {
			r.exactMayCome = time.Now().Add(late + slowestRetry)
		}
	}
	if t.navState().documents != r.page {
		r.state = quiet{}
		r.state.Pending, err = t.awaitLoad(ctx, r.began, settleLimit)
		r.page, r.docs, r.fields, r.checked, r.unsent = t.navState().documents, nil, nil, 0, nil
	}
	return err
}

func (r *run) waitFor(ctx context.Context, what string, moves, popups int) error {
	for until := limitWithin(ctx, time.Hour); time.Now().Before(until); {
		nav := r.tab.navState()
		if (what == "navigation" && nav.moves != moves && nav.target == "") || (what == "popup" && r.tab.popupCount() != popups) {
			return r.settle(ctx, nil)
		}
		if err := sleep(ctx, pollInterval); err != nil {
			return err
		}
	}
	if what == "navigation" {
		return fault.New(fault.NavigationFailed, "no navigation completed before the deadline.").Advise("Do not repeat the action before you have looked at the page.")
	}
	return fault.New(fault.ExpectationFailed, "no new tab opened before the deadline.").Advise("Do not repeat the action before you have looked at the page.")
}
