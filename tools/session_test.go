package tools

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"qz/internal/browser/durable"
	"qz/internal/config"
	"qz/internal/dev/rig"
	"qz/internal/store"
)

func TestJournalKnowsElementsAndNoPasswords(t *testing.T) {
	t.Parallel()
	agent, _, view := open(t, `<table><tr><td>Ada<td><select aria-label="Grade"><option>A<option>B</select></table>
		<form><input aria-label="User"><input name="key" aria-label="Key" type="password"><button>Go</button></form>`)
	agent.Call("locate", `{"steps": [{"target": %q, "action": "select", "value": "B"},
		{"name": "User", "action": "fill", "value": "ada"},
		{"name": "Key", "action": "fill", "value": "p@ss w\u00f6rd"}]}`, view.Handle("Grade")).OK()
	agent.Call("locate", `{"action": "type", "value": "more-of-it"}`).OK()
	agent.Call("locate", `{"name": "Kye", "action": "fill", "value": "mistyped", "timeout": 1}`).
		Fails("ELEMENT_NOT_FOUND")
	agent.Call("expect", `{"name": "Key", "value": "guessed", "timeout": 1}`).Fails("EXPECTATION_FAILED")
	agent.Call("locate", `{"action": "press", "value": "pressed-by-mistake"}`).Fails("INVALID_ARGUMENTS")
	agent.Call("locate", `{"name": "Key", "action": "fill", "value": "p@ss w\u00f6rd"}`).OK()
	const post = `fetch('/api', {method: 'POST', body: new FormData(document.forms[0])}).then(() => 1)`
	agent.Call("evaluate", `{"code": %q}`, post).OK()
	agent.Call("logs", `{"request": 2}`).OK(`name="key"`).Lacks("p@ss")
	agent.Call("locate", `{"name": "Go", "action": "click"}`).OK("?key=(hidden)")
	owner, _ := agent.Session("")
	entries, err := shared.Store.Journal(owner.ID, store.Span{})
	if err != nil || len(entries) != 10 {
		t.Fatalf("%d entries, %v", len(entries), err)
	}
	want := store.Element{
		Step: 1, Handle: view.Handle("Grade"), Role: "combobox", Name: "Grade", Row: "Ada", Tag: "select",
		Query:  &durable.Query{Role: "combobox", Name: "Grade", Row: "Ada", RowTexts: []string{"Ada"}},
		Traits: durable.Traits{Document: 1},
		Markup: &durable.Markup{
			Role: "combobox", Name: "Grade", Kind: "select", Row: &durable.Container{Role: "row", Cells: []string{"Ada"}},
		},
	}
	filled := entries[1]
	keptUser := strings.Contains(string(filled.Args), `"value":"ada"`)
	if len(filled.Elements) != 3 || !reflect.DeepEqual(filled.Elements[0], want) || !keptUser {
		elements, _ := json.Marshal(filled.Elements)
		t.Errorf("the entry has %s and %s", filled.Args, elements)
	}
	stored, _ := json.Marshal(entries)
	passwords := []string{"p@ss", "p%40ss", "more-of-it", "mistyped", "guessed", "by-mistake"}
	isStored := func(password string) bool { return strings.Contains(string(stored), password) }
	if entries[3].Code != "ELEMENT_NOT_FOUND" || slices.ContainsFunc(passwords, isStored) {
		t.Errorf("the journal is %s", stored)
	}
}

func TestCallsOnATabQueueWhileOtherTabsGoOn(t *testing.T) {
	t.Parallel()
	const page = `<button onclick="hit('pressed')">Press</button>
		<script>onstorage = () => document.body.append('Signalled')</script>`
	agent, site, _ := open(t, page)
	agent.Call("tabs", `{"action": "reload", "alias": "busy"}`).OK()
	agent.Call("tabs", `{"url": %q, "alias": "free"}`, site.URL).OK()
	var waiting sync.WaitGroup
	var waited rig.Reply
	waiting.Go(func() {
		waited = agent.Call("locate", `{"tab": "busy", "timeout": 60,
			"steps": [{"name": "Press", "action": "click"}, {"pattern": "Signalled"}]}`)
	})
	site.Saw(t, `"pressed"`)
	agent.Call("locate", `{"tab": "busy", "name": "Press", "action": "click", "timeout": 0.3}`).
		Fails("TOOL_TIMEOUT", "busy with an earlier call")
	agent.Call("evaluate", `{"tab": "free", "code": "localStorage.signal = 1"}`).OK()
	waiting.Wait()
	waited.OK()
	site.Saw(t)
}

func TestAnActionNeverLandsInAnotherTab(t *testing.T) {
	t.Parallel()
	agent, site, _ := open(t, `<button onclick="hit('pressed')">Press</button>
		<script>if (location.search) setTimeout(close, 1500)</script><a href="?closing" target="_blank">Open</a>`)
	popup := agent.Call("locate", `{"name": "Open", "action": "click"}`).OK().Match(`new tab: (t\d+)`)
	owner, _ := agent.Session("")
	rig.Eventually(func() bool { return len(owner.Tabs()) == 1 })
	agent.Call("locate", `{"name": "Press", "action": "click"}`).Fails("TAB_CLOSED", popup)
	agent.Call("locate", `{"name": "Press", "action": "click"}`).OK()
	site.Saw(t, `"pressed"`)
}

func TestADialogClosedByOtherMeansIsForgotten(t *testing.T) {
	t.Parallel()
	site := rig.NewSite(t, map[string]string{
		// A dialog in a frame of another process blocks only that frame, so the parent can navigate away.
		"index.html": `<iframe src="$OTHER/frame.html"></iframe>
			<script>onmessage = () => setTimeout(() => location = '/next.html', 1500)</script>`,
		"frame.html": `<button onclick="parent.postMessage(0, '*'); setTimeout(alert, 50, 'Soon gone')">Alert</button>`,
		"next.html":  `<button onclick="hit('pressed')">Press</button><script>hit('arrived')</script>`,
	})
	agent := shared.Agent(t, config.Options{Isolated: true})
	agent.Call("tabs", `{"url": %q}`, site.URL).OK()
	agent.Call("locate", `{"name": "Alert", "action": "click"}`).OK("Soon gone")
	site.Saw(t, `"arrived"`)
	agent.Call("dialog", `{"action": "accept"}`).Fails("INVALID_ARGUMENTS", "no open dialog")
	agent.Call("locate", `{"name": "Press", "action": "click"}`).OK()
	site.Saw(t, `"pressed"`)
}

// This test is not parallel, because its flood keeps the shared driver busy.
func TestAFloodOfLinesHidesNoFailure(t *testing.T) {
	agent, _, _ := open(t, `<button onclick="fetch('/api?status=502').then(() => {
		for (let line = 0; line < 50000; line++) console.log('line', line);
		this.textContent = 'Flooded' })">Flood</button>`)
	agent.Call("locate", `{"name": "Flood", "action": "click", "timeout": 300}`).
		OK("request failed: GET /api?status=502", "Flooded")
	agent.Call("logs", `{}`).OK("older entries are no longer kept").Match(`untrusted data>\n#\d+ GET /api\?status=502`)
}

// This test is not parallel, so that it runs before the tests that look up other names on purpose.
func TestTheBrowserAsksForNothingOfItsOwn(t *testing.T) {
	site := rig.NewSite(t, map[string]string{
		"index.html": `<form><input name="email"><input name="name"><input type="password"><button>Go</button></form>`,
	})
	agent := shared.Agent(t, config.Options{})
	agent.Call("tabs", `{"url": %q}`, site.URL).OK()
	agent.Call("locate", `{"type": "password", "action": "fill", "value": "correct horse", "submit": true}`).OK()
	agent.Call("expect", `{"text": "Never", "timeout": 3}`).Fails("EXPECTATION_FAILED")
	names := slices.DeleteFunc(shared.Resolved(), func(name string) bool { return strings.HasSuffix(name, ".test") })
	if len(names) > 0 {
		t.Errorf("it looked up %v", names)
	}
}
