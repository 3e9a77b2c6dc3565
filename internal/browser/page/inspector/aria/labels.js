// Finds the label elements of a control.

import { memoized } from "../base/memo.js";

/**
 * Groups a root's labels by their control. This is faster than the `labels` property, which searches the whole document
 * each time it is read.
 */
const labelsInRoot = memoized((/** @type {Document | ShadowRoot} */ root) =>
  Map.groupBy(root.querySelectorAll("label"), (label) => label.control),
);

/** @param {Element} element */
export function labelsOf(element) {
  if (!(element instanceof HTMLElement) || !("labels" in element) || !element.isConnected) return [];
  const root = /** @type {Document | ShadowRoot} */ (element.getRootNode());
  return labelsInRoot(root).get(element) ?? [];
}
