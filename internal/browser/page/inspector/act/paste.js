// Pastes without the clipboard, and checks what became of the text.

import { asTyped } from "../aria/editors-lines.js";
import { codeIn, editorBoxOf, isTerminal } from "../aria/editors.js";
import { terminalText } from "../aria/terminal-text.js";
import { isEditable, isTextControl, rawValueOf } from "../aria/values.js";
import { comparable } from "../base/strings.js";
import { askTracker } from "../base/tracker.js";
import { focusedElement, holds, parentOf } from "../dom/flat-tree.js";
import { describe } from "../find/describe.js";
import { arm } from "../watch/settle.js";
import { withoutSpaces } from "./same-text.js";

export const LIKE_REAL_INPUT = { bubbles: true, cancelable: true, composed: true };

/** @type {{target: Element, before: string, selected: string, changes: MutationObserver, changed: boolean} | null} */
let pasting = null;

/** @param {string} text */
function asParagraphs(text) {
  const paragraphs = text.split(/\r\n?|\n/).map((line) => {
    const paragraph = document.createElement("p");
    paragraph.style.whiteSpace = "pre-wrap";
    paragraph.append(line || document.createElement("br"));
    return paragraph.outerHTML;
  });
  return paragraphs.join("");
}

/**
 * Does what the browser does with a paste that the page leaves to it, and returns whether the text went in.
 * @param {Element} field
 * @param {string} text
 * @param {DataTransfer} dataTransfer
 */
function pasteByDefault(field, text, dataTransfer) {
  const details = { inputType: "insertFromPaste", ...(isTextControl(field) ? { data: text } : { dataTransfer }) };
  if (!field.dispatchEvent(new InputEvent("beforeinput", { ...LIKE_REAL_INPUT, ...details }))) return true;
  // The command reports its text as typed, which a page that has handled the paste would take in a second time.
  const holdBack = (/** @type {Event} */ event) => event.stopImmediatePropagation();
  addEventListener("input", holdBack, true);
  const isInserted = document.execCommand("insertText", false, text);
  removeEventListener("input", holdBack, true);
  if (isInserted) field.dispatchEvent(new InputEvent("input", { ...LIKE_REAL_INPUT, ...details, cancelable: false }));
  return isInserted;
}

/**
 * Sends a paste to the focus, and returns whether anything took it. The clipboard is the person's, and is not used.
 * @param {Go.PasteRequest} request
 */
export function paste({ text, asHTML }) {
  const clipboardData = new DataTransfer();
  clipboardData.setData("text/plain", text);
  if (asHTML) clipboardData.setData("text/html", asParagraphs(text));
  arm();
  askTracker("openCause");
  return pasteData(clipboardData);
}

/** @param {DataTransfer} clipboardData */
export function pasteData(clipboardData) {
  const text = clipboardData.getData("text/plain");
  const field = focusedElement() ?? document.body;
  const caret = getSelection()?.anchorNode;
  const atCaret = caret && (caret instanceof Element ? caret : parentOf(caret));
  const target = atCaret && holds(field, atCaret) ? atCaret : field;
  if (!target.dispatchEvent(new ClipboardEvent("paste", { ...LIKE_REAL_INPUT, clipboardData }))) return true;
  // Some editors move the focus to a hidden field, and read the pasted text from there.
  const receiver = focusedElement() ?? field;
  return isEditable(receiver) && pasteByDefault(receiver, text, clipboardData);
}

/** @param {Element} field */
function textInField(field) {
  const box = editorBoxOf(field);
  if (box && isTerminal(box)) return terminalText(box, false);
  return box ? codeIn(box) : rawValueOf(field);
}

/** Notes what the focus holds, to compare after a paste. */
export async function beforePaste() {
  pasting?.changes.disconnect();
  const target = focusedElement() ?? document.body;
  const changes = new MutationObserver(() => pasting && (pasting.changed = true));
  changes.observe(document, { subtree: true, childList: true, characterData: true });
  pasting = { target, before: await textInField(target), selected: String(getSelection()), changes, changed: false };
}

/** @param {string} value @returns {Promise<Go.Pasted>} */
export async function afterPaste(value) {
  if (!pasting) return { outcome: "unknown" };
  const { target, before, selected, changes, changed } = pasting;
  changes.disconnect();
  pasting = null;
  if (!target.isConnected || !isEditable(target)) return { outcome: "unknown" };
  const element = describe(target);
  const after = await textInField(target);
  const box = editorBoxOf(target);
  const isExact = (box && !isTerminal(box)) || target instanceof HTMLTextAreaElement;
  // A terminal wraps its lines anywhere.
  const loosely = isTerminal(box) ? withoutSpaces : comparable;
  const normalized = isExact ? (/** @type {string} */ text) => asTyped(text.replace(/\r\n?/g, "\n")) : loosely;
  const isNew = after !== before || normalized(selected) === normalized(value);
  if (isNew && normalized(after).includes(normalized(value))) return { outcome: "held", element };
  // A terminal may be asking for a password, which it does not show.
  return { outcome: after === before && !changed && !isTerminal(box) ? "ignored" : "unknown", element };
}
