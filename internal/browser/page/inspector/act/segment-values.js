// Sets a date or time field that a library renders as one spin button for each part.

import { segmentsOf, shownSegments } from "../aria/segments.js";
import { Refusal } from "../base/refusal.js";
import { askTracker } from "../base/tracker.js";
import { describe } from "../find/describe.js";
import { elementFor } from "../find/refs.js";

/**
 * Splits a value into one part for each segment. An ISO date is rearranged into the field's order. Any other value is
 * assumed to be in that order already.
 * @param {Element} group
 * @param {string} value
 */
function partsFor(group, value) {
  const segments = segmentsOf(group);
  if (value === "") return segments.map(() => "");
  /** @type {string[]} */
  const given = value.match(/\d+|\p{L}+/gu) ?? [];
  const maximums = segments.map(({ ariaValueMax }) => Number(ariaValueMax));
  if (/^\d{4}-\d\d-\d\d$/.test(value) && segments.length === 3) {
    const [year, month, day] = given;
    return maximums.map((maximum) => {
      if (maximum > 31) return year;
      return maximum > 12 ? day : month;
    });
  }
  if (given.length === segments.length) return given;
  const form = segments.map((part) => part.ariaLabel ?? "part").join(", ");
  throw new Refusal(
    "INVALID_ARGUMENTS",
    `this field has ${segments.length} parts (${form}); give them all, in that order`,
  );
}

/**
 * Returns the field's displayed text if its segments hold `value`, and otherwise `value` itself.
 * @param {Element} group
 * @param {string} value
 */
export function asSegmentsShow(group, value) {
  if (value === "") return /\d/.test(shownSegments(group)) ? value : shownSegments(group);
  const widths = segmentsOf(group).map((part) => (part.textContent ?? "").replace(/\D/g, "").length);
  const parts = partsFor(group, value).map((part, at) =>
    /^\d+$/.test(part) ? String(Number(part)).padStart(widths[at], "0") : part,
  );
  const held = segmentsOf(group).map((part) => (part.textContent ?? "").replace(/[^\p{L}\p{N}]/gu, ""));
  return parts.join().toLowerCase() === held.join().toLowerCase() ? shownSegments(group) : value;
}

/** @param {Go.FieldValue} request */
export function segmentValues({ ref, value }) {
  return partsFor(elementFor(ref), value);
}

/** @param {Go.Segment} request */
export function focusSegment({ ref, index }) {
  const segment = segmentsOf(elementFor(ref))[index];
  askTracker("openCause");
  segment.focus({ preventScroll: true });
  return segment.isContentEditable || segment.hasAttribute("inputmode") ? null : describe(segment);
}
