// Steers the pointer during a drag. Lists shift their items under it, so the way is worked out anew after each move.

import { surfaceOf } from "../aria/controls.js";
import { valueOf } from "../aria/values.js";
import { clearMemos } from "../base/memo.js";
import { nextFrame } from "../base/waiting.js";
import { boxOf, closest, elementAt, floats, holds, parentOf, styleOf } from "../dom/flat-tree.js";
import { scrolls, textOf } from "../dom/visibility.js";
import { elementFor } from "../find/refs.js";
import { runningAnimations } from "../watch/settle.js";
import { draggedItemOf, isOnSide, itemsAround, markedItem, markItem, receivingList } from "./drag-items.js";

/**
 * @typedef {import("./drag-items.js").ItemMark} ItemMark
 *
 * @typedef {object} DragSource How the source was before the drag.
 * @property {ItemMark} item
 * @property {Element} element The part of the item that was named.
 * @property {string} value
 * @property {Element | null} list
 * @property {string[]} order The texts of the list's items.
 * @property {number} index
 * @property {DOMRect} box The item's box.
 * @property {Go.Point} position Where the element was on the page.
 * @property {Go.Point} from Where it was pressed, on the page.
 *
 * @typedef {object} Drag
 * @property {DragSource | null} source
 * @property {ItemMark | null} target
 * @property {string} side Where the source is to end: "before" or "after" the target, or "" for on it.
 * @property {boolean} sideWasAsked If not, the side is the one that makes the source take the target's position.
 * @property {Go.Point | null} aimedAt
 */

// Some libraries look at the pointer in a timer of 50 ms.
const DRAG_REACTION_MS = 60;
const DRAG_ANIMATION_MS = 700;
// Near the edge of a pane, a drag makes it scroll.
const AUTOSCROLL_MARGIN = 60;
const LARGEST_EDGE_INSET = 8;
const PAST_THE_MIDDLE = 0.62;

/** @type {Drag} */
let drag = { source: null, target: null, side: "", sideWasAsked: false, aimedAt: null };

export function currentDrag() {
  return drag;
}

/**
 * Returns a point of the viewport as it would be if nothing around the element were scrolled.
 * @param {Go.Point} point
 * @param {Element} element
 */
export function unscrolled({ x, y }, element) {
  for (let outer = parentOf(element); outer; outer = parentOf(outer)) {
    x += outer.scrollLeft;
    y += outer.scrollTop;
  }
  return { x, y };
}

/** @param {Element} element @param {Go.Point} from @returns {DragSource} */
function sourceOf(element, from) {
  const item = draggedItemOf(element);
  const items = itemsAround(item);
  return {
    item: markItem(item),
    element,
    value: valueOf(element),
    list: parentOf(item),
    order: items.map(textOf),
    index: items.indexOf(item),
    box: boxOf(item),
    position: unscrolled(boxOf(element), element),
    from: unscrolled(from, element),
  };
}

/** @param {Element} named @param {Element | undefined} item @param {string} place */
function targetOf(named, item, place) {
  const [target, surface] = [draggedItemOf(named), surfaceOf(named) ?? named];
  if (item && holds(target, item)) return { target: surface, side: place };
  if (place) return { target, side: place };
  if (!item) return { target: surface, side: "" };
  const list = receivingList(named, item);
  const items = itemsAround(item);
  const isSameKind = items.includes(target) && target.classList[0] === item.classList[0] && !floats(item);
  if (list || !isSameKind) return { target: list ?? surface, side: "" };
  return { target, side: items.indexOf(item) < items.indexOf(target) ? "after" : "before" };
}

/** @param {Go.DragPlan} plan */
export function planDrag({ source: sourceRef, destination, place, from }) {
  const source = sourceRef === undefined ? null : sourceOf(elementFor(sourceRef), from);
  const item = source?.item.node;
  const { target, side = "" } = destination === undefined ? {} : targetOf(elementFor(destination), item, place);
  drag = { source, target: target ? markItem(target) : null, side, sideWasAsked: place !== "", aimedAt: null };
  return Boolean(place && item && target && item.ariaLevel === target.ariaLevel && isOnSide(item, place, target));
}

export async function awaitDrag() {
  const deadline = performance.now() + DRAG_ANIMATION_MS;
  await new Promise((resolve) => setTimeout(resolve, DRAG_REACTION_MS));
  do await nextFrame();
  while (runningAnimations().length && performance.now() < deadline);
}

/**
 * Returns whether an item is in another list, or in another position among the items that were there before.
 * @param {DragSource} source
 * @param {Element} item
 */
export function hasChangedPosition({ list, order, index }, item) {
  if (list?.isConnected && parentOf(item) !== list) return true;
  const items = itemsAround(item).filter((each) => each === item || order.includes(textOf(each)));
  return items.indexOf(item) !== index || (items.length === 1 && order.length > 1 && !list?.isConnected);
}

/** @param {Element} item */
function runsSideways(item) {
  const items = itemsAround(item);
  const neighbours = [-1, 1].flatMap((step) => items[items.indexOf(item) + step] ?? []);
  const { top, height } = boxOf(item);
  if (neighbours.length) return neighbours.some((other) => Math.abs(boxOf(other).top - top) < height / 2);
  const { display, flexDirection } = styleOf(parentOf(item) ?? item);
  return display.endsWith("flex") && flexDirection.startsWith("row");
}

/**
 * Describes a target's box along its list and across it. `towards` is 1 if the wanted side is its far end, else -1.
 * @param {Element} target
 */
function axesOf(target) {
  const box = boxOf(target);
  const sideways = runsSideways(target);
  const isMirrored = sideways && styleOf(target).direction === "rtl";
  /** @type {["x" | "y", "x" | "y"]} */
  const [along, across] = sideways ? ["x", "y"] : ["y", "x"];
  const size = { x: box.width, y: box.height };
  const middle = { x: box.x + size.x / 2, y: box.y + size.y / 2 };
  return { along, across, size, middle, towards: (drag.side === "after") !== isMirrored ? 1 : -1 };
}

/** @param {Element} target @param {Go.Point} pointer */
function dropPointOn(target, pointer) {
  const { along, across, size, middle, towards } = axesOf(target);
  const point = { ...middle };
  if (!drag.side) return point;
  // A tree takes a drop near the middle for "into", and one near the edge for "beside".
  const nearEdge = size[along] / 2 - Math.min(size[along] / 6, LARGEST_EDGE_INSET);
  point[along] += towards * (drag.sideWasAsked ? nearEdge : size[along] * (PAST_THE_MIDDLE - 0.5));
  // Some lists indent an item that is moved across them.
  if (Math.abs(pointer[across] - middle[across]) < size[across] / 2) point[across] = pointer[across];
  return point;
}

/** @param {Element} target @param {Go.Point} pointer */
function mayLetGo(target, pointer) {
  const { source, side, aimedAt } = drag;
  const item = source && markedItem(source.item);
  const followsLive = source && item && !floats(item) && hasChangedPosition(source, item);
  if (followsLive && side) return isOnSide(item, side, target);
  if (!aimedAt) return false;
  // The list may have made room for the source, which shifts the target by the source's size.
  const { along, across, size, middle, towards } = axesOf(target);
  const room = source ? { x: source.box.width, y: source.box.height }[along] : 0;
  const offset = pointer[along] - middle[along];
  const isNear =
    Math.abs(offset) <= size[along] / 2 + room + 1 &&
    Math.abs(pointer[across] - middle[across]) <= size[across] / 2 + 1;
  return isNear && (!side || offset * towards > 0);
}

/**
 * Scrolls a point of the target into the middle of its panes, if it is out of view or near an edge.
 * @param {Element} target
 * @param {() => Go.Point} pointOf
 */
function scrollDropPointIntoView(target, pointOf) {
  const isPane = (/** @type {Element} */ outer) => !outer.matches("html") && scrolls(outer);
  /** @param {number} at @param {number} start @param {number} length */
  const distance = (at, start, length) => {
    const margin = Math.min(AUTOSCROLL_MARGIN, length / 4);
    return at < start + margin || at > start + length - margin ? at - start - length / 2 : 0;
  };
  /** @param {Element | Window} scroller @param {DOMRect} view */
  const centreIn = (scroller, view) => {
    const { x, y } = pointOf();
    const [left, top] = [distance(x, view.x, view.width), distance(y, view.y, view.height)];
    scroller.scrollBy({ left, top, behavior: "instant" });
    clearMemos();
  };
  for (let pane = closest(parentOf(target), isPane); pane; pane = closest(parentOf(pane), isPane)) {
    centreIn(pane, boxOf(pane));
  }
  centreIn(window, new DOMRect(0, 0, innerWidth, innerHeight));
  const { x, y } = pointOf();
  // A pane with hidden overflow scrolls only this way, and so do the documents around a frame.
  if (!elementAt(x, y) || self !== parent) target.scrollIntoView({ block: "nearest", behavior: "instant" });
  clearMemos();
}

export function dragDirection() {
  const { source, target } = drag;
  if (!source || !target) return { x: 0, y: 0 };
  const scrolled = unscrolled({ x: 0, y: 0 }, source.element);
  return dropPointOn(target.node, { x: source.from.x - scrolled.x, y: source.from.y - scrolled.y });
}

/** @param {Go.Point} pointer */
export async function steerDrag(pointer) {
  await awaitDrag();
  const target = drag.target && markedItem(drag.target);
  if (!target || mayLetGo(target, pointer)) return null;
  scrollDropPointIntoView(target, () => dropPointOn(target, pointer));
  drag.aimedAt = dropPointOn(target, pointer);
  return drag.aimedAt;
}
