package tools

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"qz/catalog"
	"qz/internal/browser"
	"qz/internal/browser/event"
	"qz/internal/fault"
	"qz/internal/flow"
	"qz/internal/script"
	"qz/internal/store"
	"qz/internal/words"
	"qz/skills"
)

const (
	// drawPatience is how long a blank page gets to draw something, before it counts as blank.
	drawPatience = 5 * time.Second
	// lookLimit bounds a look at a page, which may be frozen.
	lookLimit      = drawPatience + 2*time.Second
	mostPageErrors = 20
)

// pageError is something that went wrong with a page of a replay, and had not in the saved run.
type pageError struct {
	Kind event.TroubleKind `json:"kind"`
	Text string            `json:"text"`
	Step string            `json:"step,omitempty"`
}

// troubleWatch follows the pages of a replay. A step can succeed on a page that has crashed.
type troubleWatch struct {
	host  *scriptHost
	skill *skills.Skill

	mu    sync.Mutex
	found []pageError
	// signIn is the URL of a sign-in page among those.
	signIn string
	// wroteLate is true if a page sent a write after the last call that used its tab.
	wroteLate bool
	keys      map[event.Trouble]bool
	// unused holds the tabs that the flow has sent to their present page, and in which it has not acted since.
	unused map[string]bool
	// tabs are those that the flow has used, each with the last step that did.
	tabs map[string]string
}

func newTroubleWatch(host *scriptHost, skill *skills.Skill) *troubleWatch {
	return &troubleWatch{
		host: host, skill: skill, keys: map[event.Trouble]bool{}, unused: map[string]bool{}, tabs: map[string]string{},
	}
}

func (w *troubleWatch) isOff() bool { return w == nil || w.skill.PageErrors == skills.IgnorePageError }

// before looks at a page that a call is about to leave. Only now is it known that the page stayed as it was.
func (w *troubleWatch) before(ctx context.Context, sent sentCall) {
	if w.isOff() {
		return
	}
	called := store.Entry{Kind: store.KindCall, Tool: sent.tool, Args: sent.args}
	navigation, _ := w.host.call.Catalog().Replay(called).(flow.Navigation)
	if !slices.Contains([]string{"goto", "close", "back", "forward"}, navigation.Action) {
		return
	}
	if tab := w.host.tabNamed(sent.tab); tab != nil {
		w.look(ctx, tab, drawPatience)
	}
}

// after notes what a call's page did.
func (w *troubleWatch) after(result catalog.Result, tabName, stage string, hasActed bool) {
	if w.isOff() {
		return
	}
	id := ""
	if tab := w.host.tabNamed(tabName); tab != nil {
		id = tab.ID
		w.mu.Lock()
		w.tabs[id] = stage
		if result.Role == store.RoleNavigation && result.Facts.Page.URL != "" {
			w.unused[id] = true
		} else if hasActed {
			delete(w.unused, id)
		}
		w.mu.Unlock()
	}
	for _, trouble := range result.Facts.Troubles {
		// For a Skill that only reports, an error page is a finding already, unless its flow has dealt with it.
		if w.skill.PageErrors == skills.FailOnPageError || !isErrorPage(trouble, result.Facts) {
			w.note(trouble, id, stage)
		}
	}
}

func isErrorPage(trouble event.Trouble, facts store.Facts) bool {
	pages := []store.Page{facts.Page}
	for _, each := range facts.Events {
		if each.Kind == event.Popup || each.Kind == event.ErrorPage {
			pages = append(pages, each.Page)
		}
	}
	return trouble.Kind == event.ServerError && slices.ContainsFunc(pages, func(page store.Page) bool {
		return page.Status >= http.StatusInternalServerError && strings.HasSuffix(trouble.Key, " "+event.PathOf(page.URL))
	})
}

// look notes if a tab's page is blank, or is a sign-in that the flow did not expect.
func (w *troubleWatch) look(ctx context.Context, tab *browser.Tab, patience time.Duration) {
	w.mu.Lock()
	stage, isUnused := w.tabs[tab.ID], w.unused[tab.ID]
	w.mu.Unlock()
	if w.isKnown(event.PageTrouble(event.BlankPage, tab.Info().URL)) {
		patience = 0
	}
	ctx, cancel := context.WithTimeout(ctx, lookLimit)
	defer cancel()
	// A page that cannot be asked, as behind a dialog, is not known to be blank.
	switch view, _ := browser.Look(ctx, tab, patience); {
	case view.Blank:
		w.note(event.PageTrouble(event.BlankPage, view.URL), tab.ID, stage)
	case view.SignIn && isUnused:
		if w.note(event.PageTrouble(event.SignInPage, view.URL), tab.ID, stage) {
			w.mu.Lock()
			w.signIn = view.URL
			w.mu.Unlock()
		}
	}
}

// finish looks at the pages on which the run has ended. `before` are the tabs that it did not open.
func (w *troubleWatch) finish(ctx context.Context, before []*browser.Tab, failure *fault.Error) {
	if w == nil {
		return
	}
	patience := drawPatience
	if failure != nil {
		patience = 0 // The step that failed has waited.
	}
	for _, tab := range w.host.call.Session.Tabs() {
		stage, wasUsed := w.tabs[tab.ID]
		if !wasUsed && slices.Contains(before, tab) {
			continue
		}
		if wasUsed && ctx.Err() == nil {
			w.look(ctx, tab, patience)
		}
		effects := browser.TakeEffects(tab)
		w.wroteLate = w.wroteLate || effects.Wrote || effects.WriteRefused
		for _, trouble := range effects.Troubles {
			w.note(trouble, tab.ID, stage)
		}
	}
}

func (w *troubleWatch) isKnown(trouble event.Trouble) bool {
	return slices.ContainsFunc(w.skill.KnownErrors, func(known flow.Known) bool { return known.Matches(trouble) })
}

// note makes a trouble a failed check or a finding, once. It reports whether it did.
func (w *troubleWatch) note(trouble event.Trouble, tab, stage string) bool {
	trouble.Key, trouble.Text = w.host.call.Mask(trouble.Key), w.host.call.Mask(trouble.Text)
	key := event.Trouble{Kind: trouble.Kind, Key: trouble.Key}
	w.mu.Lock()
	isNews := !w.isOff() && !w.keys[key] && !w.isKnown(trouble) && len(w.found) < mostPageErrors
	if isNews {
		w.keys[key], w.found = true, append(w.found, pageError{trouble.Kind, trouble.Text, stage})
	}
	w.mu.Unlock()
	if !isNews {
		return false
	}
	if w.skill.PageErrors == skills.FailOnPageError {
		const name = "Nothing goes wrong that did not in the saved run"
		w.host.heard(script.Event{Kind: script.Check, Failed: true, Text: name, Seen: trouble.Text, Stage: stage, Tab: tab})
	} else {
		w.host.heard(script.Event{Kind: script.Finding, Text: trouble.Text, Stage: stage})
	}
	return true
}

// lines names each error with its step.
func (w *troubleWatch) lines() (lines []string) {
	for _, each := range w.found {
		if each.Step == "" {
			lines = append(lines, each.Text)
		} else {
			lines = append(lines, "at "+words.Quote(each.Step)+": "+each.Text)
		}
	}
	return lines
}
