package tools

import (
	"testing"

	"qz/internal/config"
	"qz/internal/dev/rig"
)

// openProject waits long for the page, because Vite bundles the packages at its first request.
func openProject(t *testing.T, project *rig.Project) *rig.Agent {
	agent := shared.Agent(t, config.Options{Isolated: true})
	agent.Call("tabs", `{"url": %q, "timeout": 60}`, project.URL).OK()
	agent.Call("expect", `{"text": "Order 2", "noErrors": true, "timeout": 60}`).OK()
	return agent
}

// awaitUpdate returns the result that tells of a hot update. The dev server may take a moment to notice an edit.
func awaitUpdate(agent *rig.Agent, expectation string) rig.Reply {
	return agent.Call("expect", `{%s, "timeout": 30}`, expectation).OK()
}

const emailSecondOrder = `{"name": "Email", "row": "Order 2", "action": "click"}`

// inspect_test.go and long_tasks_test.go trace the faults of style, layout and speed in the same project.
func TestReactFaultsAreTracedToTheirSource(t *testing.T) {
	t.Parallel()
	rig.CacheAxe(t)
	project := rig.Vite(t, "react")
	agent := openProject(t, project)

	agent.Call("audit", `{"kind": "accessibility", "timeout": 60}`).OK("critical label", `<input id="filter">`)

	crash := project.Place("src/Order.jsx", "order.customer.name")
	agent.Call("locate", emailSecondOrder).OK("uncaught: TypeError", " at "+crash+"\n")
	number := agent.Call("expect", `{"noErrors": true}`).Fails("EXPECTATION_FAILED", crash).Match(`message=(\d+)`)
	agent.Call("logs", `{"message": %s}`, number).OK("at greeting in "+crash, "> return `Dear ${order.customer.name}`",
		project.Place("src/Order.jsx", "setDraft(greeting"), "node_modules/react-dom")

	project.Edit("src/Order.jsx", "order.customer.name}`", "order.customer?.name}`")
	project.Edit("src/Order.jsx", ">Details<", ">More<")
	awaitUpdate(agent, `"name": "More"`).Has("hot update: src/Order.jsx", `+ Order 1 Paid`, `button "More"`,
		"error not seen again", crash)
	agent.Call("locate", emailSecondOrder).OK("Dear undefined").Lacks("uncaught", "hot update")

	project.Edit("src/App.jsx", "<h1>Orders</h1>", "<h1>Orders</h2>")
	broken := project.Place("src/App.jsx", "<h1>")
	awaitUpdate(agent, `"target": "css:vite-error-overlay"`).Has("error overlay: ", "closing tag", broken).
		Lacks("Failed to reload")
	agent.Call("read", `{"mode": "tree"}`).OK("error overlay: ", broken).Lacks("node_modules")
	agent.Call("read", `{}`).OK("error overlay: ").Lacks("node_modules")
	agent.Call("locate", `{"name": "Recalculate", "action": "click", "timeout": 1}`).Fails("ELEMENT_NOT_READY", broken)
	project.Edit("src/App.jsx", "<h1>Orders</h2>", "<h1>All orders</h1>")
	awaitUpdate(agent, `"text": "All orders"`).Has("the error overlay is gone", "+ # All orders")

	project.Edit("src/layout.css", "dimgray", "red")
	project.Edit("src/layout.css", "/* This is too wide for a phone. */", ".promo { display: none }")
	awaitUpdate(agent, `"text": "Spring sale", "state": "hidden"`).
		Has("hot update: src/layout.css", "- Spring sale", "color: rgb(105, 105, 105) → rgb(255, 0, 0)")

	// This one is in the render, so React takes the whole app away.
	agent.Call("locate", `{"name": "More", "row": "Order 1", "action": "click"}`).
		OK(project.Place("src/Order.jsx", "order.address.city"))
	project.Edit("src/main.jsx", "<App />", "<p>Closed <a href=\"/\">Back</a></p>")
	awaitUpdate(agent, `"text": "Closed"`).Has("it reloaded the page", "+ Closed", "error not seen again")
	agent.Call("expect", `{"noErrors": true}`).OK()
	agent.Call("logs", `{"kind": "socket", "current": true}`).OK(`/ received: {"type":"connected"}`).Lacks("token")
}

func TestAMinifiedBuildIsTracedToItsSource(t *testing.T) {
	t.Parallel()
	project := rig.ViteBuild(t, "react")
	agent := openProject(t, project)
	agent.Call("locate", emailSecondOrder).OK(" at " + project.Place("src/Order.jsx", "order.customer.name") + "\n")
	// The function's name in the build is a minifier's, which would mislead.
	agent.Call("locate", `{"name": "Recalculate", "action": "click"}`).
		OK("handling click · " + project.Place("src/Report.jsx", "function recalculate"))
}

func TestVueFaultsAreTracedToTheirSource(t *testing.T) {
	t.Parallel()
	project := rig.Vite(t, "vue")
	agent := openProject(t, project)
	agent.Call("locate", emailSecondOrder).OK(" at " + project.Place("src/OrderRow.vue", "customer.name") + "\n")

	project.Edit("src/App.vue", "<h1>Orders</h1>", "<h1>Orders {{ 1 + }}</h1>")
	awaitUpdate(agent, `"target": "css:vite-error-overlay"`).Has("error overlay: ", "src/App.vue:").Lacks("not seen")
	project.Edit("src/App.vue", "{{ 1 + }}", "{{ orders[5].id }}")
	agent.Call("expect", `{"target": "css:vite-error-overlay", "state": "hidden", "timeout": 30}`).
		OK("hot update", "TypeError", project.Place("src/App.vue", "orders[5]"))
}
