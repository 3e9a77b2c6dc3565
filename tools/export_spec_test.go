package tools

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"qz/internal/config"
	"qz/internal/dev/rig"
	"qz/policy"
)

func exportSite(t *testing.T) *rig.Site {
	t.Helper()
	archive, err := txtar.ParseFile("../testdata/export.txtar")
	if err != nil {
		t.Fatal(err)
	}
	files := map[string]string{}
	for _, file := range archive.Files {
		files[file.Name] = string(file.Data)
	}
	return rig.NewSite(t, files)
}

// exportSpec exports an agent's session into a folder, and returns the result and the code.
func exportSpec(t *testing.T, agent *rig.Agent, folder, name string) (rig.Reply, string) {
	t.Helper()
	path := filepath.Join(folder, name+".spec.ts")
	reply := agent.Call("session", `{"action": "export", "file": %q}`, path).OK("Saved a Playwright test")
	code, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Logf("%s\n%s", reply.Text, code)
	return reply, string(code)
}

func TestAnExportedTestDoesWhatTheSessionDid(t *testing.T) {
	t.Parallel()
	site, folder := exportSite(t), t.TempDir()
	if err := os.WriteFile(filepath.Join(folder, "invoice.txt"), []byte("due"), 0o600); err != nil {
		t.Fatal(err)
	}
	agent := shared.Agent(t, config.Options{Isolated: true, Out: folder, Files: folder})
	view := agent.Call("tabs", `{"url": %q, "alias": "shop"}`, site.URL).OK()
	agent.Call("locate", `{"steps": [{"name": "Customer", "action": "fill", "value": "Ada Byron"},
		{"name": "Remark", "action": "type", "value": "by noon"},
		{"name": "Password", "action": "fill", "value": "correct horse"},
		{"name": "Size", "action": "select", "value": "Large"}, {"name": "Gift wrap", "action": "check"},
		{"name": "Invoice", "action": "upload", "files": [%q]}, {"name": "Save", "action": "click"}]}`,
		filepath.Join(folder, "invoice.txt")).OK()
	agent.Call("expect", `{"text": "Order for Ada Byron"}`).OK()
	agent.Call("expect", `{"name": "Size", "value": "Large"}`).OK()
	agent.Call("expect", `{"name": "Remark", "value": "by noon"}`).OK()
	agent.Call("expect", `{"name": "Gift wrap", "state": "checked"}`).OK()
	agent.Call("locate", `{"name": "Delete", "row": "Order 7", "action": "click"}`).OK("Sure?")
	agent.Call("dialog", `{"action": "accept"}`).OK()
	agent.Call("expect", `{"name": "Delete", "count": 2}`).OK()
	agent.Call("expect", `{"target": "css:td:first-child", "items": ["Order 7 copy", "Order 8"]}`).OK()
	agent.Call("locate", `{"steps": [{"name": "Buy", "row": "Desk", "action": "click"},
		{"text": "process.exit", "action": "click"}, {"target": %q, "action": "click"},
		{"name": "Colour", "action": "select", "value": "Red"}, {"name": "More", "action": "expand"},
		{"name": "Ask", "action": "click"}, {"name": "Confirm", "action": "click"},
		{"name": "Accept cookies", "action": "click", "optional": true},
		{"name": "Pay", "action": "click"}]}`, view.Handle("trash")).OK()
	agent.Call("expect", `{"text": "Paid"}`).OK()
	agent.Call("expect", `{"name": "Pay", "state": "hidden"}`).OK()
	agent.Call("expect", `{"name": "More", "state": "expanded"}`).OK()
	agent.Call("locate", `{"name": "Download", "action": "click"}`).OK("orders.txt")
	agent.Call("locate", `{"name": "Rename", "action": "click"}`).OK("Name?")
	agent.Call("dialog", `{"action": "accept", "value": "Spring sale"}`).OK("Done")
	agent.Call("dialog", `{"action": "accept"}`).OK()
	popup := agent.Call("locate", `{"name": "Help", "action": "click"}`).OK().Match(`new tab: (t\d+)`)
	agent.Call("locate", `{"tab": %q, "name": "Thanks", "action": "click"}`, popup).OK()
	agent.Call("expect", `{"tab": %q, "url": "/popup.html", "noErrors": true}`, popup).OK()
	later := []string{
		`"deleted 7"`, `"desk"`, `"div"`, `"icon"`, `"Red"`, `"details"`, `"in dialog"`, `"paid"`,
		`"Spring sale"`, `"helped"`,
	}
	site.Saw(t, append([]string{`["Ada Byron","by noon","correct horse","l","on","invoice.txt"]`}, later...)...)

	reply, code := exportSpec(t, agent, folder, "a-order")
	reply.Has("E2E_PASSWORD").Lacks("notTranslated", "correct horse")
	if strings.Contains(code, "correct horse") || !strings.Contains(code, `getByRole("button", { name: "Save"`) {
		t.Errorf("the test holds the password, or no role")
	}

	agent = shared.Agent(t, config.Options{Isolated: true, Out: folder})
	agent.Call("mock", `{"url": "/api", "body": "{\"left\": 3}"}`).OK()
	agent.Call("mock", `{"url": "*/api", "method": "GET", "status": 503, "body": "busy", "times": 1}`).OK()
	agent.Call("mock", `{"url": "*/api", "status": 404, "body": "gone", "times": 1}`).OK()
	agent.Call("tabs", `{"url": "%s/scene.html"}`, site.URL).OK()
	agent.Call("emulate", `{"device": "mobile", "locale": "de-DE", "timezone": "Asia/Tokyo", "time": "2031-05-01",
		"colorScheme": "dark"}`).OK()
	for _, answer := range []string{"503 busy", "404 gone", `200 {"left": 3}`, "200 {}"} {
		if answer == "200 {}" {
			agent.Call("mock", `{"action": "clear", "url": "/api"}`).OK()
		}
		agent.Call("locate", `{"name": "Load", "action": "click"}`).OK()
		agent.Call("expect", `{"role": "status", "value": %q}`, answer).OK()
	}
	agent.Call("evaluate", `{"code": "(args) => { document.title = args.title; return hit(document.title) }",
		"args": {"title": "Set by code"}}`).OK()
	agent.Call("locate", `{"name": "Report", "action": "click"}`).OK()
	scene := []string{`"Set by code"`, `[412,"de-DE","Asia/Tokyo",2031,true]`}
	site.Saw(t, scene...)
	exportSpec(t, agent, folder, "b-scene")

	if output, err := rig.RunPlaywright(t, folder, "E2E_PASSWORD=from the variable", "E2E_CUSTOMER=Grace"); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	first := `["Grace","by noon","from the variable","l","on","invoice.txt"]`
	site.Saw(t, append(append([]string{first}, later...), scene...)...)
}

func TestAnExportedTestFailsWhenThePageIsBroken(t *testing.T) {
	t.Parallel()
	site, folder := exportSite(t), t.TempDir()
	for _, fault := range []string{"none", "count", "late", "crash"} {
		agent := shared.Agent(t, config.Options{Isolated: true, Out: folder})
		agent.Call("tabs", `{"url": "%s/count.html?fault=%s"}`, site.URL, fault).OK()
		agent.Call("locate", `{"name": "Add", "action": "click"}`).OK()
		agent.Call("expect", `{"text": "1 items"}`).OK()
		agent.Call("expect", `{"text": "Out of stock", "state": "hidden", "noErrors": true}`).OK()
		exportSpec(t, agent, folder, fault)
		agent.Leave()
	}

	agent := shared.Agent(t, config.Options{
		Out: folder, Keys: []policy.Key{{Name: "SHOP_TOKEN", Value: "tok-4711-secret"}},
		Reach: policy.Reach{Sites: []string{site.URL}, AllowLoopback: true},
	})
	agent.Call("tabs", `{"url": "%s/sign-in.html"}`, site.URL).OK()
	agent.Call("locate", `{"name": "Token", "action": "fill", "secret": "SHOP_TOKEN", "submit": true}`).OK()
	site.Saw(t, "15")
	agent.Call("screenshot", `{}`).OK()
	agent.Call("locate", `{"x": 300, "y": 60, "action": "click"}`).OK()
	reply, code := exportSpec(t, agent, folder, "pixel")
	reply.Has("It fails until you write 1 step by hand", "Step 4 aims at a pixel", "SHOP_TOKEN", "checks nothing")
	if strings.Contains(code, "tok-4711") {
		t.Errorf("the test holds the secret")
	}

	output, err := rig.RunPlaywright(t, folder, "BASE_URL="+site.OtherURL, "SHOP_TOKEN=abc", "EXPECT_TIMEOUT=2000")
	for _, want := range []string{
		"4 failed", "1 passed", "toBeVisible", "toHaveCount", "Error: planted", "Not translated: Step 4 aims at a pixel",
	} {
		if err == nil || !strings.Contains(output, want) {
			t.Fatalf("%v, and no %q in:\n%s", err, want, output)
		}
	}
	site.Saw(t, "3")
}

func TestExportRefusesWhatItCannotWrite(t *testing.T) {
	t.Parallel()
	agent := shared.Agent(t, config.Options{Isolated: true})
	for args, cause := range map[string]string{
		`"format": "playwright"`:                  "opened no page",
		`"format": "playwright", "file": "a.txt"`: ".spec.ts",
		`"format": "video", "file": "a.spec.ts"`:  "does not fit",
		`"file": "demo.mp4"`:                      ".webm",
		`"file": "demo.webm"`:                     "not filmed",
		`"format": "video"`:                       "no picture",
		`"format": "video", "video": true`:        "action=create",
	} {
		agent.Call("session", `{"action": "export", %s}`, args).Fails("INVALID_ARGUMENTS", cause)
	}
}
