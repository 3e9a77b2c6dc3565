// Selects an editor's text for a fill, and follows where the new text goes.

import { linesIn } from "../aria/editors-lines.js";
import { askModel, codeIn, editorBoxOf, keepCapture, modelOf } from "../aria/editors.js";
import { nextFrame, nextTask } from "../base/waiting.js";
import { copyFrom, keyOn, selectAllIn } from "../dom/editor-input.js";
import { closest, focusedElement, holds } from "../dom/flat-tree.js";
import { selectAll } from "../dom/roots.js";
import { isVisible } from "../dom/visibility.js";
import { elementFor } from "../find/refs.js";
import { isPartlyDrawn } from "../read/partly-drawn.js";
import { showsPartOf } from "./same-text.js";

const SLOW_PASTE_MS = 1500;

/** @type {{ref: number, element: WeakRef<Element>, earlier: WeakSet<Element>} | null} The latest fill of rich text. */
let filling = null;
let textBeforeFill = "";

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
    textBeforeFill = codeIn(box);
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
 * Waits for a code editor to take in a value, since it may first ask its plug-ins about a paste. If its model is out of
 * reach, and what it draws is not the whole value, it then asks the editor for a copy of all its text.
 * @param {Go.FieldValue} request
 */
export async function captureFilled({ ref, value }) {
  const input = elementFor(ref);
  const box = editorBoxOf(input);
  if (!box) return;
  const deadline = performance.now() + SLOW_PASTE_MS;
  const hasArrived = () => codeIn(box) !== textBeforeFill || codeIn(box) === value;
  await nextFrame();
  while (!hasArrived() && performance.now() < deadline) await nextFrame();
  if (modelOf(box) || (codeIn(box) === value && !isPartlyDrawn(input)) || !holds(box, focusedElement())) return;
  selectAllIn(input);
  await letEditorFollow();
  const text = copyFrom(input);
  keyOn(input, { key: "ArrowRight", code: "ArrowRight", keyCode: 39 });
  await letEditorFollow();
  // If the key has selected nothing, the copy is only the caret's line.
  if (text !== null && showsPartOf(text, codeIn(box))) keepCapture(box, { text, lineCount: 0, isExact: true });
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
