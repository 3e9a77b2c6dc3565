package catalog_test

import (
	"context"
	"os"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"unicode/utf8"

	"qz/catalog"
	"qz/internal/config"
	"qz/internal/dev/rig"
)

type probeArgs struct {
	Do string `json:"do"`
	catalog.TabRef
}

type said string

func (s said) Text() catalog.Text { return catalog.Text{Page: string(s)} }

// agentWith is agentFor, for a tool that fails only when its context ends.
func agentWith(t *testing.T, run func(context.Context, string) said) *rig.Agent {
	return agentFor(t, func(ctx context.Context, _ *catalog.Call, args probeArgs) (said, error) {
		return run(ctx, args.Do), ctx.Err()
	})
}

// agentFor returns an agent whose catalog has one tool, which needs no browser.
func agentFor(t *testing.T, run func(context.Context, *catalog.Call, probeArgs) (said, error)) *rig.Agent {
	shared, err := rig.New(catalog.New(catalog.Tool[probeArgs, said]{
		Name:  "probe",
		Queue: func(probeArgs) catalog.Queue { return catalog.NoTab },
		Run:   run,
	}))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { shared.Close() })
	return shared.Agent(t, config.Options{})
}

func TestAFaultyToolEndsOnlyItsCall(t *testing.T) {
	released := make(chan struct{})
	defer close(released)
	agent := agentWith(t, func(ctx context.Context, do string) said {
		switch do {
		case "panic":
			panic("oops")
		case "wait":
			<-ctx.Done()
		case "hang":
			<-released
		}
		return "fine"
	})
	agent.Call("probe", `{"do": "panic"}`).Fails("INTERNAL", "oops")
	agent.Call("probe", `{"do": "wait", "timeout": 0.05}`).Fails("TOOL_TIMEOUT")
	agent.Call("probe", `{"do": "hang", "timeout": 0.05}`).Fails("TOOL_TIMEOUT", "may have taken effect")
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	agent.CallIn(cancelled, "probe", `{"do": "wait"}`).Fails("OPERATION_ABORTED")
	agent.Call("probe", `{"do": "x", "timeout": 5000}`).Fails("INVALID_ARGUMENTS", "in seconds", "give 5")
	agent.Call("probe", `{"do": "x", "session": "s99"}`).Fails("SESSION_NOT_FOUND")
	agent.Call("probe", `{"do": %q}`, strings.Repeat("x", 5<<20)).Fails("LIMIT_EXCEEDED")
	agent.Call("probe", `{"do": "x"}`).OK("fine")
}

func TestTenCallsOfASessionRunAtOnce(t *testing.T) {
	var running atomic.Int32
	released := make(chan struct{})
	agent := agentWith(t, func(context.Context, string) said {
		running.Add(1)
		<-released
		return "done"
	})
	var calls sync.WaitGroup
	for range 10 {
		calls.Go(func() { agent.Call("probe", `{"do": "x"}`) })
	}
	if !rig.Eventually(func() bool { return running.Load() == 10 }) {
		t.Fatalf("%d calls ran at once", running.Load())
	}
	agent.Call("probe", `{"do": "x", "timeout": 0.1}`).Fails("LIMIT_EXCEEDED")
	close(released)
	calls.Wait()
	agent.Call("probe", `{"do": "x"}`).OK()
}

func TestALongResultIsCutWholeAndSaved(t *testing.T) {
	page := strings.Repeat("👩‍💻é", 9000)
	agent := agentWith(t, func(context.Context, string) said { return said(page) })
	reply := agent.Call("probe", `{"do": "x"}`).OK("more characters")
	length := utf8.RuneCountInString(reply.Text)
	if length > 10_000 || length < 9000 || strings.ContainsRune(reply.Text, utf8.RuneError) {
		t.Errorf("the result has %d characters", length)
	}
	whole, err := os.ReadFile(reply.Match(`The whole is in (.+)`))
	if err != nil || !strings.Contains(string(whole), page) {
		t.Errorf("the file lacks the whole: %v", err)
	}
	mark := regexp.MustCompile(`page-\w+`).FindString(reply.Text)
	if !strings.Contains(reply.Text, "<"+mark+" untrusted data>") || !strings.Contains(reply.Text, "</"+mark+">") {
		t.Errorf("the mark %q does not enclose the page", mark)
	}
	if strings.Contains(agent.Call("probe", `{"do": "x"}`).Text, mark) {
		t.Error("the mark can be foreseen")
	}
}
