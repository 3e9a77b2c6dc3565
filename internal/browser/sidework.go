package browser

import (
	"context"
	"time"

	"github.com/mxschmitt/playwright-go"

	"qz/internal/browser/event"
	"qz/internal/words"
)

const (
	// announcedPatience is how long a popup or download that the browser announced may take to appear.
	announcedPatience = 3 * time.Second
	connectTimeout    = 10 * time.Minute
)

// sideWork is what a page starts outside itself: popups, downloads and file choosers.
type sideWork struct {
	popupExpected, frameRequested time.Time
	// popups have not been told of yet; popupCount counts all.
	popups     []*Tab
	popupCount int
	adopting   int
	// actions counts the steps that calls have begun in the tab.
	actions int

	downloadExpected time.Time
	downloads        []download

	chooser *fileChooser
}

type fileChooser struct {
	cdp      *cdp
	node     int
	multiple bool
}

func (t *Tab) withWork(change func(*sideWork)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change(&t.work)
}

func (t *Tab) expectPopup() {
	t.withWork(func(w *sideWork) { w.popupExpected = time.Now() })
}

func (t *Tab) popupOpened(page playwright.Page) {
	t.withWork(func(w *sideWork) { w.adopting++ })
	id, err := t.owner.NextTabID()
	if err != nil {
		t.withWork(func(w *sideWork) { w.adopting--; w.popupExpected = time.Time{} })
		t.log.tell("", event.Event{Kind: event.PopupRefused, Text: "a new tab was closed again: " + err.Error()})
		go page.Close()
		return
	}
	popup := t.profile.register(page, id, t.owner, t)
	// Its first page has been asked for already, but counts towards a rate.
	t.owner.Network().TakeTurn(page.URL())
	t.owner.Adopt(popup)
	t.withWork(func(w *sideWork) {
		w.adopting--
		w.popupExpected = time.Time{}
		w.popups = append(w.popups, popup)
		w.popupCount++
	})
	go func() {
		// A dialog may stop the popup for as long as nobody answers it.
		if err := briefly(context.Background(), connectTimeout, popup.connect); err != nil && !isClosed(popup.connected) {
			popup.end("it closed as soon as it opened", false)
			page.Close()
		} else if t.owner.Network().IsOwn(page.URL()) {
			// In an attached browser, nothing has screened its first page.
			popup.Close(context.Background())
		}
	}()
}

func (l *eventLog) hasNews() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.news) > 0
}

func (t *Tab) pendingSideWork() (labels event.Pending) {
	t.withWork(func(w *sideWork) {
		if w.adopting > 0 || time.Since(w.popupExpected) < announcedPatience {
			labels = append(labels, event.Work{Kind: event.NewTab, Text: "a new tab"})
		}
		if time.Since(w.downloadExpected) < announcedPatience {
			labels = append(labels, event.Work{Kind: event.Download, Text: "a download"})
		}
		if time.Since(w.frameRequested) < requestGrace/4 {
			labels = append(labels, event.Work{Kind: event.Frame, Text: "a frame"})
		}
		for _, file := range w.downloads {
			labels = append(labels, event.Work{Kind: event.Download, Text: "the download of " + words.Quote(file.name)})
		}
	})
	return labels
}

func (t *Tab) chooserOpened(session *cdp, event pageEvent) {
	t.withWork(func(w *sideWork) {
		w.chooser = &fileChooser{cdp: session, node: event.BackendNodeID, multiple: event.Mode == "selectMultiple"}
	})
}

func (t *Tab) takeChooser() (chooser *fileChooser) {
	t.withWork(func(w *sideWork) { chooser, w.chooser = w.chooser, nil })
	return chooser
}

func (t *Tab) takePopups() (popups []*Tab) {
	t.withWork(func(w *sideWork) { popups, w.popups = w.popups, nil })
	return popups
}

// News returns what has happened in the tab that no result has told of yet.
func (t *Tab) News() event.List {
	var lines event.List
	if url, isNews := t.markPlaceTold(); isNews {
		lines = append(lines, event.Event{Kind: event.Navigated, URL: url, Text: "navigated to " + words.Clip(url, 300)})
	}
	for _, popup := range t.takePopups() {
		lines = append(lines, popup.announcement(popup.blindView()))
	}
	return append(lines, t.log.takeNews()...)
}

// events is News, and the dialog that is open.
func (t *Tab) events() event.List {
	if dialog := t.Dialog(); dialog != nil {
		return append(t.News(), event.Event{Kind: event.Dialog, Text: dialog.String()})
	}
	return t.News()
}

func (t *Tab) announcement(view View) event.Event {
	state := ""
	if t.Ending() != nil {
		state = "(closed again)"
	} else if dialog := t.Dialog(); dialog != nil {
		state = "(" + dialog.String() + ")"
	}
	text := words.Join("\n", words.Join(" ", "new tab:", view.Heading(), state), view.Tree)
	return event.Event{Kind: event.Popup, URL: view.URL, Status: view.Status, Text: text}
}
