// Timers, which run in the host process.

import { hostTimer } from "./host.js";

const LONGEST_MS = 2 ** 31 - 1;

/** @type {Map<number, {callback: () => unknown, again: number | null}>} */
const timers = new Map();
let lastID = 0;

/** @param {boolean} repeats */
function scheduler(repeats) {
  return (/** @type {Function} */ callback, delay = 0, /** @type {unknown[]} */ ...given) => {
    if (typeof callback !== "function") throw new TypeError("a timer needs a function");
    const ms = Math.min(Math.max(Math.ceil(delay) || 0, 0), LONGEST_MS);
    timers.set(++lastID, { callback: () => callback(...given), again: repeats ? Math.max(ms, 1) : null });
    hostTimer(lastID, ms);
    return lastID;
  };
}

export const setTimeout = scheduler(false);
export const setInterval = scheduler(true);

/** @param {number} id */
export function clearTimeout(id) {
  if (timers.delete(id)) hostTimer(id, -1);
}

/** @param {number} ms */
export function pause(ms) {
  return new Promise((resolve) => setTimeout(resolve, ms));
}

/** @param {number} id @returns {unknown} What the callback returned. */
export function fire(id) {
  const timer = timers.get(id);
  if (!timer) return undefined;
  if (timer.again === null) clearTimeout(id);
  else hostTimer(id, timer.again);
  return timer.callback();
}

export function hasTimers() {
  return timers.size > 0;
}
