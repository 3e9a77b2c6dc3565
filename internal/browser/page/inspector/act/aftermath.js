// Tells what a click has done to its own element.

import { nameOf, surfaceOf } from "../aria/controls.js";
import { isExpanded } from "../aria/values.js";
import { elementOrNull } from "../find/refs.js";

/** @param {Go.Target} request @returns {Go.Aftermath} */
export function aftermath({ ref }) {
  const element = elementOrNull(ref);
  if (!element || !surfaceOf(element)) return { gone: true, expanded: false, name: "" };
  return { gone: false, expanded: isExpanded(element), name: nameOf(element) };
}
