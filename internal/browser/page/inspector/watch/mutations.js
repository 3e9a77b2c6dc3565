// Watches the DOM, to know which elements an action touched and which change by themselves.

import { markPassword } from "../aria/values.js";
import { askTracker } from "../base/tracker.js";
import { closest, parentOf } from "../dom/flat-tree.js";
import { invalidateRoots, onEachRoot } from "../dom/roots.js";
import { clearTraces, trace } from "./traces.js";

const SLOWEST_CLOCK_MS = 61_000;
const SHIFTING_MS = 120;
const ONE_TICK_MS = 1500;

/** @type {WeakMap<Element, {last: number, gap: number}>} Changes that came with no action under way. */
const unprompted = new WeakMap();
/** @type {{began: number, caused: WeakSet<Element>, touched: WeakSet<Element>} | null} */
let watch = null;

// What happened before the agent came is not known.
let lastShift = performance.now();
addEventListener("scroll", () => (lastShift = performance.now()), { capture: true, passive: true });

/** Whether a script, or scrolling, has only just moved something, and may go on to. */
export function isShifting() {
  return performance.now() - lastShift < SHIFTING_MS;
}

/** @param {Element} element @param {WeakSet<Element>} marks */
function markWithAncestors(element, marks) {
  closest(element, (outer) => marks.has(outer) || !marks.add(outer));
}

/** @param {MutationRecord[]} records */
function onMutations(records) {
  const time = performance.now();
  const origin = watch && askTracker("taskOrigin");
  const isCaused = origin === "action";
  for (const record of records) {
    const element = record.target instanceof Element ? record.target : parentOf(record.target);
    const added = [...record.addedNodes].filter((node) => node instanceof Element);
    if (added.length || record.removedNodes.length > record.addedNodes.length) invalidateRoots();
    if (!element) continue;
    if (record.attributeName === "style" || element instanceof SVGElement) lastShift = time;
    if (record.attributeName === "type" && record.oldValue === "password") markPassword(element);
    if (watch) {
      for (const changed of [element, ...added]) markWithAncestors(changed, watch.touched);
      if (isCaused) watch.caused.add(element);
      if (isCaused) trace(record, element);
    }
    const changesText = record.type !== "attributes" || record.attributeName?.startsWith("aria-value");
    // During an action, only a beat that was heard before it is kept up.
    if (changesText && (!watch || (!isCaused && keepsBeat(element, time, origin === "background")))) {
      const last = unprompted.get(element)?.last ?? -Infinity;
      if (time - last > 5) unprompted.set(element, { last: time, gap: time - last });
    }
  }
}

/**
 * Whether a change at this time fits how the element has been changing by itself.
 * @param {Element} element @param {number} time @param {boolean} oneIsEnough A single recent change counts.
 */
function keepsBeat(element, time, oneIsEnough) {
  const seen = unprompted.get(element);
  if (!seen) return false;
  const quiet = time - seen.last;
  return (seen.gap <= SLOWEST_CLOCK_MS && quiet <= 2 * seen.gap + 250) || (oneIsEnough && quiet <= ONE_TICK_MS);
}

/** A field's value changes without a mutation. @param {Event} event */
function onFieldInput(event) {
  const field = event.composedPath()[0];
  if (watch && field instanceof Element) markWithAncestors(field, watch.touched);
}

export function observeMutations() {
  const observer = new MutationObserver(onMutations);
  onEachRoot((root) => {
    observer.observe(root, { subtree: true, childList: true, characterData: true, attributeOldValue: true });
    root.addEventListener("input", onFieldInput, true);
  });
}

export function beginWatch() {
  clearTraces();
  watch = { began: performance.now(), caused: new WeakSet(), touched: new WeakSet() };
}

export function endWatch() {
  watch = null;
}

/** Whether the element, or anything in it, changed since the watch began. @param {Element} element */
export function wasTouched(element) {
  return watch?.touched.has(element) ?? false;
}

/**
 * Whether the element was already changing before the action, which then left it alone.
 * @param {Element} element @param {boolean} onlyDigits The change is in its digits, as a clock's is.
 */
export function changesByItself(element, onlyDigits) {
  return watch !== null && !watch.caused.has(element) && keepsBeat(element, watch.began, onlyDigits);
}

/** @param {Element} element */
export function wasCaused(element) {
  return watch?.caused.has(element) ?? false;
}
