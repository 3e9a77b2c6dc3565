// Finds secrets that are split across text nodes, for example by a highlighted search match or by one box for each
// character.

import { hasSecrets, markOf, secretsIn } from "../base/masking.js";
import { memoized } from "../base/memo.js";
import { descendNodes } from "./flat-tree.js";

/**
 * @typedef {{start: number, end: number, mark: string}} Piece The part of a secret that is in one text node. Only the
 *   first piece of a secret has the placeholder in `mark`.
 */

/** @param {Element} element */
function gatherText(element) {
  /** @type {Text[]} */
  const nodes = [];
  descendNodes(element, (node) => {
    if (node instanceof Text) nodes.push(node);
    return node instanceof Element && !/^(script|style|noscript)$/.test(node.localName);
  });
  return nodes;
}

export const secretPieces = memoized((/** @type {Element} */ root) => {
  const nodes = gatherText(root);
  /** @type {Map<Text, Piece[]>} */
  const pieces = new Map();
  let [at, offset] = [0, 0];
  for (const { start, end, name } of secretsIn(nodes.map((node) => node.data).join(""))) {
    for (; offset + nodes[at].length <= start; at++) offset += nodes[at].length;
    for (let [next, from] = [at, offset]; from < end; from += nodes[next++].length) {
      const piece = {
        start: Math.max(start - from, 0),
        end: Math.min(end - from, nodes[next].length),
        mark: next === at ? markOf(name) : "",
      };
      pieces.set(nodes[next], [...(pieces.get(nodes[next]) ?? []), piece]);
    }
  }
  return pieces;
});

/**
 * Returns a text node's text, with every part of a secret masked.
 * @param {Text} node
 */
export function dataOf(node) {
  const pieces = hasSecrets() && secretPieces(document.documentElement).get(node);
  if (!pieces) return node.data;
  return pieces.reduceRight((rest, { start, end, mark }) => rest.slice(0, start) + mark + rest.slice(end), node.data);
}

/**
 * Returns an element's textContent, with every part of a secret masked.
 * @param {Element} element
 */
export function contentTextOf(element) {
  return hasSecrets() ? gatherText(element).map(dataOf).join("") : (element.textContent ?? "");
}
