// Records clicks and drags. Each is sent as the button goes down, since the page may act on that already.

import { controlBehind, isControl, surfaceOf } from "../aria/controls.js";
import { EDITOR_BOXES } from "../aria/editors.js";
import { roleOf } from "../aria/roles.js";
import { checkedState, isDisabled, isEditable, isExpanded, isPassword, isReadOnly } from "../aria/values.js";
import { clearMemos } from "../base/memo.js";
import { boxOf, closest, holds, holdsAny } from "../dom/flat-tree.js";
import { isVisible } from "../dom/visibility.js";
import { endByNewPlace, endByPointer, looksDraggable, placesAround } from "./drags.js";
import { closesPopup, followDropdown, isAfterPick, isInOpenDropdown, leaveDropdown, recordPick } from "./dropdowns.js";
import { isNativePicker, prepareStep, recordUpload } from "./fields.js";
import { latestChangeTime, noteFocusingClick } from "./reveals.js";
import { watchSliders } from "./sliders.js";
import { amendStep, beginStep, pinElement, reportLoss, retractStep, standingSteps } from "./steps.js";
import { finishTyping, wasEdited } from "./typing.js";

const DRAG_PIXELS = 8;
/** How soon after a click the page must change, for that to count as its answer. */
const REACTION_MS = 300;
const [MAIN_BUTTON, MIDDLE_BUTTON, RIGHT_BUTTON] = [0, 1, 2];

/**
 * @typedef {object} PersonsPress
 * @property {Element} element
 * @property {Go.Input | null} step It is null if no query could say where the press was.
 * @property {PointerEvent} event
 * @property {import("./drags.js").ItemPlace[]} places
 * @property {DOMRect} box
 * @property {boolean} isDraggable
 */

/** @type {PersonsPress | null} */
let personsPress = null;
/** @type {(() => void) | null} Decides whether the latest click, which was on no control, did something. */
let judgeClick = null;
/** @type {ReturnType<typeof watchSliders>} For the sliders under the latest press. */
let recordSliders = null;

/** @param {MouseEvent | KeyboardEvent} event */
export function heldModifiers({ ctrlKey, metaKey, altKey, shiftKey }) {
  const isMac = navigator.userAgent.includes("Macintosh");
  const [main, other] = isMac ? [metaKey, ctrlKey && "Control"] : [ctrlKey, metaKey && "Meta"];
  return [main && "ControlOrMeta", other, altKey && "Alt", shiftKey && "Shift"].filter(Boolean).map(String);
}

/** Returns the action that a plain click on a control stands for. @param {Element} control */
export function clickActionFor(control) {
  const state = checkedState(control);
  if (roleOf(control) === "radio") return "check";
  if (!/^(checkbox|switch)$/.test(roleOf(control)) || state === "mixed") return "click";
  return state === "checked" ? "uncheck" : "check";
}

/** Warns if a form is sent with a password that a password manager put in. @param {Element} element */
export function warnOfUntypedPassword(element) {
  const fields = [...(element.closest("form")?.querySelectorAll("input") ?? [])];
  const isUntyped = (/** @type {HTMLInputElement} */ field) =>
    isPassword(field) && isVisible(field) && field.value !== field.defaultValue && !wasEdited(field);
  if (fields.some(isUntyped)) reportLoss("filledPassword");
}

/** Returns the control that an element is, or that it is drawn for. @param {Element} element */
function controlDrawnBy(element) {
  if (element instanceof HTMLLabelElement && element.control && surfaceOf(element.control)) return element.control;
  if (isControl(element)) return element;
  const input = element.querySelector(":scope > input");
  return controlBehind(element) ?? (input && surfaceOf(input) === element ? input : null);
}

/** @param {PointerEvent} event @param {Element} hit */
function isOnScrollbar({ offsetX, offsetY }, hit) {
  const isBeside = hit.scrollHeight > hit.clientHeight && offsetX >= hit.clientWidth;
  return hit.clientWidth > 0 && (isBeside || (hit.scrollWidth > hit.clientWidth && offsetY >= hit.clientHeight));
}

/** A new tab that the browser opens is recorded by its address. @param {PointerEvent} event @param {Element} hit */
function opensLinkElsewhere(event, hit) {
  const isPlain = event.button === MAIN_BUTTON && !event.ctrlKey && !event.metaKey && !event.shiftKey;
  return !isPlain && event.button !== RIGHT_BUTTON && hit.closest("a[href]") !== null;
}

/** @param {PointerEvent} event @param {Element} element @param {boolean} isOnControl */
function beginClick(event, element, isOnControl) {
  const modifiers = heldModifiers(event);
  let action = modifiers.length ? "click" : clickActionFor(element);
  if (event.button === RIGHT_BUTTON) action = "rightClick";
  const target = pinElement(element, element.matches("input[type=file]") ? "upload" : action);
  return beginStep({ action, modifiers, target, tentative: !isOnControl || action === "rightClick" });
}

/** Must be called before any other input. */
export function concludeClick() {
  const judge = judgeClick;
  judgeClick = null;
  clearMemos();
  judge?.();
}

/** @param {PointerEvent} event @param {Element} hit */
export function onPersonsPress(event, hit) {
  personsPress = recordSliders = null;
  finishTyping();
  if (event.button > RIGHT_BUTTON || isOnScrollbar(event, hit) || opensLinkElsewhere(event, hit)) return;
  if (event.button === MIDDLE_BUTTON || isDisabled(hit)) return;
  recordSliders = watchSliders(hit);
  if (isNativePicker(hit)) return;
  if (event.button === MAIN_BUTTON && recordPick(hit)) return;
  const drawn = closest(hit, controlDrawnBy);
  const control = drawn && controlDrawnBy(drawn);
  const element = control ?? hit;
  if (isAfterPick() && !isEditable(element) && (!control || isInOpenDropdown(control))) return leaveDropdown();
  const onlyFocuses = isEditable(element) && !isReadOnly(element) && !closesPopup(element);
  followDropdown(element);
  if (isNativePicker(element) || (!control && hit.closest(EDITOR_BOXES))) return;
  if (onlyFocuses && event.button === MAIN_BUTTON) return noteFocusingClick(element);
  if (element.matches("button, [type=submit]")) warnOfUntypedPassword(element);
  prepareStep(element);
  // A replay would click in the middle, where something else may be.
  const isArea = element.matches("canvas") || (!control && (hit.matches("html, body") || holdsAny(hit, isControl)));
  const step = isArea ? null : beginClick(event, element, control !== null);
  const isDraggable = looksDraggable(hit);
  personsPress = { element, step, event, places: placesAround(element), box: boxOf(element), isDraggable };
}

/** @param {PersonsPress} press @param {Partial<Go.Input> | null} end */
function endDrag({ step }, end) {
  if (step && end) return amendStep(step, { action: "drag", tentative: false, ...end });
  if (step) retractStep(step);
  reportLoss("drag");
}

/** @param {PersonsPress} press @param {PointerEvent} event @param {Element} hit */
function endMovedPress(press, event, hit) {
  const { element, step, box, places, isDraggable } = press;
  const now = boxOf(element);
  const hasFollowed = element.isConnected && Math.hypot(now.x - box.x, now.y - box.y) > DRAG_PIXELS;
  const byPlace = endByNewPlace(places);
  if (byPlace || hasFollowed || isDraggable || element.matches("canvas")) {
    endDrag(press, byPlace ?? endByPointer(element, event));
  } else if (step?.tentative) {
    // The person has selected text.
    retractStep(step);
  } else if (step && element.isConnected && !holds(element, hit) && !holds(surfaceOf(element) ?? element, hit)) {
    endPressElsewhere(step, element, hit);
  }
}

/**
 * To slide off a button is to take the click back. But a menu may open at the press, and take the release as a choice.
 * @param {Go.Input} step
 * @param {Element} pressed
 * @param {Element} hit
 */
function endPressElsewhere(step, pressed, hit) {
  if (!isExpanded(pressed)) return retractStep(step);
  const item = closest(hit, (outer) => roleOf(outer).startsWith("menuitem"));
  if (!recordPick(hit) && item) beginStep({ action: "click", target: pinElement(item, "click") });
}

/**
 * A click with a modifier on a link is a step if the page takes it.
 * @param {PointerEvent} event
 * @param {Element} hit
 */
export function onPersonsClick(event, hit) {
  const link = hit.closest("a[href]");
  if (!link || !opensLinkElsewhere(event, hit) || event.detail === 0) return;
  const click = { action: "click", modifiers: heldModifiers(event), target: pinElement(link, "click") };
  setTimeout(() => event.defaultPrevented && beginStep(click));
}

/** @param {PointerEvent} event @param {Element} hit */
export function onPersonsRelease(event, hit) {
  const press = personsPress;
  personsPress = null;
  if (recordSliders) {
    const record = recordSliders;
    judgeClick = () => {
      if (record() && press?.step) retractStep(press.step);
    };
    setTimeout(concludeClick, REACTION_MS);
    return;
  }
  if (!press || press.event.button !== MAIN_BUTTON) return;
  const { step, element, event: down } = press;
  const distance = Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY);
  if (distance > DRAG_PIXELS) return endMovedPress(press, event, hit);
  if (element.matches("canvas")) return reportLoss("place");
  if (step && !step.tentative) return;
  judgeClick = () => {
    if (latestChangeTime() < down.timeStamp) return;
    if (step) amendStep(step, { tentative: false });
    else reportLoss("place");
  };
  setTimeout(concludeClick, REACTION_MS);
}

/** The browser's own drag has ended, with a drop or without. @param {DragEvent} event @param {Element} hit */
export function onPersonsDrop(event, hit) {
  const press = personsPress;
  personsPress = null;
  const files = [...(event.dataTransfer?.files ?? [])];
  if (!press) {
    if (!files.length || hit.matches("input[type=file]")) return;
    return recordUpload(closest(hit, isControl) ?? hit, files);
  }
  const end = endByNewPlace(press.places) ?? (event.type === "drop" ? endByPointer(press.element, event) : null);
  if (end || event.type === "drop") endDrag(press, end);
  else if (press.step) retractStep(press.step);
}

export function onPersonsDoubleClick() {
  const [first, second] = standingSteps().slice(-2);
  if (first?.action !== "click" || second?.action !== "click") return;
  if (first.target?.element.token !== second.target?.element.token) return;
  retractStep(first);
  amendStep(second, { action: "doubleClick", target: first.target });
}

/** A right click is a step only if the page shows a menu of its own. @param {Event} event */
export function onPersonsContextMenu(event) {
  const step = standingSteps().at(-1);
  if (step?.action !== "rightClick") return;
  setTimeout(() => (event.defaultPrevented ? amendStep(step, { tentative: false }) : retractStep(step)));
}
