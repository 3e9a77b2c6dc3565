// Recognises date and time fields that a library renders as one spin button for each part.

import { memoized } from "../base/memo.js";

export const segmentsOf = memoized((/** @type {Element} */ element) => {
  if (element.getAttribute("role") !== "group") return [];
  const parts = /** @type {HTMLElement[]} */ ([...element.querySelectorAll("[role=spinbutton]:not(input)")]);
  const areOwn = parts.length > 1 && parts.every((part) => part.closest("[role=group]") === element);
  return areOwn && parts.slice(1).every((part, at) => areJoined(parts[at], part)) ? parts : [];
});

/**
 * Returns whether only a separator lies between two spin buttons. With a label, a number or a button between them, they
 * are separate fields.
 * @param {Element} first
 * @param {Element} second
 */
function areJoined(first, second) {
  const between = new Range();
  between.setStartAfter(first);
  between.setEndBefore(second);
  return !/\d|\p{L}{3}/u.test(between.toString()) && !between.cloneContents().querySelector("button, [role=button]");
}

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
