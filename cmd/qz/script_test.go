package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"qz/internal/dev/rig"
)

func (c *computer) sandboxes() []process {
	return slices.DeleteFunc(c.family(), func(p process) bool { return !strings.HasSuffix(p.command, "script-sandbox") })
}

func TestScriptAlwaysPrintsItsOutcome(t *testing.T) {
	t.Parallel()
	c := newComputer(t)
	c.write("shot.js", "\uFEFF#!/usr/bin/env qz script\r\n"+
		"const page = await qz.openTab(args.site);\r\nreturn page.screenshot()")
	var outcome struct{ Result struct{ Path string } }
	args := fmt.Sprintf(`{"site": %q}`, c.site.URL)
	printed := c.want(0, []string{"script", "--args", args, "shot.js"}, `{"ok":true,`)
	if err := json.Unmarshal([]byte(printed.stdout), &outcome); err != nil {
		t.Fatal(err)
	}
	if picture, err := os.ReadFile(outcome.Result.Path); !strings.HasPrefix(string(picture), "\xFF\xD8") {
		t.Errorf("%s is no picture: %v", outcome.Result.Path, err)
	}
	if !rig.Eventually(func() bool { return len(c.status().Sessions) == 0 }) {
		t.Error("the script's own session outlived it")
	}
	c.want(1, []string{"script", c.write("throws.js", "trace('one')\nthrow new Error('mine')")},
		`"code":"SCRIPT_EVALUATION_FAILED"`, `"line":2},"trace":["one"]}`)
	c.want(0, []string{"script", c.write("long.js", "return 'x'.repeat(50000)")},
		`"truncated":true,"totalChars":50002,"limitChars":48000`)
	c.want(1, []string{"script", "--session", "s99", "long.js"}, `{"ok":false,"result":{"code":"SESSION_NOT_FOUND"`)
	c.want(2, []string{"script", "missing.js"}, `{"ok":false,`, "missing.js")
	c.want(2, []string{"script", "--args", "{", "long.js"}, "--args must be JSON")
	c.want(0, []string{"script", "--types"}, "declare const qz")
}

const pressesForever = `const page = await qz.openTab(args.site); await page.locator({name: "Press"}).click();
	await page.locator({name: "Never"}).click({timeout: 500})`

func TestAnInterruptedScriptStopsWithItsCalls(t *testing.T) {
	t.Parallel()
	c := newComputer(t)
	id := strings.Fields(c.want(0, []string{"session", "create", "--title", "Kept"}).stdout)[2]
	args := fmt.Sprintf(`{"site": %q}`, c.site.URL)
	running := c.command("script", "--session", id, "--args", args, c.write("forever.js", pressesForever))
	var printed strings.Builder
	running.Stdout = &printed
	if err := running.Start(); err != nil {
		t.Fatal(err)
	}
	c.site.Saw(t, `"pressed"`)
	children := c.sandboxes()
	if len(children) != 1 || strings.Contains(environmentOf(t, children[0].id), "HOME=") {
		t.Fatalf("want one child with no environment, got %v", children)
	}
	_ = running.Process.Signal(os.Interrupt)
	_ = running.Wait()
	if running.ProcessState.ExitCode() != exitInterrupted || !strings.Contains(printed.String(), "OPERATION_ABORTED") {
		t.Errorf("it exited with %d and printed %s", running.ProcessState.ExitCode(), printed.String())
	}
	awaitEnd(t, children)
	// The tab's queue is free again.
	c.want(0, []string{"call", "read", "--session", id, `{"timeout": 10}`}, "Done")
}

func TestAScriptOverMCP(t *testing.T) {
	t.Parallel()
	c := newComputer(t)
	messages := make(chan string, 100)
	mcpClient := sdk.NewClient(&sdk.Implementation{Name: "test"}, &sdk.ClientOptions{
		ProgressNotificationHandler: func(_ context.Context, r *sdk.ProgressNotificationClientRequest) {
			messages <- r.Params.Message
		},
	})
	session, err := mcpClient.Connect(t.Context(), c.stdio(), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	run := func(ctx context.Context, code string) (*sdk.CallToolResult, error) {
		return session.CallTool(ctx, &sdk.CallToolParams{
			Meta:      sdk.Meta{"progressToken": "p"},
			Name:      "script",
			Arguments: map[string]any{"code": code, "args": map[string]any{"site": c.site.URL}},
		})
	}
	result, err := run(t.Context(), `const page = await qz.openTab(args.site); await page.screenshot();
		return {kept: await page.screenshot({format: "png"})}`)
	if err != nil || len(result.Content) != 2 || result.Content[1].(*sdk.ImageContent).MIMEType != "image/png" {
		t.Fatalf("want the text and one PNG, got %+v, %v", result, err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	const endless = `for (;;) { trace("still going"); for (const end = Date.now() + 100; Date.now() < end;); }`
	go run(ctx, endless) //nolint:errcheck // It is cancelled.
	if !rig.Eventually(func() bool { return len(messages) > 0 && <-messages == "still going" }) {
		t.Error("the trace never came as progress")
	}
	children := c.sandboxes()
	cancel()
	awaitEnd(t, children)
	if len(children) != 1 {
		t.Errorf("the script ran in %v", children)
	}
}

func TestAcknowledgedRowsSurviveAKilledDaemon(t *testing.T) {
	t.Parallel()
	c := newComputer(t)
	agent := c.connect()
	// The script's process never ends by itself, and must not outlive the daemon either.
	const code = `for (let n = 0; n < 3; n++) await qz.call('data_store', {action: 'insert', table: 'busy', rows: [{n}]});
		for (;;);`
	go agent.call("script", `{"code": %q}`, code)
	rig.Eventually(func() bool { return strings.Contains(c.run("data", "list").stdout, "busy: 3 rows") })
	family := c.family()
	agent.call("data_store", `{"action": "insert", "table": "kept", "rows": [{"id": "007", "who": "Zoë"}]}`).OK()
	kill(t, family[0])
	awaitEnd(t, family)
	got := c.want(0, []string{"data", "export", "kept"}, "xlsx keeps them").stdout
	if got != "\uFEFFid,who\n007,Zoë\n" {
		t.Errorf("the table holds %q", got)
	}
}

func TestDataCommands(t *testing.T) {
	t.Parallel()
	c := newComputer(t)
	outside := filepath.Join(t.TempDir(), "rows.csv")
	if err := os.WriteFile(outside, []byte("id;n\n1;5\n2;30\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	c.want(0, []string{"data", "import", "rows", outside}, "2 rows added")
	c.want(0, []string{"data", "export", "rows", "rows.xlsx", "--where", `{"n": {"gt": 9}}`}, "Saved 1 row in rows.xlsx")
	c.want(1, []string{"data", "export", "rows", "rows.xlsx"}, "--force")
	c.want(2, []string{"data", "export", "rows", "other.xlsx", "--format", "csv"}, "does not fit")
	c.want(0, []string{"data", "import", "copy", "rows.xlsx"})
	c.want(0, []string{"data", "export", "copy", "--format", "json", "--json"}, `{"ok":true,"result":[{"id":2,"n":30}]}`)
	c.want(1, []string{"data", "export", "none", "none.csv"}, "TABLE_NOT_FOUND", "copy, rows")
	c.want(1, []string{"data", "import", "rows", "missing.csv"}, "missing.csv")
	c.want(0, []string{"data", "drop", "copy"})
	c.want(2, []string{"data", "remove"})
	if left, _ := os.ReadDir(c.work); len(left) != 1 {
		t.Errorf("the folder holds %v", left)
	}
}

func TestANamedSessionOutlivesItsCreatorAndKeepsItsLimits(t *testing.T) {
	t.Parallel()
	c := newComputer(t, "QZ_IDLE=0.2")
	var created struct{ Result struct{ SessionID string } }
	printed := c.want(0, []string{"session", "create", "--title", "Logins", "--json"})
	if err := json.Unmarshal([]byte(printed.stdout), &created); err != nil {
		t.Fatal(err)
	}
	id := created.Result.SessionID
	// A session with neither a name nor a tab expires, and the named one is still there then.
	c.want(0, []string{"call", "tabs"})
	rig.Eventually(func() bool { return len(c.status().Sessions) < 2 })
	c.want(0, []string{"call", "tabs", "--session", id, fmt.Sprintf(`{"url": %q}`, c.site.URL)})
	c.want(0, []string{"session", "show", id}, `"Logins": lasting profile, 1 tab`, "1. tabs")

	narrow := c.connect("--isolated")
	narrow.call("session", `{"action": "list"}`).OK().Lacks("Logins")
	narrow.call("read", `{"session": %q}`, id).Fails("SESSION_NOT_FOUND")
	narrow.call("script", `{"code": "await qz.call('read', {session: 'Logins'})"}`).Fails("SESSION_NOT_FOUND")
	narrow.call("session", `{"action": "create", "isolated": false}`).OK("isolated profile")
	c.connect().call("read", `{"session": %q}`, id).OK("Press")

	c.want(0, []string{"session", "close", id}, "1 tab")
	c.want(1, []string{"session", "show", id}, "SESSION_NOT_FOUND")
}
