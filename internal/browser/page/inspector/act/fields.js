// Sets fields and reads their values back.

import { surfaceOf } from "../aria/controls.js";
import { isField, roleOf } from "../aria/roles.js";
import {
  checkedState,
  codeEditorOf,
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
import { comparable } from "../base/strings.js";
import { askTracker } from "../base/tracker.js";
import { closest, descend, focusedElement, holds } from "../dom/flat-tree.js";
import { textOf } from "../dom/visibility.js";
import { describe } from "../find/describe.js";
import { elementFor, elementOrNull } from "../find/refs.js";
import { arm } from "../watch/settle.js";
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
  if (element instanceof HTMLLabelElement && element.control) element = element.control;
  if (element instanceof HTMLElement && element.isContentEditable) element = closest(element, isField) ?? element;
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
    rich: !isTextControl(element) || codeEditorOf(element) !== null,
    suggests: element instanceof HTMLInputElement && element.list !== null,
  };
}

/**
 * Focuses a field and places the caret. It returns false if the page keeps the focus elsewhere, in which case typed
 * text would go to the wrong element.
 * @param {Go.FocusRequest} request
 */
export function focus({ ref, caret }) {
  const element = /** @type {HTMLElement} */ (elementFor(ref));
  const hadFocus = holds(element, focusedElement());
  askTracker("openCause");
  if (!hadFocus) element.focus({ preventScroll: true });
  if (!holds(element, focusedElement())) return false;
  if (caret === "keep" || (caret === "end" && hadFocus)) return true;
  if (isTextControl(element)) element.select();
  else getSelection()?.selectAllChildren(element);
  if (caret === "end") getSelection()?.modify("move", "forward", "documentboundary");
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
function heldValue(element) {
  const ofWidget = element instanceof HTMLInputElement && SET_DIRECTLY.has(element.type) ? null : widgetValue(element);
  if (ofWidget !== null) return ofWidget;
  return isTextControl(element) && !codeEditorOf(element) ? element.value : rawValueOf(element);
}

/**
 * Returns whether a code editor shows just the end of the wanted text. Such an editor renders only the lines in view,
 * and after filling those are the last lines.
 * @param {Element} element
 * @param {string} wanted
 * @param {string} found
 */
function drawsOnlyPart(element, wanted, found) {
  const editor = codeEditorOf(element) ?? element.closest(".cm-editor");
  const lines = found.split("\n").filter(Boolean);
  return (
    editor !== null &&
    lines.length > 2 &&
    lines.every((line) => wanted.includes(line)) &&
    wanted.trimEnd().endsWith(lines[lines.length - 1])
  );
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
  const verdict = keepsValue(wanted, found);
  return verdict === "differs" && drawsOnlyPart(element, value, found) ? "partlyDrawn" : verdict;
}

/** @param {Go.Expected} expected @returns {Go.Reading} */
export function readBack(expected) {
  const element = elementFor(expected.ref);
  return { element: describe(element), verdict: verdictOn(element, expected), length: [...heldValue(element)].length };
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
  const held = [isField(element) || kindOf(element) === "file" ? rawValueOf(element) : textOf(element)];
  if (element instanceof HTMLSelectElement) held.push(element.value);
  return held.some((each) => comparable(each) === comparable(value));
}
