//go:build unix

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"qz/internal/dev/rig"
)

// countingPage waits for its server in the third click, so that the test can suspend the daemon at a known point.
const countingPage = `<!doctype html><script>var clicks = 0</script><button onclick="if (++clicks == 3) {
	const request = new XMLHttpRequest(); request.open('POST', '/hold', false); request.send() }">More</button>`

const clickMore = `{"name": "More", "action": "click"}`

// givingUp is a daemon, and a named session with the counting page in it.
type givingUp struct {
	*computer
	pid     int
	watcher client
	// held gets a channel in the third click. The click ends when that is closed.
	held chan chan struct{}
}

func newGivingUp(t *testing.T) givingUp {
	c := newComputer(t, "QZ_ISOLATED=true")
	g := givingUp{computer: c, watcher: c.connect(), held: make(chan chan struct{}, 1)}
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/hold" {
			letGo := make(chan struct{})
			g.held <- letGo
			select {
			case <-letGo:
			case <-t.Context().Done():
			}
		}
		_, _ = io.WriteString(w, countingPage)
	}))
	t.Cleanup(site.Close)
	g.watcher.call("session", `{"action": "create", "title": "work"}`).OK()
	g.watcher.call("tabs", `{"session": "work", "url": %q, "timeout": 120}`, site.URL).OK()
	g.pid = c.status().PID
	t.Cleanup(func() { g.signal(syscall.SIGCONT) })
	return g
}

func (g givingUp) signal(signal syscall.Signal) {
	if err := syscall.Kill(g.pid, signal); err != nil {
		g.t.Error(err)
	}
}

// suspendInThirdClick runs `before` during the third click, and then lets that click end with the daemon suspended.
func (g givingUp) suspendInThirdClick(before func()) {
	g.t.Helper()
	if !rig.Eventually(func() bool { return len(g.held) > 0 }) {
		g.t.Fatal("there was no third click")
	}
	before()
	g.signal(syscall.SIGSTOP)
	close(<-g.held)
}

func (g givingUp) awaitCalls(count int) {
	g.t.Helper()
	if !rig.Eventually(func() bool {
		leases, _ := os.ReadDir(filepath.Join(g.home, "run", "calls"))
		return len(leases) == count
	}) {
		g.t.Errorf("there are not %d calls", count)
	}
}

// resume wakes the daemon, and fails the test unless the page has had so many clicks once the tab is free.
func (g givingUp) resume(clicks int) {
	g.t.Helper()
	g.signal(syscall.SIGCONT)
	g.awaitCalls(0)
	g.watcher.call("evaluate", `{"session": "work", "code": "clicks + ' clicks'"}`).OK(fmt.Sprintf(`"%d clicks"`, clicks))
	g.watcher.call("tabs", `{"session": "work", "action": "reload"}`).OK()
}

func manyClicks() string {
	return `{"session": "work", "timeout": 300, "steps": [` + strings.Repeat(clickMore+",", 59) + clickMore + `]}`
}

// callUntil starts a call over MCP. The function that it returns cancels the call.
func (c client) callUntil(tool, args string) (cancel func()) {
	ctx, stop := context.WithCancel(c.t.Context())
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		_, _ = c.CallTool(ctx, &sdk.CallToolParams{Name: tool, Arguments: json.RawMessage(args)})
	}()
	return func() {
		stop()
		<-ended
	}
}

// start runs a command. The function that it returns signals the command, and waits for its end.
func (g givingUp) start(command *exec.Cmd, signal os.Signal) (end func()) {
	if err := command.Start(); err != nil {
		g.t.Fatal(err)
	}
	return func() {
		_ = command.Process.Signal(signal)
		_ = command.Wait()
	}
}

// diesWith is a transport that drops its connections when a context ends, and then sends nothing.
type diesWith struct {
	life context.Context
	next http.RoundTripper
}

func (d diesWith) RoundTrip(r *http.Request) (*http.Response, error) {
	return d.next.RoundTrip(r.WithContext(d.life))
}

func TestACallThatWasGivenUpSendsNothingMore(t *testing.T) {
	t.Parallel()
	g := newGivingUp(t)
	script := g.write("clicks.js", `for (let n = 0; n < 60; n++) await qz.call("locate", `+clickMore+`)`)
	overMCP := func(transport func() sdk.Transport, protocol string) func() func() {
		return func() func() {
			cancel := connect(t, transport(), protocol).callUntil("locate", manyClicks())
			return func() {
				cancel()
				g.awaitCalls(0)
			}
		}
	}
	stdio := func() sdk.Transport { return g.stdio() }
	endpoint := g.serveHTTP()
	overHTTP := func() sdk.Transport { return g.overHTTP(endpoint) }
	for name, begin := range map[string]func() (giveUp func()){
		"MCP cancels":            overMCP(stdio, ""),
		"MCP over HTTP cancels":  overMCP(overHTTP, "2025-06-18"),
		"stateless HTTP cancels": overMCP(overHTTP, "2026-07-28"),
		"qz call is interrupted": func() func() { return g.start(g.command("call", "locate", manyClicks()), os.Interrupt) },
		"qz call is killed":      func() func() { return g.start(g.command("call", "locate", manyClicks()), os.Kill) },
		"qz script is killed":    func() func() { return g.start(g.command("script", "--session=work", script), os.Kill) },
		// In the other cases, the daemon may read the cancellation before its next click, by luck.
		"only the lease ends": func() func() {
			t.Cleanup(g.start(g.command("call", "locate", manyClicks()), os.Kill))
			return func() {
				leases, _ := filepath.Glob(filepath.Join(g.home, "run", "calls", "*"))
				if len(leases) != 1 || os.Remove(leases[0]) != nil {
					t.Errorf("the leases are %v", leases)
				}
			}
		},
		"the HTTP client dies": func() func() {
			ctx, die := context.WithCancel(t.Context())
			mortal := &http.Client{Transport: diesWith{ctx, withToken(g.token)}}
			transport := &sdk.StreamableClientTransport{Endpoint: endpoint, HTTPClient: mortal, MaxRetries: -1}
			cancel := connect(t, transport, "2025-06-18").callUntil("locate", manyClicks())
			return func() {
				die()
				g.awaitCalls(0)
				cancel()
			}
		},
		"the MCP client dies": func() func() {
			server := g.command("mcp")
			stdin, err := server.StdinPipe()
			if err != nil {
				t.Fatal(err)
			}
			t.Cleanup(g.start(server, os.Kill))
			_, _ = io.WriteString(stdin, `{"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": `+
				`{"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}}
				{"jsonrpc": "2.0", "method": "notifications/initialized"}
				{"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": {"name": "locate", "arguments": `+
				manyClicks()+"}}\n")
			return func() {
				stdin.Close()
				g.awaitCalls(0)
			}
		},
	} {
		t.Log(name)
		giveUp := begin()
		g.suspendInThirdClick(func() {})
		giveUp()
		g.resume(3)
	}

	t.Log("one call is queued, and the daemon has not read two more")
	agent := g.connect()
	cancels := []func(){agent.callUntil("locate", manyClicks())}
	g.suspendInThirdClick(func() {
		cancels = append(cancels, agent.callUntil("locate", manyClicks()))
		g.awaitCalls(2)
	})
	// These arguments are more than the socket holds.
	insert := fmt.Sprintf(`{"action": "insert", "table": "late", "rows": [{"pad": %q}]}`, strings.Repeat("x", 1<<20))
	cancels = append(cancels, agent.callUntil("locate", manyClicks()), agent.callUntil("data_store", insert))
	g.awaitCalls(4)
	for _, cancel := range cancels {
		cancel()
	}
	g.awaitCalls(0)
	g.resume(3)
	agent.call("data_store", `{"action": "query", "table": "late"}`).Fails("TABLE_NOT_FOUND")
	g.resume(0)
}
