package task

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"qz/catalog"
	"qz/internal/words"
	"qz/policy"
)

const (
	// askingTime is how long a client has to take up a question, before a wait ends to tell of it.
	askingTime  = 300 * time.Millisecond
	latestShown = 6
)

// Watcher is a client that waits for a task. Ask may be nil.
type Watcher struct {
	Progress func(string)
	Ask      func(context.Context, catalog.Question) catalog.Answer
}

// Wait returns when the task has ended, when it needs a person who has no other way to know, or with the context.
func (t *Task) Wait(ctx context.Context, watcher *Watcher) {
	t.mu.Lock()
	t.watchers = append(t.watchers, watcher)
	t.mu.Unlock()
	defer func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.watchers = slices.DeleteFunc(t.watchers, func(other *Watcher) bool { return other == watcher })
	}()
	for !slices.ContainsFunc(t.Session.Waiting(), t.isNews) {
		select {
		case <-t.ended:
			return
		case <-ctx.Done():
			return
		case <-time.After(askingTime):
		}
	}
}

func (t *Task) isNews(held policy.Approval) bool {
	if t.Session.HasAudience() || time.Since(held.Asked) < askingTime || t.Session.Driver() != t {
		return false
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	isNew := !t.told[held.ID]
	t.told[held.ID] = true
	return isNew
}

func (t *Task) tell(news string) {
	t.mu.Lock()
	t.news = news
	watchers := slices.Clone(t.watchers)
	t.mu.Unlock()
	for _, each := range watchers {
		each.Progress(news)
	}
}

// ask puts a question through a client that is waiting now, if one can ask.
func (t *Task) ask(ctx context.Context, question catalog.Question) (answer catalog.Answer) {
	t.mu.Lock()
	at := slices.IndexFunc(t.watchers, func(each *Watcher) bool { return each.Ask != nil })
	if at < 0 {
		t.mu.Unlock()
		return answer
	}
	ask := t.watchers[at].Ask
	t.told[question.Key] = true
	t.mu.Unlock()
	answer = ask(ctx, question)
	// A client may have declined unseen, and its agent must then hear of it.
	t.mu.Lock()
	defer t.mu.Unlock()
	t.told[question.Key] = answer.Accepted
	return answer
}

// Report is a task as it stands. All but its Summary is what qz itself saw.
type Report struct {
	ID      string `json:"id"`
	Session string `json:"session"`
	Ending
	Used         Used     `json:"used"`
	Tables       []string `json:"tables,omitempty"`
	Troubles     []string `json:"troubles,omitempty"`
	PassedChecks int      `json:"passedChecks,omitempty"`
	FailedChecks []string `json:"failedChecks,omitempty"`
	// Latest are its last calls, unless it is done. Now is what it is at, and Needs what waits for the person.
	Latest []string          `json:"latest,omitempty"`
	Now    string            `json:"now,omitempty"`
	Needs  []policy.Approval `json:"needs,omitempty"`
}

// Report never waits.
func (t *Task) Report() Report {
	waiting := t.Session.Waiting()
	t.mu.Lock()
	defer t.mu.Unlock()
	kept := t.kept.masked(t.Session.Mask)
	report := Report{
		ID: t.id, Session: kept.Session, Ending: kept.Ending, Used: kept.Used,
		Tables: slices.Clone(kept.Tables), PassedChecks: kept.PassedChecks, FailedChecks: kept.FailedChecks, Troubles: kept.Troubles,
	}
	if kept.State == Running {
		report.Now, report.Needs, report.Used.Seconds = t.news, waiting, kept.Used.Seconds+time.Since(t.clocked).Seconds()
	}
	for _, each := range kept.Log {
		if each.Tool != "" && kept.State != Done {
			report.Latest = append(report.Latest[max(0, len(report.Latest)+1-latestShown):], each.brief(100, 140))
		}
	}
	return report
}

// HasEnded is false while the task is queued or running.
func (r Report) HasEnded() bool { return r.State != Queued && r.State != Running }

// Headline says how it stands, and what it has used.
func (r Report) Headline() string {
	state := map[State]string{Partial: "is only partly done", Failed: "failed", Stopped: "is not done", Interrupted: "was interrupted"}[r.State]
	if state == "" {
		state = "is " + string(r.State)
	}
	headline := fmt.Sprintf("Task %s %s (%s, %s, %.0f s)", r.ID, state, words.Count(r.Used.Steps, "step"), words.Count(r.Used.tokens(), "token"), r.Used.Seconds)
	if r.Failure == nil {
		return headline + "."
	}
	return headline + ": " + r.Failure.Message
}

// Facts names the tables that it wrote, the checks that it left failing, and its troubles.
func (r Report) Facts() string {
	var lines []string
	if len(r.Tables) > 0 {
		lines = append(lines, "Tables written: "+strings.Join(r.Tables, ", "))
	}
	for _, check := range r.FailedChecks {
		lines = append(lines, "A check failed, and did not pass later: "+check)
	}
	return strings.Join(append(lines, r.Troubles...), "\n")
}
