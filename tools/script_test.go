package tools

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"qz/internal/config"
	"qz/internal/dev/rig"
	"qz/internal/store"
)

func TestARunawayScriptHarmsNothingElse(t *testing.T) {
	t.Parallel()
	agent, site, _ := open(t, `<button onclick="hit('pressed')">Press</button>`)
	for _, each := range []struct {
		code, wanted string
		timeout      int
	}{
		{"for (;;);", "TOOL_TIMEOUT", 2},
		{"for (;;) await 1", "TOOL_TIMEOUT", 2},
		{"for (;;) trace('x'.repeat(5000))", "TOOL_TIMEOUT", 2},
		{"/(a+)+$/.test('a'.repeat(60) + 'b')", "TOOL_TIMEOUT", 2},
		{"const a = []; for (;;) a.push('x'.repeat(1e6) + a.length)", "LIMIT_EXCEEDED", 60},
		{"globalThis.a = []; for (;;) a.push({})", "LIMIT_EXCEEDED", 60},
		{"new ArrayBuffer(1e9)", "LIMIT_EXCEEDED", 60},
		{"const f = () => f() + 1; f()", "SCRIPT_EVALUATION_FAILED", 60},
		{"let a = []; for (let i = 0; i < 2e5; i++) a = [a]; return a", "SCRIPT_EVALUATION_FAILED", 60},
	} {
		agent.Call("script", `{"code": %q, "timeout": %d}`, "trace('began');"+each.code, each.timeout).
			Fails(each.wanted, "trace")
	}
	agent.Call("locate", `{"name": "Press", "action": "click"}`).OK()
	site.Saw(t, `"pressed"`)
}

func TestAScriptsTabsLoadSideBySide(t *testing.T) {
	t.Parallel()
	// No page is answered until all five have been asked for.
	var asked sync.WaitGroup
	asked.Add(5)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if name, isPage := strings.CutPrefix(r.URL.Path, "/page/"); isPage {
			asked.Done()
			asked.Wait()
			_, _ = w.Write([]byte("Page " + name))
		}
	}))
	defer server.Close()
	const code = `const urls = [1, 2, 3, 4, 5].map(n => args.site + '/page/' + n).concat('nowhere.invalid');
		const all = await Promise.allSettled(urls.map(async url => (await (await qz.openTab({url})).read()).text));
		return all.map(each => each.value ?? each.reason.code).join()`
	agent := shared.Agent(t, config.Options{Isolated: true})
	agent.Call("script", `{"code": %q, "args": {"site": %q}}`, code, server.URL).
		OK("Page 1,Page 2,Page 3,Page 4,Page 5,NAVIGATION_FAILED")
}

// This test is not parallel, because its many tabs keep the shared browser busy.
func TestALongListOfPagesIsNotOpenedAllAtOnce(t *testing.T) {
	const code = `let open = 0, most = 0;
		await Promise.all(Array.from({length: 30}, async () => {
			const page = await qz.openTab('about:blank');
			most = Math.max(most, ++open);
			await page.read(); await page.close(); open--;
		}));
		return most <= 10`
	shared.Agent(t, config.Options{Isolated: true}).Call("script", `{"code": %q, "timeout": 300}`, code).OK("true")
}

func TestAScriptsCallsAreJournalledUnderItWithNoPassword(t *testing.T) {
	t.Parallel()
	site := rig.NewSite(t, map[string]string{"index.html": `<input type="password" aria-label="Key">`})
	agent := shared.Agent(t, config.Options{Isolated: true})
	const code = `const page = await qz.openTab(args.site);
		await qz.step("sign in", () => page.locator({name: "Key"}).fill("in the code"));
		await page.locator({name: "Key"}).fill(args.key); trace(args.key)`
	agent.Call("script", `{"code": %q, "args": {"site": %q, "key": "in the \"args\""}}`, code, site.URL).OK()
	owner, _ := agent.Session("")
	entries, err := shared.Store.Journal(owner.ID, store.Span{})
	if err != nil || len(entries) != 4 || entries[0].Tool != "script" ||
		entries[2].Parent != 1 || entries[2].Stage != "sign in" || entries[3].Stage != "" {
		t.Fatalf("the journal is %+v, %v", entries, err)
	}
	stored, _ := json.Marshal(entries)
	if strings.Contains(string(stored), "in the") || !strings.Contains(string(stored), "qz.openTab") {
		t.Errorf("the journal is %s", stored)
	}
}
