package task

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"qz/catalog"
	"qz/internal/fault"
	"qz/internal/session"
	"qz/internal/store"
	"qz/internal/words"
	"qz/policy"
)

var (
	errStopped     = fault.New(fault.Aborted, "it was stopped.")
	errInterrupted = fault.New(fault.Aborted, "its session ended first.")
)

// Task is one goal, at work or as it was stored.
type Task struct {
	Place
	id     string
	tools  *catalog.Catalog
	cancel context.CancelCauseFunc
	ended  chan struct{}
	// barred holds the digests of the calls and writes that may have taken effect before the task was taken up again.
	barred map[string]bool

	mu   sync.Mutex
	kept checkpoint
	// clocked is when Used.Seconds was last brought up to date, while it runs.
	clocked time.Time
	unsaved error
	// reserved counts the tokens of the requests that are under way.
	reserved int
	news     string
	watchers []*Watcher
	// told holds the approvals that a client has been asked about, or told of.
	told map[string]bool
}

func newTask(kept checkpoint, place Place) *Task {
	return &Task{Place: place, id: kept.ID, kept: kept, ended: make(chan struct{}), told: map[string]bool{}}
}

// ID is like k3.
func (t *Task) ID() string { return t.id }

// save is for a caller that holds the lock.
func (t *Task) save() error {
	if t.kept.Updated = time.Now(); !t.clocked.IsZero() {
		t.kept.Used.Seconds, t.clocked = t.kept.Used.Seconds+time.Since(t.clocked).Seconds(), time.Now()
	}
	t.unsaved = t.Session.Store().KeepTask(t.id, t.kept.masked(t.Session.Mask))
	if t.unsaved != nil {
		t.unsaved = fault.New(fault.Internal, "the task's checkpoint could not be written, so nothing more is sent: %v.", t.unsaved)
	}
	return t.unsaved
}

// update changes the checkpoint, and writes it.
func (t *Task) update(change func(*checkpoint)) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	change(&t.kept)
	return t.save()
}

func digest(parts ...any) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", parts)))[:24]
}

// digestOf leaves out passwords, and the page's address, which often holds a token of the day.
func digestOf(write policy.Action) string { return digest(write.String(), write.Shown) }

func (c *checkpoint) barred() map[string]bool {
	barred := map[string]bool{}
	for _, write := range c.Writes {
		barred[write] = true
	}
	for _, each := range c.Log {
		barred[each.Once] = each.Once != ""
	}
	return barred
}

func errRepeat(what string) error {
	return fault.New(fault.Blocked, "this task sent that (%s) before it was cut off and taken up again, and it may have taken effect.", what).
		Advise("Look for its effect. If you cannot tell, finish and say so.")
}

// Vet implements session.Driver.
func (t *Task) Vet(write policy.Action) error {
	if t.barred[digestOf(write)] {
		return errRepeat(write.String())
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.unsaved
}

// Sending implements session.Driver.
func (t *Task) Sending(write policy.Action) bool {
	return write.Script || t.update(func(kept *checkpoint) { kept.Writes = append(kept.Writes, digestOf(write)) }) == nil
}

// heedSession ends the task with its session, or when the person stops that.
func (t *Task) heedSession(ctx context.Context) {
	for {
		state, changed := t.Session.State()
		if state == session.Stopped {
			t.cancel(errStopped)
		}
		select {
		case <-changed:
		case <-t.Session.Closed():
			t.cancel(errInterrupted)
			return
		case <-ctx.Done():
			return
		}
	}
}

func (t *Task) run(ctx context.Context, earlier []*Task) {
	var ending Ending
	defer func() { t.end(ending) }()
	for _, other := range earlier {
		select {
		case <-other.ended:
		case <-ctx.Done():
		}
	}
	main := &worker{task: t, in: t.Session, goal: t.kept.Goal}
	if ctx.Err() != nil {
		ending = main.endFor(context.Cause(ctx))
		return
	}
	t.Session.Drive(t)
	defer t.Session.Drive(nil)
	var left time.Duration
	_ = t.update(func(kept *checkpoint) {
		kept.State, t.clocked = Running, time.Now()
		left = time.Duration((float64(kept.Budget.Seconds) - kept.Used.Seconds) * float64(time.Second))
	})
	ctx, stop := context.WithTimeoutCause(ctx, left, errBudget("task-seconds", t.Gateway.Budget.Seconds, "second"))
	defer stop()
	// The client's own calls that are under way come first.
	for ctx.Err() == nil && slices.ContainsFunc(t.Session.Running(), t.isOthers) {
		time.Sleep(20 * time.Millisecond)
	}
	ending = main.work(ctx)
}

// isOthers is false for the calls that start a task and wait for it.
func (t *Task) isOthers(call store.Entry) bool {
	return call.Tool != "task" && !t.Session.Options().Run
}

func errBudget(flag string, amount int, unit string) *fault.Error {
	return fault.New(fault.LimitExceeded, "its budget of %s (--%s) ran out.", words.Count(amount, unit), flag)
}

// end puts the outcome into the checkpoint and the journal.
func (t *Task) end(ending Ending) {
	_ = t.update(func(kept *checkpoint) {
		if kept.Ending = ending; ending.State == Done && len(kept.Inbox) > 0 {
			kept.State, kept.Failure = Partial, fault.New(fault.Aborted, "it ended before it had read your last message.")
		}
	})
	t.mu.Lock()
	t.clocked = time.Time{}
	t.mu.Unlock()
	report := t.Report()
	entry := store.Entry{Tool: "outcome", Seconds: report.Used.Seconds, Text: words.Join("\n", report.Headline(), report.Summary, report.Facts())}
	if report.Failure != nil {
		entry.Code = string(report.Failure.Code)
	}
	t.Session.Note(entry)
}

func (c *checkpoint) lastWords(part int) string {
	for _, each := range slices.Backward(c.Log) {
		if each.Part == part && each.Tool == "" && !each.Steering {
			return each.Result
		}
	}
	return ""
}

// endFor is an ending that was not the model's own choice.
func (w *worker) endFor(cause error) Ending {
	w.task.mu.Lock()
	defer w.task.mu.Unlock()
	ending := Ending{State: Partial, Failure: fault.From(cause), Summary: w.task.kept.lastWords(w.part)}
	if errors.Is(cause, errStopped) {
		ending.State = Stopped
	} else if errors.Is(cause, errInterrupted) {
		ending.State = Interrupted
	}
	return ending
}
