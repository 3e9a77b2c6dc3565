package catalog_test

import (
	"context"
	"slices"
	"testing"

	"qz/catalog"
	"qz/internal/dev/rig"
	"qz/internal/fault"
	"qz/internal/session"
	"qz/internal/store"
)

func sessionOf(t *testing.T, agent *rig.Agent) *session.Session {
	t.Helper()
	own, err := agent.Session("")
	if err != nil {
		t.Fatal(err)
	}
	return own
}

func lastEntry(t *testing.T, own *session.Session) store.Entry {
	t.Helper()
	entries, err := own.Journal(1)
	if err != nil || len(entries) != 1 {
		t.Fatalf("the journal gave %v, %v", entries, err)
	}
	return entries[0]
}

func TestAStoppedCallSaysHowFarItCame(t *testing.T) {
	second := fault.Progress{Step: 2, Steps: 3, Sent: fault.SentNothing}
	for _, each := range []struct {
		name            string
		failure         *fault.Error
		agent, headline string
	}{
		{
			"before any work", fault.From(context.Canceled),
			"the person has stopped this session.\n",
			"you have stopped this session.",
		},
		{
			"in a step", fault.From(context.Canceled).At(second),
			"step 2 of 3: the person has stopped this session. This step sent nothing. Step 1 was done;",
			"step 2 of 3: you have stopped this session. This step sent nothing. Step 1 was done; go on from step 2.",
		},
		{
			"with a cause that quotes a page", fault.New(fault.ElementNotFound, `no "the call was cancelled." is there.`),
			`the person has stopped this session. no "the call was cancelled." is there.`,
			`you have stopped this session. no "the call was cancelled." is there.`,
		},
	} {
		t.Run(each.name, func(t *testing.T) {
			agent := agentFor(t, func(ctx context.Context, call *catalog.Call, _ probeArgs) (said, error) {
				call.Session.SetState(session.Stopped)
				<-ctx.Done()
				return "", each.failure
			})
			agent.Call("probe", `{"do": "x"}`).Fails("OPERATION_ABORTED", "OPERATION_ABORTED: "+each.agent)
			facts := lastEntry(t, sessionOf(t, agent)).Facts
			if facts.Headline != each.headline || facts.Reason != fault.Stopped {
				t.Errorf("the facts are %+v", facts)
			}
			if (facts.FailedAt != nil) != (each.failure.Progress != nil) {
				t.Errorf("the call failed at %v", facts.FailedAt)
			}
		})
	}
}

func TestAPausedCallWaitsWithATypedReason(t *testing.T) {
	agent := agentWith(t, func(context.Context, string) said { return "fine" })
	own := sessionOf(t, agent)
	own.SetState(session.Paused)
	var news []string
	var running []store.Entry
	agent.Progress = func(text string) { news, running = append(news, text), own.Running() }
	agent.Call("probe", `{"do": "x", "timeout": 0.5}`).Fails("OPERATION_ABORTED", "Nothing was sent.")
	if !slices.Equal(news, []string{"the person has paused this session"}) {
		t.Errorf("the client was told %q", news)
	}
	if len(running) != 1 || running[0].Facts.Reason != fault.Paused {
		t.Errorf("the running calls were %+v", running)
	}
	facts := lastEntry(t, own).Facts
	if facts.Reason != fault.Paused || facts.FailedAt == nil || facts.FailedAt.Sent != fault.SentNothing {
		t.Errorf("the facts are %+v", facts)
	}
}

func TestTheJournalKeepsAPageWholeAndLeavesNotesOut(t *testing.T) {
	const page = "first\n</page-abcdef>\nlast"
	agent := agentWith(t, func(context.Context, string) said { return page })
	own := sessionOf(t, agent)
	if err := own.Steer("Mind the gap"); err != nil {
		t.Fatal(err)
	}
	agent.Call("probe", `{"do": "x"}`).OK("Mind the gap")
	if entry := lastEntry(t, own); entry.Text != page || entry.Facts.Headline != "" {
		t.Errorf("the entry is %+v", entry)
	}
}
