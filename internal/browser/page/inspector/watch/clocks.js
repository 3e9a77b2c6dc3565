// Recognises the ticks of clocks and countdowns. They change the page for ever, but are no work to wait for.

const MOST_TICK_NODES = 8;
const MOST_TICK_CHARS = 200;
const NUMBERS = /\d+/g;
const TIME_OF_DAY = /\d:\d\d|\d ?(s|secs?|seconds?)\b/i;

/** @param {NodeList} nodes */
function textOfFew(nodes) {
  const isSmall = (/** @type {Node} */ node) => node.childNodes.length <= MOST_TICK_NODES;
  if (nodes.length > MOST_TICK_NODES || ![...nodes].every(isSmall)) return "";
  return [...nodes].map((node) => node.textContent).join("");
}

/**
 * Returns "time" if a mutation only counts down or advances a time, "digits" if it changes only some other number, and
 * "" for all other changes. A percentage is the progress of real work.
 * @param {MutationRecord} record A mutation of text or children.
 */
export function tickIn(record) {
  const isText = record.type === "characterData";
  const before = isText ? record.oldValue : textOfFew(record.removedNodes);
  if (!before || before.length > MOST_TICK_CHARS || !/\d/.test(before)) return "";
  const after = isText ? (record.target.textContent ?? "") : textOfFew(record.addedNodes);
  if (before.replace(NUMBERS, "0") !== after.replace(NUMBERS, "0")) return "";
  // A framework often keeps the number in a text node of its own, apart from its unit.
  const withUnit = after + (isText ? (record.target.nextSibling?.nodeValue ?? "") : "");
  if (withUnit.includes("%")) return "";
  const valueOf = (/** @type {string} */ text) => parseFloat(text.slice(text.search(/\d/)));
  return valueOf(after) < valueOf(before) || TIME_OF_DAY.test(withUnit) ? "time" : "digits";
}
