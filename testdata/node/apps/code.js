import { Terminal } from "@xterm/xterm";
import "@xterm/xterm/css/xterm.css";
import CodeMirror5 from "codemirror5";
import "codemirror5/lib/codemirror.css";
import "codemirror5/mode/python/python.js";
import * as monaco from "monaco-editor/editor";
import "monaco-editor/features/register.all";
import "monaco-editor/languages/definitions/python/register";

function place(height) {
  const box = document.getElementById("app").appendChild(document.createElement("div"));
  box.style.height = `${height}px`;
  return box;
}

// The editors do not need the answers of their worker.
window.MonacoEnvironment = { getWorker: () => new Worker(URL.createObjectURL(new Blob([""]))) };
const longFile = Array.from({ length: 150 }, (_, at) => `def plot_${at}():\n\treturn ${at}`).join("\n");
const options = { language: "python", minimap: { enabled: false } };
const source = monaco.editor.create(place(150), { ...options, value: longFile, ariaLabel: "Source" });
const older = monaco.editor.create(place(80), { ...options, value: "old", ariaLabel: "Older", editContext: false });
// qz reaches this one's model through the variable, and has to scroll through the others.
window.older = older;
monaco.editor.create(place(40), { ...options, value: "locked", ariaLabel: "Locked", readOnly: true });
const wiki = CodeMirror5(place(80), { value: "old", mode: "python", inputStyle: "contenteditable" });
wiki.setSize(null, 80);
wiki.getInputField().ariaLabel = "Wiki";

// A shell that knows one command, "count N", and that answers a little later.
const terminal = new Terminal({ rows: 6, cols: 40 });
terminal.open(place(110));
const commands = [];
let line = "";
terminal.write("$ ");
terminal.onData((data) => {
  line += data;
  terminal.write(data);
  if (!line.endsWith("\r")) return;
  const count = Number(/^count (\d+)/.exec(line)?.[1] ?? 0);
  commands.push(line.trim());
  line = "";
  const output = Array.from({ length: count }, (_, at) => `\r\n  item ${at + 1}`).join("");
  setTimeout(() => terminal.write(`${output}\r\n$ `), 20);
});

const button = place(30).appendChild(Object.assign(document.createElement("button"), { textContent: "Save" }));
button.onclick = () => window.hit([source.getValue().slice(0, 200), older.getValue(), wiki.getValue(), commands]);
