import { basicSetup, EditorView } from "codemirror";
import CodeMirror5 from "codemirror5";
import "codemirror5/lib/codemirror.css";
import Quill from "quill";
import "quill/dist/quill.snow.css";

const place = (id) => document.getElementById("app").appendChild(Object.assign(document.createElement("div"), { id }));
const oldCode = Array.from({ length: 300 }, (_, at) => `old line ${at}`).join("\n");

const quill = new Quill(place("quill"), { theme: "snow", placeholder: "Write a note" });
quill.setText("Old note\nin two lines");
const modern = new EditorView({
  doc: oldCode,
  parent: place("modern"),
  extensions: [
    basicSetup,
    EditorView.theme({ "&": { height: "120px" } }),
    EditorView.contentAttributes.of({ "aria-label": "Script" }),
  ],
});
const classic = CodeMirror5(place("classic"), { value: oldCode, screenReaderLabel: "Query" });

const button = place("actions").appendChild(Object.assign(document.createElement("button"), { textContent: "Save" }));
button.onclick = () => window.hit([quill.getText(), modern.state.doc.toString(), classic.getValue()]);
