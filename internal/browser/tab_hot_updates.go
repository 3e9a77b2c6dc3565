package browser

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"qz/internal/browser/event"
	"qz/internal/browser/netlog"
	"qz/internal/browser/page"
	"qz/internal/browser/source"
	"qz/internal/browser/wait"
	"qz/internal/words"
)

const (
	// updateTimeout bounds the wait for a hot update to be applied, and updateQuiet is the lull that shows it has been.
	updateTimeout = 4 * time.Second
	updateQuiet   = 200 * time.Millisecond
	// The most of each kind of line that the report of an update has.
	listedUpdateLines, listedLooks, listedGoneErrors = 10, 3, 2
	updateLineChars                                  = 300
)

// hotUpdates follows what a dev server does to a tab's page between calls.
type hotUpdates struct {
	mu sync.Mutex
	// untold joins the updates that no result has reported. It is nil if there are none.
	untold *hotUpdate
	// toldMark is the mark of the latest update of code that was reported.
	toldMark int
	// toldOverlay is true if the latest report had an error overlay.
	toldOverlay bool
}

type hotUpdate struct {
	page.Update
	// first and latest are when the updates were announced.
	first, latest time.Time
	// logPage is the log's number of the page that was updated. mark is the number of the first update's entry in the
	// log, and lastMark that of the latest.
	logPage, mark, lastMark int
}

func (t *Tab) noteHotUpdate(update page.Update) {
	for at, file := range update.Files {
		// An update names addresses, and a reload names paths on the server's disk.
		if update.Kind == page.UpdateInPlace {
			file = source.FileAt(file, t.Info().URL)
		}
		update.Files[at] = words.Line(file, 160)
	}
	mark := 0
	if update.Kind != page.UpdateFailed {
		mark = t.log.AddHotUpdate(firstNames(update.Files))
		t.sources().forget()
	}
	t.hotUpdates.mu.Lock()
	defer t.hotUpdates.mu.Unlock()
	joined := t.hotUpdates.untold
	if joined == nil {
		joined = &hotUpdate{Update: update, first: time.Now(), logPage: t.log.Page()}
		t.hotUpdates.untold = joined
	}
	joined.latest = time.Now()
	if update.Kind == page.UpdateFailed {
		return
	}
	if joined.mark == 0 {
		joined.mark = mark
	}
	if joined.Kind != page.UpdateByReload {
		joined.Kind = update.Kind
	}
	joined.lastMark = mark
	joined.Files = slices.Compact(slices.Sorted(slices.Values(slices.Concat(joined.Files, update.Files))))
}

func (h *hotUpdates) peek() (update hotUpdate, isUntold bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.untold == nil {
		return update, false
	}
	return *h.untold, true
}

// CatchUp waits for a hot update that no result has reported, and adds what came of it to the tab's news. It reports
// whether there was one. The caller must hold the tab's queue.
func CatchUp(ctx context.Context, t *Tab) bool {
	if _, isUntold := t.hotUpdates.peek(); !isUntold || ctx.Err() != nil || t.blocker() != nil {
		return false
	}
	// The call keeps at least half its time for its own work.
	limit := 2 * updateTimeout
	if deadline, ok := ctx.Deadline(); ok {
		limit = min(limit, time.Until(deadline)/2)
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	ctx, done := t.begin(ctx)
	defer done()
	isApplied := t.awaitUpdate(ctx, time.Now().Add(limit/2))

	t.hotUpdates.mu.Lock()
	update := *t.hotUpdates.untold
	t.hotUpdates.untold = nil
	t.hotUpdates.mu.Unlock()
	// An error just before the new code ran has listed the old scripts again.
	t.sources().forget()

	if lines := t.describeUpdate(ctx, update, isApplied); len(lines) > 0 {
		t.news.insertBeforeErrors(update.mark, event.Event{Kind: event.HotUpdate, Text: strings.Join(lines, "\n")})
	}
	return true
}

func (t *Tab) describeUpdate(ctx context.Context, update hotUpdate, isApplied bool) []string {
	changes, err := t.changesSince(ctx, update)
	overlay := ""
	if err == nil {
		overlay, _, err = t.shownOverlay(ctx)
	}
	t.hotUpdates.mu.Lock()
	hadOverlay := update.HadOverlay || t.hotUpdates.toldOverlay
	t.hotUpdates.toldOverlay = overlay != ""
	t.hotUpdates.mu.Unlock()

	heading := words.Join(": ", "hot update", firstNames(update.Files))
	if t.log.Page() != update.logPage && update.Kind != page.UpdateFailed {
		heading += " (it reloaded the page)"
		t.markReloadReported()
	}
	var changed []string
	if err == nil && update.Before != nil {
		changed = t.updateLines(changes)
	}
	switch {
	case overlay != "":
		t.awaitTraces(math.MaxInt)
		t.news.removeErrors(func(number int) bool {
			message, _ := t.log.Message(number)
			return isFromDevServer(message)
		})
		return append([]string{heading, overlay}, changed...)
	case update.Kind == page.UpdateFailed:
		// Any app's socket may send an error. Only an overlay shows that it was a build's.
		return nil
	case err != nil || !isApplied:
		return append([]string{heading + " (it may not have been applied yet)"}, changed...)
	case hadOverlay:
		changed = append(changed, "the error overlay is gone")
	case len(changed) == 0 && update.Before != nil:
		changed = []string{"no change seen in the text or the usual styles"}
	}
	if update.changesCode() {
		changed = append(changed, t.errorsGone(update)...)
	}
	return append([]string{heading}, changed...)
}

// isFromDevServer is true for a dev server's own complaint about a build, which its overlay says better.
func isFromDevServer(message netlog.Message) bool {
	return message.Trace.Place != nil && source.IsDevServer(message.Trace.Place.File)
}

func (u hotUpdate) changesCode() bool {
	isCode := func(file string) bool { return !source.IsStyleSheet(file) }
	return u.Kind != page.UpdateFailed && (len(u.Files) == 0 || slices.ContainsFunc(u.Files, isCode))
}

// awaitUpdate waits until the page has loaded the new code, and has had a moment to draw with it.
func (t *Tab) awaitUpdate(ctx context.Context, end time.Time) (isApplied bool) {
	for time.Now().Before(end) {
		update, _ := t.hotUpdates.peek()
		isQuiet := time.Since(update.latest) > updateQuiet && t.log.IsQuiet(update.first, updateQuiet)
		if isQuiet && !t.navState().isPending() {
			return true
		}
		if wait.Sleep(ctx, pollInterval) != nil {
			break
		}
	}
	return false
}

func (t *Tab) changesSince(ctx context.Context, update hotUpdate) (changes page.Changes, err error) {
	err = t.acrossNavigations(ctx, func() error {
		t.mu.Lock()
		doc := t.docs.byNumber[update.Document]
		t.mu.Unlock()
		if doc == nil {
			if doc, err = t.mainDocument(ctx); err != nil {
				return err
			}
		}
		if err := page.Paint(ctx, doc); err != nil {
			return err
		}
		changes, _, err = page.ChangesSinceUpdate(ctx, doc, page.UpdateRequest{Before: update.Before}, nil)
		return err
	})
	return changes, err
}

func (t *Tab) updateLines(changes page.Changes) []string {
	looks := changes.Looks
	changes.Looks = nil
	lines := changeLines(changes)
	if more := len(lines) - listedUpdateLines; more > 1 {
		lines = append(lines[:listedUpdateLines], fmt.Sprintf("+ … %d more lines", more))
	}
	for _, look := range looks[:min(len(looks), listedLooks)] {
		lines = append(lines, "~ "+look)
	}
	if more := len(looks) - listedLooks; more > 0 {
		lines = append(lines, "~ … "+words.Count(more, "more style"))
	}
	lines = t.allWithHandles(lines)
	for at, line := range lines {
		lines[at] = words.Clip(line, updateLineChars)
	}
	return lines
}

// errorsGone names the errors that the page had with its former code, and has not had with the new.
func (t *Tab) errorsGone(update hotUpdate) (lines []string) {
	t.hotUpdates.mu.Lock()
	toldMark := t.hotUpdates.toldMark
	t.hotUpdates.toldMark = update.lastMark
	t.hotUpdates.mu.Unlock()
	t.awaitTraces(math.MaxInt)
	isSeen := map[string]bool{}
	textOf := func(message netlog.Message) string { return source.WithoutFrames(message.Text) }
	for _, message := range t.log.Errors(t.log.Page()) {
		isSeen[textOf(message)] = isSeen[textOf(message)] || message.Number > update.lastMark
	}
	for _, message := range t.log.Errors(update.logPage) {
		wasBefore := message.Number > toldMark && message.Number < update.mark
		if wasBefore && !isSeen[textOf(message)] && !isFromDevServer(message) {
			isSeen[textOf(message)] = true
			lines = append(lines, "error not seen again (repeat what caused it): "+message.Line(errorChars/2))
		}
	}
	if more := len(lines) - listedGoneErrors; more > 0 {
		lines = append(lines[:listedGoneErrors], "… "+words.Count(more, "more error")+" not seen again")
	}
	return lines
}
