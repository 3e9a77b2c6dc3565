package browser

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/mxschmitt/playwright-go"

	"qz/internal/fault"
)

const (
	// A frame is given less time than its page: one stuck advertisement must not stall every call.
	framePatience       = 2 * time.Second
	silentFramePatience = 150 * time.Millisecond
	deepestFrame        = 8
	framesInDocument    = 40
)

// frameBook remembers how to reach the frames of a tab's present page.
type frameBook struct {
	// ids holds the frame behind each frame element.
	ids map[elementRef]string
	// sessions are those of frames that run in another process, by frame id.
	sessions map[string]*cdp
	attached map[playwright.Frame]*cdp
	silent   map[string]bool
}

func (f *frameBook) reset() {
	*f = frameBook{
		ids: map[elementRef]string{}, sessions: map[string]*cdp{},
		attached: map[playwright.Frame]*cdp{}, silent: map[string]bool{},
	}
}

func (t *Tab) attendFrame(ctx context.Context, frameID string, expected time.Duration, work func(context.Context) error) error {
	t.mu.Lock()
	allowed := framePatience
	if t.docs.frames.silent[frameID] {
		allowed = silentFramePatience
	}
	t.mu.Unlock()
	limited, cancel := context.WithTimeout(ctx, expected+allowed)
	defer cancel()
	err := work(limited)
	silent := isDeadline(err) && ctx.Err() == nil
	t.mu.Lock()
	t.docs.frames.silent[frameID] = silent
	t.mu.Unlock()
	if silent {
		return fault.New(fault.ElementNotReady, "a frame of %s does not answer: it is frozen or still loading.", t.ID)
	}
	return err
}

// child returns the document in one of this document's frame elements.
func (d *document) child(ctx context.Context, owner int) (*document, error) {
	t, element := d.tab, elementRef{d, owner}
	t.mu.Lock()
	known := t.docs.byFrame[t.docs.frames.ids[element]]
	t.mu.Unlock()
	if known != nil {
		return known, nil
	}
	var described struct{ Node domNode }
	if err := d.withNode(ctx, owner, "DOM.describeNode", params{}, &described); err != nil {
		return nil, err
	}
	frameID := described.Node.FrameID
	t.mu.Lock()
	t.docs.frames.ids[element] = frameID
	known = t.docs.byFrame[frameID]
	t.mu.Unlock()
	if known != nil {
		return known, nil
	}
	doc := &document{tab: t, frameID: frameID, cdp: d.cdp, parent: d, owner: owner}
	return doc, doc.guarded(ctx, 0, func(ctx context.Context) error {
		err := doc.install(ctx)
		if !errors.Is(err, errGone) || ctx.Err() != nil {
			return err
		}
		// The parent's process does not have the frame, so it runs in its own.
		if doc.cdp = t.frameSession(ctx, frameID); doc.cdp == nil {
			return errGone
		}
		return doc.install(ctx)
	})
}

func (t *Tab) frameSession(ctx context.Context, frameID string) *cdp {
	t.attaching.Lock()
	defer t.attaching.Unlock()
	t.mu.Lock()
	book := t.docs.frames
	t.mu.Unlock()
	maps.DeleteFunc(book.attached, func(_ playwright.Frame, c *cdp) bool { return c.closed.Load() })
	maps.DeleteFunc(book.sessions, func(_ string, c *cdp) bool { return c.closed.Load() })
	for _, frame := range t.page.Frames() {
		if book.sessions[frameID] != nil {
			break
		}
		if frame.ParentFrame() == nil || book.attached[frame] != nil {
			continue
		}
		// This fails for a frame that shares its parent's process.
		session, err := await(ctx, func() (playwright.CDPSession, error) { return t.profile.context.NewCDPSession(frame) })
		if err != nil {
			continue
		}
		c := newCDP(session)
		session.On("Page.fileChooserOpened", func(details map[string]any) {
			var event pageEvent
			if convert(details, &event) == nil {
				t.chooserOpened(c, event)
			}
		})
		var target struct{ TargetInfo struct{ TargetID string } }
		if c.send(ctx, "Target.getTargetInfo", nil, &target) == nil {
			book.attached[frame], book.sessions[target.TargetInfo.TargetID] = c, c
		}
	}
	return book.sessions[frameID]
}

// surveyed is a document's answer to a command, with those of its frames.
type surveyed[T any] struct {
	doc   *document
	value T
	// frames holds nil for a frame that did not answer.
	frames map[int]*surveyed[T]
	order  []int
	// skipped counts the frames past the limits, which were not asked.
	skipped int
}

// survey runs a command in a document and, side by side, in the visible frames within its scope.
func survey[T any](ctx context.Context, doc *document, request command) (*surveyed[T], error) {
	result := &surveyed[T]{doc: doc, frames: map[int]*surveyed[T]{}}
	owners, err := doc.run(ctx, request, &result.value)
	if err != nil {
		return nil, err
	}
	if len(doc.lineage()) < deepestFrame {
		result.order = owners[:min(len(owners), framesInDocument)]
	}
	request.Scope, result.skipped = nil, len(owners)-len(result.order)
	inner := make([]*surveyed[T], len(result.order))
	var asking sync.WaitGroup
	for at, owner := range result.order {
		asking.Go(func() {
			// The second try finds the document that took the place of one which navigated.
			for range 2 {
				child, err := doc.child(ctx, owner)
				if err == nil {
					inner[at], err = survey[T](ctx, child, request)
				}
				if !errors.Is(err, errGone) {
					return
				}
			}
		})
	}
	asking.Wait()
	for at, owner := range result.order {
		result.frames[owner] = inner[at]
	}
	return result, context.Cause(ctx)
}

// surveyPage is survey for the whole tab.
func surveyPage[T any](ctx context.Context, t *Tab, name string, argument any) (*surveyed[T], error) {
	top, err := t.top(ctx)
	if err != nil {
		return nil, err
	}
	return survey[T](ctx, top, command{Name: name, Argument: argument})
}

// all lists the answers: a document's own, then its frames' in order.
func (s *surveyed[T]) all() []*surveyed[T] {
	answers := []*surveyed[T]{s}
	for _, owner := range s.order {
		if frame := s.frames[owner]; frame != nil {
			answers = append(answers, frame.all()...)
		}
	}
	return answers
}

// unanswered counts the frames that gave no answer.
func (s *surveyed[T]) unanswered() int {
	count := 0
	for _, answer := range s.all() {
		for _, frame := range answer.frames {
			if frame == nil {
				count++
			}
		}
	}
	return count
}

// lineage is the document and its ancestors, innermost first.
func (d *document) lineage() []*document {
	var documents []*document
	for ; d != nil; d = d.parent {
		documents = append(documents, d)
	}
	return slices.Clip(documents)
}

// wakeFrames loads the lazy frames, and reports whether there were any.
func (t *Tab) wakeFrames(ctx context.Context) (bool, error) {
	began := time.Now()
	answer, err := surveyPage[int](ctx, t, "wakeFrames", nil)
	if err != nil || !slices.ContainsFunc(answer.all(), func(each *surveyed[int]) bool { return each.value > 0 }) {
		return false, err
	}
	t.withWork(func(w *sideWork) { w.frameRequested = time.Now() })
	_, err = t.awaitQuiet(ctx, nil, settling{since: began, until: limitWithin(ctx, settleLimit), loading: true})
	return true, err
}
