// Fields that take no typed text, and are worked with keys or clicks.

import { segmentsOf } from "../aria/segments.js";
import { elementFor } from "../find/refs.js";
import { asSegmentsShow } from "./segment-values.js";

/** @param {Element} element @returns {Go.FieldKind} "" if the element is no such widget. */
export function widgetKindOf(element) {
  if (element.matches("[role=slider]")) return "slider";
  return segmentsOf(element).length ? "segments" : "";
}

/**
 * Returns what a widget holds, or null if that is read as for any other field.
 * @param {Element} element
 */
export function widgetValue(element) {
  return widgetKindOf(element) === "slider" ? (element.ariaValueNow ?? "") : null;
}

/**
 * Returns a value in the form in which a widget shows it. For any other field, it returns the value as it is.
 * @param {Element} element
 * @param {string} value
 */
export function asWidgetShows(element, value) {
  return widgetKindOf(element) === "segments" ? asSegmentsShow(element, value) : value;
}

/** @param {Go.Target} request */
export function sliderPosition({ ref }) {
  return Number(elementFor(ref).ariaValueNow ?? NaN);
}
