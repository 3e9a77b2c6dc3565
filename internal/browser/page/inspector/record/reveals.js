// Follows what brings elements into view. A hover, or a click that only focuses a field, is a step only if the person
// goes on to use something that it brought out.

import { isControl } from "../aria/controls.js";
import { isDialog } from "../aria/roles.js";
import { allIn, boxOf, closest, holds, parentOf, positionOf } from "../dom/flat-tree.js";
import { selectorsIn } from "../dom/style-rules.js";
import { isVisible, textOf } from "../dom/visibility.js";
import { noteWrittenText } from "./cues.js";
import { beginStep, pinElement, reportLoss } from "./steps.js";

const HOVER_DELAY_MS = 1000;
const MENU_GAP_PIXELS = 40;
const MOST_RECENT_CHANGES = 100;
const DEEPEST_MENU = 4;
/** @type {MutationObserverInit} */
const REVEALING_CHANGES = {
  subtree: true,
  childList: true,
  characterData: true,
  attributeFilter: ["class", "style", "hidden", "open", "data-state", "aria-hidden", "aria-expanded", "aria-selected"],
};

/** @type {WeakMap<Element, number>} */
const addedAt = new WeakMap();
/** @type {WeakMap<Element, number>} */
const alteredAt = new WeakMap();
/** @type {WeakMap<Element, Element>} What the pointer was over when each element changed, since the latest step. */
let hoverCauses = new WeakMap();
/** @type {Set<Element>} */
const recentlyChanged = new Set();
/** @type {{trigger: Element, since: number, shownBefore: Set<Element>} | null} */
let hovering = null;
/** @type {{field: Element, target: Go.Pinned, time: number} | null} */
let focusingClick = null;
/** When the person first turned the wheel since the latest step. */
let wheelTime = Infinity;
let latestChange = 0;

const revealObserver = new MutationObserver((records) => {
  latestChange = performance.now();
  records.forEach(noteWrittenText);
  for (const { type, target, addedNodes } of records) {
    const changed = type === "attributes" ? [target] : [...addedNodes];
    for (const element of changed.filter((node) => node instanceof Element)) {
      (type === "attributes" ? alteredAt : addedAt).set(element, latestChange);
      if (recentlyChanged.size < MOST_RECENT_CHANGES) recentlyChanged.add(element);
      const isFromHover = hovering && latestChange - hovering.since < HOVER_DELAY_MS;
      if (hovering && isFromHover && !hovering.shownBefore.has(element)) hoverCauses.set(element, hovering.trigger);
    }
  }
});

/** @param {Document | ShadowRoot} root */
export function observeReveals(root) {
  revealObserver.observe(root, REVEALING_CHANGES);
}

export function stopObservingReveals() {
  revealObserver.disconnect();
  recentlyChanged.clear();
}

/** Returns when the document last changed. */
export function latestChangeTime() {
  return latestChange;
}

/** @param {Element} element What the pointer has just entered. */
export function notePointerOver(element) {
  const trigger = closest(element, isControl) ?? element;
  if (trigger === hovering?.trigger) return;
  const shown = [...recentlyChanged].filter((each) => each.checkVisibility({ visibilityProperty: true }));
  hovering = { trigger, since: performance.now(), shownBefore: new Set(shown) };
}

export function noteWheelTurn() {
  wheelTime = Math.min(wheelTime, performance.now());
}

/** @param {Element} field */
export function noteFocusingClick(field) {
  recordWhatRevealed(field);
  focusingClick = { field, target: pinElement(field, "click"), time: performance.now() };
}

export function dropFocusingClick() {
  focusingClick = null;
}

/** @param {Element} element */
export function isPopupLayer(element) {
  return positionOf(element) === "absolute" || positionOf(element) === "fixed";
}

/** @param {Element} a @param {Element} b */
function areAdjacent(a, b) {
  const [one, other] = [boxOf(a), boxOf(b)];
  const gaps = [one.left - other.right, other.left - one.right, one.top - other.bottom, other.top - one.bottom];
  return Math.max(...gaps) < MENU_GAP_PIXELS;
}

/** Returns what must be hovered for the menu around an element to show, or null. @param {Element} element */
function hoverTriggerOf(element) {
  const menu = closest(parentOf(element), isPopupLayer);
  if (!menu || isDialog(menu)) return null;
  const canOpenMenu = (/** @type {Element | undefined} */ trigger) =>
    trigger && !holds(menu, trigger) && !holds(trigger, menu) && isVisible(trigger) && areAdjacent(trigger, menu);
  const changed = closest(element, (outer) => canOpenMenu(hoverCauses.get(outer)));
  if (changed) return hoverCauses.get(changed) ?? null;
  const { revealed } = selectorsIn(/** @type {Document | ShadowRoot} */ (menu.getRootNode()));
  const holder = parentOf(menu);
  if (!revealed || !menu.matches(revealed) || !holder) return null;
  return allIn(holder, (inner) => canOpenMenu(inner) && (isControl(inner) || textOf(inner)))[0] ?? holder;
}

/** @param {Element} element */
function recordFocusingClick(element) {
  if (!focusingClick) return;
  const { field, target, time } = focusingClick;
  const cameSince = (/** @type {Element} */ outer) =>
    (addedAt.get(outer) ?? 0) > time || ((alteredAt.get(outer) ?? 0) > time && isPopupLayer(outer));
  const revealed = closest(element, cameSince);
  if (revealed && !holds(revealed, field)) beginStep({ action: "click", target });
}

/**
 * Records the steps that brought an element into view. It must be called just before a step on that element.
 * @param {Element} element
 */
export function recordWhatRevealed(element) {
  recordFocusingClick(element);
  const triggers = [];
  for (let at = hoverTriggerOf(element); at && triggers.length < DEEPEST_MENU; at = hoverTriggerOf(at)) {
    triggers.unshift(at);
  }
  for (const trigger of triggers) beginStep({ action: "hover", target: pinElement(trigger, "hover") });
  if (!triggers.length && closest(element, (outer) => (addedAt.get(outer) ?? 0) > wheelTime)) reportLoss("scrolling");
  // What changes next is the step's doing, and not that of the pointer's place.
  if (hovering) hovering.since = -Infinity;
  [focusingClick, hoverCauses, wheelTime] = [null, new WeakMap(), Infinity];
  recentlyChanged.clear();
}
