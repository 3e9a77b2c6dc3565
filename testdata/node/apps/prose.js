import { registerRichText } from "@lexical/rich-text";
import { Editor } from "@tiptap/core";
import StarterKit from "@tiptap/starter-kit";
import { $getRoot, createEditor } from "lexical";

const place = () => document.getElementById("app").appendChild(document.createElement("div"));

const tiptap = new Editor({
  element: place(),
  extensions: [StarterKit],
  content: "<p>First old line</p><p>Second <b>old</b> line</p>",
  editorProps: { attributes: { "aria-label": "Letter" } },
});

const lexical = createEditor({ onError: (error) => window.hit(String(error)) });
lexical.setRootElement(Object.assign(place(), { contentEditable: "true", ariaLabel: "Notes" }));
registerRichText(lexical);

const linesOfLexical = () =>
  $getRoot()
    .getChildren()
    .map((block) => block.getTextContent());
const button = place().appendChild(Object.assign(document.createElement("button"), { textContent: "Save" }));
button.onclick = () => {
  const bold = [];
  tiptap.state.doc.descendants((node) => void (node.marks.length && bold.push(node.text)));
  window.hit([tiptap.getText({ blockSeparator: "\n" }), bold, lexical.read(linesOfLexical).join("\n")]);
};
