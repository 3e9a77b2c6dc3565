// Sets fields and reads their values back.

import { surfaceOf } from "../aria/controls.js";
import { linesIn } from "../aria/editors-lines.js";
import { codeEditorOf, EDITOR_BOXES, editorBoxOf, isTerminal, wholeTextOf } from "../aria/editors.js";
import { isField, roleOf } from "../aria/roles.js";
import {
  checkedState,
  holdsSecret,
  isEditable,
  isExpanded,
  isPassword,
  isReadOnly,
  isTextControl,
  markSecret,
  rawValueOf,
} from "../aria/values.js";
import { Refusal } from "../base/refusal.js";
import { comparable, printable } from "../base/strings.js";
import { askTracker } from "../base/tracker.js";
import { allIn, closest, descend, focusedElement, holds, isInline } from "../dom/flat-tree.js";
import { textOf } from "../dom/visibility.js";
import { describe } from "../find/describe.js";
import { elementFor, elementOrNull } from "../find/refs.js";
import { isPartlyDrawn } from "../read/partly-drawn.js";
import { expectFocus } from "../watch/focus.js";
import { arm } from "../watch/settle.js";
import { blocksMadeFor, focusHolderOf } from "./editing.js";
import {
  firstDifference,
  keepsText,
  keepsWhiteSpace,
  showsPartOf,
  withoutEmptyLines,
  withoutSpaces,
} from "./same-text.js";
import { keepsValue } from "./same-value.js";
import { asWidgetShows, widgetKindOf, widgetValue } from "./widgets.js";

/** The input types that accept no typed text, each with an example of its value. */
const SET_DIRECTLY = new Map([
  ["date", "2026-03-09"],
  ["time", "14:30"],
  ["datetime-local", "2026-03-09T14:30"],
  ["month", "2026-03"],
  ["week", "2026-W11"],
  ["color", "#1a2b3c"],
  ["range", "7"],
]);

/** @param {Element} element @returns {Go.FieldKind} */
function kindOf(element) {
  if (element instanceof HTMLSelectElement) return "select";
  if (element instanceof HTMLOptionElement) return "option";
  if (element instanceof HTMLInputElement && element.type === "file") return "file";
  if (element instanceof HTMLInputElement && SET_DIRECTLY.has(element.type)) return "direct";
  if (checkedState(element)) return element.matches("[type=radio], [role=radio]") ? "radio" : "toggle";
  if (/^(listbox|radiogroup|tablist)$/.test(roleOf(element))) return "list";
  return widgetKindOf(element) || (isEditable(element) ? "text" : "");
}

/**
 * Returns the field that an element refers to: the element itself, a label's control, the editor around the element, or
 * the only field inside it.
 * @param {Go.Target} request
 * @returns {Go.Field}
 */
export function fieldFor({ ref }) {
  let element = elementFor(ref);
  // A label that has a role is the field itself, and its input is only for the form.
  if (element instanceof HTMLLabelElement && element.control && !kindOf(element)) element = element.control;
  element = editorAround(element) ?? element;
  if (!kindOf(element) && !isField(element)) {
    /** @type {Element[]} */
    const inner = [];
    descend(element, (each) => {
      const counts = kindOf(each) === "file" || ((kindOf(each) || isField(each)) && surfaceOf(each));
      if (counts) inner.push(each);
      return !counts && inner.length < 2;
    });
    if (inner.length === 1) [element] = inner;
  }
  return {
    element: describe(element),
    kind: kindOf(element),
    expanded: isExpanded(element),
    searchable: isTextControl(element) && !isReadOnly(element),
    editor: editorKindOf(element),
    suggests: element instanceof HTMLInputElement && element.list !== null,
  };
}

/**
 * Returns the editor for a part of one. A paragraph of rich text stands for itself if there is other text beside it,
 * which filling the whole editor would lose.
 * @param {Element} element
 */
function editorAround(element) {
  if (isTextControl(element)) return null;
  const box = element.closest(EDITOR_BOXES);
  if (box) return allIn(box, (inner) => editorBoxOf(inner) === box && surfaceOf(inner))[0];
  if (!(element instanceof HTMLElement) || !element.isContentEditable) return null;
  const editor = closest(element, isField);
  const block = closest(element, (outer) => outer === editor || !isInline(outer));
  return editor && textOf(editor) === textOf(block ?? element) ? editor : block;
}

/** @param {Element} element @returns {Go.Editor} */
function editorKindOf(element) {
  const box = editorBoxOf(element);
  if (box) return isTerminal(box) ? "terminal" : "code";
  if (element instanceof HTMLTextAreaElement) return "textarea";
  return element instanceof HTMLElement && element.isContentEditable && !isTextControl(element) ? "rich" : "";
}

/**
 * Focuses a field and places the caret. It returns false if the page keeps the focus elsewhere, in which case typed
 * text would go to the wrong element.
 * @param {Go.FocusRequest} request
 */
export function focus({ ref, caret }) {
  const element = /** @type {HTMLElement} */ (elementFor(ref));
  const holder = /** @type {HTMLElement} */ (focusHolderOf(element));
  const hadFocus = holds(holder, focusedElement());
  askTracker("openCause");
  if (!hadFocus) holder.focus({ preventScroll: true });
  // A block editor may keep the focus on an element around all its blocks.
  const takesKeys =
    holder.isContentEditable &&
    isEditable(focusedElement() ?? document.documentElement) &&
    holds(focusedElement() ?? holder, holder);
  if (!holds(holder, focusedElement()) && !takesKeys) return false;
  expectFocus();
  const hadCaret = hadFocus && (holder === element || element.contains(getSelection()?.anchorNode ?? null));
  if (caret === "keep" || (caret === "end" && hadCaret)) return true;
  // A code editor keeps a caret of its own, which stays where the person or an earlier step left it.
  if (editorBoxOf(element) && caret === "end") return true;
  if (isTextControl(element)) element.select();
  else getSelection()?.selectAllChildren(element);
  if (caret === "end" && holder !== element) getSelection()?.collapseToEnd();
  else if (caret === "end") getSelection()?.modify("move", "forward", "documentboundary");
  return true;
}

/**
 * Removes a field's secret mark, after the field has been filled with an ordinary value.
 * @param {Go.Target} request
 */
export function forgetSecret({ ref }) {
  markSecret(elementFor(ref), "");
}

/** @param {Element} element */
export function announceInput(element) {
  arm();
  askTracker("openCause");
  element.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  element.dispatchEvent(new Event("change", { bubbles: true }));
}

/**
 * Converts a time such as "2:30 pm" to the 24-hour form, which is the only one that a time input accepts.
 * @param {string} value
 */
function to24HourTime(value) {
  const [, hours, rest = ":00", half] = /^(\d\d?)(:\d\d(?::\d\d)?)?\s*(?:([ap])\.?m\.?)?$/i.exec(value) ?? [];
  if (!hours || (half ? Number(hours) > 12 : !value.includes(":"))) return value;
  let hour = Number(hours);
  if (half) hour = (hour % 12) + (half.toLowerCase() === "p" ? 12 : 0);
  return String(hour).padStart(2, "0") + rest;
}

/**
 * Returns the value that the input would have after being set to `value`.
 * @param {HTMLInputElement} input
 * @param {string} value
 */
function asInputHolds(input, value) {
  const given = input.type === "time" ? to24HourTime(value.trim()) : value.trim();
  return Object.assign(/** @type {HTMLInputElement} */ (input.cloneNode()), { value: given }).value;
}

/**
 * Refuses a value that the field would discard, before the field's old value is lost.
 * @param {Go.FieldValue} request
 */
export function checkValue({ ref, value }) {
  const input = elementFor(ref);
  if (!(input instanceof HTMLInputElement) || value === "") return;
  if (/[\r\n]/.test(value.trim()) && isTextControl(input)) {
    throw new Refusal("INVALID_ARGUMENTS", "this field takes one line, and the value has several");
  }
  const example = input.type === "number" ? "12.5" : SET_DIRECTLY.get(input.type);
  if (!example) return;
  const held = asInputHolds(input, value);
  if (input.type === "range" && Number(held) !== Number(value)) {
    const range = `${input.min || 0} to ${input.max || 100} in steps of ${input.step || 1}`;
    throw new Refusal("INVALID_ARGUMENTS", `this slider takes ${range}, not ${JSON.stringify(value)}`);
  }
  if (held === "" || (input.type === "color" && held !== value.trim().toLowerCase())) {
    throw new Refusal(
      "INVALID_ARGUMENTS",
      `a ${input.type} field takes a value like ${example}, not ${JSON.stringify(value)}`,
    );
  }
}

/** @param {Go.FieldValue} request */
export function setDirectly({ ref, value }) {
  const input = /** @type {HTMLInputElement} */ (elementFor(ref));
  input.focus({ preventScroll: true });
  input.value = asInputHolds(input, value);
  announceInput(input);
}

/** @param {Element} element */
export function heldValue(element) {
  const ofWidget = element instanceof HTMLInputElement && SET_DIRECTLY.has(element.type) ? null : widgetValue(element);
  if (ofWidget !== null) return ofWidget;
  const whole = editorKindOf(element) === "code" && wholeTextOf(editorBoxOf(element) ?? element);
  if (whole) return whole.text;
  if (editorKindOf(element) === "rich") return linesIn(element);
  return isTextControl(element) && !codeEditorOf(element) ? element.value : rawValueOf(element);
}

/**
 * Returns the value that a dropdown should still have when it is checked later, or null for a password or a secret.
 * @param {Go.Target} request
 */
export function comparedValue({ ref }) {
  const element = elementFor(ref);
  return isPassword(element) || holdsSecret(element) ? null : heldValue(element);
}

/** @param {Element} element @param {Go.Expected} expected @returns {Go.Verdict} */
export function verdictOn(element, { value, checked }) {
  if (checked) return checkedState(element) === checked ? "same" : "differs";
  const found = heldValue(element);
  let wanted = asWidgetShows(element, value);
  if (element instanceof HTMLInputElement && kindOf(element) === "direct") wanted = asInputHolds(element, value);
  const editor = editorKindOf(element);
  if (!editor) return keepsValue(wanted, found);
  if (isPartlyDrawn(element)) return showsPartOf(value, found) ? "partlyDrawn" : "differs";
  return isDrawnAs(element, value, found) ? "partlyDrawn" : keepsText(editor, value, found);
}

/**
 * Returns whether an editor whose text is known only as it is drawn differs from a value just as its tabs and wrapped
 * lines would explain.
 * @param {Element} element
 * @param {string} value
 * @param {string} found
 */
function isDrawnAs(element, value, found) {
  const box = editorBoxOf(element);
  if (!box || wholeTextOf(box)?.isExact || found === value) return false;
  const mayBeRedrawn = value.includes("\t") || found.split("\n").length > value.split("\n").length;
  return mayBeRedrawn && withoutSpaces(found) === withoutSpaces(value) && showsPartOf(value, found);
}

/** @param {Go.Expected} expected @returns {Go.Reading} */
export function readBack(expected) {
  const blocks = expected.checked ? [] : blocksMadeFor(expected.ref);
  const own = elementOrNull(expected.ref);
  const element = own ?? blocks[0] ?? elementFor(expected.ref);
  let verdict = own ? verdictOn(own, expected) : "differs";
  let found = heldValue(element);
  let wanted = expected.value;
  if (verdict === "differs" && blocks.length) {
    // An empty line is what separates the blocks.
    [found, wanted] = [blocks.map((block) => linesIn(block)).join("\n"), wanted].map(withoutEmptyLines);
    if (found === wanted) verdict = "inBlocks";
  }
  const hasLines = verdict === "differs" && editorKindOf(element) && /\n/.test(found + wanted);
  const difference = hasLines && !holdsSecret(element) ? firstDifference(wanted, found) : null;
  return { element: describe(element), verdict, length: [...found].length, difference };
}

/** @param {Go.Target} request */
export function madeBlocks({ ref }) {
  return blocksMadeFor(ref).length > 0;
}

/** @param {Go.Expected[]} fields @returns {Go.ChangedField | null} */
export function firstChanged(fields) {
  for (const [index, expected] of fields.entries()) {
    const element = elementOrNull(expected.ref);
    if (element && verdictOn(element, expected) === "differs") return { index, element: describe(element) };
  }
  return null;
}

export function describeFocus() {
  const element = focusedElement();
  return element && isEditable(element) && document.hasFocus() ? describe(element) : null;
}

/**
 * Returns whether an element has the given value. The value of an element that is not a field is its text.
 * @param {Go.FieldValue} request
 */
export function hasValue({ ref, value }) {
  const element = elementFor(ref);
  if (keepsWhiteSpace(editorKindOf(element), value)) {
    const found = printable(heldValue(element));
    if (isPartlyDrawn(element)) return false;
    return isDrawnAs(element, value, found) || keepsText(editorKindOf(element), value, found) !== "differs";
  }
  const held = [isField(element) || kindOf(element) === "file" ? rawValueOf(element) : textOf(element)];
  if (element instanceof HTMLSelectElement) held.push(element.value);
  return held.some((each) => comparable(each) === comparable(value));
}
