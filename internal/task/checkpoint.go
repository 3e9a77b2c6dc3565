// Package task does a whole task with a model. Its calls take the catalog's pipeline like any client's.
package task

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"qz/internal/config"
	"qz/internal/fault"
	"qz/internal/store"
	"qz/internal/task/model"
)

const checkpointFormat = 1

// State is how far a task has come.
type State string

// A task is Interrupted if its session or its daemon ended first. Each state after Running can be gone on from.
const (
	Queued      State = "queued"
	Running     State = "running"
	Interrupted State = "interrupted"
	Done        State = "done"
	Partial     State = "partial"
	Failed      State = "failed"
	Stopped     State = "stopped"
)

// Ending is how a task, or a subtask, came out.
type Ending struct {
	State State `json:"state"`
	// Summary is the model's. Failure is qz's own reason why it is not Done.
	Summary string       `json:"summary,omitempty"`
	Failure *fault.Error `json:"failure,omitempty"`
}

// Used is what a task has spent, with its subtasks.
type Used struct {
	Steps   int         `json:"steps"`
	Tokens  model.Usage `json:"tokens"`
	Seconds float64     `json:"seconds"`
}

func (u Used) tokens() int { return u.Tokens.Input + u.Tokens.Output }

// line is one thing that happened. A new conversation is briefed from these.
type line struct {
	// Part is the subtask that it belongs to, from 1, or 0.
	Part int `json:"part,omitempty"`
	// Tool is empty for words, which are then the Result: the model's or, with Steering, its caller's.
	Tool     string `json:"tool,omitempty"`
	Args     string `json:"args,omitempty"`
	Result   string `json:"result,omitempty"`
	Steering bool   `json:"steering,omitempty"`
	Failed   bool   `json:"failed,omitempty"`
	// Open is true from before a call is sent until it has answered.
	Open bool `json:"open,omitempty"`
	// Once is the digest of a call that must not be made again after an interruption.
	Once string `json:"once,omitempty"`

	// whole is the uncut result, for as long as the task runs.
	whole string
}

// checkpoint is all that a task needs to go on. It holds no key and no reasoning, so any model can take it up.
type checkpoint struct {
	Version int    `json:"version"`
	ID      string `json:"id"`
	Number  int    `json:"number"`
	Owner   string `json:"owner"`
	// Session is the one that it last worked in. Queue is the one that it began in, and so the queue that it belongs to.
	Session string    `json:"session"`
	Queue   string    `json:"queue"`
	Updated time.Time `json:"updated"`
	Goal    string    `json:"goal"`
	Ending
	Budget config.Budget `json:"budget"`
	Used   Used          `json:"used"`
	Parts  int           `json:"parts,omitempty"`
	Log    []*line       `json:"log,omitempty"`
	// Inbox holds the steering that the model has yet to read, and MessageIDs a digest of each accepted message, by its id.
	Inbox      []string          `json:"inbox,omitempty"`
	MessageIDs map[string]string `json:"messageIds,omitempty"`
	// Writes are the digests of the submits, payments and the like that were sent.
	Writes []string `json:"writes,omitempty"`
	Tables []string `json:"tables,omitempty"`
	// Troubles are the subtasks that were not done, and the calls that a guardrail or the person refused.
	Troubles     []string `json:"troubles,omitempty"`
	PassedChecks int      `json:"passedChecks,omitempty"`
	FailedChecks []string `json:"failedChecks,omitempty"`
}

// masked is a copy to be stored.
func (c checkpoint) masked(mask func(string) string) checkpoint {
	c.Goal, c.Summary, c.Log = mask(c.Goal), mask(c.Summary), slices.Clone(c.Log)
	for _, texts := range []*[]string{&c.Inbox, &c.Troubles, &c.FailedChecks} {
		*texts = slices.Clone(*texts)
		for at, text := range *texts {
			(*texts)[at] = mask(text)
		}
	}
	for at, each := range c.Log {
		copied := *each
		copied.Args, copied.Result = mask(each.Args), mask(each.Result)
		c.Log[at] = &copied
	}
	return c
}

// checkpointsOf returns an owner's, oldest first.
func checkpointsOf(from *store.Store, owner string) (all []checkpoint, err error) {
	err = from.EachTask(func(data []byte) error {
		var kept checkpoint
		if err := json.Unmarshal(data, &kept); kept.Version > checkpointFormat {
			return fmt.Errorf("task %s has format %d and this qz reads up to %d; upgrade qz", kept.ID, kept.Version, checkpointFormat)
		} else if err != nil || kept.Owner != owner {
			return err
		}
		if kept.State == Queued || kept.State == Running {
			kept.State = Interrupted
		}
		all = append(all, kept)
		return nil
	})
	slices.SortFunc(all, func(a, b checkpoint) int { return a.Number - b.Number })
	return all, err
}
