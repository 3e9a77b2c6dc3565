package catalog

import (
	"context"
	"fmt"
	"strings"
	"time"

	"qz/internal/fault"
	"qz/internal/words"
	"qz/policy"
)

const (
	// answerMargin is kept back from a deadline, to say that no answer came.
	answerMargin = 400 * time.Millisecond
	// questionLife is how long a client shows a question. It outlasts the call, which the agent can make again.
	questionLife = 10 * time.Minute
	justThis     = "only this"
	wholeSite    = "everything on this site, for this session"
)

// Question is put to the person through their client.
type Question struct {
	// Key is the same when one thing is asked again.
	Key     string `json:"key"`
	Message string `json:"message"`
	// Choices qualify a yes. The first is the default.
	Choices []string `json:"choices,omitempty"`
}

// Answer is not Accepted where the person said no, or was never shown the question.
type Answer struct {
	Accepted bool   `json:"accepted,omitempty"`
	Choice   string `json:"choice,omitempty"`
}

// gate is one call's browser.Gate.
type gate struct {
	call  *Call
	clock *clock
	// patient is true where the caller gave a timeout.
	patient bool
}

// Applies is always true for a task, which must know of each write, so as never to send it twice.
func (g gate) Applies(site string) bool {
	return g.call.turn.Driver != nil || g.call.Session.NeedsApproval(site)
}

func (g gate) Claim(action policy.Action) bool {
	owner, driver := g.call.Session, g.call.turn.Driver
	if driver == nil || action.Site == "" {
		return owner.Claim(action)
	}
	return driver.Vet(action) == nil && (!owner.NeedsApproval(action.Site) || owner.Claim(action)) && driver.Sending(action)
}

// Await waits only if someone can know that it does: a call that the agent has yet to tell of would just hang.
func (g gate) Await(ctx context.Context, action policy.Action) error {
	if driver := g.call.turn.Driver; driver != nil {
		if err := driver.Vet(action); err != nil {
			return err
		}
	}
	held := g.call.Session.Held(action)
	if held.Verdict == policy.Unanswered {
		if err := g.wait(ctx, held); err != nil {
			return err
		}
		// Another call may have used the answer up, and then this one must ask anew.
		if now := g.call.Session.Held(action); now.ID == held.ID {
			held = now
		} else {
			return nil
		}
	}
	switch {
	case held.Handover && held.Verdict == policy.Denied:
		return fault.New(fault.Aborted, "the person says that they cannot do that.").Advise("Ask them how to go on.")
	case held.Handover && held.Verdict == policy.Unanswered:
		return fault.New(fault.ApprovalRequired, "the person has not answered yet.").
			Advise("Ask them to do it in `qz panel` or the browser's window, and to press Done or run `qz approve %s`. Then make this call again: with timeout, it waits for them.", held.ID)
	case held.Verdict == policy.Denied:
		return fault.New(fault.Blocked, "the person denied the request to %s (%s).", held.Action, held.ID).Advise("Do not try another way; ask them what they want.")
	case held.Verdict == policy.Unanswered:
		return fault.New(fault.ApprovalRequired, "the person must agree before qz will %s.", held.Action).
			Advise("Ask them to answer in `qz panel`, or to run `qz approve %s`; never run it yourself. Then send the held action again: with timeout, it waits for them.", held.ID)
	}
	return nil
}

func (g gate) wait(ctx context.Context, held policy.Approval) error {
	declined := g.ask(ctx, held)
	if parent := g.call.request.parent; g.patient || g.call.turn.Driver != nil || g.call.Session.HasAudience() || (parent != nil && (!parent.Resumable || parent.gate.patient)) {
		declined = nil
	} else if declined == nil {
		return nil
	}
	g.call.Progress(fmt.Sprintf("waiting for the person (%s): qz approve %s", held.Action, held.ID))
	_, err := g.awaitPerson(ctx, held.Answered(), declined)
	return err
}

// ask returns nil if the client cannot ask. Some decline without showing the question, so a no leaves the approval open.
func (g gate) ask(ctx context.Context, held policy.Approval) (declined chan struct{}) {
	ask, owner := g.call.request.Ask, g.call.Session
	if ask == nil {
		return nil
	}
	declined = make(chan struct{})
	ctx, withdraw := context.WithTimeout(context.WithoutCancel(ctx), questionLife)
	go func() {
		select {
		case <-held.Answered():
			withdraw()
		case <-ctx.Done():
		}
	}()
	go func() {
		defer withdraw()
		message := words.Join("\n", fmt.Sprintf("Let the agent %s?", held.Action), words.Clip(held.Page, 300), strings.Join(held.Shown, "\n"))
		question := Question{Key: held.ID, Message: message}
		if held.Handover {
			question.Message = fmt.Sprintf("The agent asks: %s\nDo it in the browser's window or in `qz panel`, and then accept.", held.What)
		} else if held.Site != "" {
			question.Choices = []string{justThis, wholeSite}
		}
		answer := ask(ctx, question)
		if !answer.Accepted || owner.Approve(held.ID, answer.Choice == wholeSite) != nil {
			close(declined)
		}
	}()
	return declined
}
