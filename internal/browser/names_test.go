package browser_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"qz/internal/browser"
	"qz/internal/config"
	"qz/internal/dev/rig"
)

var controlRoles = strings.Fields(`button link textbox searchbox combobox spinbutton slider checkbox radio switch
	tab option menuitem menuitemcheckbox menuitemradio treeitem`)

// Each page is compared as it loads, and again after a click has opened a list, calendar or dialog.
var comparedPages = []struct{ page, click string }{
	{"names", ""}, {"editors", "Normal"},
	{"mui", ""}, {"mui", "Plan"}, {"mui", "Choose date"}, {"mui", "Open"}, {"mui", "Save"},
	{"antd", ""}, {"antd", "Day"},
	{"element", ""}, {"element", "Plan"}, {"element", "Day"}, {"element", "Save"},
}

func TestRolesAndNamesAgreeWithChromium(t *testing.T) {
	t.Parallel()
	files := rig.Apps(t)
	names, err := os.ReadFile("../../testdata/names.html")
	if err != nil {
		t.Fatal(err)
	}
	for _, each := range comparedPages {
		const app = `<link rel="stylesheet" href="/%[1]s.css"><div id="app"></div><script src="/%[1]s.js"></script>`
		files[each.page+".html"] = fmt.Sprintf(app, each.page)
	}
	files["names.html"] = string(names)
	site, agent := rig.NewSite(t, files), newRig(t).Agent(t, config.Options{Isolated: true})
	agent.Call("tabs", `{"url": "about:blank"}`).OK()

	// A control that several states of a page show counts once.
	// Chromium applies text-transform to a name; qz keeps the letter case of the page's source.
	verdicts, recased := map[string]string{}, map[string]bool{}
	for _, each := range comparedPages {
		agent.Call("tabs", `{"action": "goto", "url": "%s/%s.html"}`, site.URL, each.page).OK()
		if each.click != "" {
			agent.Call("locate", `{"name": %q, "action": "click"}`, each.click).OK()
		}
		seen := map[string]int{}
		for _, pair := range compare(t, latestTab(t, agent)) {
			seen[pair[0]]++
			if key := fmt.Sprint(each.page, " ", pair[0], " #", seen[pair[0]]); verdicts[key] == "" {
				verdicts[key] = "" // A control that agrees is counted too.
				if !strings.EqualFold(pair[0], pair[1]) {
					verdicts[key] = pair[1]
				} else if pair[0] != pair[1] {
					recased[key] = true
				}
			}
		}
	}
	differing := 0
	for key, ours := range verdicts {
		if ours != "" {
			differing++
			t.Logf("differs: Chromium has %s, qz has %s", key, ours)
		}
	}
	t.Logf("%d of %d controls agree, %d of them but for letter case",
		len(verdicts)-differing, len(verdicts), len(recased))
	if len(verdicts) < 150 || differing*100 > 2*len(verdicts) {
		t.Error("under 98% agree")
	}
}

// compare gives, for each control in Chromium's accessibility tree, its role and name there and in qz.
func compare(t *testing.T, tab *browser.Tab) (pairs [][2]string) {
	send := func(method string, arguments map[string]any, reply any) {
		if err := tab.Send(t.Context(), method, arguments, reply); err != nil {
			t.Fatal(err)
		}
	}
	var tree struct {
		Nodes []struct {
			Ignored          bool
			Role, Name       struct{ Value string }
			BackendDOMNodeID int
		}
	}
	send("Accessibility.getFullAXTree", nil, &tree)
	for _, node := range tree.Nodes {
		if node.Ignored || !slices.Contains(controlRoles, node.Role.Value) {
			continue
		}
		var resolved struct{ Object struct{ ObjectID string } }
		var marked struct{ Result struct{ Value bool } }
		send("DOM.resolveNode", map[string]any{"backendNodeId": node.BackendDOMNodeID}, &resolved)
		// Left out: a native list's options, which the browser draws, and buttons that take no room until they
		// are hovered.
		mark := fmt.Sprintf(`function () { this.setAttribute('data-ax', %d); 
			return this.localName !== 'option' && (this.localName === 'input' || this.offsetWidth > 1) }`, node.BackendDOMNodeID)
		call := map[string]any{"objectId": resolved.Object.ObjectID, "functionDeclaration": mark}
		send("Runtime.callFunctionOn", call, &marked)
		if !marked.Result.Value {
			continue
		}
		query := browser.Query{Target: fmt.Sprintf(`[data-ax="%d"]`, node.BackendDOMNodeID)}
		found, err := tab.Find(t.Context(), query, 0, 1)
		if err != nil {
			t.Fatal(err)
		}
		// qz drops the asterisk and colon around a label, and gives a nameless control a hint.
		name := strings.Trim(strings.Join(strings.Fields(node.Name.Value), " "), "*: ")
		ours := "nothing"
		if found.Total == 1 && name == "" {
			ours = fmt.Sprintf("%s %q", found.Elements[0].Role, "")
		} else if found.Total == 1 {
			ours = fmt.Sprintf("%s %q", found.Elements[0].Role, found.Elements[0].Name)
		}
		pairs = append(pairs, [2]string{fmt.Sprintf("%s %q", node.Role.Value, name), ours})
	}
	return pairs
}
