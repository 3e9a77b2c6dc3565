package rig

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"qz/catalog"
	"qz/internal/config"
	"qz/internal/session"
	"qz/policy"
)

// Agent is one client, with a session and a workspace of its own.
type Agent struct {
	Workspace string
	// Progress, if set, receives the progress messages of calls.
	Progress func(string)

	t      testing.TB
	rig    *Rig
	client *session.Client
}

// Agent returns a headless client that leaves when the test ends.
func (r *Rig) Agent(t testing.TB, options config.Options) *Agent {
	options.Headless = options.Display == nil
	options.Browser = cmp.Or(options.Browser, os.Getenv("QZ_BROWSER"))
	workspace, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	client := &session.Client{Options: options, Directory: workspace}
	agent := &Agent{Workspace: workspace, t: t, rig: r, client: client}
	t.Cleanup(agent.Leave)
	return agent
}

// Leave ends the client's session.
func (a *Agent) Leave() { a.rig.sessions.Leave(context.Background(), a.client) }

// Answer gives the person's verdict on an action that is held for approval.
func (a *Agent) Answer(id string, verdict policy.Verdict) {
	if _, err := a.rig.sessions.Approvals.Answer(id, verdict); err != nil {
		a.t.Error(err)
	}
}

// Session returns the client's session.
func (a *Agent) Session(name string) (*session.Session, error) {
	return a.rig.sessions.Caller(a.client, nil).Session(name)
}

// CallIn runs a tool under a context. It may be called from any goroutine.
func (a *Agent) CallIn(ctx context.Context, tool, args string) Reply {
	began := time.Now()
	request := catalog.Request{Tool: tool, Args: []byte(args), Progress: a.Progress}
	result := a.rig.tools.Call(ctx, a.rig.sessions.Caller(a.client, nil), request)
	if _, isTest := a.t.(*testing.T); isTest {
		a.t.Logf("> %s (%.2f s) %.300s\n%.3500s", tool, time.Since(began).Seconds(), args, result.Text)
	}
	return Reply{result, a.t}
}

// Call runs a tool with JSON arguments, formatted like Sprintf's.
func (a *Agent) Call(tool, args string, values ...any) Reply {
	return a.CallIn(a.t.Context(), tool, fmt.Sprintf(args, values...))
}
