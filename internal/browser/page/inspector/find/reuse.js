// Tells a node that has only changed its name from one that a list has reused for another item.

import { memoized } from "../base/memo.js";
import { hasWholeWords } from "../base/strings.js";
import { boxOf, parentOf } from "../dom/flat-tree.js";

/**
 * @typedef {object} Place Where an item is in its list. A list that reuses a node moves it, or changes its neighbours.
 * @property {string} neighbours The texts of the items before and after it.
 * @property {number} offset Its distance from the top of the list.
 */

const BRIEF_TEXT_CHARS = 200;

const briefTextOf = memoized((/** @type {Element} */ item) => (item.textContent ?? "").slice(0, BRIEF_TEXT_CHARS));

/** @type {(item: Element) => Place} */
export const placeOf = memoized((item) => {
  const neighbours = [item.previousElementSibling, item.nextElementSibling];
  return {
    neighbours: neighbours.map((other) => (other ? briefTextOf(other) : "")).join("\n"),
    offset: Math.round(boxOf(item).top - boxOf(parentOf(item) ?? item).top),
  };
});

/**
 * Returns whether exactly one other item of the list begins with a name. Several would share a label, such as "Play".
 * @param {Element} item
 * @param {string} name
 */
export function hasSiblingNamed(item, name) {
  const siblings = [...(item.parentElement?.children ?? [])].filter((other) => other !== item);
  return name !== "" && siblings.filter((other) => briefTextOf(other).trimStart().startsWith(name)).length === 1;
}

/** @param {string} text */
function withoutCounts(text) {
  return text.replace(/[^\p{L}]+/gu, " ").trim();
}

/**
 * Returns whether an item with a new name is still the same item.
 * @param {Element} item The element, or its row.
 * @param {Place} earlier
 * @param {{before: string, after: string}} names
 * @param {boolean} isChoice Whether it is an option. Typing filters those, so any of them may become another.
 */
export function isOnlyRenamed(item, earlier, { before, after }, isChoice) {
  const now = placeOf(item);
  const hasNeighbours = earlier.neighbours.trim() !== "";
  const stayed = now.neighbours === earlier.neighbours && now.offset === earlier.offset;
  const gainedOrLostWords = hasWholeWords(after, before) || hasWholeWords(before, after);
  if (stayed && (gainedOrLostWords || (hasNeighbours && !isChoice))) return true;
  // Counters, as in "Open 3" and "Closed 2", change together. Numbered rows differ in nothing but their numbers.
  const words = withoutCounts(before);
  const others = now.neighbours.split("\n").map(withoutCounts);
  const onlyCountsChanged =
    words === withoutCounts(after) && withoutCounts(now.neighbours) === withoutCounts(earlier.neighbours);
  return (
    onlyCountsChanged && hasNeighbours && !isChoice && words !== "" && !others.some((text) => text.includes(words))
  );
}
