// Many libraries hide a select element and draw a dropdown of their own in its place.

import { boxOf, holdsAny, parentOf } from "../dom/flat-tree.js";
import { isVisible } from "../dom/visibility.js";
import { roleOf } from "./roles.js";

const DRAWN_SELECT_LEVELS = 4;

/** @param {Element | null} element @returns {element is HTMLSelectElement} */
function isHiddenSelect(element) {
  return element instanceof HTMLSelectElement && (!isVisible(element) || boxOf(element).width <= 2);
}

/**
 * Returns the hidden select element for which a combobox is drawn, or null. It comes just before the combobox's box.
 * @param {Element} control
 */
export function selectBehind(control) {
  if (roleOf(control) !== "combobox" || control instanceof HTMLSelectElement) return null;
  const isOtherList = (/** @type {Element} */ inner) => inner !== control && roleOf(inner) === "combobox";
  let box = control;
  for (let level = 0; level < DRAWN_SELECT_LEVELS; level++) {
    const before = box.previousElementSibling;
    if (isHiddenSelect(before)) return before;
    const parent = parentOf(box);
    if (!parent || before?.matches("label") || holdsAny(parent, isOtherList)) break;
    box = parent;
  }
  return null;
}
