// Rules out the parts of a page that cannot show a text, without asking for a style.

import { comparable, loosened } from "../base/strings.js";
import { allRoots, shadowAncestors } from "../dom/roots.js";
import { contentTextOf } from "../dom/secret-text.js";

/** @param {string} text */
export function mayShow(text) {
  const words = loosened(comparable(text)).split(/[ '"]/);
  const opaque = shadowAncestors(allRoots());
  return (/** @type {Element} */ element) => {
    if (opaque.has(element)) return true;
    const content = loosened(comparable(contentTextOf(element)));
    return words.every((word) => content.includes(word)) || element.matches("input, :has(input[value])");
  };
}

/** Like mayShow, but a row is also known by what its fields hold. @param {string} text */
export function rowMayShow(text) {
  const mayHold = mayShow(text);
  return (/** @type {Element} */ row) => mayHold(row) || row.querySelector("input, textarea") !== null;
}
