// Finds what opens and closes a section, a menu or a branch of a tree.

import { surfaceOf } from "../aria/controls.js";
import { isWidget, roleOf } from "../aria/roles.js";
import { isExpanded } from "../aria/values.js";
import { allIn, closest } from "../dom/flat-tree.js";
import { describe } from "../find/describe.js";
import { elementFor } from "../find/refs.js";

/** @param {Element} element */
function discloses(element) {
  return element.matches("summary, [aria-expanded=true], [aria-expanded=false]") && surfaceOf(element) !== null;
}

/** @param {Element} element */
function isBranch(element) {
  return roleOf(element) === "treeitem" || roleOf(element) === "row";
}

/**
 * Returns the element that has the expanded state: the element itself, the only such one in it, or the control or row
 * around it. It returns null if there is none.
 * @param {Element} element
 */
function holderOfState(element) {
  if (discloses(element)) return element;
  if (element instanceof HTMLDetailsElement) return element.querySelector("summary");
  const inner = allIn(element, discloses);
  if (inner.length) return inner.length === 1 ? inner[0] : null;
  const around = closest(element, (outer) => discloses(outer) || isWidget(outer) || isBranch(outer));
  return around && discloses(around) ? around : null;
}

/** @param {Go.Target} request @returns {Go.Disclosure | null} */
export function disclosureOf({ ref }) {
  const holder = holderOfState(elementFor(ref));
  if (!holder) return null;
  return {
    element: describe(holder),
    expanded: isExpanded(holder),
    isBranch: isBranch(holder),
    isPopup: roleOf(holder) === "combobox" || holder.matches("[aria-haspopup]:not([aria-haspopup=false])"),
  };
}
