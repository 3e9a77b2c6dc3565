// Turns all the edits of a field into one `fill` with its final value.

import { heldValue } from "../act/fields.js";
import { nameOf } from "../aria/controls.js";
import { editorBoxOf } from "../aria/editors.js";
import { isPassword, isTextControl, markPassword } from "../aria/values.js";
import { clearMemos } from "../base/memo.js";
import { tidy } from "../base/strings.js";
import { isPartlyDrawn } from "../read/partly-drawn.js";
import { followDropdown } from "./dropdowns.js";
import { recordWhatRevealed } from "./reveals.js";
import { seekTypedValue } from "./cues.js";
import { amendStep, beginStep, pinElement, reportLoss } from "./steps.js";

/** A page may draw a new, plain field when the person asks to see the password. */
const PASSWORD_LABEL = /\bpass(word|phrase|code)\b/i;
const FORMATTED_TEXT = "b, strong, i, em, u, a, li, h1, h2, h3, img, table";

/**
 * @typedef {object} Typing
 * @property {Element} field
 * @property {Go.Pinned} target The field as it was before the first key.
 * @property {string} value
 * @property {Go.Input | null} step
 * @property {boolean} awaitsInput Whether the person has begun an edit that no input event has followed yet.
 */

/** @type {Typing | null} */
let typingNow = null;
/** @type {WeakSet<Element>} */
const editedFields = new WeakSet();

/** Returns whether the field keeps its text in markup or a model, and so may change with no input event. */
export function isEditorField(/** @type {Element} */ field) {
  return editorBoxOf(field) !== null || !isTextControl(field);
}

/** @param {Element} field */
export function wasEdited(field) {
  return editedFields.has(field);
}

/**
 * Must be called before the page gets input that may edit a field. Only then does a change count as the person's:
 * a script can cause a trusted input event too.
 * @param {Element} field
 * @param {string} [value] What the field held before that input.
 */
export function expectEdit(field, value) {
  if (typingNow?.field !== field) {
    finishTyping();
    if (field.matches("input") && PASSWORD_LABEL.test(nameOf(field))) markPassword(field);
    followDropdown(field);
    typingNow = {
      field,
      target: pinElement(field, "fill"),
      value: value ?? heldValue(field),
      step: null,
      awaitsInput: true,
    };
  }
  typingNow.awaitsInput = true;
}

/** @param {Typing} typing @param {string} value */
function sendTyped(typing, value) {
  const { field, target } = typing;
  const password = isPassword(field);
  typing.value = value;
  editedFields.add(field);
  seekTypedValue(password ? "" : tidy(value));
  if (typing.step) return amendStep(typing.step, { value, password });
  recordWhatRevealed(field);
  typing.step = beginStep({ action: "fill", value, password, target, replaces: true });
}

/** Records the field's value if it has changed. */
export function readTyped() {
  clearMemos();
  if (!typingNow?.field.isConnected) return;
  const value = heldValue(typingNow.field);
  if (value !== typingNow.value) sendTyped(typingNow, value);
}

/** @param {Element} field The target of a trusted input event. */
export function noteFieldInput(field) {
  if (field.matches(":autofill")) expectEdit(field);
  if (!typingNow?.awaitsInput) return;
  if (isEditorField(typingNow.field)) {
    setTimeout(readTyped);
  } else if (typingNow.field === field) {
    typingNow.awaitsInput = false;
    sendTyped(typingNow, heldValue(field));
  }
}

/**
 * Must be called when a key has had its effect. A page may take the key, and set the field's value itself.
 * It returns true if the page emptied the field instead, as a field for tags does at a comma.
 */
export function endEdit() {
  if (!typingNow?.awaitsInput) return false;
  const { field, value } = typingNow;
  if (isEditorField(field)) {
    readTyped();
    return false;
  }
  typingNow.awaitsInput = false;
  if (value !== "" && heldValue(field) === "") return true;
  readTyped();
  return false;
}

/** Must be called before any other step. Later edits are then a new `fill`. */
export function finishTyping() {
  if (typingNow && isEditorField(typingNow.field)) {
    readTyped();
    const { field, step } = typingNow;
    if (step && isPartlyDrawn(field)) reportLoss("longText");
    if (step && !editorBoxOf(field) && field.querySelector(FORMATTED_TEXT)) reportLoss("formatting");
  }
  typingNow = null;
}
