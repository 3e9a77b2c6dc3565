// Marks text whose meaning depends on its formatting. Without the marks, 10³ reads as 103, and a struck-out price looks
// like the current one.

import { tidy } from "../base/strings.js";
import { childElementsOf } from "../dom/flat-tree.js";

/** @type {Map<string, [string, string]>} */
const MARKS = new Map([
  ["sup", ["^", ""]],
  ["sub", ["_", ""]],
  ["del", ["~~", "~~"]],
  ["s", ["~~", "~~"]],
]);
const OPERATORS = new Map([
  ["mfrac", "/"],
  ["msup", "^"],
  ["msub", "_"],
]);

/** @param {Element} element */
export function marksAround(element) {
  return MARKS.get(element.localName);
}

/**
 * Returns a MathML formula as one line of text.
 * @param {Element} element
 * @returns {string}
 */
export function formulaOf(element) {
  const given =
    element.getAttribute("alttext") ??
    (element.localName === "math" && element.querySelector("annotation")?.textContent);
  if (given || !element.firstElementChild) return tidy(given || element.textContent);
  const parts = childElementsOf(element).map(formulaOf);
  const operator = OPERATORS.get(element.localName);
  if (operator) return parts.map((part) => (/^\w+$/.test(part) ? part : `(${part})`)).join(operator);
  return element.localName === "msqrt" ? `√(${parts.join("")})` : parts.join("");
}
