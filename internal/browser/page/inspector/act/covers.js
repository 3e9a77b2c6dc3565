// Describes what covers an element, and judges whether it will leave by itself.

import { isControl, surfaceOf } from "../aria/controls.js";
import { isDialog } from "../aria/roles.js";
import { isDisabled } from "../aria/values.js";
import { askTracker } from "../base/tracker.js";
import { boxOf, closest, descend, elementAt, floats, holds, holdsAny, styleOf } from "../dom/flat-tree.js";
import { selectAll } from "../dom/roots.js";
import { isVisible, openModal, textOf } from "../dom/visibility.js";
import { mention, phraseFor } from "../find/describe.js";
import { tokenOf } from "../find/refs.js";
import { overlayLine } from "../read/overlays.js";
import { runningAnimations } from "../watch/settle.js";

const MAX_COVER_CONTROLS = 6;
const MODAL_TEXT_CHARS = 2000;

/** @param {Element} cover */
function controlsOfCover(cover) {
  /** @type {Element[]} */
  const controls = [];
  descend(cover, (inner) => {
    if (inner !== cover && isControl(inner) && surfaceOf(inner)) controls.push(inner);
    return controls.length < MAX_COVER_CONTROLS;
  });
  return controls.slice(0, MAX_COVER_CONTROLS);
}

/** @param {Element} cover */
export function controlLinesIn(cover) {
  return controlsOfCover(cover).map((control) => `${phraseFor(control)} [${tokenOf(control)}]`);
}

/** @param {Element} element */
function isBackdrop(element) {
  const { width, height } = boxOf(element);
  return floats(element) && width * height >= innerWidth * innerHeight * 0.9;
}

/**
 * Returns the dialog that lies on a backdrop without being inside it, or null.
 * @param {Element} backdrop
 */
function dialogOver(backdrop) {
  const declared = selectAll("dialog[open], [role=dialog], [role=alertdialog]").findLast(isVisible);
  const central = elementAt(innerWidth / 2, innerHeight / 2);
  const isPanel = (/** @type {Element} */ outer) => floats(outer) && controlsOfCover(outer).length > 0;
  return declared ?? (holds(backdrop, central) ? null : closest(central, isPanel));
}

/**
 * Returns whether a dialog waits for an answer. One that shows work in progress will leave by itself.
 * @param {Element} dialog
 */
function awaitsAnswer(dialog) {
  const answers = controlsOfCover(dialog).filter((control) => !isDisabled(control));
  const showsWork = (/** @type {Element} */ inner) =>
    inner.matches("[aria-busy=true], [role=progressbar], progress") && isVisible(inner);
  const spins = runningAnimations(() => true).some(({ effect }) =>
    holds(dialog, /** @type {KeyframeEffect} */ (effect).target),
  );
  if (!answers.length || spins || showsWork(dialog) || holdsAny(dialog, showsWork)) return false;
  // A notice with only a button to dismiss it may be closed by a timer.
  return answers.length > 1 || !askTracker("report")?.lateTimer;
}

/** @param {Element} hit @returns {Go.Obstacle} */
export function coveredBy(hit) {
  const overlay = closest(hit, (outer) => overlayLine(outer) !== "");
  if (overlay) {
    const line = overlayLine(overlay);
    return { code: "ELEMENT_NOT_READY", reason: "is covered by an error overlay", details: [line], modal: line };
  }
  const backdrop = closest(hit, isBackdrop);
  let cover = closest(hit, isDialog) ?? openModal(document) ?? closest(hit, floats) ?? hit;
  if (cover === backdrop && !controlsOfCover(cover).length) cover = dialogOver(cover) ?? cover;
  const isModal = isDialog(cover) || cover === openModal(document) || (backdrop && styleOf(cover).position === "fixed");
  return {
    code: "ELEMENT_NOT_READY",
    reason: `is covered by ${mention(cover)}`,
    details: controlLinesIn(cover),
    modal: isModal && awaitsAnswer(cover) ? `${tokenOf(cover)} ${textOf(cover).slice(0, MODAL_TEXT_CHARS)}` : "",
  };
}
