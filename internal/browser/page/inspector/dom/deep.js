// Remembers facts that follow from those of an element's parent or children, without overflowing the stack on very
// deep markup.

import { memoized } from "../base/memo.js";
import { allIn, parentOf } from "./flat-tree.js";

const DEEPEST_RECURSION = 100;

/**
 * Is `memoized` for a function that calls itself. Once the recursion is deep, it works out the rest from the far end,
 * so that each call finds the results that it needs.
 * @template V
 * @param {(element: Element) => V} compute
 * @param {(element: Element) => Element[]} nearestFirst The elements on whose results an element's may depend.
 * @returns {(element: Element) => V}
 */
function memoizedRecursion(compute, nearestFirst) {
  let depth = 0;
  const resultFor = memoized((/** @type {Element} */ element) => {
    try {
      if (++depth === DEEPEST_RECURSION) for (const other of nearestFirst(element).reverse()) resultFor(other);
      return compute(element);
    } finally {
      depth--;
    }
  });
  return resultFor;
}

/** @template V @param {(element: Element) => V} compute May ask for the results of an element's children. */
export function memoizedFromChildren(compute) {
  return memoizedRecursion(compute, (element) => allIn(element, (inner) => inner !== element));
}

/** @template V @param {(element: Element) => V} compute May ask for the results of an element's ancestors. */
export function memoizedFromAncestors(compute) {
  return memoizedRecursion(compute, (element) => {
    const ancestors = [];
    for (let outer = parentOf(element); outer; outer = parentOf(outer)) ancestors.push(outer);
    return ancestors;
  });
}
