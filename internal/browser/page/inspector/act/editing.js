// Replaces an editor's text, and pastes.

import { asTyped, linesIn } from "../aria/editors-lines.js";
import { askModel, codeIn, editorBoxOf, isTerminal, modelOf } from "../aria/editors.js";
import { isEditable, isTextControl, rawValueOf } from "../aria/values.js";
import { comparable } from "../base/strings.js";
import { askTracker } from "../base/tracker.js";
import { nextFrame, nextTask } from "../base/waiting.js";
import { closest, focusedElement, holds, parentOf } from "../dom/flat-tree.js";
import { selectAll } from "../dom/roots.js";
import { isVisible } from "../dom/visibility.js";
import { describe } from "../find/describe.js";
import { elementFor } from "../find/refs.js";
import { arm } from "../watch/settle.js";

const LIKE_REAL_INPUT = { bubbles: true, cancelable: true, composed: true };

/** @type {{ref: number, element: WeakRef<Element>, earlier: WeakSet<Element>} | null} The latest fill of rich text. */
let filling = null;
/** @type {{target: Element, before: string, selected: string, changes: MutationObserver, changed: boolean} | null} */
let pasting = null;

function editableBlocks() {
  const isEditor = (/** @type {Element} */ each) => each instanceof HTMLElement && each.isContentEditable;
  return selectAll("[contenteditable]").filter((each) => isEditor(each) && isVisible(each));
}

/**
 * Returns the element that takes the focus for an editable one, which may be a paragraph in it.
 * @param {Element} element
 */
export function focusHolderOf(element) {
  if (!(element instanceof HTMLElement) || !element.isContentEditable) return element;
  return closest(element, (outer) => outer.hasAttribute("contenteditable") || outer === document.body) ?? element;
}

/**
 * Selects a part of a code editor's text, and returns what is then selected. It returns null without a model.
 * @param {Element} box
 * @param {number} start
 * @param {number} end
 */
export function selectInModel(box, start, end) {
  const text = modelOf(box)?.text ?? "";
  const placeOf = (/** @type {number} */ offset) => {
    const lines = text.slice(0, offset).split("\n");
    return `${lines.length - 1} ${lines[lines.length - 1].length}`;
  };
  return askModel(box, `select ${placeOf(start)} ${placeOf(end)}`)?.replace(/\r\n?/g, "\n") ?? null;
}

/** Lets an editor that keeps a selection of its own learn of the focus, or of the browser's selection. */
export async function letEditorFollow() {
  await nextFrame();
  await nextTask();
}

/**
 * Selects all the text of an editor that has the focus, and nothing else.
 * @param {Go.Target} request
 * @returns {Promise<Go.Selection>}
 */
export async function selectForFill({ ref }) {
  const element = elementFor(ref);
  const box = editorBoxOf(element);
  if (box) {
    const model = modelOf(box);
    const isWhole = model !== null && model.text.split("\n").length === model.lineCount;
    return { needsKey: !isWhole || selectInModel(box, 0, model.text.length) !== model.text, isEmpty: false };
  }
  await letEditorFollow();
  const blocks = editableBlocks();
  filling = { ref, element: new WeakRef(element), earlier: new WeakSet(blocks) };
  getSelection()?.selectAllChildren(element);
  await letEditorFollow();
  // An editor may hold more than it has drawn, which only its own select-all reaches. But where other blocks can be
  // edited, that key may take them too.
  const isAlone = focusHolderOf(element) === element && blocks.every((block) => holds(element, block));
  return { needsKey: isAlone, isEmpty: !isAlone && linesIn(element) === "" };
}

/**
 * Returns the blocks that hold the latest fill's text, if the editor has made new ones for it. Otherwise it returns
 * none.
 * @param {number} ref
 */
export function blocksMadeFor(ref) {
  if (filling?.ref !== ref) return [];
  const { earlier } = filling;
  const own = filling.element.deref();
  const blocks = editableBlocks().filter((block) => block === own || !earlier.has(block));
  const outermost = blocks.filter((block) => !blocks.some((other) => other !== block && holds(other, block)));
  return outermost.some((block) => block !== own && linesIn(block)) ? outermost : [];
}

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
  const field = focusedElement() ?? document.body;
  const caret = getSelection()?.anchorNode;
  const atCaret = caret && (caret instanceof Element ? caret : parentOf(caret));
  const clipboardData = new DataTransfer();
  clipboardData.setData("text/plain", text);
  if (asHTML) clipboardData.setData("text/html", asParagraphs(text));
  arm();
  askTracker("openCause");
  const target = atCaret && holds(field, atCaret) ? atCaret : field;
  if (!target.dispatchEvent(new ClipboardEvent("paste", { ...LIKE_REAL_INPUT, clipboardData }))) return true;
  // Some editors move the focus to a hidden field, and read the pasted text from there.
  const receiver = focusedElement() ?? field;
  return isEditable(receiver) && pasteByDefault(receiver, text, clipboardData);
}

/** @param {Element} field */
function wholeTextOf(field) {
  const box = editorBoxOf(field);
  return box ? codeIn(box) : rawValueOf(field);
}

/** Notes what the focus holds, to compare after a paste. */
export function beforePaste() {
  pasting?.changes.disconnect();
  const target = focusedElement() ?? document.body;
  const changes = new MutationObserver(() => pasting && (pasting.changed = true));
  changes.observe(document, { subtree: true, childList: true, characterData: true });
  pasting = { target, before: wholeTextOf(target), selected: String(getSelection()), changes, changed: false };
}

/** @param {string} value @returns {Go.Pasted} */
export function afterPaste(value) {
  if (!pasting) return { outcome: "unknown" };
  const { target, before, selected, changes, changed } = pasting;
  changes.disconnect();
  pasting = null;
  if (!target.isConnected || !isEditable(target)) return { outcome: "unknown" };
  const element = describe(target);
  const after = wholeTextOf(target);
  const box = editorBoxOf(target);
  const isExact = (box && !isTerminal(box)) || target instanceof HTMLTextAreaElement;
  const normalized = isExact ? (/** @type {string} */ text) => asTyped(text.replace(/\r\n?/g, "\n")) : comparable;
  const isNew = after !== before || normalized(selected) === normalized(value);
  if (isNew && normalized(after).includes(normalized(value))) return { outcome: "held", element };
  // A terminal may be asking for a password, which it does not show.
  return { outcome: after === before && !changed && !isTerminal(box) ? "ignored" : "unknown", element };
}
