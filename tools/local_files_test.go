package tools

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"qz/internal/config"
	"qz/internal/dev/rig"
	"qz/policy"
)

func writeFile(t *testing.T, path, content string) string {
	t.Helper()
	err := os.MkdirAll(filepath.Dir(path), 0o700)
	if err == nil {
		err = os.WriteFile(path, []byte(content), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func TestALocalPageShowsEditsAndEndsWithItsSession(t *testing.T) {
	t.Parallel()
	agent := shared.Agent(t, config.Options{Isolated: true})
	page := writeFile(t, filepath.Join(agent.Workspace, "site", "index.html"), "<h1>First</h1>")
	for link, target := range map[string]string{"up.txt": "../private.txt", "env.txt": ".env"} {
		writeFile(t, filepath.Join(agent.Workspace, "site", target), "hush")
		if err := os.Symlink(target, filepath.Join(agent.Workspace, "site", link)); err != nil {
			t.Fatal(err)
		}
	}
	port := agent.Call("tabs", `{"url": "./site"}`).OK("First").Match(`localhost:(\d+)`)
	writeFile(t, page, "<h1>Second</h1>")
	agent.Call("tabs", `{"action": "reload"}`).OK("Second")
	const statuses = `Promise.all(['up.txt', 'env.txt'].map(path => fetch(path).then(r => r.status)))`
	agent.Call("evaluate", `{"code": %q}`, statuses).OK("[404,404]")
	agent.Call("tabs", `{"action": "goto", "url": "http://127.0.0.1:%s/"}`, port).OK("403").Lacks("Second")
	agent.Leave()
	if conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", "127.0.0.1:"+port); err == nil {
		conn.Close()
		t.Error("the server outlived its session")
	}
}

func TestReadsAPDFHoweverItComes(t *testing.T) {
	t.Parallel()
	agent, _, _ := open(t, `<h1>Alpha report</h1><h2 style="break-before: page">Beta appendix</h2>`)
	path := agent.Call("screenshot", `{"format": "pdf"}`).OK().Match(`Saved (\S+)`)
	file, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch _, err := r.Cookie("who"); {
		case err != nil || r.URL.Path == "/" || r.URL.Path == "/favicon.ico":
			http.SetCookie(w, &http.Cookie{Name: "who", Value: "ada", HttpOnly: true})
			fmt.Fprint(w, `<!DOCTYPE html><form method="post" action="/print"><button>Print</button></form>`)
			return
		case r.URL.Path == "/attachment":
			w.Header().Set("Content-Disposition", "attachment; filename=report.pdf")
		}
		requests.Add(1)
		w.Header().Set("Cache-Control", "no-store")
		_, _ = w.Write(file)
	}))
	defer server.Close()

	agent.Call("tabs", `{"action": "goto", "url": %q}`, path).OK("a PDF: read gives its text").Lacks("chrome")
	next := agent.Call("read", `{"limit": 40}`).OK("--- page 1 of 2 ---\nAlpha report").Match(`offset=(\d+)`)
	agent.Call("read", `{"offset": %s}`, next).OK("--- page 2 of 2 ---\nBeta appendix").Lacks("Alpha")

	agent.Call("tabs", `{"action": "goto", "url": %q}`, server.URL).OK()
	agent.Call("tabs", `{"action": "goto", "url": "%s/attachment"}`, server.URL).OK("is a PDF", "report.pdf")
	agent.Call("read", `{}`).OK("Beta appendix")
	agent.Call("locate", `{"name": "Print", "action": "hover"}`).OK()
	agent.Call("read", `{}`).OK("Print").Lacks("Beta")
	agent.Call("locate", `{"name": "Print", "action": "click"}`).OK("a PDF")
	agent.Call("read", `{}`).OK("Beta appendix")
	if got := requests.Load(); got != 2 {
		t.Errorf("the server sent the PDF %d times, want once for each navigation", got)
	}
}

func TestAStateSignsInAndStaysHidden(t *testing.T) {
	t.Parallel()
	site := rig.NewSite(t, map[string]string{"index.html": `<body><script>
		const stored = [document.cookie, localStorage.user ?? ''];
		hit(stored.join(' ')); document.body.append(stored.join(' '))</script>`})
	folder := t.TempDir()
	state := writeFile(t, filepath.Join(folder, "state.json"), site.Expand(`{"cookies": [
		{"name": "sid", "value": "k7Hq2mXw9Lp4", "domain": ".$SHOP", "path": "/", "expires": -1},
		{"name": "old", "value": "1", "domain": "$SHOP", "path": "/", "expires": 1000},
		{"name": "other", "value": "1", "domain": "$ELSE", "path": "/"}],
		"origins": [{"origin": "http://$SHOP", "localStorage": [{"name": "user", "value": "ada:9f8e7d6c5b4a39281706"}]},
		{"origin": "http://$ELSE", "localStorage": [{"name": "user", "value": "bob"}]}]}`))
	writeFile(t, filepath.Join(folder, "index.html"), "<h1>Local</h1>")

	reach := policy.Reach{Sites: []string{site.Shop}, Hosts: []string{site.Else}}
	confined := shared.Agent(t, config.Options{State: state, Reach: reach})
	confined.Call("tabs", `{"url": "http://%s"}`, site.Shop).OK("1 cookie and", "had expired", "sid=(hidden) ada:(hidden)")
	site.Saw(t, `"sid=k7Hq2mXw9Lp4 ada:9f8e7d6c5b4a39281706"`)
	reply := confined.Call("evaluate", `{"code": "document.cookie"}`).OK()
	if string(reply.Value) != `"sid=(hidden)"` {
		t.Errorf("the value is %s", reply.Value)
	}
	confined.Call("tabs", `{"url": "http://%s"}`, site.Else).OK()
	site.Saw(t, `" "`)

	free := shared.Agent(t, config.Options{State: state, Files: folder})
	free.Call("tabs", `{"url": "http://%s"}`, site.Else).OK()
	site.Saw(t, `"other=1 bob"`)
	free.Call("tabs", `{"url": %q}`, state).Fails("SECURITY_GUARDRAIL_BLOCKED", "--state")
	free.Call("locate", `{"action": "upload", "target": "css:body", "files": [%q]}`, state).
		Fails("SECURITY_GUARDRAIL_BLOCKED")
	free.Call("tabs", `{"action": "goto", "url": %q}`, folder).OK("Local")
	free.Call("evaluate", `{"code": "fetch('state.json').then(r => r.status)"}`).OK("404")

	id := free.Call("session", `{"action": "create", "title": "signed in"}`).OK().Match(`\b(s\d+)\b`)
	shared.Agent(t, config.Options{}).Call("tabs", `{"session": %q}`, id).Fails("SESSION_NOT_FOUND")
	free.Call("session", `{"action": "close", "session": %q}`, id).OK()

	id = free.Call("session", `{"action": "create", "title": "signed out", "isolated": true}`).OK().Match(`\b(s\d+)\b`)
	free.Call("tabs", `{"url": "http://%s", "session": %q}`, site.Else, id).OK()
	site.Saw(t, `" "`)
	free.Call("script", `{"code": "await qz.openTab('state.json')", "session": %q}`, id).Has("no tool reads")
	free.Call("session", `{"action": "close", "session": %q}`, id).OK()
}

func TestAnExtensionRunsOnlyInItsSession(t *testing.T) {
	t.Parallel()
	site, folder := rig.NewSite(t, map[string]string{"index.html": "<h1>Shop</h1>"}), t.TempDir()
	writeFile(t, filepath.Join(folder, "manifest.json"), `{"manifest_version": 3, "name": "Greeter", "version": "1.2",
		"content_scripts": [{"matches": ["<all_urls>"], "js": ["greet.js"], "run_at": "document_end"}]}`)
	agent := shared.Agent(t, config.Options{Extensions: []string{folder}})
	agent.Call("tabs", `{"url": %q}`, site.URL).Fails("BROWSER_UNAVAILABLE", "refused the extension", "greet.js")
	writeFile(t, filepath.Join(folder, "greet.js"), `document.body.append("Greeted")`)
	agent.Call("tabs", `{"url": %q}`, site.URL).OK(`Loaded the extension "Greeter" 1.2`, "Greeted")
	agent.Call("tabs", `{"url": "%s/redirect?to=http://link-local.test/"}`, site.URL).Fails("SECURITY_GUARDRAIL_BLOCKED")
	shared.Agent(t, config.Options{Isolated: true}).Call("tabs", `{"url": %q}`, site.URL).OK("Shop").Lacks("Greeted")
}
