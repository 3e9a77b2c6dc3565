package tools

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"qz/internal/config"
	"qz/internal/dev/rig"
)

func openOrders(t *testing.T, framework string) (*rig.Project, *rig.Agent) {
	project := rig.Vite(t, framework)
	agent := shared.Agent(t, config.Options{Isolated: true})
	agent.Call("tabs", `{"action": "open", "url": %q}`, project.URL).OK()
	agent.Call("expect", `{"text": "Order 2", "timeout": 25}`).OK()
	return project, agent
}

func TestInspectTracesReactToItsSource(t *testing.T) {
	t.Parallel()
	project, agent := openOrders(t, "react")
	agent.Call("locate", `{"text": "Paid", "styles": ["color"]}`).OK().Has(
		"rendered by Order at "+project.Place("src/Order.jsx", "<span")+", in App at "+project.Place("src/App.jsx", "<Order"),
		"wins: .orders .badge { color: dimgray } "+project.Place("src/layout.css", "dimgray"),
		"loses (less specific): .badge { color: green } "+project.Place("src/badge.css", "green"))
	agent.Call("locate", `{"name": "Export"}`).OK().Has(
		`covered by aside.promo "Spring sale"`,
		"z-index 9999 is trapped in the stacking context of header.toolbar",
		".toolbar { transform: translateZ(0) } "+project.Place("src/layout.css", "translateZ"))
	agent.Call("emulate", `{"device": "mobile"}`).OK().Has("does not fit", "p.banner")
	agent.Call("audit", `{"kind": "layout"}`).OK().Has(
		".banner { width: 900px } · " + project.Place("src/layout.css", "900px"))

	// React keeps the stack from before a hot update.
	project.Edit("src/Order.jsx", "<li>", "\n\n<li title=\"new\">")
	agent.Call("expect", `{"target": "css:li[title=new]", "count": 2, "timeout": 25}`).OK()
	agent.Call("locate", `{"text": "Paid"}`).OK().Has("Order at " + project.Place("src/Order.jsx", "<span"))
}

func TestInspectTracesVueToItsSource(t *testing.T) {
	t.Parallel()
	project, agent := openOrders(t, "vue")
	agent.Call("locate", `{"text": "Paid", "styles": ["color"]}`).OK().Has(
		"rendered by OrderRow at "+project.Place("src/OrderRow.vue", "<span"),
		"in App at "+project.Place("src/App.vue", "<OrderRow"),
		"{ color: green } "+project.Place("src/OrderRow.vue", "green"))
}

func TestStylesAreThoseOfThePageAndNotOfANewerSheet(t *testing.T) {
	t.Parallel()
	var color atomic.Value
	color.Store("red")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		if r.URL.Path == "/site.css" {
			w.Header().Set("Content-Type", "text/css")
			fmt.Fprintf(w, "p { color: %s }", color.Load())
			return
		}
		fmt.Fprint(w, `<!DOCTYPE html><link rel="stylesheet" href="/site.css"><p>Paid`)
	}))
	t.Cleanup(server.Close)
	agent := shared.Agent(t, config.Options{Isolated: true})
	agent.Call("tabs", `{"action": "open", "url": %q}`, server.URL).OK()
	color.Store("blue")
	agent.Call("locate", `{"text": "Paid", "styles": ["color"]}`).OK().Has(
		"wins: p { color: red } added by a script, or its file was edited since the page loaded")
}
