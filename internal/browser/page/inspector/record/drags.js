// Works out where a drag has ended.

import { isControl } from "../aria/controls.js";
import { accessibleName } from "../aria/names.js";
import { looksAlike } from "../aria/triggers.js";
import { boxOf, closest, holds, parentOf, styleOf } from "../dom/flat-tree.js";
import { isVisible, textOf } from "../dom/visibility.js";
import { pinElement } from "./steps.js";

/** How far above the pressed element the item that moves may be. */
const DRAGGED_LEVELS = 4;

/** @typedef {{item: Element, parent: Element | null, previous: Element | null}} ItemPlace */

/** @param {Element} item @param {"previousElementSibling" | "nextElementSibling"} side */
function neighbourOf(item, side) {
  // A library may put a copy of the item beside it.
  const isOther = (/** @type {Element} */ other) =>
    looksAlike(item, other) && isVisible(other) && textOf(other) !== textOf(item);
  let other = item[side];
  while (other && !isOther(other)) other = other[side];
  return other;
}

/** Returns where an element and the boxes around it are among their neighbours. @param {Element} pressed */
export function placesAround(pressed) {
  /** @type {ItemPlace[]} */
  const places = [];
  for (let item = pressed; item.parentElement && places.length < DRAGGED_LEVELS; item = item.parentElement) {
    places.push({ item, parent: item.parentElement, previous: neighbourOf(item, "previousElementSibling") });
  }
  return places;
}

/** @param {Element} element */
export function looksDraggable(element) {
  return element.closest("[draggable=true]") !== null || /grab|move|resize/.test(styleOf(element).cursor);
}

/**
 * Returns the end of a drag in a list that moves its items while they are dragged, or null if none has moved.
 * @param {ItemPlace[]} places
 * @returns {Partial<Go.Input> | null}
 */
export function endByNewPlace(places) {
  const hasMoved = (/** @type {ItemPlace} */ { item, parent, previous }) =>
    item.isConnected && (item.parentElement !== parent || neighbourOf(item, "previousElementSibling") !== previous);
  const { item, parent: origin = null } = places.find(hasMoved) ?? {};
  if (!item?.parentElement || item.parentElement === document.body) return null;
  const [next, previous] = [neighbourOf(item, "nextElementSibling"), neighbourOf(item, "previousElementSibling")];
  if (next) return { destination: pinElement(next, "destination"), place: "before" };
  if (previous) return { destination: pinElement(previous, "destination"), place: "after" };
  // The list was empty, and its text is now the item's own. So it goes by its name or its heading.
  const isTitled = (/** @type {Element} */ box) =>
    accessibleName(box) || [...box.querySelectorAll("h1, h2, h3, h4, [role=heading]")].some((h) => !holds(item, h));
  const list = closest(item.parentElement, isTitled);
  return list && !holds(list, origin) ? { destination: pinElement(list, "destination") } : null;
}

/**
 * Returns the end of a drag by what is under the pointer, or null if that is only what was around the element already.
 * @param {Element} source
 * @param {MouseEvent} event
 * @returns {Partial<Go.Input> | null}
 */
export function endByPointer(source, { clientX, clientY }) {
  const isDragged = (/** @type {Element} */ each) =>
    holds(source, each) || (textOf(source) !== "" && textOf(each) === textOf(source));
  const root = /** @type {Document | ShadowRoot} */ (source.getRootNode());
  const under = root.elementsFromPoint(clientX, clientY).find((each) => !isDragged(each));
  if (!under || holds(under, source)) return null;
  const item = closest(under, isControl) ?? under;
  const destination = pinElement(item, "destination");
  if (!looksAlike(source, item) || parentOf(item) !== parentOf(source)) return { destination };
  const box = boxOf(item);
  const isRow = Math.abs(box.top - boxOf(source).top) < box.height / 2;
  const isBefore = isRow ? clientX < box.left + box.width / 2 : clientY < box.top + box.height / 2;
  return { destination, place: isBefore ? "before" : "after" };
}
