package browser_test

import (
	"testing"

	"qz/internal/browser"
	"qz/internal/config"
	"qz/internal/dev/rig"
	"qz/policy"
)

func TestAttachedBrowser(t *testing.T) {
	t.Parallel()
	shared, endpoint := newRig(t), startBrowser(t)
	t.Run("a dialog that the person answers ends its action", func(t *testing.T) {
		testPersonAnswersDialog(t, shared.Agent(t, config.Options{Attach: endpoint, Confirm: "always"}))
	})
	t.Run("writes are held, and the person's own are not", func(t *testing.T) {
		testAttachedHolds(t, shared.Agent(t, config.Options{Attach: endpoint, Confirm: "always"}))
	})
	t.Run("the person's clipboard and location need an approval of their own", func(t *testing.T) {
		testPersonalThings(t, shared.Agent(t, config.Options{Attach: endpoint, Confirm: "never"}))
	})
	t.Run("a popup on a blocked site is closed unread", func(t *testing.T) { testBlockedPopup(t, shared, endpoint) })
}

// asPerson runs code in the page with a user gesture, outside any call of the agent's.
func asPerson(t *testing.T, tab *browser.Tab, code string) {
	t.Helper()
	must(t, tab.Send(t.Context(), "Runtime.evaluate", map[string]any{"expression": code, "userGesture": true}, nil))
}

func testPersonAnswersDialog(t *testing.T, agent *rig.Agent) {
	site := rig.NewSite(t, map[string]string{"index.html": `
		<button onclick="hit(['draft', confirm('Delete the draft?')])">Delete draft</button>
		<input type="file" id="file" aria-label="File" oncancel="hit('the browser handled the chooser')">`})
	agent.Call("tabs", `{"url": %q}`, site.URL).OK()
	tab := latestTab(t, agent)
	const click = `{"name": "Delete draft", "action": "click"}`
	agent.Answer(agent.Call("locate", click).Fails("APPROVAL_REQUIRED").Match(`ap_\w+`), policy.ApprovedOnce)
	agent.Call("locate", click).OK("confirm dialog")
	must(t, tab.Send(t.Context(), "Page.handleJavaScriptDialog", map[string]any{"accept": true}, nil))
	site.Saw(t, `["draft",true]`)
	agent.Call("find", `{"name": "File"}`).OK()

	// A headless browser cancels a file chooser at once, unless qz intercepts it.
	asPerson(t, tab, "file.click()")
	site.Saw(t, `"the browser handled the chooser"`)

	asPerson(t, tab, "setTimeout(() => hit(['account', confirm('Delete the account?')]))")
	if !rig.Eventually(func() bool { return tab.Dialog() != nil }) {
		t.Fatal("the second dialog did not open")
	}
	agent.Call("dialog", `{"action": "accept"}`).Fails("APPROVAL_REQUIRED", "Delete the account?")
	agent.Call("dialog", `{"action": "dismiss"}`).OK()
	site.Saw(t, `["account",false]`)
}

func testAttachedHolds(t *testing.T, agent *rig.Agent) {
	site := rig.NewSite(t, map[string]string{
		"index.html": `<button onclick="hit('fetched')">Eins</button><iframe src="$OTHER/frame.html"></iframe>
			<form method="post" action="/hit" target="_blank"><button name="to" value="tab" type="button"
				onclick="form.submit()">Drei</button><input type="hidden" name="where" value="beside"></form>
			<button onclick="navigator.sendBeacon('/hit', '4')">Vier</button>`,
		"frame.html": `<button onclick="hit('framed')">Zwei</button>`,
	})
	agent.Call("tabs", `{"url": %q, "alias": "own"}`, site.URL).OK()
	tab := latestTab(t, agent)
	const click = `{"tab": "own", "name": %q, "action": "click"}`
	for _, each := range [][2]string{{"Eins", `"fetched"`}, {"Zwei", `"framed"`}, {"Drei", `"where=beside"`}} {
		id := agent.Call("locate", click, each[0]).Fails("APPROVAL_REQUIRED").Match(`ap_\w+`)
		asPerson(t, tab, "hit('by the person')")
		site.Saw(t, `"by the person"`)
		agent.Answer(id, policy.ApprovedOnce)
		agent.Call("locate", click, each[0]).OK("Approved and sent")
		site.Saw(t, each[1])
	}
	agent.Call("locate", click, "Vier").Fails("APPROVAL_REQUIRED")
	agent.Call("tabs", `{"action": "close", "tab": "own"}`).OK()
	agent.Call("tabs", `{"url": "%s/hit?later"}`, site.URL).OK()
	site.Saw(t, `"later"`)
}

func testBlockedPopup(t *testing.T, shared *rig.Rig, endpoint string) {
	site := rig.NewSite(t, map[string]string{
		"index.html":   `<button onclick="window.open('//$ELSE:' + location.port + '/blocked.html')">Open</button>`,
		"blocked.html": `<p>Not for the agent</p>`,
	})
	options := config.Options{Attach: endpoint}
	options.Block = []string{site.Else}
	agent := shared.Agent(t, options)
	agent.Call("tabs", `{"url": %q}`, site.URL).OK()
	clicked := agent.Call("locate", `{"name": "Open", "action": "click"}`).OK("a new tab was closed again", "block list")
	popup := clicked.Lacks("Not for the agent").Match(`new tab: (t\d+)`)
	agent.Call("read", `{"tab": %q}`, popup).Fails("TAB_CLOSED", "block list")
}
