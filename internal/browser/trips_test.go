package browser_test

import (
	"testing"

	"qz/internal/config"
	"qz/internal/dev/rig"
)

const tripsPage = `<title>Trips</title>
<button onclick="details.hidden = !details.hidden; tell('toggled')">Toggle details</button>
<p id="details" hidden>Details are open</p>
<table>
  <tr><td>Ada</td><td><div role="combobox" aria-label="Rating" aria-expanded="false">Choose</div></td></tr>
  <tr><td>Bo</td><td><div role="combobox" aria-label="Rating" aria-expanded="false">Choose</div></td></tr>
</table>
<script>
  for (const box of document.querySelectorAll("[role=combobox]")) box.onclick = () => {
    const list = document.createElement("div");
    list.role = "listbox";
    list.innerHTML = '<div role="option">Good</div><div role="option">Fair</div>';
    list.onclick = ({ target }) => {
      list.remove();
      box.ariaExpanded = "false";
      requestAnimationFrame(() => (box.textContent = target.textContent));
      tell(target.textContent);
    };
    box.ariaExpanded = "true";
    document.body.append(list);
  };
</script>`

// TestRoundTrips counts every call to the driver, also those that follow the result.
func TestRoundTrips(t *testing.T) {
	t.Parallel()
	const clickTrips, pickTrips = 6, 10
	shared := newRig(t)
	profiles := map[string]config.Options{
		"isolated": {Isolated: true},
		// Here each press is also checked for a write, as it is by default on any site that is not local.
		"lasting": {Confirm: "always"},
	}
	for name, options := range profiles {
		t.Run(name, func(t *testing.T) {
			site, agent := rig.NewSite(t, map[string]string{"index.html": tripsPage}), shared.Agent(t, options)
			view := agent.Call("tabs", `{"url": %q}`, site.URL).OK()
			tab := latestTab(t, agent)
			locate := func(most int, args string, values ...any) rig.Reply {
				t.Helper()
				before := tab.RoundTrips(t.Context())
				reply := agent.Call("locate", args, values...).OK()
				if trips := tab.RoundTrips(t.Context()) - before; trips > most {
					t.Errorf("%s took %d round trips, want at most %d", args, trips, most)
				}
				return reply
			}

			locate(clickTrips, `{"name": "Toggle details", "action": "click"}`).Has("+ Details are open")
			site.Saw(t, `"toggled"`)
			locate(clickTrips, `{"target": %q, "action": "click"}`, view.Handle("Toggle")).Has("- Details are open")
			site.Saw(t, `"toggled"`)

			locate(pickTrips, `{"row": "Bo", "action": "select", "value": "Fair"}`).Has(`Selected "Fair"`).Lacks("~")
			site.Saw(t, `"Fair"`)
			locate(pickTrips, `{"target": %q, "action": "select", "value": "Good"}`, view.Handle("Ada")).Has(`Selected "Good"`)
			site.Saw(t, `"Good"`)
			locate(2*pickTrips, `{"steps": [{"row": "Ada", "action": "select", "value": "Fair"},
				{"row": "Bo", "action": "select", "value": "Good"}]}`).Has("2 fields read back")
			site.Saw(t, `"Fair"`, `"Good"`)
		})
	}
}
