package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"qz/catalog"
	"qz/internal/fault"
	"qz/internal/model"
	"qz/internal/session"
	"qz/internal/words"
)

const (
	mostQueued = 10
	mostInbox  = 20
)

// ErrNeedsModel is for going on with a task that has ended, in a Place with no Gateway.
var ErrNeedsModel = errors.New("the task has ended")

// Tasks are those of one daemon.
type Tasks struct {
	Tools *catalog.Catalog

	mu   sync.Mutex
	live []*Task
}

// Place is where a task works, and with what.
type Place struct {
	Caller  session.Caller
	Session *session.Session
	Gateway *model.Gateway
	// Offer describes the Skills that match a goal.
	Offer func(goal string) string
}

// find returns the first task that is picked, among the live ones and then the stored, newest first. The caller holds the lock.
func (ts *Tasks) find(in *session.Session, picks func(*checkpoint) bool) (*Task, error) {
	kept, err := checkpointsOf(in.Store(), in.Owner())
	for _, each := range slices.Backward(kept) {
		if !picks(&each) {
			continue
		} else if at := slices.IndexFunc(ts.live, func(t *Task) bool { return t.id == each.ID }); at >= 0 {
			return ts.live[at], nil
		}
		task := newTask(each, Place{Session: in})
		close(task.ended)
		return task, nil
	}
	return nil, err
}

// Find returns a task that was made in the session's workspace under the same limits. Without an id, that is the one at work in the session, or else the latest.
func (ts *Tasks) Find(in *session.Session, id string) (*Task, error) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	return ts.named(in, id)
}

func (ts *Tasks) named(in *session.Session, id string) (*Task, error) {
	if driver := in.Driver(); id == "" && driver != nil {
		id = driver.ID()
	}
	// Without an id, another client's task that is still at work is not the one meant.
	isOthers := func(id string) bool {
		return slices.ContainsFunc(ts.live, func(t *Task) bool { return t.id == id && t.Session != in })
	}
	task, err := ts.find(in, func(each *checkpoint) bool { return each.ID == id || (id == "" && !isOthers(each.ID)) })
	if task == nil && err == nil {
		err = fault.New(fault.InvalidArguments, "there is no %s that this client may use.", words.Join(" ", "task", id)).
			Advise("A task belongs to the workspace and the session flags that it was started with.")
	}
	return task, err
}

func (ts *Tasks) accepted(in *session.Session, messageID string) (*Task, error) {
	if messageID == "" {
		return nil, nil
	}
	return ts.find(in, func(each *checkpoint) bool { return slices.Contains(each.MessageIDs, messageID) })
}

// Start begins a task or, while the session has another, queues it. A message id that is known gives the task that it began.
func (ts *Tasks) Start(place Place, goal, messageID string) (*Task, error) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	if known, err := ts.accepted(place.Session, messageID); known != nil || err != nil {
		return known, err
	}
	number, err := place.Session.Store().Next("task")
	if err != nil {
		return nil, err
	}
	begun := checkpoint{
		Version: checkpointFormat, ID: fmt.Sprint("k", number), Number: number, Owner: place.Session.Owner(),
		Goal: place.Session.Secrets().Mask(goal), Budget: place.Gateway.Budget,
	}
	begun.note(messageID)
	return ts.launch(begun, place)
}

func (c *checkpoint) note(messageID string) {
	if messageID != "" {
		c.MessageIDs = append(c.MessageIDs, messageID)
	}
}

// GoOn gives a task a message, if there is one, and takes it up again if it has ended.
func (ts *Tasks) GoOn(place Place, id, message, messageID string) (*Task, error) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	if known, err := ts.accepted(place.Session, messageID); known != nil || err != nil {
		return known, err
	}
	task, err := ts.named(place.Session, id)
	if err != nil {
		return nil, err
	}
	task.mu.Lock()
	defer task.mu.Unlock()
	isLive := task.kept.State == Queued || task.kept.State == Running
	if !isLive && place.Gateway == nil {
		return nil, ErrNeedsModel
	} else if len(task.kept.Inbox) >= mostInbox {
		return nil, fault.New(fault.LimitExceeded, "task %s has yet to read %d earlier messages.", task.id, mostInbox)
	} else if task.kept.note(messageID); message != "" {
		task.kept.Inbox = append(task.kept.Inbox, place.Session.Secrets().Mask(message))
	}
	kept := task.kept
	if isLive {
		return task, task.save()
	} else if kept.State != Interrupted {
		more := place.Gateway.Budget
		kept.Budget.Steps, kept.Budget.Tokens, kept.Budget.Seconds = kept.Used.Steps+more.Steps, kept.Used.tokens()+more.Tokens, int(kept.Used.Seconds)+more.Seconds
	}
	return ts.launch(kept, place)
}

// launch is for a caller that holds the lock.
func (ts *Tasks) launch(kept checkpoint, place Place) (*Task, error) {
	earlier := slices.DeleteFunc(slices.Clone(ts.live), func(other *Task) bool { return other.Session != place.Session })
	if len(earlier) > mostQueued {
		return nil, fault.New(fault.LimitExceeded, "%d tasks are queued in this session already.", mostQueued)
	}
	task := newTask(kept, place)
	task.tools, task.kept.Session, task.kept.Ending = ts.Tools, place.Session.ID, Ending{State: Queued}
	// What a finished task has sent, a further message may well ask for again.
	if kept.State == Done {
		task.kept.Writes = nil
	} else {
		task.barred = kept.barred()
	}
	if err := task.save(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancelCause(context.Background())
	task.cancel = cancel
	ts.live = append(slices.DeleteFunc(ts.live, func(other *Task) bool { return other.id == task.id }), task)
	release := place.Session.Occupy()
	go func() {
		defer close(task.ended)
		defer release()
		defer cancel(nil)
		go task.heedSession(ctx)
		task.run(ctx, earlier)
		ts.mu.Lock()
		defer ts.mu.Unlock()
		ts.live = slices.DeleteFunc(ts.live, func(other *Task) bool { return other == task })
	}()
	return task, nil
}

// Stop ends a task with its subtasks, and the follow-ups that are queued behind it.
func (ts *Tasks) Stop(task *Task) error {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	if at := slices.Index(ts.live, task); at >= 0 {
		for _, other := range slices.Backward(ts.live[at:]) {
			if other.Session == task.Session {
				other.cancel(errStopped)
			}
		}
		return nil
	}
	task.mu.Lock()
	defer task.mu.Unlock()
	if task.kept.State != Interrupted {
		return nil
	}
	task.kept.Ending = Ending{State: Stopped, Failure: errStopped, Summary: cmp.Or(task.kept.Summary, task.kept.lastWords(0))}
	return task.save()
}
