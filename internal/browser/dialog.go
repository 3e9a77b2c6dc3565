package browser

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/mxschmitt/playwright-go"

	"qz/internal/fault"
	"qz/internal/words"
)

// Dialog is an open alert, confirm, prompt or beforeunload.
type Dialog struct {
	Type, Message, Default string

	handle playwright.Dialog
}

func (d *Dialog) String() string {
	text := fmt.Sprintf("%s dialog: %s", d.Type, strconv.Quote(words.Clip(d.Message, 500)))
	if d.Type == "beforeunload" {
		return "beforeunload dialog: the page asks whether to leave it"
	}
	if d.Default != "" {
		text += " = " + words.Quote(d.Default)
	}
	return text
}

// dialogBook is kept by the profile: a popup may open a dialog before it is a tab.
type dialogBook struct {
	open map[playwright.Page]playwright.Dialog
	// closedEarly holds dialogs whose closing overtook their opening, which comes on a goroutine of its own.
	closedEarly map[playwright.Dialog]bool
}

func (p *Profile) dialogOpened(dialog playwright.Dialog) {
	page := dialog.Page()
	if page == nil {
		page = p.latestOpener()
	}
	p.mu.Lock()
	if p.dialogs.open == nil {
		p.dialogs.open = map[playwright.Page]playwright.Dialog{}
	}
	if !p.dialogs.closedEarly[dialog] {
		p.dialogs.open[page] = dialog
	}
	delete(p.dialogs.closedEarly, dialog)
	tab := p.tabs[page]
	p.mu.Unlock()
	if tab != nil {
		tab.interrupt()
	}
}

// latestOpener answers for a popup whose dialog comes before the driver has made it a page.
func (p *Profile) latestOpener() (page playwright.Page) {
	p.mu.Lock()
	tabs := slices.Collect(maps.Values(p.tabs))
	p.mu.Unlock()
	var latest time.Time
	for _, tab := range tabs {
		tab.withWork(func(w *sideWork) {
			if w.popupExpected.After(latest) {
				page, latest = tab.page, w.popupExpected
			}
		})
	}
	return page
}

func (p *Profile) dialogClosed(dialog playwright.Dialog) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for page, open := range p.dialogs.open {
		if open == dialog {
			delete(p.dialogs.open, page)
			return
		}
	}
	if p.dialogs.closedEarly == nil || len(p.dialogs.closedEarly) > keptOfAKind {
		p.dialogs.closedEarly = map[playwright.Dialog]bool{}
	}
	p.dialogs.closedEarly[dialog] = true
}

// Dialog returns the tab's open dialog, or nil.
func (t *Tab) Dialog() *Dialog {
	t.profile.mu.Lock()
	defer t.profile.mu.Unlock()
	open := t.profile.dialogs.open[t.page]
	if open == nil {
		return nil
	}
	return &Dialog{Type: open.Type(), Message: t.secrets.Mask(open.Message()), Default: t.secrets.Mask(open.DefaultValue()), handle: open}
}

// Answer answers the open dialog, and tells what the page then did. A nil value keeps a prompt's default.
func (t *Tab) Answer(call context.Context, accept bool, value *string) (*Receipt, error) {
	dialog := t.Dialog()
	if dialog == nil {
		return nil, fault.New(fault.InvalidArguments, "%s has no open dialog.", t.ID).
			Advise("This tool is for alert, confirm and prompt. A dialog that the page draws has buttons to click with locate.")
	}
	if value == nil {
		value = new(dialog.handle.DefaultValue())
	}
	if accept {
		if err := t.consentToDialog(call, dialog); err != nil {
			return nil, err
		}
	}
	r := t.resumeRun()
	err := do(call, func() error {
		if accept {
			return dialog.handle.Accept(*value)
		}
		return dialog.handle.Dismiss()
	})
	if err != nil && t.Ending() == nil {
		return nil, err
	}
	t.profile.dialogClosed(dialog.handle)
	if dialog.Type == "beforeunload" && !accept {
		t.navigationEnded("")
	} else if dialog.Type == "beforeunload" {
		t.expectNavigation()
	}
	r.sent = true
	r.receipt.Done = []string{fmt.Sprintf("%s the %s.", map[bool]string{true: "Accepted", false: "Dismissed"}[accept], dialog.Type)}
	ctx, done := t.begin(call)
	defer done()
	return r.conclude(ctx, r.settle(ctx, nil))
}

// watchNeighbours ends a wait that a dialog in another tab is causing: a popup and its opener
// often share a process, and a dialog stops all of it.
func (t *Tab) watchNeighbours(ctx context.Context, stop context.CancelCauseFunc) {
	for ; ctx.Err() == nil; _ = sleep(ctx, neighbourDelay) {
		neighbour := t.profile.tabWithDialog(t.owner)
		if neighbour == nil || neighbour == t {
			continue
		}
		probe := func(ctx context.Context) error {
			return t.cdp.send(ctx, "Runtime.evaluate", params{"expression": "0"}, nil)
		}
		if isDeadline(briefly(ctx, neighbourDelay, probe)) {
			stop(fault.New(fault.DialogOpen, "%s is stopped by an open dialog in %s.", t.ID, neighbour.ID).
				Advise("Answer it with the dialog tool and tab=%s.", neighbour.ID))
		}
	}
}

func (p *Profile) tabWithDialog(owner Owner) *Tab {
	p.mu.Lock()
	defer p.mu.Unlock()
	for page := range p.dialogs.open {
		if tab := p.tabs[page]; tab != nil && tab.owner == owner {
			return tab
		}
	}
	return nil
}
