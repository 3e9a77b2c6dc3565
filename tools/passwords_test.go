package tools

import (
	"encoding/base64"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"qz/internal/browser"
	"qz/internal/config"
	"qz/internal/dev/rig"
	"qz/internal/session"
	"qz/policy"
)

const stagingPage = `<title>Staging</title><p>Staging home</p>
	<table><tr><th>Name<tr><td><a href="/next">Next</a><tr><td><a href="/other" target="_blank">Popup</a></table>
	<img src="/missing" alt="Logo"><script>console.error("at " + document.URL); null.x</script>`

// serveStaging returns the host of a site that lets in only the user "tester" with a password.
func serveStaging(t *testing.T, password string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		switch user, given, _ := r.BasicAuth(); {
		case r.URL.Path == "/enter":
			http.Redirect(w, r, fmt.Sprintf("http://%s@%s/", url.UserPassword("tester", password), r.Host), http.StatusFound)
		case user != "tester" || given != password:
			w.Header().Set("WWW-Authenticate", `Basic realm="Staging"`)
			w.WriteHeader(http.StatusUnauthorized)
		case r.URL.Path == "/missing":
			http.NotFound(w, r)
		case r.URL.Path == "/empty":
			w.WriteHeader(http.StatusNoContent)
		default:
			fmt.Fprint(w, stagingPage)
		}
	}))
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

// leakCheck makes calls, and fails the test if a text, a value or a saved file has any of the forbidden words.
type leakCheck struct {
	*rig.Agent
	t         *testing.T
	forbidden []string
}

func (l leakCheck) check(where, text string) {
	l.t.Helper()
	for _, word := range l.forbidden {
		if at := strings.Index(text, word); at >= 0 {
			l.t.Errorf("%s has the password: %.200s", where, text[max(0, at-100):])
		}
	}
}

func (l leakCheck) call(tool, args string, values ...any) rig.Reply {
	l.t.Helper()
	reply := l.Call(tool, args, values...)
	l.check("the result of "+tool, reply.Text+string(reply.Value))
	return reply
}

func (l leakCheck) checkFiles(folder string) {
	l.t.Helper()
	err := filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(path)
		l.check(path, string(content))
		return err
	})
	if err != nil {
		l.t.Fatal(err)
	}
}

func (l leakCheck) checkReports() {
	l.t.Helper()
	for _, format := range []string{"json", "html", "junit"} {
		l.call("session", `{"action": "export", "format": %q}`, format).OK()
	}
	l.checkFiles(l.Workspace)
}

func TestAPasswordInAURLIsHidden(t *testing.T) {
	t.Parallel()
	// It is long enough to be clipped wherever a URL is.
	password := "dummy-pass@" + strings.Repeat("7", 300)
	host := serveStaging(t, password)
	account := url.UserPassword("tester", password)
	starts := map[string]string{"given": fmt.Sprintf("http://%s@%s/", account, host), "redirected": host + "/enter"}
	for name, start := range starts {
		t.Run(name, func(t *testing.T) {
			header := base64.StdEncoding.EncodeToString([]byte("tester:dummy-pass@"))
			agent := leakCheck{shared.Agent(t, config.Options{Isolated: true}), t, []string{"dummy-pass", header}}
			agent.call("tabs", `{"url": %q}`, start).OK("Staging home", "http://"+host+"/")
			agent.call("logs", `{}`).OK("/missing", "null")
			requests := agent.call("logs", `{"kind": "network"}`).OK()
			agent.call("logs", `{"request": 1}`).OK()
			agent.call("logs", `{"request": %s}`, requests.Match(`#(\d+) GET /missing`)).OK()
			agent.call("read", `{}`).OK("Next")
			agent.call("screenshot", `{"format": "pdf"}`).OK()
			agent.call("screenshot", `{"format": "mhtml"}`).OK()
			agent.call("find", `{"role": "link"}`).OK("Next")
			agent.call("extract", `{"rows": "td", "fields": {"url": "a:not(p)@href"}, "table": %q}`, "staging-"+name).
				OK("http://" + host + "/next")
			agent.call("data_store", `{"action": "export", "table": %q}`, "staging-"+name).OK()
			agent.call("locate", `{"name": "Next", "action": "click"}`).OK("/next")
			agent.call("tabs", `{"action": "reload"}`).OK("Staging home")
			agent.call("tabs", `{"action": "back"}`).OK("Staging home")
			agent.call("tabs", `{"action": "goto", "url": "http://tester:(hidden)@%s/"}`, host).OK("Staging home")
			agent.call("expect", `{"url": "elsewhere", "timeout": 0.2}`).Fails("EXPECTATION_FAILED")
			agent.call("locate", `{"name": "Popup", "action": "click"}`).OK("new tab")
			agent.call("tabs", `{"action": "list"}`).OK("/other")
			agent.call("session", `{"action": "list"}`).OK("/other")
			report := agent.call("session", `{"action": "export", "format": "json"}`).OK().Match(`in (.*)`)
			if content, err := os.ReadFile(report); !strings.Contains(string(content), "a:not(p)@href") {
				t.Errorf("the journal has lost a selector that looks like user:password@ (%v)", err)
			}
			agent.checkReports()
		})
	}
	t.Run("failures", func(t *testing.T) {
		agent := leakCheck{shared.Agent(t, config.Options{Isolated: true}), t, []string{"dummy-pass"}}
		agent.call("tabs", `{"url": "http://tester:dummy-pass-1@%s/"}`, host).Fails("NAVIGATION_FAILED", "401")
		agent.call("tabs", `{"url": "http://%s@%s/empty"}`, account, host).Fails("NAVIGATION_FAILED", "no page")
		agent.call("tabs", `{"url": "http://tester:dummy-pass#2@%s/"}`, host).Fails("INVALID_ARGUMENTS", "not a URL")
		agent.call("tabs", `{"url": "tester:dummy-pass-3@%s/"}`, host).Fails("SECURITY_GUARDRAIL_BLOCKED")
		agent.call("tabs", `{"action": "list", "url": "http://tester:dummy-pass-4@%s/"}`, host).Fails("INVALID_ARGUMENTS")
		agent.call("script", `{"code": "await qz.openTab({url: 'http://tester:dummy-pass-%s@%s/'})"}`,
			strings.Repeat("5", 300), host).Fails("NAVIGATION_FAILED")
		agent.checkReports()
	})
}

func TestASkillTakesAURLsPasswordAsAParameter(t *testing.T) {
	t.Parallel()
	const password = "dummy-pass/77"
	host := serveStaging(t, password)
	address := fmt.Sprintf("http://%s@%s/", url.UserPassword("tester", password), host)
	code := fmt.Sprintf("await qz.openTab({url: '%s'})", address)
	for name, each := range map[string]struct{ saved, param, value string }{
		"unnamed": {`"params": {}`, "urlPassword", password},
		"named":   {fmt.Sprintf(`"params": {"key": %q}`, password), "key", password},
		"whole":   {fmt.Sprintf(`"params": {"site": %q}`, address), "site", address},
		"code":    {fmt.Sprintf(`"code": %q`, code), "urlPassword", password},
	} {
		t.Run(name, func(t *testing.T) {
			confined := config.Options{Reach: policy.Reach{Sites: []string{address}, AllowLoopback: true}}
			agent := leakCheck{shared.Agent(t, confined), t, []string{"dummy-pass"}}
			agent.call("tabs", `{"url": %q}`, address).OK("Staging home")
			agent.call("locate", `{"name": "Next", "action": "click"}`).OK()
			saved := agent.call("save_skill", `{"name": "staging-%s", "description": %q, %s}`, name, address, each.saved).
				OK("(" + each.param + ")")
			agent.checkFiles(saved.Match(`\) in (\S+)`))
			agent.checkReports()

			// This profile has never had the password.
			agent.Agent = shared.Agent(t, confined)
			agent.call("run_skill", `{"name": "staging-%s", "args": {%q: %q}}`, name, each.param, each.value).OK()
			agent.checkReports()
		})
	}
}

func TestAPasswordThatIsAlsoTheUserSpoilsNothing(t *testing.T) {
	t.Parallel()
	host := serveStaging(t, "tester")
	agent := leakCheck{shared.Agent(t, config.Options{Isolated: true}), t, []string{":tester@"}}
	agent.call("tabs", `{"url": "http://tester:tester@%s/tester?by=tester"}`, host).OK("/tester?by=tester")
	agent.call("evaluate", `{"code": "document.URL"}`).OK("tester:(hidden)@")
	agent.checkReports()
}

func TestAPasswordThatThePersonTypesIsHidden(t *testing.T) {
	t.Parallel()
	const form = `<form><input type="hidden" name="q" value="hun"><input name="p" aria-label="Password" autofocus %s>
		<button>Go</button></form><table><tr><th>Name<tr><td>Ada<tr><td>Bob</table>`
	const sendsItself = `type="password"
		oninput="if (value.length == 8) { history.pushState(0, '', '?q=hun&p=' + value); remove() }"`
	keys := strings.Fields("h u n t e r x Backspace 2 !")
	for name, each := range map[string]struct {
		field string
		keys  []string
	}{
		"typed":    {`type="password"`, keys},
		"edited":   {`type="password"`, strings.Fields("hunter2!!x Backspace Backspace")},
		"shown":    {`autocomplete="current-password"`, keys},
		"complete": {sendsItself, keys},
		"pasted":   {sendsItself, []string{"hunter2!"}},
	} {
		t.Run(name, func(t *testing.T) {
			opened, _, _ := open(t, fmt.Sprintf(form, each.field))
			agent := leakCheck{opened, t, []string{"hunter2"}}
			agent.call("locate", `{"name": "Password", "action": "click"}`).OK()
			live, err := agent.Session("")
			if err != nil {
				t.Fatal(err)
			}
			for _, key := range each.keys {
				touch := browser.Touch{Kind: "text", Text: key}
				if key == "Backspace" {
					touch = browser.Touch{Kind: "key", Key: key}
				}
				if err := session.Touch(t.Context(), live, live.LatestTab(), touch); err != nil {
					t.Fatal(err)
				}
			}
			if each.field != sendsItself {
				agent.call("locate", `{"name": "Go", "action": "click"}`).OK()
			}
			// The first letters of the password are not hidden with it.
			agent.call("tabs", `{"action": "list"}`).OK("?q=hun&p=(hidden)")
			agent.call("logs", `{"kind": "network", "pattern": "p=hun"}`).OK("No entries")
			agent.call("extract", `{"table": "typed-%s"}`, name).OK()
			agent.call("data_store", `{"action": "export", "table": "typed-%s"}`, name).OK()
			agent.checkReports()
		})
	}
}
