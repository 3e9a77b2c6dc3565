package main

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"qz/internal/dev/rig"
	"qz/tools"
)

const initialize = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":` +
	`{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}`

// With no model configured, task is not listed.
var listedTools = len(tools.Catalog().Specs()) - 1

func TestGoClientOnOldestAndNewestProtocol(t *testing.T) {
	t.Parallel()
	c := sharedComputer(t)
	endpoint := c.serveHTTP()
	for _, protocol := range []string{"2024-11-05", "2026-07-28"} {
		for name, transport := range map[string]sdk.Transport{"stdio": c.stdio(), "http": c.overHTTP(endpoint)} {
			t.Run(protocol+" "+name, func(t *testing.T) {
				root := t.TempDir()
				agent := connect(t, transport, protocol, &sdk.Root{URI: "file://" + root})
				got := agent.InitializeResult()
				if got.ProtocolVersion != protocol || got.Instructions == "" || len(got.Instructions) > 2048 {
					t.Fatalf("the handshake gave %+v", got)
				}
				listed, err := agent.ListTools(t.Context(), nil)
				if err != nil || len(listed.Tools) != listedTools || listed.Tools[0].Name != "tabs" {
					t.Fatalf("tools: %v, %v", listed, err)
				}
				agent.call("tabs", `{"url": %q}`, c.site.URL).OK(`button "Press"`)
				agent.call("locate", `{"name": "Press", "action": "click"}`).OK("Done")
				c.site.Saw(t, `"pressed"`)
				// The client's root is the workspace.
				agent.call("screenshot", `{}`).OK(root + "/.qz/out/")
				agent.call("tabs", `{"action": "close"}`).OK()
			})
		}
	}
}

func TestTypeScriptClient(t *testing.T) {
	t.Parallel()
	c := sharedComputer(t)
	for kind, server := range map[string]string{"stdio": program, "http": c.serveHTTP()} {
		t.Run(kind, func(t *testing.T) {
			script := rig.Node(t, "client.js", c.site.URL, kind, server)
			script.Dir, script.Env = c.work, c.environment()
			printed, err := script.CombinedOutput()
			var saw struct {
				Tools, Progress int
				Click, Image    string
				Failed          bool
			}
			if err != nil || json.Unmarshal(printed, &saw) != nil {
				t.Fatalf("%v: %s", err, printed)
			}
			clicked := strings.Contains(saw.Click, "Done")
			if saw.Tools != listedTools || !clicked || saw.Image != "image/jpeg" || !saw.Failed || saw.Progress == 0 {
				t.Fatalf("the client saw %+v", saw)
			}
			c.site.Saw(t, `"pressed"`)
		})
	}
}

func TestHTTPRefusesStrangers(t *testing.T) {
	t.Parallel()
	c := sharedComputer(t)
	endpoint := c.serveHTTP()
	bearer := "Bearer " + c.token
	for _, each := range []struct {
		name, authorization, host, origin string
		status                            int
	}{
		{"the token", bearer, "", "", 200},
		{"no token", "", "", "", 401},
		{"another token", bearer[:len(bearer)-1], "", "", 401},
		{"a rebound name", bearer, "rebound.test", "", 403},
		{"a web page", bearer, "", "https://page.test", 403},
		{"a page on another local port", bearer, "", c.site.URL, 403},
	} {
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, endpoint, strings.NewReader(initialize))
		request.Host = each.host
		request.Header = http.Header{
			"Authorization": {each.authorization}, "Origin": {each.origin},
			"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"},
		}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		response.Body.Close()
		if response.StatusCode != each.status {
			t.Errorf("%s: status %d, want %d", each.name, response.StatusCode, each.status)
		}
	}

	// A client that reconnects for every call keeps its tabs, and cannot open qz itself.
	first := connect(t, c.overHTTP(endpoint), "2025-06-18")
	first.call("tabs", `{"url": %q}`, c.site.URL).OK()
	first.Close()
	second := connect(t, c.overHTTP(endpoint), "2025-06-18")
	second.call("read", `{}`).OK("Press")
	second.call("tabs", `{"url": %q}`, endpoint).Fails("SECURITY_GUARDRAIL_BLOCKED", "qz's own ports")
}

func TestGarbageOnStdinIsAnswered(t *testing.T) {
	t.Parallel()
	server := sharedComputer(t).command("mcp")
	stdin, _ := server.StdinPipe()
	stdout, _ := server.StdoutPipe()
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	replies := bufio.NewReader(stdout)
	oversized := `{"jsonrpc":"2.0","id":8,"method":"ping","params":{"a":"` + strings.Repeat("x", 9<<20) + `"}}`
	const strayReply = `{"jsonrpc":"2.0","id":99,"result":{}}` + "\n"
	for _, each := range []struct{ sent, want string }{
		{"garbage", `"code":-32700`},
		{"\xff\xfe{", `"code":-32700`},
		{`[]`, `"code":-32600`},
		{`42`, `"code":-32600`},
		{`{"id":7,"method":"ping"}`, `"id":7`},
		{oversized, `over 8 MiB"},"id":8`},
		{"\r\n\n" + initialize + "\r", `"serverInfo"`},
		{`{"jsonrpc":"2.0","id":2,"method":"no/such"}`, `"error"`},
		{`{"jsonrpc":"2.0","id":3,"method":"tools/call","params":{"name":"nothing"}}`, `nothing`},
		{`{"jsonrpc":"2.0","id":4,"method":"tools/call"}`, `"error"`},
		{`{"jsonrpc":"2.0","id":5,"method":"tools/call","params":{"name":"find","arguments":[1]}}`, `INVALID_ARGUMENTS`},
		{strayReply + `{"jsonrpc":"2.0","id":6,"method":"tools/call","params":{"name":"tabs"}}`, `No tab is open`},
	} {
		go fmt.Fprintln(stdin, each.sent)
		if reply, err := replies.ReadString('\n'); err != nil || !strings.Contains(reply, each.want) {
			t.Fatalf("%.80q was answered %q (%v), want %s", each.sent, reply, err, each.want)
		}
	}
	stdin.Close()
	if rest, _ := io.ReadAll(replies); len(rest) > 0 {
		t.Errorf("stdout also had %q", rest)
	}
	if err := server.Wait(); err != nil {
		t.Errorf("at the end of its input: %v", err)
	}
}

func TestCancellingFreesTheTab(t *testing.T) {
	t.Parallel()
	c := sharedComputer(t)
	agent := c.connect()
	agent.call("tabs", `{"url": %q}`, c.site.URL).OK()
	ctx, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
	defer cancel()
	args := map[string]any{"name": "Done", "action": "click", "timeout": 600}
	if _, err := agent.CallTool(ctx, &sdk.CallToolParams{Name: "locate", Arguments: args}); err == nil {
		t.Fatal("the call was not waiting")
	}
	agent.call("locate", `{"name": "Press", "action": "click"}`).OK()
	agent.call("expect", `{"name": "Done"}`).OK()
	c.site.Saw(t, `"pressed"`)
}
