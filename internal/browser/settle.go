package browser

import (
	"context"
	"errors"
	"slices"
	"time"

	"qz/internal/browser/event"
	"qz/internal/fault"
)

const (
	settleLimit = 3 * time.Second
	// reportMargin is kept back from a call's deadline, to say what happened.
	reportMargin = 300 * time.Millisecond
	// slowResource is how long a loaded page is held up by a script or frame that has not come.
	slowResource = 1500 * time.Millisecond
)

// limitWithin is the end of a wait of at most limit that leaves the call time to answer.
func limitWithin(ctx context.Context, limit time.Duration) time.Time {
	end := time.Now().Add(limit)
	if deadline, ok := ctx.Deadline(); ok {
		margin := min(reportMargin, time.Until(deadline)/3)
		if last := deadline.Add(-margin); last.Before(end) {
			return last
		}
	}
	return end
}

type settling struct {
	since, until             time.Time
	loading, paint, glimpses bool
}

type quiet struct {
	Pending event.Pending
	// LateTimer is the milliseconds until a timer that was too long to wait for.
	LateTimer float64
}

// awaitQuiet waits until docs (or, without them, the main frame) and the browser have finished what
// was begun since a moment. It returns early when a new document has committed.
func (t *Tab) awaitQuiet(ctx context.Context, docs []*document, how settling) (quiet, error) {
	page, began := t.navState().documents, time.Now()
	for {
		var state quiet
		var err error
		if nav := t.navState(); !nav.pending() && nav.documents == page {
			state, err = t.settleDocuments(ctx, docs, how)
		}
		if err != nil && !errors.Is(err, errGone) {
			return state, err
		}
		nav := t.navState()
		if nav.documents != page {
			return quiet{}, nil
		}
		outside := t.pendingSideWork()
		resources := t.log.loading(how.since, t.Info().URL)
		if nav.target != "" {
			resources = nav.asPending()
		}
		waitsForResources := len(resources) > 0 && (!how.loading || time.Since(began) < slowResource)
		busy := err != nil || nav.pending() || len(outside) > 0 || waitsForResources
		if !busy || time.Now().After(how.until) {
			state.Pending = slices.Concat(state.Pending, outside, resources).Sorted()
			return state, nil
		}
		// What has just arrived runs in a later task, so a frame must pass after it.
		how.paint = true
		if err := sleep(ctx, pollInterval); err != nil {
			return state, err
		}
	}
}

// settleDocuments asks one after another: the first is where the input went, and it may set the others to work.
func (t *Tab) settleDocuments(ctx context.Context, docs []*document, how settling) (quiet, error) {
	var all quiet
	if len(docs) == 0 {
		var err error
		if docs, err = t.visibleDocuments(ctx); err != nil {
			return all, err
		}
	}
	for at, doc := range docs {
		wait := max(time.Until(how.until), 0)
		if how.loading && doc.parent != nil {
			wait = min(wait, slowResource/2)
		}
		var state quiet
		argument := params{"ms": wait.Milliseconds(), "loading": how.loading, "paint": how.paint && at == 0, "glimpses": how.glimpses}
		_, err := doc.run(ctx, command{Name: "settle", Argument: argument, waits: wait}, &state)
		frameLeft := doc.parent != nil && (errors.Is(err, errGone) || fault.Is(err, fault.ElementNotReady))
		if err != nil && !frameLeft {
			return all, err
		}
		all.Pending, all.LateTimer = append(all.Pending, state.Pending...), max(all.LateTimer, state.LateTimer)
	}
	return all, nil
}

func (t *Tab) visibleDocuments(ctx context.Context) ([]*document, error) {
	answer, err := surveyPage[any](ctx, t, "frames", nil)
	if err != nil {
		return nil, err
	}
	return documentsOf(answer), nil
}

func documentsOf[T any](answer *surveyed[T]) []*document {
	var docs []*document
	for _, each := range answer.all() {
		docs = append(docs, each.doc)
	}
	return docs
}
