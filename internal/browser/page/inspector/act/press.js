// Makes sure that a press lands on the element that it was aimed at.

import { surfaceOf } from "../aria/controls.js";
import { isDisabled } from "../aria/values.js";
import { clearMemos } from "../base/memo.js";
import { askTracker } from "../base/tracker.js";
import { closest, elementAt, isFrame } from "../dom/flat-tree.js";
import { textOf } from "../dom/visibility.js";
import { elementFor } from "../find/refs.js";
import { arm } from "../watch/settle.js";
import { obstacleAt, reachesElement, spotsOn } from "./aim.js";
import { intentOf } from "./intent.js";

const PRESS_SEQUENCE = [
  "pointerdown",
  "mousedown",
  "pointerup",
  "mouseup",
  "click",
  "dblclick",
  "contextmenu",
  "auxclick",
];

const MOUSE_POINTER_ID = 1;
const ACTIVATED_BY_CLICK = "a[href], summary, input[type=checkbox], input[type=radio]";

/**
 * @typedef {object} Press
 * @property {Element} element
 * @property {string} text
 * @property {Go.ClickPart} part
 * @property {Go.PressOutcome | ""} outcome
 * @property {boolean} [isReleased]
 */

/** @type {Press | null} */
let press = null;

/**
 * Returns whether the browser does the element's work, and only for a whole click.
 * @param {Element} element
 */
function needsWholeClick(element) {
  const isButton = element instanceof HTMLButtonElement || element instanceof HTMLInputElement;
  return element.matches(ACTIVATED_BY_CLICK) || (isButton && element.type === "submit" && element.form !== null);
}

/**
 * Judges the release of a press that hit. The press takes the focus from a field, and a page that then shows a message
 * or draws itself anew may take the element from under the pointer. The browser makes no click of such a press.
 * @param {Element} element
 * @param {string} text The element's text before the press.
 * @param {Element | null} under What is now under the pointer.
 * @returns {Go.PressOutcome}
 */
function judgeRelease(element, text, under) {
  if (!element.isConnected) {
    const isTwin = (/** @type {Element} */ other) => other.localName === element.localName && textOf(other) === text;
    return text && closest(under, isTwin) ? "incomplete" : "hit";
  }
  const surface = surfaceOf(element);
  // A menu's button that hides itself, or opens its menu over itself, has done its work at the press.
  if (!surface) return "hit";
  const isOnElement = element.hasPointerCapture(MOUSE_POINTER_ID) || reachesElement(element, under);
  if (isOnElement && !isDisabled(element)) return "hit";
  const spots = spotsOn(surface);
  const canBeReached = !spots.length || spots.some(({ x, y }) => reachesElement(element, elementAt(x, y)));
  if (canBeReached && !isDisabled(element)) return "slipped";
  return needsWholeClick(element) ? "incomplete" : "hit";
}

/**
 * Judges one event of a press, and returns whether to keep it from the page. So it is with a press that missed its
 * target, a release that slipped off it, and the second press that is needed to release in the right place.
 * @param {string} type
 * @param {number} x
 * @param {number} y
 */
export function holdsBack(type, x, y) {
  if (!press) return false;
  // Only the position of the press's first event counts.
  if (!press.outcome) {
    clearMemos();
    press.outcome = reachesElement(press.element, elementAt(x, y)) ? "hit" : "missed";
  }
  if (type === "pointerup" && press.part && !press.isReleased && press.outcome === "hit") {
    clearMemos();
    press.isReleased = true;
    press.outcome = judgeRelease(press.element, press.text, elementAt(x, y));
  }
  const isSecondPress = press.part === "release" && type.endsWith("down");
  return press.outcome === "missed" || press.outcome === "slipped" || isSecondPress;
}

/**
 * Guards the press where the tracker does not, which comes before the page's own listeners but may be absent.
 * @param {Event} event
 */
function guardPress(event) {
  if (!event.isTrusted || !(event instanceof MouseEvent)) return;
  if (!holdsBack(event.type, event.clientX, event.clientY)) return;
  event.stopImmediatePropagation();
  if (event.type !== "pointerdown") event.preventDefault();
}

/**
 * Checks the target once more just before input is sent, since moving the pointer may have shifted the page.
 * @param {Go.ConfirmRequest} request
 * @returns {Go.Confirmation}
 */
export function confirmAim(request) {
  const obstacle = obstacleAt(request);
  if (obstacle) return { obstacle };
  const element = elementFor(request.ref);
  const isGuarded = request.guard && !isFrame(element);
  press = isGuarded ? { element, text: request.part ? textOf(element) : "", part: request.part, outcome: "" } : null;
  for (const type of PRESS_SEQUENCE) addEventListener(type, guardPress, true);
  arm();
  return { intent: request.withIntent ? intentOf({ point: request.point }) : null };
}

export function cancelPress() {
  if (press) press.outcome = "missed";
}

/**
 * Stops guarding the press and returns its outcome.
 * @returns {Go.PressOutcome}
 */
export function endPress() {
  const outcome = press ? press.outcome : "hit";
  press = null;
  for (const type of PRESS_SEQUENCE) removeEventListener(type, guardPress, true);
  // The page may stop the event before it reaches the guard, but the tracker always receives it.
  return outcome || (askTracker("report")?.inputs === 0 ? "lost" : "hit");
}
