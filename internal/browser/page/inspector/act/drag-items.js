// Finds the list items that a drag is about, and finds them again after the page has rendered them anew.

import { isRepeated } from "../aria/rows.js";
import { allIn, boxOf, childElementsOf, closest, floats, holds, parentOf, styleOf } from "../dom/flat-tree.js";
import { selectAll } from "../dom/roots.js";
import { isVisible, textOf } from "../dom/visibility.js";
import { describe } from "../find/describe.js";
import { elementFor } from "../find/refs.js";

/** @typedef {{node: Element, text: string, neighbourTexts: string[]}} ItemMark */

const DECLARED_ITEMS =
  "[draggable=true], li, tr, [role=row], [role=listitem], [role=option], [role=tab], [role=treeitem]";
const ITEM_CLASS = /(^|[\s_-])(card|item|tile|task)(\s|$)/i;
const COLUMN_TITLES = "h1, h2, h3, h4, h5, h6, [role=heading], header, legend";

/** @param {Element} element */
function showsGrabCursor(element) {
  return /^(grab|move|all-scroll)$/.test(styleOf(element).cursor);
}

/**
 * Returns the list item that an element is a part of, such as the card of a title. It may be the element itself.
 * @param {Element} element
 */
export function draggedItemOf(element) {
  const isItem = (/** @type {Element} */ outer) => {
    if (outer.matches(DECLARED_ITEMS) || outer.localName === "canvas") return true;
    if (styleOf(outer).display === "inline" || outer.matches("td, [role=cell], [role=gridcell]")) return false;
    return ITEM_CLASS.test(outer.getAttribute("class") ?? "") || (isRepeated(outer) && !isLineOfItem(outer));
  };
  return closest(element, (outer) => outer !== document.body && isItem(outer)) ?? element;
}

/**
 * Returns whether a plain box is one of the few lines of a declared item, which look alike without being a list.
 * @param {Element} box
 */
function isLineOfItem(box) {
  const parent = parentOf(box);
  return !box.classList.length && parent !== null && parent.matches(DECLARED_ITEMS);
}

/**
 * Returns the grip of an item that can be dragged only by that.
 * @param {Go.Target} request
 */
export function gripOf({ ref }) {
  const element = elementFor(ref);
  if (showsGrabCursor(element) || element.matches("[draggable=true], input, [role=slider]")) return null;
  const item = draggedItemOf(element);
  const isGrip = (/** @type {Element} */ inner) =>
    (showsGrabCursor(inner) || inner.matches("[draggable=true]")) && !/\p{L}{2}/u.test(textOf(inner));
  const isOwn = (/** @type {Element} */ inner) => draggedItemOf(parentOf(inner) ?? inner) === item;
  const [grip] = allIn(item, (inner) => inner !== item && isGrip(inner) && isVisible(inner) && isOwn(inner));
  return grip && !holds(grip, element) ? describe(grip) : null;
}

/**
 * Returns the list that a column or its title stands for, if that list is of the same kind as the source's.
 * @param {Element} destination
 * @param {Element} sourceItem
 */
export function receivingList(destination, sourceItem) {
  const home = parentOf(sourceItem);
  if (!home || (!home.classList.length && !home.matches("ul, ol"))) return null;
  const title = destination.closest(COLUMN_TITLES);
  const column = title ? regionAround(title, home) : destination;
  const isAlike = (/** @type {Element} */ inner) =>
    inner.localName === home.localName && inner.classList[0] === home.classList[0] && inner.checkVisibility();
  const lists = holds(column, home) ? [] : allIn(column, isAlike);
  return lists.length === 1 ? lists[0] : null;
}

/**
 * Returns the largest box around an element that does not hold the other one.
 * @param {Element} element
 * @param {Element} other
 */
export function regionAround(element, other) {
  return closest(element, (outer) => holds(parentOf(outer) ?? outer, other)) ?? element;
}

/** @param {Element} node @returns {ItemMark} */
export function markItem(node) {
  const neighbours = ["before", "after"].flatMap((side) => itemBeside(node, side) ?? []);
  return { node, text: textOf(node), neighbourTexts: neighbours.map((neighbour) => textOf(neighbour)) };
}

/** @param {string} one @param {string} other */
function sharedStartOf(one, other) {
  let length = 0;
  while (length < one.length && one[length] === other[length]) length++;
  return length;
}

/**
 * Returns whether the page has put a neighbour into an item's node. The texts need not be equal, as a row may hold a
 * time such as "9s ago".
 * @param {ItemMark} mark
 */
function showsNeighbour({ node, text, neighbourTexts }) {
  const now = textOf(node);
  return neighbourTexts.some((other) => sharedStartOf(other, now) > sharedStartOf(text, now));
}

/**
 * Returns the element that now shows a marked item. The page may have replaced the node, or put another item into it.
 * @param {ItemMark} mark
 */
export function markedItem(mark) {
  const { node, text } = mark;
  if (isVisible(node) && textOf(node) === text) return node;
  const isSame = (/** @type {Element} */ other) => textOf(other) === text && isVisible(other);
  const alike = text ? selectAll(CSS.escape(node.localName)).filter(isSame) : [];
  const outermost = alike.filter((other) => draggedItemOf(other) === other && !alike.includes(parentOf(other) ?? node));
  if (outermost.length === 1) return outermost[0];
  if (showsNeighbour(mark)) return null;
  return isVisible(node) || (node.isConnected && !text && node.checkVisibility()) ? node : null;
}

/**
 * Returns an item and its fellows in the order in which they show, without the copy that follows the pointer.
 * @param {Element} item
 */
export function itemsAround(item) {
  const isFellow = (/** @type {Element} */ other) =>
    other.localName === item.localName &&
    isVisible(other) &&
    floats(other) === floats(item) &&
    Boolean(textOf(other)) === Boolean(textOf(item));
  const items = childElementsOf(parentOf(item) ?? item).filter((other) => other === item || isFellow(other));
  const isPlacedByStyle = items.every(floats) || items.some((each) => styleOf(each).order !== "0");
  return isPlacedByStyle ? items.sort((a, b) => boxOf(a).top - boxOf(b).top || boxOf(a).left - boxOf(b).left) : items;
}

/**
 * Returns the item directly before or after another, if there is one.
 * @param {Element} item
 * @param {string} side
 * @returns {Element | undefined}
 */
export function itemBeside(item, side) {
  const items = itemsAround(item);
  return items[items.indexOf(item) + (side === "before" ? -1 : 1)];
}

/**
 * Returns whether an item is directly on one side of the target. Either may be wrapped in a box of its own.
 * @param {Element} item
 * @param {string} side
 * @param {Element} target
 */
export function isOnSide(item, side, target) {
  const [own, other] = [regionAround(item, target), regionAround(target, item)];
  return textOf(own) === textOf(item) && textOf(other) === textOf(target) && itemBeside(other, side) === own;
}
