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
	project.Edit(file, "<p>{total}</p>", "<Preview /><Options />")
	project.Edit(file, "export function", `function Chart() {
  `+busyLoop+`
  return <p>Chart</p>;
}

function Field(props) {
  return <label>{props.label} <input type={props.type} onChange={props.onChange} /></label>;
}

function Options() {
  function refilter() {
    `+busyLoop+`
  }
  return <><Field label="Search" onChange={refilter} /><Field label="Paid" type="checkbox" onChange={refilter} /></>;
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
	agent.Call("audit", `{"kind": "speed"}`).OK("INP", handler)

	refilter := "refilter in " + project.Place(file, "function refilter")
	agent.Call("locate", `{"name": "Search", "action": "fill", "value": "Ada"}`).OK("handling input · " + refilter)
	agent.Call("locate", `{"role": "checkbox", "action": "check"}`).OK("handling click · " + refilter)
}

func TestALongTaskInVueNamesTheHandler(t *testing.T) {
	t.Parallel()
	project := rig.Vite(t, "vue")
	const file = "src/OrderRow.vue"
	project.Edit(file, "function email() {", "function email() {\n  "+busyLoop)
	openProject(t, project).Call("locate", `{"name": "Email", "position": 1, "action": "click"}`).
		OK("Dear Ada", "handling click · email in "+project.Place(file, "function email"))
}
