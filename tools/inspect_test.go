package tools

import (
	"testing"

	"qz/internal/config"
	"qz/internal/dev/rig"
)

func TestInspectTracesReactToItsSource(t *testing.T) {
	t.Parallel()
	project := rig.Vite(t, "react")
	agent := shared.Agent(t, config.Options{Isolated: true})
	agent.Call("tabs", `{"action": "open", "url": %q}`, project.URL).OK()
	agent.Call("expect", `{"text": "Order 2", "timeout": 25}`).OK()
	agent.Call("locate", `{"text": "Paid", "styles": ["color"]}`).OK()
	agent.Call("locate", `{"name": "Export"}`).OK()
	agent.Call("emulate", `{"device": "mobile"}`).OK()
	agent.Call("audit", `{"kind": "layout"}`).OK()
	project.Edit("src/Order.jsx", "    <li>", "    // Two\n    // lines\n    <li title=\"new\">")
	agent.Call("expect", `{"target": "css:li[title=new]", "count": 2, "timeout": 25}`).OK()
	agent.Call("locate", `{"text": "Paid"}`).OK()
}

func TestInspectTracesVueToItsSource(t *testing.T) {
	t.Parallel()
	project := rig.Vite(t, "vue")
	agent := shared.Agent(t, config.Options{Isolated: true})
	agent.Call("tabs", `{"action": "open", "url": %q}`, project.URL).OK()
	agent.Call("expect", `{"text": "Order 2", "timeout": 25}`).OK()
	agent.Call("locate", `{"text": "Paid", "styles": ["color"]}`).OK()
	agent.Call("locate", `{"name": "Email", "position": 2}`).OK()
	agent.Call("locate", `{"text": "Orders"}`).OK()
}
