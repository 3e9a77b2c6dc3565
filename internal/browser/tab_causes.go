package browser

import (
	"slices"
	"sync"
	"time"

	"qz/internal/browser/engine"
	"qz/internal/browser/page"
)

const (
	// actionLifetime is how long after its input an action may still cause a request. The tracker follows it for less.
	actionLifetime = 10 * time.Second
	// announcementDelay is how much later than a request its announcement may arrive.
	announcementDelay    = 250 * time.Millisecond
	announcementLifetime = 3 * time.Second
	keptActions          = 20
	keptAnnouncements    = 200
)

// holds is what a tab knows of its latest actions, and of the requests that they caused. Its lock also guards them.
type holds struct {
	mu            sync.Mutex
	actions       []*action
	announcements []announcement
	// navigatedFrames are the frames of the present page that have begun to load something.
	navigatedFrames map[string]bool
}

type announcement struct {
	page.Announcement
	heard time.Time
}

func (h *holds) add(added *action) {
	h.mu.Lock()
	defer h.mu.Unlock()
	excess := len(h.actions) - keptActions
	h.actions = slices.DeleteFunc(h.actions, func(each *action) bool {
		excess--
		return excess >= 0 && len(each.held) == 0
	})
	h.actions = append(h.actions, added)
}

// matching returns the actions for which a test holds, oldest first. The test runs under the lock.
func (h *holds) matching(test func(*action) bool) []*action {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(h.actions), func(each *action) bool { return !test(each) })
}

// isBusy reports whether an action holds a request, or may be about to.
func (h *holds) isBusy() bool {
	return len(h.matching(func(each *action) bool { return len(each.held) > 0 || each.isRecent() })) > 0
}

// latestInput returns the latest action that has sent input and may still cause a request, and what it watches.
func (h *holds) latestInput() (*action, []*document) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, each := range slices.Backward(h.actions) {
		if each.isRecent() && len(each.docs) > 0 {
			return each, each.docs
		}
	}
	return nil, nil
}

func (h *holds) announce(announced page.Announcement) {
	h.mu.Lock()
	defer h.mu.Unlock()
	excess := max(0, len(h.announcements)+1-keptAnnouncements)
	h.announcements = append(h.announcements[excess:], announcement{announced, time.Now()})
}

// noteFrame records a frame that navigates. `isNewPage` is true when the main frame has a new document.
func (h *holds) noteFrame(frameID string, isNewPage bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if isNewPage || h.navigatedFrames == nil {
		h.navigatedFrames = map[string]bool{}
	}
	h.navigatedFrames[frameID] = true
}

// takeAnnouncement uses up the latest announcement of a request that names an action or, if not `isCaused`, that names
// none. An earlier one may be of a form or request that was never sent.
func (h *holds) takeAnnouncement(request engine.RequestPaused, isCaused bool) (cause *action, wasFound bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for at, each := range slices.Backward(h.announcements) {
		isSame := each.Method == request.Method && (each.URL == request.URL || (each.URL == "" && request.IsNavigation))
		if !isSame || (each.Action > 0) != isCaused || time.Since(each.heard) > announcementLifetime {
			continue
		}
		h.announcements = slices.Delete(h.announcements, at, at+1)
		if at := slices.IndexFunc(h.actions, func(known *action) bool { return known.number == each.Action }); at >= 0 {
			cause = h.actions[at]
		}
		return cause, true
	}
	return nil, false
}

func (t *Tab) hasFrame(frameID string) bool {
	t.holds.mu.Lock()
	hasNavigated := t.holds.navigatedFrames[frameID]
	t.holds.mu.Unlock()
	t.mu.Lock()
	defer t.mu.Unlock()
	return hasNavigated || (frameID != "" && frameID == t.mainFrame) || t.docs.byFrame[frameID] != nil
}

// causeOf returns the action that caused a request of one of the tab's frames or popups, or nil.
//
// A request that nobody announces is the doing of the step that is under way, if it is a form's or comes from a
// document which that step watches. So a worker's counts, and what a new page sends as it loads does not.
func (t *Tab) causeOf(request engine.RequestPaused) *action {
	suspect, docs := t.holds.latestInput()
	isSender := func(doc *document) bool { return doc.frameID == request.FrameID && doc.isCurrent() }
	mayBeCause := func() bool { return suspect != nil && (request.IsNavigation || slices.ContainsFunc(docs, isSender)) }
	wasUnderWay := suspect != nil && suspect.isUnderWay()
	// A poll may go to the same URL, so its announcement is believed only once no other can still arrive.
	for end := time.Now().Add(announcementDelay); ; time.Sleep(pollInterval / 2) {
		if cause, wasFound := t.holds.takeAnnouncement(request, true); wasFound {
			return cause
		}
		if time.Now().After(end) || !mayBeCause() {
			break
		}
	}
	if _, isBackground := t.holds.takeAnnouncement(request, false); isBackground {
		return nil
	}
	// A page that is being left cannot announce what it sends last, and has gone by now.
	if wasUnderWay && mayBeCause() {
		return suspect
	}
	return nil
}
