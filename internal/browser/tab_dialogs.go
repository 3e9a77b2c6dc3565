package browser

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"qz/internal/browser/engine"
	"qz/internal/browser/page"
	"qz/internal/browser/wait"
	"qz/internal/fault"
	"qz/internal/words"
)

const mostClosedEarly = 1000

// Dialog is an open alert, confirm, prompt or beforeunload.
type Dialog struct {
	Type, Message, Default string

	handle engine.Dialog
}

func (d *Dialog) String() string {
	if d.Type == "beforeunload" {
		return "beforeunload dialog: the page asks whether to leave it"
	}
	text := fmt.Sprintf("%s dialog: %s", d.Type, strconv.Quote(words.Clip(d.Message, 500)))
	if d.Default != "" {
		text += " = " + words.Quote(d.Default)
	}
	return text
}

// dialogs is kept by the profile, because a popup may open a dialog before it is a tab.
type dialogs struct {
	open map[*engine.Page]engine.Dialog
	// closedEarly holds the dialogs whose closing was reported before their opening.
	closedEarly map[engine.Dialog]bool
}

// Dialog returns the tab's open dialog, or nil.
func (t *Tab) Dialog() *Dialog {
	t.profile.mu.Lock()
	open, isOpen := t.profile.dialogs.open[t.page]
	t.profile.mu.Unlock()
	if !isOpen || t.hasStrandedDialog() {
		return nil
	}
	return &Dialog{
		Type:    open.Type(),
		Message: t.secrets.Mask(open.Message()),
		Default: t.secrets.Mask(open.DefaultValue()),
		handle:  open,
	}
}

func (p *Profile) dialogOpened(in *engine.Page, dialog engine.Dialog) {
	if in == nil {
		in = p.latestOpener()
	}
	p.mu.Lock()
	if !p.dialogs.closedEarly[dialog] {
		p.dialogs.open[in] = dialog
	}
	delete(p.dialogs.closedEarly, dialog)
	tab := p.tabs[in]
	p.mu.Unlock()
	if tab != nil {
		tab.interrupt()
	}
}

// latestOpener returns the page that announced a popup last. It takes the dialog of a popup that is no page yet.
func (p *Profile) latestOpener() (opener *engine.Page) {
	var latest time.Time
	for _, tab := range p.allTabs() {
		tab.updateOutside(func(w *outsideWork) {
			if w.popupAnnounced.After(latest) {
				opener, latest = tab.page, w.popupAnnounced
			}
		})
	}
	return opener
}

// dialogClosed is called whoever answered the dialog: the agent, the person, or a navigation that took it away.
func (p *Profile) dialogClosed(dialog engine.Dialog) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for in, open := range p.dialogs.open {
		if open != dialog {
			continue
		}
		if tab := p.tabs[in]; tab != nil {
			tab.dropPausedRun(dialog)
		}
		delete(p.dialogs.open, in)
		return
	}
	if len(p.dialogs.closedEarly) > mostClosedEarly {
		clear(p.dialogs.closedEarly)
	}
	p.dialogs.closedEarly[dialog] = true
}

// watchOtherDialogs stops a wait that a dialog in another tab is causing. A popup often shares its opener's process,
// and a dialog stops the whole process.
func (t *Tab) watchOtherDialogs(ctx context.Context, stop context.CancelCauseFunc) {
	probe := func(ctx context.Context) error {
		_, err := page.Title(ctx, t.session)
		return err
	}
	for ; ctx.Err() == nil; _ = wait.Sleep(ctx, otherDialogDelay) {
		other := t.otherTabWithDialog()
		if other == "" || !wait.IsClosed(t.connected) {
			continue
		}
		if wait.IsDeadline(wait.Detached(ctx, otherDialogDelay, probe)) {
			stop(fault.New(fault.DialogOpen, "%s is stopped by an open dialog in %s.", t.ID, other).
				Advise("Answer it with the dialog tool and tab=%s.", other))
		}
	}
}

// otherTabWithDialog returns the id of another of the session's tabs that has a dialog open, or "".
func (t *Tab) otherTabWithDialog() string {
	for _, other := range t.profile.allTabs() {
		if other != t && other.owner == t.owner && other.Dialog() != nil {
			return other.Info().ID
		}
	}
	return ""
}
