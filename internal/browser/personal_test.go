package browser_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"qz/internal/dev/rig"
	"qz/policy"
)

const personalPage = `<p>Server saw %s<p id="out">Idle</p><textarea aria-label="Notes"></textarea>
	<button onclick="navigator.clipboard.writeText('made up')">Copy</button>
	<button onclick="navigator.geolocation.getCurrentPosition(({coords}) => out.textContent = 'At ' + coords.latitude)"
		>Near me</button>`

func testPersonalThings(t *testing.T, agent *rig.Agent) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, personalPage, r.Header.Get("Accept-Language"))
	}))
	t.Cleanup(server.Close)
	agent.Call("tabs", `{"url": %q}`, server.URL).OK()
	tab := latestTab(t, agent)
	const press, nearMe = `{"name": "Notes", "action": "press", "value": %q}`, `{"name": "Near me", "action": "click"}`

	// The person has copied something, and has let the site know where they are.
	asPerson(t, tab, `const field = document.querySelector("textarea");
		field.value = "private"; field.select(); document.execCommand("cut")`)
	permission := map[string]any{"permission": map[string]any{"name": "geolocation"}, "setting": "granted"}
	must(t, tab.Send(t.Context(), "Browser.setPermission", permission, nil))
	home := map[string]any{"latitude": 51.5, "longitude": 0, "accuracy": 5}
	must(t, tab.Send(t.Context(), "Emulation.setGeolocationOverride", home, nil))

	agent.Call("emulate", `{"locale": "pt-BR", "permissions": ["clipboard"]}`).OK()
	agent.Call("tabs", `{"action": "reload"}`).OK("Server saw pt-BR,pt")
	agent.Call("locate", press, "Control+v").OK().Lacks("private")
	agent.Call("locate", `{"name": "Copy", "action": "click"}`).OK()
	agent.Call("locate", press, "Control+v Control+a Control+x").OK(`clipboard: "made up"`)
	agent.Call("emulate", `{"permissions": []}`).OK()

	refused := agent.Call("locate", press, "Shift+Insert").Fails("APPROVAL_REQUIRED", "real clipboard", "Nothing was sent")
	agent.Answer(refused.Match(`ap_\w+`), policy.ApprovedOnce)
	agent.Call("locate", press, "Control+v").OK("= private")

	agent.Call("locate", nearMe).OK("prompt for the location").Lacks("51.5")
	refused = agent.Call("dialog", `{"action": "accept"}`).Fails("APPROVAL_REQUIRED", "real location")
	agent.Answer(refused.Match(`ap_\w+`), policy.ApprovedOnce)
	agent.Call("dialog", `{"action": "accept"}`).OK("At 51.5")
}
