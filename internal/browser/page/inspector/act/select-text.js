// Selects words in a field, an editor or the page's own text.

import { asTyped } from "../aria/editors-lines.js";
import { editorBoxOf, isTerminal, modelOf } from "../aria/editors.js";
import { holdsSecret, isPassword, isTextControl } from "../aria/values.js";
import { Refusal } from "../base/refusal.js";
import { askTracker } from "../base/tracker.js";
import { childrenOf, isInline, parentOf } from "../dom/flat-tree.js";
import { dataOf } from "../dom/secret-text.js";
import { hidesSubtree, showsOwnText } from "../dom/visibility.js";
import { elementFor } from "../find/refs.js";
import { letEditorFollow, selectInModel } from "./editing.js";

/**
 * @typedef {object} Selectable
 * @property {string} text
 * @property {(start: number, end: number) => Promise<boolean>} select Returns whether that part is then selected.
 */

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
      const bare = (/** @type {string} */ words) => asTyped(words).replace(/\s/g, "").toLowerCase();
      return bare(String(getSelection())) === bare(text.slice(start, end));
    },
  };
}

function secretRefusal() {
  return new Refusal("SECURITY_GUARDRAIL_BLOCKED", "it holds a password or a secret, of which no part may be selected");
}

/** @param {Element} element @returns {Selectable} */
function selectableIn(element) {
  if (isPassword(element) || holdsSecret(element)) throw secretRefusal();
  const box = editorBoxOf(element);
  const model = box && modelOf(box);
  if (box && model && !isTerminal(box)) {
    const { text } = model;
    return { text, select: async (start, end) => selectInModel(box, start, end) === text.slice(start, end) };
  }
  if (!isTextControl(element) && !element.matches(".native-edit-context")) return selectableContent(element);
  if (isTextControl(element) && !box) return selectableField(element);
  throw new Refusal(
    "INVALID_ARGUMENTS",
    "text cannot be selected here by its words; drag over it, or use Shift+arrows",
  );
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
  const { text, select } = selectableIn(element);
  const whole = text.trim() || isTextControl(element) ? [{ start: 0, end: text.length }] : [];
  const found = value ? occurrencesOf(text, value) : whole;
  if (!found.length) return { count: 0, position: 0, isSelected: false };
  const last = lastSelected;
  const repeats = last?.element.deref() === element && last.words === value && last.text === text;
  const index = repeats ? (found.findIndex(({ start }) => start === last.start) + 1) % found.length : 0;
  lastSelected = { element: new WeakRef(element), words: value, text, start: found[index].start };
  askTracker("openCause");
  return { count: found.length, position: index + 1, isSelected: await select(found[index].start, found[index].end) };
}
