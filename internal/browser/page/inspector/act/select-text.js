// Selects words in a field, an editor or the page's own text.

import { codeEditorOf, editorBoxOf, isTerminal, modelOf } from "../aria/editors.js";
import { holdsSecret, isPassword, isTextControl } from "../aria/values.js";
import { secretsIn } from "../base/masking.js";
import { Refusal } from "../base/refusal.js";
import { askTracker } from "../base/tracker.js";
import { clickOn, copyFrom, selectAllIn } from "../dom/editor-input.js";
import { boxOf, childrenOf, isInline, parentOf } from "../dom/flat-tree.js";
import { dataOf } from "../dom/secret-text.js";
import { hidesSubtree, showsOwnText } from "../dom/visibility.js";
import { elementFor } from "../find/refs.js";
import { allRowsOf, joinRows, rowsInView, scrollEditorTo, sheetOf } from "../read/editor-rows.js";
import { isPartlyDrawn } from "../read/partly-drawn.js";
import { letEditorFollow, selectInModel } from "./editing.js";
import { withoutSpaces } from "./same-text.js";

/**
 * @typedef {object} Selectable
 * @property {string} text
 * @property {boolean} [isPartial] Whether the element has more text than this.
 * @property {(start: number, end: number) => Promise<boolean>} select Returns whether that part is then selected.
 */

const SEARCH_MS = 4000;

/** @type {{element: WeakRef<Element>, words: string, text: string, start: number} | null} */
let lastSelected = null;

/** @param {HTMLInputElement | HTMLTextAreaElement} field @returns {Selectable} */
function selectableField(field) {
  return {
    text: field.value,
    async select(start, end) {
      // An email or number field has no selection range, but its caret moves like any other.
      field.select();
      if (field.selectionStart !== null) field.setSelectionRange(start, end);
      else moveSelection([...field.value.slice(0, start)].length, [...field.value.slice(start, end)].length);
      await letEditorFollow();
      if (field.selectionStart === null) return String(getSelection()) === field.value.slice(start, end);
      return field.selectionStart === start && field.selectionEnd === end;
    },
  };
}

/** @param {number} skipped @param {number} length */
function moveSelection(skipped, length) {
  const selection = getSelection();
  selection?.modify("move", "backward", "lineboundary");
  for (let count = 0; count < skipped + length; count++) {
    selection?.modify(count < skipped ? "move" : "extend", "forward", "character");
  }
}

/** @param {Element} root @returns {Selectable} */
function selectableContent(root) {
  /** @type {{node: Text, start: number}[]} */
  const pieces = [];
  let text = "";
  const visit = (/** @type {Element} */ element) => {
    const gap = isInline(element) && element.localName !== "br" ? "" : "\n";
    text += gap;
    for (const node of childrenOf(element)) {
      if (node instanceof Element && !hidesSubtree(node)) visit(node);
      if (!(node instanceof Text) || !showsOwnText(element)) continue;
      if (dataOf(node) !== node.data) throw secretRefusal();
      pieces.push({ node, start: text.length });
      text += node.data;
    }
    text += gap;
  };
  visit(root);
  return {
    text,
    async select(start, end) {
      const first = pieces.find((piece) => piece.start + piece.node.length > start);
      const last = pieces.findLast((piece) => piece.start < end);
      if (!first || !last) return false;
      const [from, to] = [Math.max(start - first.start, 0), Math.min(end - last.start, last.node.length)];
      getSelection()?.setBaseAndExtent(first.node, from, last.node, to);
      parentOf(first.node)?.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
      // Toolbars for selected text often open only when the button comes up.
      parentOf(last.node)?.dispatchEvent(new MouseEvent("mouseup", { bubbles: true, composed: true }));
      await letEditorFollow();
      // CSS may draw the words in capitals.
      const bare = (/** @type {string} */ words) => withoutSpaces(words).toLowerCase();
      return bare(String(getSelection())) === bare(text.slice(start, end));
    },
  };
}

function secretRefusal() {
  return new Refusal("SECURITY_GUARDRAIL_BLOCKED", "it holds a password or a secret, of which no part may be selected");
}

/**
 * Returns the point just before a character of a drawn row, or after its last.
 * @param {Element} row
 * @param {number} column
 */
function pointInRow(row, column) {
  const walker = document.createTreeWalker(row, NodeFilter.SHOW_TEXT);
  const { left, top, height } = boxOf(row);
  let x = left;
  for (let node = walker.nextNode(), rest = column; node instanceof Text && rest > 0; node = walker.nextNode()) {
    const range = new Range();
    range.setStart(node, Math.min(rest, node.length));
    x = range.getBoundingClientRect().left;
    rest -= node.length;
  }
  return { x: x + 1, y: top + height / 2 };
}

/**
 * For an editor whose model is out of reach, it scrolls to the words and clicks at their two ends.
 * @param {Element} input
 * @param {Element} box
 * @param {Element} sheet
 * @returns {Promise<Selectable>}
 */
async function selectableRows(input, box, sheet) {
  const { rows, isWhole } = await allRowsOf(box, sheet, performance.now() + SEARCH_MS);
  const { text, placed } = joinRows(rows);
  const clickAt = async (/** @type {number} */ offset, /** @type {boolean} */ extend) => {
    const row = placed.findLast(({ start }) => start <= offset) ?? placed[0];
    await scrollEditorTo(box, sheet, Math.max(row.top - boxOf(box).height / 2, 0));
    const drawn = rowsInView(box, sheet).find(({ top }) => top === row.top)?.element;
    if (drawn) clickOn(drawn, pointInRow(drawn, offset - row.start + row.indent), extend);
  };
  return {
    text,
    isPartial: !isWhole,
    async select(start, end) {
      const isAll = start === 0 && end === text.length;
      if (isAll) selectAllIn(input);
      else await clickAt(start, false).then(() => clickAt(end, true));
      await letEditorFollow();
      const [copied, wanted] = [withoutSpaces(copyFrom(input) ?? ""), withoutSpaces(text.slice(start, end))];
      return isAll && !isWhole ? copied.startsWith(wanted) : copied === wanted;
    },
  };
}

/** @param {Element} element @returns {Promise<Selectable>} */
async function selectableIn(element) {
  if (isPassword(element) || holdsSecret(element)) throw secretRefusal();
  const box = editorBoxOf(element);
  const model = box && modelOf(box);
  const sheet = box && sheetOf(box);
  if (box && model && !isTerminal(box)) {
    const { text } = model;
    return { text, select: async (start, end) => selectInModel(box, start, end) === text.slice(start, end) };
  }
  if (box && sheet) return selectableRows(element, box, sheet);
  if (codeEditorOf(element)) {
    throw new Refusal("INVALID_ARGUMENTS", "text cannot be selected here by its words; drag over it");
  }
  if (isTextControl(element)) return selectableField(element);
  return { ...selectableContent(element), isPartial: isPartlyDrawn(element) };
}

/**
 * Returns where the words occur, with any white space between them. Whole words win over parts of words.
 * @param {string} text
 * @param {string} words
 */
function occurrencesOf(text, words) {
  const literal = words.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
  const loose = literal.replace(/\s+/g, "[\\s\\u200b]+");
  for (const pattern of [literal, loose].flatMap((each) => [`(?<![\\p{L}\\p{N}])${each}(?![\\p{L}\\p{N}])`, each])) {
    const found = [...text.matchAll(new RegExp(pattern, "gu"))];
    if (found.length) return found.map((match) => ({ start: match.index, end: match.index + match[0].length }));
  }
  return [];
}

/**
 * Selects the first occurrence of some words, or the next one if the call before selected the same words.
 * @param {Go.FieldValue} request
 * @returns {Promise<Go.SelectedText>}
 */
export async function selectText({ ref, value }) {
  await letEditorFollow();
  const element = elementFor(ref);
  const { text, isPartial = false, select } = await selectableIn(element);
  if (secretsIn(text).length) throw secretRefusal();
  const whole = text.trim() || isTextControl(element) ? [{ start: 0, end: text.length }] : [];
  const found = value ? occurrencesOf(text, value) : whole;
  if (!found.length) return { count: 0, position: 0, isSelected: false, isPartial };
  const last = lastSelected;
  const repeats = last?.element.deref() === element && last.words === value && last.text === text;
  const index = repeats ? (found.findIndex(({ start }) => start === last.start) + 1) % found.length : 0;
  lastSelected = { element: new WeakRef(element), words: value, text, start: found[index].start };
  askTracker("openCause");
  const isSelected = await select(found[index].start, found[index].end);
  return { count: found.length, position: index + 1, isSelected, isPartial };
}
