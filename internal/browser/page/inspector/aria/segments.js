// Recognises date and time fields that a library renders as one spin button for each part.

import { memoized } from "../base/memo.js";

export const segmentsOf = memoized((/** @type {Element} */ element) => {
  if (element.getAttribute("role") !== "group") return [];
  const parts = /** @type {HTMLElement[]} */ ([...element.querySelectorAll("[role=spinbutton]:not(input)")]);
  return parts.length > 1 && parts.every((part) => part.closest("[role=group]") === element) ? parts : [];
});

/**
 * Returns the field's text as a person reads it: the parts and the separators between them.
 * @param {Element} group
 */
export function shownSegments(group) {
  const parts = segmentsOf(group);
  const range = new Range();
  range.setStartBefore(parts[0]);
  range.setEndAfter(parts[parts.length - 1]);
  return range.toString();
}

/** @param {Element} element */
export function isSegment(element) {
  return segmentsOf(element.closest("[role=group]") ?? element).some((part) => part === element);
}
