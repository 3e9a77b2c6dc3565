// Records the keys that do more than edit text or move the focus.

import { heldValue } from "../act/fields.js";
import { editorBoxOf, isTerminal } from "../aria/editors.js";
import { roleOf, setOf } from "../aria/roles.js";
import { isEditable, isPassword, isReadOnly } from "../aria/values.js";
import { clearMemos } from "../base/memo.js";
import { focusedElement, referenced } from "../dom/flat-tree.js";
import { followDropdown, isAfterPick, leaveDropdown, recordPick } from "./dropdowns.js";
import { isNativePicker, prepareStep } from "./fields.js";
import { clickActionFor, heldModifiers, warnOfUntypedPassword } from "./pointer.js";
import { watchSliders } from "./sliders.js";
import { amendStep, beginStep, pinElement, reportLoss, retractStep } from "./steps.js";
import { endEdit, expectEdit, finishTyping, isEditorField, readTyped } from "./typing.js";

const MODIFIER_KEYS = setOf("Shift Control Alt AltGraph Meta CapsLock NumLock");
const COMPOSING_KEYS = setOf("Dead Process Unidentified");
/** A page may act on these without cancelling them. */
const ACTING_KEYS = setOf("Enter Escape Delete Backspace F2");
const EDITING_KEYS = setOf("Backspace Delete Insert Home End ArrowLeft ArrowRight");
/** The browser's own shortcuts. */
const BROWSER_CHORD = /^(ControlOrMeta\+(Shift\+)?([acdfhijlnpqrtw0-9=+-]|Tab|Page\w+)|Alt\+(Arrow\w+|Home|d))$/i;
const EDITING_CHORD = /^ControlOrMeta\+(Shift\+)?[acvxyz]$/i;

/** @type {(() => void) | null} Decides what the latest key was, once the page has had it. */
let judgeKey = null;

/** Must be called after each key, and before any other input. */
export function concludeKey() {
  const judge = judgeKey;
  judgeKey = null;
  clearMemos();
  judge?.();
}

/** @param {KeyboardEvent} event */
function isCharacter(event) {
  const isShortcut = (event.ctrlKey || event.metaKey) && !event.getModifierState("AltGraph");
  return ([...event.key].length === 1 && !isShortcut) || COMPOSING_KEYS.has(event.key) || event.isComposing;
}

/** @param {KeyboardEvent} event */
function chordOf(event) {
  const held = heldModifiers(event);
  const isShifted = event.key.length === 1 && held.join() === "Shift";
  return [...(isShifted ? [] : held), event.key === " " ? "Space" : event.key].join("+");
}

/** @param {Element | null} element @param {string} value */
function recordKey(element, value, tentative = false) {
  if (element) prepareStep(element);
  else finishTyping();
  return beginStep({ action: "press", value, tentative, target: element ? pinElement(element, "press") : undefined });
}

/** @param {KeyboardEvent} event @param {Element} field */
function editsText(event, field) {
  const chord = chordOf(event);
  if (isCharacter(event) || EDITING_KEYS.has(event.key) || EDITING_CHORD.test(chord)) return true;
  if (editorBoxOf(field) && chord === "Enter") return true;
  if (isEditorField(field)) return !/^(Enter|Escape|s|F\d+)$/.test(event.key);
  return /^Arrow/.test(event.key) && field.matches("textarea, [type=number]");
}

/** @param {KeyboardEvent} event @param {Element} field */
function recordEditingKey(event, field) {
  expectEdit(field);
  judgeKey = () => {
    if (endEdit() && isCharacter(event) && !isPassword(field)) recordKey(field, chordOf(event));
  };
}

/**
 * In a field with several lines, Enter may add a line or send a message.
 * @param {Element} field
 * @param {string} chord
 */
function recordEnterInLines(field, chord) {
  const content = () => field.innerHTML + heldValue(field);
  const [before, value] = [content(), heldValue(field)];
  const step = recordKey(field, chord);
  judgeKey = () => {
    const wasSent = value.trim() !== "" && heldValue(field).trim() === "";
    if (!field.isConnected || focusedElement() !== field || wasSent || content() === before) return;
    retractStep(step);
    expectEdit(field, value);
    readTyped();
  };
}

/** Returns whether the browser makes a click of the key. @param {KeyboardEvent} event @param {Element} element */
function activates(event, element) {
  if (heldModifiers(event).length) return false;
  if (event.key === "Enter") return /^(button|link)$/.test(roleOf(element));
  return event.key === " " && /^(button|checkbox|radio|switch)$/.test(roleOf(element));
}

/** An arrow key chooses the next radio button. @param {Element} radio */
function recordRadioMove(radio) {
  judgeKey = () => {
    const next = focusedElement();
    if (next === radio || !next?.matches(":checked")) return;
    prepareStep(next);
    beginStep({ action: "check", target: pinElement(next, "check") });
  };
}

/** @param {KeyboardEvent} event @param {Element | null} element */
function recordOtherKey(event, element) {
  const chord = chordOf(event);
  // A character may be a part of a password that missed its field, so it is sent only if the page takes it.
  if (isCharacter(event) || event.key === "Tab") {
    const target = element ? pinElement(element, "press") : undefined;
    judgeKey = () => {
      const isSecret = event.key !== "Tab" && element !== null && isPassword(element);
      if (event.defaultPrevented && !isSecret) {
        finishTyping();
        beginStep({ action: "press", value: chord, target });
      } else if (event.key.length === 1 && event.key !== " ") {
        reportLoss("keys");
      }
    };
  } else {
    const isShortcut = (event.ctrlKey || event.metaKey || event.altKey) && !BROWSER_CHORD.test(chord);
    const step = recordKey(element, chord, !ACTING_KEYS.has(event.key) && !isShortcut);
    judgeKey = () => {
      if (step.tentative && event.defaultPrevented) amendStep(step, { tentative: false });
    };
  }
  // The key may come up elsewhere, such as in the address bar.
  const judge = judgeKey;
  setTimeout(() => judge === judgeKey && concludeKey());
}

/**
 * Records Enter or Escape in a dropdown, and returns whether the key needs no step besides.
 * @param {string} key
 * @param {Element} focus
 */
function recordKeyInDropdown(key, focus) {
  if (key !== "Enter" && key !== "Escape") return false;
  finishTyping();
  if (key === "Enter") return recordPick(referenced(focus, "aria-activedescendant")[0] ?? focus);
  const onlyCloses = isAfterPick();
  leaveDropdown();
  return onlyCloses;
}

/** @param {KeyboardEvent} event */
export function onPersonsKey(event) {
  if (!event.key || MODIFIER_KEYS.has(event.key)) return;
  concludeKey();
  const focus = focusedElement();
  if (!focus || (focus === document.body && !isEditable(focus))) return recordOtherKey(event, null);
  // What is typed into a terminal may be a password, and nothing says so.
  if (isTerminal(editorBoxOf(focus))) return reportLoss("terminal");
  if (event.key === "Enter") warnOfUntypedPassword(focus);
  const recordSliders = /^(Arrow|Page|Home|End)/.test(event.key) && watchSliders(focus);
  if (recordSliders) {
    finishTyping();
    judgeKey = recordSliders;
    return;
  }
  if (isNativePicker(focus)) {
    if (event.key === "Enter" && focus.matches("input")) recordKey(focus, chordOf(event));
    return;
  }
  const isText = isEditable(focus) && !isReadOnly(focus);
  if (isText && editsText(event, focus)) return recordEditingKey(event, focus);
  if (recordKeyInDropdown(event.key, focus)) return;
  if (roleOf(focus) !== "option") followDropdown(focus);
  if (isText && !focus.matches("input") && /^(Shift\+)?Enter$/.test(chordOf(event))) {
    recordEnterInLines(focus, chordOf(event));
  } else if (activates(event, focus)) {
    prepareStep(focus);
    beginStep({ action: clickActionFor(focus), target: pinElement(focus, clickActionFor(focus)) });
  } else if (focus.matches("input[type=radio]") && event.key.startsWith("Arrow")) {
    recordRadioMove(focus);
  } else {
    recordOtherKey(event, focus);
  }
}
