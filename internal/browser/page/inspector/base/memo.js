// The DOM cannot change while the inspector runs, so each fact about an element is worked out only once in a command.

import { countWork } from "./effort.js";

/** @type {Map<unknown, unknown>[]} The caches that hold something. */
const filledCaches = [];

/** Must be called whenever the page may have changed: before a command, after a wait, and after a scroll. */
export function clearMemos() {
  for (const cache of filledCaches.splice(0)) cache.clear();
}

/**
 * Makes a function remember its results until clearMemos.
 * @template K
 * @template V
 * @param {(key: K) => V} compute
 * @returns {(key: K) => V}
 */
export function memoized(compute) {
  /** @type {Map<K, V>} */
  const cache = new Map();
  return (key) => {
    countWork();
    let value = cache.get(key);
    if (value === undefined) {
      value = compute(key);
      if (cache.size === 0) filledCaches.push(cache);
      cache.set(key, value);
    }
    return value;
  };
}
