package browser

import (
	"context"
	"errors"
	"time"

	"qz/internal/browser/engine"
	"qz/internal/browser/event"
	"qz/internal/browser/wait"
	"qz/internal/fault"
)

// A dialog in a frame of another process does not stop the page around it, so that page can remove the frame. The
// dialog then stays, and Chromium crashes when anything closes it: an answer, a navigation, or closing the tab.
//
// The tracker gives such a frame an unload handler, for which Chromium keeps it half a second longer. qz dismisses the
// dialog within that time.

// dialogFrameInterval is how often the frame of an open dialog is looked for.
const dialogFrameInterval = 30 * time.Millisecond

// frameDialog is the open dialog of a frame besides the main one.
type frameDialog struct {
	frameID      string
	stopWatching context.CancelFunc
	// isStranded is true if the frame went before the dialog could be dismissed.
	isStranded bool
}

// followFrameDialog is given the events that concern a frameDialog.
func (t *Tab) followFrameDialog(happened engine.Event) {
	t.mu.Lock()
	defer t.mu.Unlock()
	open := &t.frameDialog
	switch e := happened.(type) {
	case engine.DialogShown:
		open.end()
		if e.FrameID != t.mainFrame && e.FrameID != "" {
			ctx, stop := context.WithCancel(context.Background())
			*open = frameDialog{frameID: e.FrameID, stopWatching: stop}
			go t.dismissWhenFrameGoes(ctx, e.FrameID)
		}
	case engine.FrameRemoved:
		if e.FrameID == open.frameID {
			open.end()
			open.isStranded = true
		}
	case engine.DialogHidden:
		open.end()
	}
}

func (d *frameDialog) end() {
	if d.stopWatching != nil {
		d.stopWatching()
	}
	*d = frameDialog{}
}

func (t *Tab) dismissWhenFrameGoes(ctx context.Context, frameID string) {
	for t.Ending() == nil && wait.Sleep(ctx, dialogFrameInterval) == nil {
		// The page's process knows of every frame in the tab, and forgets one as soon as it is removed.
		err := t.session.Send(ctx, "DOM.getFrameOwner", engine.Params{"frameId": frameID}, nil)
		if !errors.Is(err, engine.ErrGone) || ctx.Err() != nil || t.navState().target != "" {
			continue
		}
		_ = wait.Detached(ctx, closeTimeout, func(ctx context.Context) error {
			err := t.session.Send(ctx, "Page.handleJavaScriptDialog", engine.Params{"accept": false}, nil)
			if err == nil {
				t.news.add(event.Event{Kind: event.DialogGone, Text: "a dialog closed, because the page removed its frame"})
			}
			return err
		})
		return
	}
}

// hasStrandedDialog reports whether the tab has a dialog that nothing may close.
func (t *Tab) hasStrandedDialog() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.frameDialog.isStranded
}

// refuseIfStranded is for input and navigations. A tab with a stranded dialog can still be read.
func (t *Tab) refuseIfStranded() error {
	if !t.hasStrandedDialog() {
		return nil
	}
	const format = "%s can only be read: its page removed a frame with an open dialog, which the browser cannot close."
	return fault.New(fault.ElementNotReady, format, t.ID).Advise("Close the tab, and open its URL again.")
}

// abandon takes the place of closing a page with a stranded dialog. The page stays in the browser, with no scripts.
func (t *Tab) abandon(ctx context.Context) error {
	return t.session.Send(ctx, "Emulation.setScriptExecutionDisabled", engine.Params{"value": true}, nil)
}
