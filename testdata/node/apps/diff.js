import * as monaco from "monaco-editor/editor";
import "monaco-editor/features/register.all";

// With no worker, Monaco compares the texts in the page.
window.MonacoEnvironment = {
  getWorker() {
    throw new Error("no worker");
  },
};
const box = document.getElementById("app");
box.style.height = "200px";
const editor = monaco.editor.createDiffEditor(box, { renderSideBySide: location.search === "?wide" });
editor.setModel({
  original: monaco.editor.createModel("def price(count):\n    if count > 10:\n        return 0.9\n    return 1"),
  modified: monaco.editor.createModel("def price(count):\n    if count > 12:\n        return 0.9\n    return 1"),
});
editor.onDidUpdateDiff(() => requestAnimationFrame(() => document.body.append("Compared")));
