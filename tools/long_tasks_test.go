package tools

import (
	"testing"

	"qz/internal/dev/rig"
)

const busyLoop = "for (const end = Date.now() + 400; Date.now() < end; );"

func TestALongTaskInReactNamesTheHandlerOrComponent(t *testing.T) {
	t.Parallel()
	project := rig.Vite(t, "react")
	const file = "src/Report.jsx"
	project.Edit(file, "<p>{total}</p>", "<Preview />")
	project.Edit(file, "export function", `function Chart() {
  `+busyLoop+`
  return <p>Chart</p>;
}

function Preview() {
  const [isShown, show] = useState(false);
  return isShown ? <Chart /> : <button onClick={() => show(true)}>Preview</button>;
}

export function`)
	agent := openProject(t, project)

	handler := "recalculate in " + project.Place(file, "function recalculate")
	agent.Call("locate", `{"name": "Recalculate", "action": "click"}`).OK("long task: ", "handling click · "+handler)
	component := "rendering) · Chart in " + project.Place(file, "function Chart")
	agent.Call("locate", `{"name": "Preview", "action": "click"}`).OK("long task: ", component)
	agent.Call("audit", `{"kind": "speed"}`).OK("INP", handler, component)
}

func TestALongTaskInVueNamesTheHandler(t *testing.T) {
	t.Parallel()
	project := rig.Vite(t, "vue")
	const file = "src/OrderRow.vue"
	project.Edit(file, "function email() {", "function email() {\n  "+busyLoop)
	openProject(t, project).Call("locate", `{"name": "Email", "position": 1, "action": "click"}`).
		OK("Dear Ada", "handling click · email in "+project.Place(file, "function email"))
}
