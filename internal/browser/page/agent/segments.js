// Date and time fields that a library draws as one spin button for each part.

import { askTracker } from "./bridge.js";
import { memoized } from "./memo.js";
import { elementFor } from "./refs.js";
import { Refusal } from "./refusal.js";

export const segmentsOf = memoized((/** @type {Element} */ element) => {
  if (element.getAttribute("role") !== "group") return [];
  const parts = /** @type {HTMLElement[]} */ ([...element.querySelectorAll("[role=spinbutton]:not(input)")]);
  return parts.length > 1 && parts.every((part) => part.closest("[role=group]") === element) ? parts : [];
});

/** The parts with the marks between them, as a person reads the field. @param {Element} group */
export function shownSegments(group) {
  const parts = segmentsOf(group);
  const range = new Range();
  range.setStartBefore(parts[0]);
  range.setEndAfter(parts[parts.length - 1]);
  return range.toString();
}

/** An ISO date is put into the field's own order; any other value is taken to be in it already.
 * @param {Element} group @param {string} value */
function partsFor(group, value) {
  const segments = segmentsOf(group);
  if (value === "") return segments.map(() => "");
  /** @type {string[]} */
  const given = value.match(/\d+|\p{L}+/gu) ?? [];
  const places = segments.map(({ ariaValueMax }) => Number(ariaValueMax));
  if (/^\d{4}-\d\d-\d\d$/.test(value) && segments.length === 3) {
    return places.map((most) => given[most > 31 ? 0 : most > 12 ? 2 : 1]);
  }
  if (given.length === segments.length) return given;
  const form = segments.map((part) => part.ariaLabel ?? "part").join(", ");
  throw new Refusal(
    "INVALID_ARGUMENTS",
    `this field has ${segments.length} parts (${form}); give them all, in that order`,
  );
}

/** @param {Element} group @param {string} value */
export function asSegmentsShow(group, value) {
  if (value === "") return /\d/.test(shownSegments(group)) ? value : shownSegments(group);
  const widths = segmentsOf(group).map((part) => (part.textContent ?? "").replace(/\D/g, "").length);
  const parts = partsFor(group, value).map((part, at) =>
    /^\d+$/.test(part) ? String(Number(part)).padStart(widths[at], "0") : part,
  );
  const held = segmentsOf(group).map((part) => (part.textContent ?? "").replace(/[^\p{L}\p{N}]/gu, ""));
  return parts.join().toLowerCase() === held.join().toLowerCase() ? shownSegments(group) : value;
}

/** @param {{ref: number, value: string}} request */
export function segmentValues({ ref, value }) {
  return partsFor(elementFor(ref), value);
}

/** @param {{ref: number, at: number}} request */
export function focusSegment({ ref, at }) {
  askTracker("openCause");
  segmentsOf(elementFor(ref))[at].focus({ preventScroll: true });
}

/** @param {Element} element */
export function isSegment(element) {
  return segmentsOf(element.closest("[role=group]") ?? element).some((part) => part === element);
}
