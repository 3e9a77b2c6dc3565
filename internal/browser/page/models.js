// Lets the inspector ask code editors and terminals for their own text. It runs in the page's world, where their
// objects are, and uses only each library's public methods. It never changes an editor's text.

/**
 * @typedef {{line: number, column: number}} Place Both count from 0.
 * @typedef {{text: () => string, select?: (from: Place, to: Place) => string}} Model `select` returns what the editor
 *   then has selected.
 */

const MOST_CHARACTERS = 2_000_000;

/** @param {any} editor @returns {Model} */
function monacoModel(editor) {
  return {
    text: () => editor.getValue(),
    select(from, to) {
      const range = {
        startLineNumber: from.line + 1,
        startColumn: from.column + 1,
        endLineNumber: to.line + 1,
        endColumn: to.column + 1,
      };
      editor.setSelection(range);
      editor.revealRange(range);
      return editor.getModel().getValueInRange(editor.getSelection());
    },
  };
}

/** @param {any} view @returns {Model} */
function codeMirrorModel(view) {
  const offsetOf = (/** @type {Place} */ { line, column }) => view.state.doc.line(line + 1).from + column;
  return {
    text: () => view.state.doc.toString(),
    select(from, to) {
      view.dispatch({ selection: { anchor: offsetOf(from), head: offsetOf(to) }, scrollIntoView: true });
      return view.state.sliceDoc(view.state.selection.main.from, view.state.selection.main.to);
    },
  };
}

/** @param {any} editor @returns {Model} */
function codeMirror5Model(editor) {
  return {
    text: () => editor.getValue(),
    select(from, to) {
      editor.setSelection({ line: from.line, ch: from.column }, { line: to.line, ch: to.column });
      return editor.getSelection();
    },
  };
}

/** @param {any} editor @returns {Model} */
function aceModel(editor) {
  return {
    text: () => editor.getValue(),
    select(from, to) {
      editor.selection.setRange({
        start: { row: from.line, column: from.column },
        end: { row: to.line, column: to.column },
      });
      return editor.getSelectedText();
    },
  };
}

/** @param {any} terminal @returns {Model} */
function terminalModel(terminal) {
  return {
    text() {
      const rows = terminal.buffer.active;
      let text = "";
      for (let at = 0; at < rows.length; at++) {
        const goesOn = at + 1 < rows.length && rows.getLine(at + 1).isWrapped;
        text += rows.getLine(at).translateToString(!goesOn) + (goesOn ? "" : "\n");
      }
      return text.trimEnd();
    },
  };
}

/** @param {any} box @param {any} object Anything that the page holds. */
function modelIfDrawnIn(box, object) {
  try {
    if ("executeEdits" in object) return object.getDomNode() === box ? monacoModel(object) : null;
    return "loadAddon" in object && object.element === box ? terminalModel(object) : null;
  } catch {
    return null; // It is a window of another origin, or an editor that has been disposed of.
  }
}

/**
 * Returns the objects that the page has put on the window and on the elements around a box. It runs no getter.
 * @param {Element} box
 */
function objectsNear(box) {
  /** @type {object[]} */
  const holders = [window];
  for (let outer = box.parentElement; outer; outer = outer.parentElement) holders.push(outer);
  const values = holders.flatMap((holder) =>
    Object.keys(holder).map((key) => Object.getOwnPropertyDescriptor(holder, key)?.value),
  );
  return values.filter((value) => typeof value === "object" && value !== null);
}

/** @param {any} box @returns {Model | null} */
function modelFor(box) {
  if (box.CodeMirror) return codeMirror5Model(box.CodeMirror);
  if (box.env?.editor) return aceModel(box.env.editor);
  if (box.matches(".cm-editor")) {
    // This is how EditorView.findFromDOM finds the view, in its newer and older versions.
    const content = box.querySelector(".cm-content");
    const view = content.cmTile?.root?.view ?? content.cmView?.rootView?.view;
    return view ? codeMirrorModel(view) : null;
  }
  const listed = Reflect.get(globalThis, "monaco")?.editor?.getEditors?.() ?? [];
  return [...listed, ...objectsNear(box)].map((object) => modelIfDrawnIn(box, object)).find(Boolean) ?? null;
}

/**
 * Answers "text" with the number of lines and the text, and "select LINE COLUMN LINE COLUMN" with the selected text.
 * @param {Model} model
 * @param {string} request
 */
function answerFrom(model, request) {
  if (request === "text") {
    const text = model.text();
    const end = text.length > MOST_CHARACTERS ? Math.max(text.lastIndexOf("\n", MOST_CHARACTERS), 0) : text.length;
    return `${text.split("\n").length}\n${text.slice(0, end)}`;
  }
  const numbers = request.split(" ").slice(1).map(Number);
  return model.select?.({ line: numbers[0], column: numbers[1] }, { line: numbers[2], column: numbers[3] });
}

/**
 * Starts to answer the inspector's requests.
 * @param {string} eventName
 */
export function main(eventName) {
  /** @param {Event} event */
  const listener = (event) => {
    try {
      const model = modelFor(event.composedPath()[0]);
      const detail = model && answerFrom(model, /** @type {CustomEvent<string>} */ (event).detail);
      if (typeof detail !== "string") return;
      event.stopImmediatePropagation();
      performance.dispatchEvent(new CustomEvent(eventName, { detail }));
    } catch {
      // With no answer, the inspector reads the lines that are drawn.
    }
  };
  addEventListener(eventName, listener, true);
}
