// Tells whether an element is in a box that lies on top of the page.

import { closest, positionOf } from "../dom/flat-tree.js";
import { roleOf } from "./roles.js";

/**
 * Returns "dialog" for an element in a dialog, and "fixed" for one in another box with a fixed position.
 * @param {Element} element
 * @returns {Go.Layer | undefined}
 */
export function layerOf(element) {
  const isDialog = (/** @type {Element} */ outer) => outer.ariaModal === "true" || roleOf(outer).endsWith("dialog");
  if (closest(element, isDialog)) return "dialog";
  return closest(element, (outer) => positionOf(outer) === "fixed") ? "fixed" : undefined;
}
