package browser

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"qz/internal/browser/durable"
	"qz/internal/browser/event"
	"qz/internal/fault"
	"qz/internal/words"
)

const (
	listedGone    = 4
	listedPending = 3
	// newScreen is how many changed lines, along with a new URL, make a page a new one.
	newScreen = 12
	// lastLook is the time given to work that no tracker sees, before saying that nothing changed.
	lastLook = 60 * time.Millisecond
)

// Receipt says what a call did and what came of it.
type Receipt struct {
	Tab string `json:"tabRef"`
	// Done has a sentence for each action.
	Done  []string `json:"done,omitempty"`
	Notes []string `json:"notes,omitempty"`
	// Element and Inspected are the results of inspect.
	Element   *Element `json:"element,omitempty"`
	Inspected []string `json:"-"`
	// URL is set where it changed within the page, and Page where there is a new page.
	URL  string `json:"url,omitempty"`
	Page *View  `json:"page,omitempty"`
	// Changes are lines of the tree that came (+), went (-) or changed (~).
	Changes []string      `json:"changes,omitempty"`
	Events  event.List    `json:"events,omitempty"`
	Popups  []string      `json:"popups,omitempty"`
	Pending event.Pending `json:"pending,omitempty"`
	// Fields counts the fields that were set and read back.
	Fields   int  `json:"fields,omitempty"`
	NoChange bool `json:"noChange,omitempty"`
	// Unverified is true where the action's effect could not be read back.
	Unverified bool       `json:"confirmationRequired,omitempty"`
	Resolved   []Resolved `json:"-"`
	// Queries holds each step's durable query. Completed counts the steps that were done, and EnterHeld is true
	// if the next one filled its field and could not submit it. FirstAction is step 1's number among the tab's actions.
	Queries                map[int]*durable.Query `json:"-"`
	Completed, FirstAction int                    `json:"-"`
	EnterHeld              bool                   `json:"-"`
	// Labels holds, for a step whose option matched loosely, the label of the one that was chosen.
	Labels map[int]string `json:"-"`
}

// Report lists what came of the call, the most important first.
func (r *Receipt) Report() []string {
	lines := r.Events.Lines()
	if len(r.Pending) > 0 {
		lines = append(lines, r.Pending.Line())
	}
	if r.URL != "" {
		lines = append(lines, "url: "+words.Clip(r.URL, 300))
	}
	if r.Page != nil {
		lines = append(lines, words.Join("\n", r.Page.Heading(), r.Page.Tree))
	}
	return append(lines, r.Changes...)
}

// conclude completes the receipt, whether or not the run failed, and returns the failure if it was one.
func (r *run) conclude(ctx context.Context, failure error) (*Receipt, error) {
	t := r.tab
	acted := r.sent || r.anySent
	cutShort := r.sent && r.wasCutShort(failure)
	var err error
	if acted && !cutShort && t.Info().State != "frozen" {
		err = r.observeWithin(ctx, failure != nil)
		cutShort = failure == nil && r.wasCutShort(err)
	}
	r.receipt.Pending, r.receipt.Fields = r.state.Pending, len(r.fields)
	if r.receipt.Page != nil || r.receipt.URL != "" {
		t.markPlaceTold()
	}
	if acted {
		r.receipt.Events = slices.Concat(r.announcePopups(ctx), t.events(), r.receipt.Events)
	}
	if t.Dialog() != nil {
		t.mu.Lock()
		t.stopped = r
		t.mu.Unlock()
	} else {
		r.release(ctx)
	}
	if cutShort {
		r.describeCut()
		return r.receipt, nil
	}
	r.receipt.NoChange = r.receipt.NoChange && len(r.receipt.Events) == 0 && r.receipt.URL == ""
	if r.receipt.NoChange {
		r.qualifyNoChange()
	}
	if failure == nil {
		failure = err
	}
	return r.receipt, failure
}

// qualifyNoChange keeps an agent from repeating an action that worked out of sight.
func (r *run) qualifyNoChange() {
	if writes := r.tab.log.writes(r.opened, r.startURL); len(writes) > 0 {
		r.note("The page did send %s.", strings.Join(writes[:min(len(writes), listedPending)], ", "))
	}
	if r.state.LateTimer > 0 {
		r.note("The action set a timer that fires in %.0f s; expect waits for its result.", max(1, r.state.LateTimer/1000))
	}
}

func (r *run) describeCut() {
	if len(r.receipt.Done) < r.step {
		r.did("The input was sent; its effect could not be read back.")
		r.receipt.Unverified = true
	}
	if r.tab.Ending() != nil {
		r.receipt.Events = append(r.receipt.Events, event.Event{Kind: event.Closed, Text: r.tab.ID + " then closed itself"})
		r.tab.MarkTold()
	}
}

// observeWithin looks at the page even when a failure has used up the call's time.
func (r *run) observeWithin(ctx context.Context, failed bool) error {
	if !failed {
		return r.observe(ctx, true)
	}
	if errors.Is(context.Cause(ctx), context.Canceled) || r.tab.navState().unreachable != "" {
		return nil
	}
	return briefly(ctx, probePatience, func(ctx context.Context) error {
		ctx, done := r.tab.begin(ctx)
		defer done()
		return r.observe(ctx, false)
	})
}

func (r *run) observe(ctx context.Context, patiently bool) error {
	t := r.tab
	for look := 1; ; look++ {
		// Work that outlasted its wait has had its time.
		if patiently && len(r.state.Pending) == 0 && r.docs != nil {
			if err := r.settleAs(ctx, nil, true); err != nil {
				return err
			}
		}
		nav := t.navState()
		if nav.target != "" {
			r.state.Pending = nav.asPending()
			return nil
		}
		if nav.documents != r.start.documents || r.docs == nil {
			if err := t.loadFailure(); err != nil {
				return err
			}
			return r.showPage(ctx)
		}
		err := r.compare(ctx)
		if errors.Is(err, errGone) {
			if err := sleep(ctx, pollInterval); err != nil {
				return err
			}
			continue
		}
		if err != nil || !r.receipt.NoChange || look > 1 || !patiently || len(r.state.Pending) > 0 {
			return err
		}
		if sleep(ctx, min(lastLook, time.Until(limitWithin(ctx, lastLook)))) != nil {
			return context.Cause(ctx)
		}
	}
}

func (r *run) showPage(ctx context.Context) error {
	view, err := r.tab.firstView(ctx, viewBudget)
	if err == nil {
		r.receipt.Page, r.receipt.Changes, r.receipt.URL, r.receipt.NoChange = &view, nil, "", false
	}
	return err
}

type changedLine struct {
	Sign, Text string
	Urgent     bool
}

type changesReply struct {
	Lines                           []changedLine
	Reordered, Passed, Looks, Reset []string
	Echoed                          int
	Title                           string
}

func (r *run) compare(ctx context.Context) error {
	t := r.tab
	echoes := map[int][]params{}
	for _, field := range r.fields {
		echoes[field.doc.number] = append(echoes[field.doc.number], field.expected())
	}
	answer, err := surveyPage[changesReply](ctx, t, "changes", params{"echoes": echoes})
	if err != nil {
		return err
	}
	var all changesReply
	for _, each := range answer.all() {
		all.Lines = append(all.Lines, each.value.Lines...)
		all.Reordered = append(all.Reordered, each.value.Reordered...)
		all.Passed, all.Looks = append(all.Passed, each.value.Passed...), append(all.Looks, each.value.Looks...)
		all.Reset, all.Echoed = append(all.Reset, each.value.Reset...), all.Echoed+each.value.Echoed
	}
	if all.Echoed > 0 || len(r.fields) > 0 || r.scrolled {
		all.Looks = nil
	}
	r.receipt.Changes = t.mintAll(all.render())
	if title := answer.value.Title; title != "" {
		r.receipt.Changes = append(r.receipt.Changes, "~ title: "+words.Line(title, 100))
	}
	if url := t.Info().URL; url != r.startURL {
		r.receipt.URL = url
	}
	if t.takeChooser() != nil {
		r.receipt.Events = append(r.receipt.Events, event.Event{Kind: event.FileChooser, Text: "it asks for a file: use action=upload with files on the same element"})
	}
	r.receipt.NoChange = len(r.receipt.Changes) == 0 && all.Echoed == 0 && len(r.fields) == 0
	if (r.receipt.URL != "" && len(all.Lines) > newScreen) || (r.scrolled && r.receipt.NoChange) {
		return r.showPage(ctx)
	}
	return nil
}

// render puts dialogs and alerts first where the list is long enough to be cut, and sums up what went.
func (c changesReply) render() []string {
	var urgent, rest, gone []string
	for _, line := range c.Lines {
		text := line.Sign + " " + line.Text
		switch {
		case line.Sign == "-":
			gone = append(gone, "- "+strings.TrimSpace(line.Text))
		case line.Urgent && len(c.Lines) > newScreen:
			urgent = append(urgent, text)
		default:
			rest = append(rest, text)
		}
	}
	if len(gone) > listedGone+1 {
		gone = append(gone[:listedGone], fmt.Sprintf("- … %d more lines", len(gone)-listedGone))
	}
	if len(c.Reset) == 1 {
		rest = append(rest, "~ the page then reset "+c.Reset[0])
	} else if len(c.Reset) > 1 {
		rest = append(rest, fmt.Sprintf("~ the page then reset %s and %s", c.Reset[0], words.Count(len(c.Reset)-1, "more field")))
	}
	if len(c.Reordered) > 0 {
		rest = append(append(rest, "~ the order changed; it is now:"), c.Reordered...)
	}
	for _, message := range c.Passed {
		urgent = append(urgent, "shown for a moment: "+message)
	}
	if lines := slices.Concat(urgent, gone, rest); len(lines) > 0 || len(c.Looks) == 0 {
		return lines
	}
	return []string{"~ only looks changed: " + strings.Join(c.Looks, "; ")}
}

// announcePopups gives the latest new tab a short first view, which most often saves a call.
func (r *run) announcePopups(ctx context.Context) event.List {
	popups := r.tab.takePopups()
	var lines event.List
	for at, popup := range popups {
		view := popup.blindView()
		if at == len(popups)-1 {
			_ = briefly(ctx, time.Until(limitWithin(ctx, 2*settleLimit)), func(ctx context.Context) error {
				seen, err := popup.arrive(ctx, r.began)
				if view = seen; err != nil {
					view = popup.blindView()
				}
				return err
			})
		}
		r.receipt.Popups = append(r.receipt.Popups, popup.ID)
		lines = append(lines, popup.announcement(view))
	}
	return lines
}

func (t *Tab) arrive(ctx context.Context, began time.Time) (View, error) {
	leave, err := t.Queue(ctx)
	if err != nil {
		return View{}, err
	}
	defer leave()
	ctx, done := t.begin(ctx)
	defer done()
	if _, err := t.awaitLoad(ctx, began, settleLimit); err != nil {
		return View{}, err
	}
	t.noteErrorPage(ctx)
	if err := t.loadFailure(); err != nil {
		view := t.blindView()
		view.Tree = "(" + fault.From(err).Message + ")"
		return view, nil
	}
	return t.firstView(ctx, popupViewBudget)
}

// release tells the page's agents that the call is over.
func (r *run) release(ctx context.Context) {
	if r.tab.Info().State == "frozen" {
		return
	}
	_ = briefly(ctx, silentFramePatience, func(ctx context.Context) error {
		var telling sync.WaitGroup
		for _, session := range r.choosers {
			telling.Go(func() { _ = session.send(ctx, "Page.setInterceptFileChooserDialog", params{"enabled": false}, nil) })
		}
		for _, doc := range r.docs {
			_ = tell(ctx, doc, "release", nil)
		}
		telling.Wait()
		return nil
	})
}

// MarkTold notes that the agent has heard of the tab's end.
func (t *Tab) MarkTold() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.ending != nil {
		t.ending = &Ending{Reason: t.ending.Reason}
	}
}
