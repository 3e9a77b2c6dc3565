package tools

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"

	"qz/catalog"
	"qz/internal/browser"
	"qz/internal/browser/wait"
	"qz/internal/fault"
	"qz/internal/recording"
	"qz/internal/session"
	"qz/internal/words"
	"qz/policy"
)

const shownRecordedSteps = 80

// recordPerson starts a recording, or goes on waiting for the one that an earlier call started.
func recordPerson(ctx context.Context, call *catalog.Call, message string) (catalog.Outcome, error) {
	under := session.RecordingOf(call.Session)
	if under == nil {
		if err := getReadyToRecord(ctx, call); err != nil {
			return nil, err
		}
		request := words.Line(call.Mask(cmp.Or(strings.TrimSpace(message), "Do the chore once.")), longestMessage)
		under = session.StartRecording(ctx, call.Session, request+" (qz records your steps, but no password.)",
			func(done browser.Recording) any { return journalRecording(call, done) })
	}
	if !wait.IsClosed(under.Ended) {
		stop := tellOfPages(call, under)
		err := call.Consent(ctx, under.Request)
		stop()
		verdict, _ := call.Session.VerdictOn(under.ApprovalID)
		if fault.Is(err, fault.ApprovalRequired) {
			return nil, errStillRecording(under.ApprovalID)
		} else if err != nil && verdict != policy.Denied {
			return nil, err
		}
		if err := wait.Until(ctx, under.Ended); err != nil {
			return nil, err
		}
	}
	session.ForgetRecording(call.Session, under)
	return resultOfRecording(under)
}

// getReadyToRecord makes sure that the person has a tab to work in.
func getReadyToRecord(ctx context.Context, call *catalog.Call) (err error) {
	if call.Session.Task() != nil || call.Nested() {
		return invalid("a script or a task cannot record, and nor can a session in which a task is at work.")
	}
	tab := call.Session.LatestTab()
	isNew := tab == nil
	if isNew {
		if tab, err = call.Session.Open(ctx); err != nil {
			return err
		}
	}
	switch {
	case browser.HasWindow(tab):
		tab.Show(ctx)
	case call.Session.Options().NeedsWindow:
		return fault.New(fault.BrowserUnavailable, "the shared browser has no window: another client started it headless.").
			Advise("Run `qz stop` first, or record with --isolated.")
	case isNew:
		_ = tab.Close(ctx) // A blank tab that stays is harmless.
		return invalid("this browser has no window, and the panel has no address bar.").
			Advise("Open the first page with tabs, and then record.")
	}
	return nil
}

// tellOfPages shows that the recording follows the person, until `stop` is called.
func tellOfPages(call *catalog.Call, under *session.Recording) (stop func()) {
	update := catalog.Update{Waiting: fault.Unanswered, Action: under.Request.What}
	update.Text = "recording the person: qz approve " + under.ApprovalID
	call.Update(update)
	stopped := make(chan struct{})
	var telling sync.WaitGroup
	telling.Go(func() {
		for {
			select {
			case address := <-under.Pages:
				update.Text, update.IsRecording = "recording in "+words.Clip(address, 200), true
				call.Update(update)
			case <-stopped:
				return
			}
		}
	})
	return func() {
		close(stopped)
		telling.Wait()
	}
}

func errStillRecording(id string) error {
	return fault.New(fault.ApprovalRequired, "qz is recording, and the person has not finished yet.").
		Because(fault.Unanswered).
		TellPerson("qz is recording, and you have not finished yet.").
		Advise("Ask them to do it in the browser's window or in `qz panel`, and then to press Done there, close the "+
			"window or run `qz approve %s`. Make this call again: with timeout, it waits for them.", id)
}

func resultOfRecording(ended *session.Recording) (catalog.Outcome, error) {
	result, isKept := ended.Result.(recording.Result)
	if !isKept {
		return nil, fault.New(fault.Aborted, "the person has called the recording off, and no step was kept.").
			Advise("Ask them how to go on.")
	}
	if !result.HasAction {
		failure := fault.New(fault.InvalidArguments,
			"the recording has no action: nothing was clicked, typed or chosen in a page. There is nothing to save.")
		return nil, failure.Show(result.Warnings...)
	}
	if ended.TimedOut {
		result.Warnings = append(result.Warnings,
			fmt.Sprintf("The recording ended by itself after %.0f minutes.", session.LongestRecording.Minutes()))
	}
	return recordResult{result}, nil
}

type recordResult struct{ recording.Result }

func (r recordResult) Text() catalog.Text {
	lines := r.Lines()
	if more := len(lines) - shownRecordedSteps; more > 0 {
		lines = append(lines[:shownRecordedSteps], "… "+words.Count(more, "more step"))
	}
	next := fmt.Sprintf("To keep it: save_skill with since=%d, and params for the values that will differ.", r.Since)
	if r.Check == 0 {
		next = "The last action left no sign that qz could check; add one with expect. " + next
	}
	return catalog.Text{
		Lead: fmt.Sprintf("Recorded %s.", words.Count(len(r.Steps), "step")),
		Page: strings.Join(lines, "\n"),
		Tail: strings.Join(append(r.Warnings, next), "\n"),
	}
}
