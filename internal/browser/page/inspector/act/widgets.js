// Fields that take no typed text, and are worked with keys or clicks.

import { roleOf } from "../aria/roles.js";
import { segmentsOf } from "../aria/segments.js";
import { isEditable, isReadOnly } from "../aria/values.js";
import { holdsRangeValue, rangeText } from "./ranges.js";
import { asSegmentsShow } from "./segment-values.js";

/** @param {Element} element @returns {Go.FieldKind} "" if the element is no such widget. */
export function widgetKindOf(element) {
  if (element.matches("[role=slider]")) return "slider";
  if (roleOf(element) === "spinbutton" && !isEditable(element)) return "spinButton";
  if (element instanceof HTMLInputElement) return element.readOnly && element.type === "text" ? "readOnly" : "";
  const segments = segmentsOf(element);
  if (!segments.length) return "";
  return segments.every(isReadOnly) ? "readOnly" : "segments";
}

/** @param {Element} element */
function isRangeWidget(element) {
  return ["slider", "spinButton"].includes(widgetKindOf(element)) && !(element instanceof HTMLInputElement);
}

/**
 * Returns what a widget holds, or null if that is read as for any other field.
 * @param {Element} element
 */
export function widgetValue(element) {
  return isRangeWidget(element) ? rangeText(element) : null;
}

/**
 * Returns a value in the form in which a widget shows it. For any other field, it returns the value as it is.
 * @param {Element} element
 * @param {string} value
 */
export function asWidgetShows(element, value) {
  if (isRangeWidget(element)) return holdsRangeValue(element, value) ? rangeText(element) : value;
  return widgetKindOf(element) === "segments" ? asSegmentsShow(element, value) : value;
}
