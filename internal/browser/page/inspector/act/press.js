// Makes sure that a press lands on the element that it was aimed at.

import { clearMemos } from "../base/memo.js";
import { askTracker } from "../base/tracker.js";
import { elementAt, isFrame } from "../dom/flat-tree.js";
import { elementFor } from "../find/refs.js";
import { arm } from "../watch/settle.js";
import { obstacleAt, reachesElement } from "./aim.js";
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

/** @type {{element: Element, outcome: "" | "hit" | "missed"} | null} */
let press = null;

/**
 * Records whether the press hit its target. Only the position of the press's first event counts.
 * @param {number} x
 * @param {number} y
 */
export function judgePress(x, y) {
  if (!press || press.outcome) return;
  clearMemos();
  press.outcome = reachesElement(press.element, elementAt(x, y)) ? "hit" : "missed";
}

/**
 * Stops the events of a press that missed its target from reaching the page.
 * @param {Event} event
 */
function guardPress(event) {
  if (!press || !event.isTrusted || !(event instanceof MouseEvent)) return;
  judgePress(event.clientX, event.clientY);
  if (press.outcome === "missed") {
    event.preventDefault();
    event.stopImmediatePropagation();
  }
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
  press = request.guard && !isFrame(element) ? { element, outcome: "" } : null;
  for (const type of PRESS_SEQUENCE) addEventListener(type, guardPress, true);
  arm();
  return { intent: request.withIntent ? intentOf({ point: request.point }) : null };
}

export function cancelPress() {
  if (press) press.outcome = "missed";
}

/**
 * Stops guarding the press and returns its outcome: "hit", "missed" (the page did not get it) or "lost" (no input
 * arrived).
 * @returns {Go.PressOutcome}
 */
export function endPress() {
  const outcome = press ? press.outcome : "hit";
  press = null;
  for (const type of PRESS_SEQUENCE) removeEventListener(type, guardPress, true);
  // The page may stop the event before it reaches the guard, but the tracker always receives it.
  return outcome || (askTracker("report")?.inputs === 0 ? "lost" : "hit");
}
