package browser

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/mxschmitt/playwright-go"

	"qz/internal/fault"
	"qz/policy"
)

const (
	pollInterval   = 10 * time.Millisecond
	viewportWidth  = 1280
	viewportHeight = 800
)

// Tab is one page of a browser. Its methods may be called by one call at a time: see Queue.
type Tab struct {
	ID string

	profile  *Profile
	page     playwright.Page
	owner    Owner
	opener   *Tab
	openedBy int
	// secrets mask all that comes from the page, as it comes.
	secrets *policy.Secrets
	// borrowed is the target id of one of the person's own tabs in an attached browser.
	borrowed string
	queue    chan struct{}
	// connected is closed once cdp may be used.
	connected chan struct{}
	cdp       *cdp
	log       eventLog
	// attaching guards the sessions of frames.
	attaching sync.Mutex

	// These belong to the call that holds the queue.
	shot      *shotFrame
	emulation Emulation
	reading   *cachedReading

	mu         sync.Mutex
	mainFrame  string
	url, title string
	nav        navigation
	// told is the page that the agent last heard of.
	told    place
	docs    documents
	handles handleBook
	work    sideWork
	// stopped is the run that a dialog cut short.
	stopped    *run
	frozen     bool
	crashed    bool
	closing    bool
	ending     *Ending
	interrupts map[*context.CancelCauseFunc]bool
}

// Ending is how a tab came to be closed.
type Ending struct {
	Reason string
	// Unasked is true where the agent has yet to hear of it.
	Unasked bool
}

// Info describes a tab without asking its page, which may be frozen.
type Info struct {
	ID    string `json:"tabRef"`
	URL   string `json:"url"`
	Title string `json:"title"`
	// State is empty, or "frozen", "crashed", "loading" or "dialog open".
	State string `json:"state,omitempty"`
}

func newTab(profile *Profile, page playwright.Page, id string, owner Owner, opener *Tab) *Tab {
	t := &Tab{
		ID: id, profile: profile, page: page, owner: owner, opener: opener, secrets: owner.Secrets(), url: owner.Secrets().Mask(page.URL()),
		queue: make(chan struct{}, 1), connected: make(chan struct{}),
		interrupts: map[*context.CancelCauseFunc]bool{},
	}
	t.nav.began = make(chan struct{})
	if opener != nil {
		opener.withWork(func(w *sideWork) { t.openedBy = w.actions })
	}
	t.log.secrets = t.secrets
	t.docs.reset()
	return t
}

// connect opens the tab's own DevTools session.
func (t *Tab) connect(ctx context.Context) error {
	session, err := await(ctx, func() (playwright.CDPSession, error) { return t.profile.context.NewCDPSession(t.page) })
	if err != nil {
		return err
	}
	t.cdp = newCDP(session)
	// The browser answers this itself, even for a page that a dialog has already stopped.
	var target struct{ TargetInfo struct{ TargetID string } }
	if err := t.cdp.send(ctx, "Target.getTargetInfo", nil, &target); err != nil {
		return err
	}
	t.mu.Lock()
	t.mainFrame = target.TargetInfo.TargetID
	t.mu.Unlock()
	session.On("event", t.onEvent)
	if t.opener != nil {
		close(t.connected)
	}
	err = t.cdp.send(ctx, "Page.enable", nil, nil)
	if err == nil {
		err = t.prepare(ctx)
	}
	if t.opener == nil {
		close(t.connected)
	} else {
		t.noteErrorPage(ctx)
	}
	return err
}

func (t *Tab) prepare(ctx context.Context) error {
	if err := t.screenNavigations(ctx); err != nil {
		return err
	}
	if t.profile.attached == nil {
		// With these on, a move of the pointer is delivered at once, and not with the next frame. Without them it is only slower.
		_ = errors.Join(t.cdp.send(ctx, "DOM.enable", nil, nil), t.cdp.send(ctx, "Overlay.enable", nil, nil))
	}
	if t.profile.launch.headless {
		return t.applyScreen(ctx, Emulation{})
	}
	if t.profile.attached != nil {
		if err := t.joinAttached(ctx); err != nil {
			return err
		}
	}
	// A tab in the background draws one frame a second, unless it is being recorded.
	return t.cdp.send(ctx, "Page.startScreencast", params{"maxWidth": 16, "maxHeight": 16, "everyNthFrame": 1000}, nil)
}

// joinAttached catches up with a document that may have loaded before qz came.
func (t *Tab) joinAttached(ctx context.Context) error {
	late := params{"expression": trackerScript("getEventListeners"), "includeCommandLineAPI": true}
	return errors.Join(
		t.cdp.send(ctx, "Runtime.evaluate", late, nil),
		t.cdp.send(ctx, "Emulation.setFocusEmulationEnabled", params{"enabled": true}, nil),
	)
}

// Queue waits for the calls before this one. The caller must call leave.
func (t *Tab) Queue(ctx context.Context) (leave func(), err error) {
	select {
	case t.queue <- struct{}{}:
		return func() { <-t.queue }, nil
	case <-ctx.Done():
		if !isDeadline(context.Cause(ctx)) {
			return nil, context.Cause(ctx)
		}
		return nil, fault.New(fault.ToolTimeout, "%s was busy with an earlier call until the deadline. Nothing was sent.", t.ID)
	}
}

// begin returns a context that ends when the tab closes, crashes or opens a dialog, with that as its cause.
func (t *Tab) begin(ctx context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	t.mu.Lock()
	t.interrupts[&cancel] = true
	t.mu.Unlock()
	if err := t.blocker(); err != nil {
		cancel(err)
	}
	select {
	case <-t.connected:
	case <-ctx.Done():
	}
	return ctx, func() {
		t.mu.Lock()
		delete(t.interrupts, &cancel)
		t.mu.Unlock()
		cancel(nil)
	}
}

func (t *Tab) interrupt() {
	cause := t.blocker()
	if cause == nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	for cancel := range t.interrupts {
		(*cancel)(cause)
	}
}

// blocker returns why nothing can be done in the tab, or nil.
func (t *Tab) blocker() error {
	t.mu.Lock()
	ending, crashed := t.ending, t.crashed
	t.mu.Unlock()
	switch {
	case ending != nil:
		return ClosedError(t.ID, ending.Reason)
	case crashed:
		return fault.New(fault.TabClosed, "the page in %s has crashed.", t.ID).
			Advise("Close it with tabs action=close, and open its URL again.")
	}
	if dialog := t.Dialog(); dialog != nil {
		return fault.New(fault.DialogOpen, "%s is stopped by an open %s.", t.ID, dialog.Type).
			Show(dialog.String()).Advise("Answer it with the dialog tool.")
	}
	return nil
}

// ClosedError is the answer to a call that names a closed tab.
func ClosedError(id, reason string) *fault.Error {
	return fault.New(fault.TabClosed, "%s is closed: %s.", id, reason).Advise("Open a page with tabs action=open.")
}

func (t *Tab) pageClosed() {
	t.mu.Lock()
	asked := t.closing
	t.mu.Unlock()
	if asked {
		t.end("it was closed with the tabs tool", false)
		return
	}
	// A dying browser closes its pages first; its own end is the better reason.
	select {
	case <-t.profile.ended:
	case <-time.After(50 * time.Millisecond):
		t.end("the page or the person closed it", true)
	}
}

func (t *Tab) crash() {
	t.mu.Lock()
	t.crashed = true
	t.mu.Unlock()
	t.interrupt()
}

func (t *Tab) end(reason string, unasked bool) {
	t.mu.Lock()
	if t.ending == nil {
		t.ending = &Ending{Reason: reason, Unasked: unasked}
	}
	t.mu.Unlock()
	t.profile.forget(t.page)
	t.interrupt()
}

// Ending returns nil while the tab is open.
func (t *Tab) Ending() *Ending {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.ending
}

// Close closes the tab whatever state it is in, without asking its page.
func (t *Tab) Close(ctx context.Context) error {
	t.mu.Lock()
	t.closing = true
	t.mu.Unlock()
	err := briefly(ctx, closeTimeout, func(ctx context.Context) error {
		t.thaw(ctx)
		return do(ctx, func() error { return t.page.Close() })
	})
	if isDeadline(err) && t.Ending() == nil {
		return fault.New(fault.ToolTimeout, "%s was told to close and has not yet.", t.ID)
	}
	t.pageClosed()
	return nil
}

// Leave is for a session that ends: it closes qz's own tab, and lets go of one of the person's.
func (t *Tab) Leave(ctx context.Context) {
	if t.borrowed == "" {
		t.Close(ctx)
		return
	}
	t.end("its session ended", false)
	_ = briefly(ctx, closeTimeout, func(ctx context.Context) error {
		defer t.profile.attached.Hide(ctx, t.borrowed) //nolint:errcheck // The person may have closed it.
		if t.cdp == nil {
			return nil
		}
		return do(ctx, t.cdp.session.Detach)
	})
}

// Info never waits for the page.
func (t *Tab) Info() Info {
	hasDialog := t.Dialog() != nil
	t.mu.Lock()
	defer t.mu.Unlock()
	info := Info{ID: t.ID, URL: t.url, Title: t.title}
	switch {
	case t.crashed:
		info.State = "crashed"
	case hasDialog:
		info.State = "dialog open"
	case t.frozen:
		info.State = "frozen"
	case t.nav.pending():
		info.State = "loading"
	}
	return info
}

// FreshInfo is Info with the title that the page has now, if the page answers at once.
func (t *Tab) FreshInfo(ctx context.Context) Info {
	ctx, cancel := context.WithTimeout(ctx, probePatience)
	defer cancel()
	ctx, done := t.begin(ctx)
	defer done()
	if ctx.Err() == nil && t.Info().State != "loading" {
		var reply evaluation
		err := t.cdp.send(ctx, "Runtime.evaluate", params{"expression": "document.title"}, &reply)
		t.mu.Lock()
		if title, ok := reply.Result.Value.(string); ok {
			t.title = t.secrets.Mask(title)
		}
		t.frozen = isDeadline(err) && !t.nav.pending()
		t.mu.Unlock()
	}
	return t.Info()
}
