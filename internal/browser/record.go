package browser

import (
	"context"
	"crypto/rand"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"qz/internal/browser/page"
	"qz/internal/browser/wait"
)

const (
	// recordInterval is how often a recorder looks for new frames, shadow roots and tabs.
	recordInterval = 150 * time.Millisecond
	// lastStepTimeout is how long the page may take to finish the last step's work.
	lastStepTimeout = 3 * time.Second
	unreadPages     = 4
)

// RecordOwner is the session in which a person is recorded.
type RecordOwner interface {
	Owner
	Tabs() []*Tab
	RememberPassword(value string)
}

// Recorder turns what the person does in a session's tabs into steps.
type Recorder struct {
	// Pages gets the address of each page once it has loaded and is being recorded. Nobody need read it.
	Pages chan string

	owner RecordOwner
	// key tells this recording's reports from any other console message.
	key     string
	began   time.Time
	stop    context.CancelFunc
	running sync.WaitGroup

	// mu is taken on the driver's event goroutine, so it is never held during a call to the driver.
	mu       sync.Mutex
	tabs     map[*Tab]*recordedTab
	steps    []*RecordedStep
	byInput  map[inputID]*RecordedStep
	warnings []Warning
	// latestInput is when the person last did something in a page.
	latestInput time.Time
	hasEnded    bool
}

// recordedTab is what a recorder knows of one tab. The recorder's lock guards it.
type recordedTab struct {
	*Tab
	// since is when the tab's input began to be the person's.
	since time.Time
	wake  chan struct{}
	// documents have been told to record.
	documents map[*document]bool
	// announced is the latest main document that was sent to Pages.
	announced *document
	cues      []page.Cue
	// latest is the step to which whatever the page now does belongs.
	latest *RecordedStep
	moves  recordedMoves
	// chores are what the tab's goroutine has yet to ask the page, for the steps that have come.
	chores []func(context.Context)
	// isPrompting is true if the latest dialog was a prompt, and asksPassword if it asked for a password.
	isPrompting, asksPassword bool
}

// Record starts to record in the session's tabs, and returns once they listen. The caller must call Finish or Abandon.
func Record(ctx context.Context, owner RecordOwner) *Recorder {
	life, stop := context.WithCancel(context.Background())
	r := &Recorder{
		Pages: make(chan string, unreadPages), owner: owner, key: rand.Text(), began: time.Now(), stop: stop,
		tabs: map[*Tab]*recordedTab{}, byInput: map[inputID]*RecordedStep{},
	}
	tabs := owner.Tabs()
	for _, tab := range tabs {
		in := r.add(tab)
		r.look(ctx, in)
		r.running.Go(func() { r.follow(life, in) })
	}
	strangers := newStrangers(tabs)
	r.running.Go(func() {
		for wait.Sleep(life, recordInterval/3) == nil {
			strangers.adopt(life, owner)
			for _, tab := range owner.Tabs() {
				if tab.recorder.Load() != r {
					in := r.add(tab)
					r.running.Go(func() { r.follow(life, in) })
				}
			}
		}
	})
	return r
}

// HasWindow reports whether the person can see the tab without the panel.
func HasWindow(t *Tab) bool { return !t.profile.launch.Headless }

func (r *Recorder) add(tab *Tab) *recordedTab {
	in := &recordedTab{Tab: tab, wake: make(chan struct{}, 1), documents: map[*document]bool{}}
	tab.mu.Lock()
	if tab.actions > 0 || tab.borrowed != "" {
		in.since = r.began
	}
	tab.mu.Unlock()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.tabs[tab] = in
	tab.recorder.Store(r)
	if address := tab.Info().URL; tab.isPersonsOwn.Swap(false) {
		r.addStep(in, &RecordedStep{Move: "open", Address: address})
	}
	return in
}

// follow keeps a tab recording until it closes or the recording ends.
func (r *Recorder) follow(ctx context.Context, in *recordedTab) {
	if wait.Until(ctx, in.connected) != nil {
		return
	}
	_ = in.session.AnnounceFileChoosers(ctx, true) // Without it, only the file fields in the document are recorded.
	for in.Ending() == nil {
		r.look(ctx, in)
		select {
		case <-in.wake:
		case <-time.After(recordInterval):
		case <-ctx.Done():
			return
		}
	}
}

func (in *recordedTab) wakeUp() {
	select {
	case in.wake <- struct{}{}:
	default:
	}
}

// look has every document of a tab record, and notes what the tab shows. A page that is loading, frozen or stopped by a
// dialog does not answer, and is asked again the next time.
func (r *Recorder) look(ctx context.Context, in *recordedTab) {
	ctx, done := in.begin(ctx)
	defer done()
	if ctx.Err() != nil {
		return
	}
	r.mu.Lock()
	request := page.RecordRequest{Prefix: page.ReportPrefix(r.key), Values: r.soughtValues()}
	request.Since = float64(in.since.UnixMilli())
	chores, step := in.chores, in.latest
	in.chores = nil
	r.mu.Unlock()
	for _, chore := range chores {
		chore(ctx)
	}
	answer, err := surveyTab(ctx, in.Tab, page.RecordInput, request)
	if err != nil {
		return
	}
	r.mu.Lock()
	if step == in.latest {
		in.cues = nil
		for _, reply := range answer.replies() {
			in.cues = append(in.cues, reply.Cues...)
		}
	}
	if answer.reply.Loaded && answer.unanswered() == 0 && in.announced != answer.doc {
		in.announced = answer.doc
		r.announce(in.Info().URL)
	}
	maps.DeleteFunc(in.documents, func(doc *document, _ bool) bool { return !doc.isCurrent() })
	for _, doc := range answer.documents() {
		in.documents[doc] = true
	}
	if answer.omissions().skippedFrames > 0 {
		r.warn(lostFrames)
	}
	r.mu.Unlock()
	r.readHistory(ctx, in)
	for _, doc := range answer.documents() {
		doc.learnFrameSelectors(ctx)
		_ = page.ConnectEditors(ctx, doc, page.WholeDocument) // Without its model, an editor's drawn lines are read.
	}
	r.noteOutcome(ctx, in, step)
}

// announce leaves the query out, where a form may have put a password.
func (r *Recorder) announce(address string) {
	address, _, _ = strings.Cut(withoutFragment(address), "?")
	select {
	case r.Pages <- address:
	default:
	}
}

// Recording is what the person did.
type Recording struct {
	Steps []*RecordedStep
	// Check is nil if the last action left nothing that a replay could look for.
	Check    *EndCheck
	Warnings []Warning
}

// Finish ends the recording, once the page has done the last step's work.
func (r *Recorder) Finish(ctx context.Context) Recording {
	tabs := r.stopFollowing()
	_ = wait.Detached(ctx, 2*lastStepTimeout, func(ctx context.Context) error {
		var finishing sync.WaitGroup
		for _, in := range tabs {
			finishing.Go(func() { r.awaitLastStep(ctx, in) })
		}
		finishing.Wait()
		return nil
	})
	r.release(ctx, tabs)
	for _, in := range tabs {
		in.closeLatest()
	}
	r.keepEffectsOfIdleTabs(tabs)
	steps := tidied(r.steps)
	for _, step := range steps {
		step.complete()
	}
	return Recording{Steps: steps, Check: r.endCheck(steps), Warnings: placed(r.warnings, steps)}
}

// Abandon ends a recording whose steps nobody wants. Its passwords stay hidden.
func (r *Recorder) Abandon(ctx context.Context) { r.release(ctx, r.stopFollowing()) }

func (r *Recorder) stopFollowing() []*recordedTab {
	r.stop()
	r.running.Wait()
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Collect(maps.Values(r.tabs))
}

func (r *Recorder) awaitLastStep(ctx context.Context, in *recordedTab) {
	loading, done := in.begin(ctx)
	defer done()
	loading, cancel := context.WithTimeout(loading, lastStepTimeout)
	defer cancel()
	for loading.Err() == nil && (in.navState().isPending() || !in.log.IsQuiet(r.began, recordInterval)) {
		_ = wait.Sleep(loading, pollInterval)
	}
	r.look(ctx, in)
}

// release makes the documents stop recording. From then on, no event changes the recorder.
func (r *Recorder) release(ctx context.Context, tabs []*recordedTab) {
	var telling sync.WaitGroup
	for _, in := range tabs {
		telling.Go(func() {
			// A document that does not answer goes on reporting until it is replaced, and its tab discards that.
			_ = wait.Detached(ctx, frameTimeout, func(ctx context.Context) error {
				ctx, done := in.begin(ctx)
				defer done()
				if ctx.Err() != nil {
					return nil
				}
				for doc := range in.documents {
					_ = page.StopRecording(ctx, doc)
				}
				return in.session.AnnounceFileChoosers(ctx, false)
			})
			in.recorder.Store(nil)
		})
	}
	telling.Wait()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.hasEnded = true
	r.rememberPasswords()
}
