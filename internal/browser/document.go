package browser

import (
	"context"
	"sync/atomic"
	"time"

	"qz/internal/browser/engine"
	"qz/internal/browser/page"
	"qz/internal/browser/wait"
)

// document is one document of one frame, with the inspector in it. It lasts until that frame navigates.
type document struct {
	*page.Inspector
	tab     *Tab
	number  int
	frameID string
	session *engine.Session

	// parent is nil in the main frame. owner is the ref of the frame's element in the parent.
	parent *document
	owner  int
	// frameSelector is CSS for that element, once a query has had a match in this document.
	frameSelector atomic.Pointer[string]

	// handles holds the handle's number for each ref that has been shown. The tab's lock guards it.
	handles map[int]int
	// prompts are the browser's prompts that the document had open at its latest answer. The tab's lock guards them.
	prompts []page.Prompt
	// mayOfferTools is true once a tree has shown signs of WebMCP. The tab's lock guards it.
	mayOfferTools bool
}

// documents are those of a tab's present page.
type documents struct {
	// count goes on across pages, so that no number is used twice in a tab.
	count    int
	byFrame  map[string]*document
	byNumber map[int]*document
	// frameIDs holds the frame that each frame element shows.
	frameIDs map[elementRef]string
	// silentFrames holds the frames that did not answer the last time.
	silentFrames map[string]bool
}

func newDocuments(count int) documents {
	return documents{
		count:        count,
		byFrame:      map[string]*document{},
		byNumber:     map[int]*document{},
		frameIDs:     map[elementRef]string{},
		silentFrames: map[string]bool{},
	}
}

// mainDocument returns the main frame's document. It installs the inspector there if that has not been done.
func (t *Tab) mainDocument(ctx context.Context) (*document, error) {
	if !wait.IsClosed(t.connected) {
		if err := wait.Until(ctx, t.connected); err != nil {
			return nil, err
		}
	}
	t.mu.Lock()
	known := t.docs.byFrame[t.mainFrame]
	t.mu.Unlock()
	if known != nil {
		return known, nil
	}
	doc := &document{tab: t, frameID: t.session.FrameID, session: t.session}
	return doc, doc.guard(ctx, 0, doc.install)
}

func (d *document) install(ctx context.Context) (err error) {
	t := d.tab
	t.mu.Lock()
	t.docs.count++
	d.number, d.handles = t.docs.count, map[int]int{}
	commits := t.nav.documents
	t.mu.Unlock()
	d.Inspector, err = page.Install(ctx, page.Setup{
		Session: d.session,
		FrameID: d.frameID,
		Number:  d.number,
		Secrets: t.secrets,
		Guard:   d.guard,
		Gone:    d.forget,
		Noticed: d.noticed,
	})
	if err != nil {
		return err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if commits != t.nav.documents {
		return engine.ErrGone
	}
	t.docs.byFrame[d.frameID], t.docs.byNumber[d.number] = d, d
	return nil
}

// guard is the document's page.Guard. The browser holds back commands while a navigation is pending, so it returns
// engine.ErrGone as soon as one starts. If the page or frame is frozen, it says so.
func (d *document) guard(ctx context.Context, expected time.Duration, work func(context.Context) error) error {
	began := d.tab.navState().began
	if wait.IsClosed(began) {
		return engine.ErrGone
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		if wait.Until(ctx, began) == nil {
			cancel(engine.ErrGone)
		}
	}()
	if d.parent != nil {
		return d.tab.unlessFrameIsSilent(ctx, d.frameID, expected, work)
	}
	return d.tab.unlessFrozen(ctx, expected, work)
}

func (d *document) noticed(notices page.Notices) {
	d.tab.log.MarkSharedWorkers(notices.SharedWorkerScripts)
	d.notePrompts(notices.Prompts)
	if notices.MayOfferTools {
		d.tab.mu.Lock()
		defer d.tab.mu.Unlock()
		d.mayOfferTools = true
	}
}

func (d *document) forget() {
	t := d.tab
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.docs.byFrame[d.frameID] == d {
		delete(t.docs.byFrame, d.frameID)
	}
	delete(t.docs.byNumber, d.number)
}

func (d *document) isCurrent() bool {
	d.tab.mu.Lock()
	defer d.tab.mu.Unlock()
	return d.tab.docs.byNumber[d.number] == d
}

// withAncestors returns the document and those around it, innermost first. For nil it returns none.
func (d *document) withAncestors() []*document {
	var docs []*document
	for ; d != nil; d = d.parent {
		docs = append(docs, d)
	}
	return docs
}
