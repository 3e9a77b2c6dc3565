// Finds the count that a link or a tab shows after its name, as in "Issues 12".

import { descend } from "../dom/flat-tree.js";
import { textOf } from "../dom/visibility.js";

const COUNT = /^\d[\d,.]*[kK+]?$/;
const LONGEST_NAME = 60;

/**
 * Returns the number at the end of an element's text, if that has an element of its own. Else it returns "".
 * @param {Element} element
 */
export function badgeOf(element) {
  const whole = textOf(element);
  if (whole.length > LONGEST_NAME || !/\d[kK+]?$/.test(whole)) return "";
  let badge = "";
  descend(element, (inner) => {
    const text = textOf(inner);
    if (!badge && text !== whole && COUNT.test(text) && whole.endsWith(text)) badge = text;
    return !badge;
  });
  return badge;
}

/** Returns an element's name without the count after it. @param {Element} element @param {string} name */
export function withoutCount(element, name) {
  const badge = badgeOf(element);
  return badge && name.endsWith(badge) ? name.slice(0, -badge.length) : name.replace(/\(\d[\d,.]*[k+]?\)$/, "");
}
