package browser

import (
	"context"
	"errors"
	"time"

	"qz/internal/fault"
)

const (
	elementPatience = 5 * time.Second
	freezePatience  = 8 * time.Second
	// probePatience is how long a page that was already frozen gets to show that it no longer is.
	probePatience  = 700 * time.Millisecond
	neighbourDelay = 300 * time.Millisecond
	slowestRetry   = 150 * time.Millisecond
)

type patienceKey struct{}

// Patient says whether a call's caller gave a timeout. If so, it waits for elements and busy pages until then.
func Patient(ctx context.Context, patient bool) context.Context {
	return context.WithValue(ctx, patienceKey{}, patient)
}

type replayKey struct{}

// Replaying doubles the usual wait for an element: no model is there to try a slow page again.
func Replaying(ctx context.Context) context.Context { return context.WithValue(ctx, replayKey{}, true) }

func patience(ctx context.Context, usual time.Duration) time.Duration {
	if deadline, ok := ctx.Deadline(); ok && ctx.Value(patienceKey{}) == true {
		return time.Until(deadline)
	} else if ctx.Value(replayKey{}) == true && usual == elementPatience {
		return 2 * usual
	}
	return usual
}

func isDeadline(err error) bool { return errors.Is(err, context.DeadlineExceeded) }

// attend runs something that the page should finish within `expected`, and names a page that does not.
func (t *Tab) attend(ctx context.Context, expected time.Duration, work func(context.Context) error) error {
	t.mu.Lock()
	usual := freezePatience
	if t.frozen {
		usual = probePatience
	}
	t.mu.Unlock()
	began := time.Now()
	limited, cancel := context.WithTimeout(ctx, expected+patience(ctx, usual))
	defer cancel()
	limited, stop := context.WithCancelCause(limited)
	defer stop(nil)
	defer time.AfterFunc(neighbourDelay, func() { t.watchNeighbours(limited, stop) }).Stop()
	err := work(limited)
	silent := isDeadline(err) && time.Since(began) >= expected+probePatience
	if err == nil || silent {
		t.mu.Lock()
		t.frozen = silent
		t.mu.Unlock()
	}
	if silent {
		return t.frozenError()
	}
	return err
}

func (t *Tab) frozenError() error {
	return fault.New(fault.ToolTimeout, "%s is frozen: a script keeps its page from answering.", t.ID).
		Advise("tabs action=reload stops the script, and action=close closes the tab. A larger timeout waits for it.")
}

// thaw stops the script that holds a frozen page.
func (t *Tab) thaw(ctx context.Context) {
	if !isClosed(t.connected) || t.cdp == nil || t.FreshInfo(ctx).State != "frozen" {
		return
	}
	_ = briefly(ctx, time.Second, func(ctx context.Context) error {
		return t.cdp.send(ctx, "Runtime.terminateExecution", nil, nil)
	})
	t.mu.Lock()
	t.frozen = false
	t.mu.Unlock()
}

// steadily runs a read of the page again when a navigation takes the document from under it.
func (t *Tab) steadily(ctx context.Context, read func() error) error {
	for {
		if err := t.awaitPage(ctx); err != nil {
			return err
		}
		if err := read(); !errors.Is(err, errGone) {
			return err
		}
		if err := sleep(ctx, pollInterval); err != nil {
			return err
		}
	}
}

// notYet marks a failure that waiting may cure.
type notYet struct{ error }

func (n notYet) Unwrap() error { return n.error }

// retry repeats an attempt that sends nothing while it fails with notYet. When patience or
// time runs out it returns that failure, which says more than a timeout would.
func (t *Tab) retry(ctx context.Context, attempt func() error) error {
	giveUp := time.Now().Add(patience(ctx, elementPatience))
	var latest error
	for delay := pollInterval; ; delay = min(2*delay, slowestRetry) {
		err := t.steadily(ctx, attempt)
		waiting, curable := errors.AsType[notYet](err)
		if curable {
			latest = waiting.error
			if time.Now().After(giveUp) {
				return latest
			}
			err = sleep(ctx, delay)
		}
		if isDeadline(err) && latest != nil {
			return latest
		}
		if err != nil || !curable {
			return err
		}
	}
}
