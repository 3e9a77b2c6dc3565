// Reads back what a drag did.

import { isEditable, valueOf } from "../aria/values.js";
import { clip } from "../base/strings.js";
import { boxOf, holds, isFrame } from "../dom/flat-tree.js";
import { textOf } from "../dom/visibility.js";
import { isOnSide, itemBeside, itemsAround, markedItem, regionAround } from "./drag-items.js";
import { currentDrag, hasChangedPosition, planDrag, unscrolled } from "./drag.js";

/** @typedef {import("./drag.js").DragSource} DragSource */

const NEIGHBOUR_CHARS = 60;
const SNAP_DISTANCE = 16;

/**
 * What was there before the drag, and which of the browser's own drag events came since.
 * @type {{content: string, region: Element | null, regionText: string, fellows: number, events: Set<string>}}
 */
let beforeDrag = { content: "", region: null, regionText: "", fellows: 0, events: new Set() };

/** @param {Event} event */
function noteDragEvent(event) {
  beforeDrag.events.add(event.type);
}

function pageContent() {
  // A drag between points may be meant to select text. One to an element is not.
  const selected = currentDrag().target ? "" : getSelection();
  return [document.querySelectorAll("*").length, selected, document.body?.textContent].join();
}

/** @param {Go.DragPlan} plan */
export function planAndWatchDrag(plan) {
  const isAsAsked = planDrag(plan);
  const { source, target } = currentDrag();
  // A press on selected text would drag the selection in place of the source.
  if (source && target && !isEditable(source.element)) getSelection()?.removeAllRanges();
  const region = source && target && regionAround(target.node, source.item.node);
  beforeDrag = {
    content: pageContent(),
    region,
    regionText: region ? textOf(region) : "",
    fellows: target ? itemsAround(target.node).length : 0,
    events: new Set(),
  };
  for (const type of ["dragstart", "drop"]) addEventListener(type, noteDragEvent, true);
  return isAsAsked;
}

/**
 * Returns how far the source has moved on the page, and how far it now is from where the pointer would have put it.
 * @param {DragSource} source
 * @param {Element} item
 * @param {Go.Point} pointer
 */
function travelOf(source, item, pointer) {
  const element = holds(item, source.element) ? source.element : item;
  const [now, to] = [unscrolled(boxOf(element), element), unscrolled(pointer, element)];
  const moved = { x: now.x - source.position.x, y: now.y - source.position.y };
  const asked = { x: to.x - source.from.x, y: to.y - source.from.y };
  // A slider or a splitter follows along one axis only, so the longer one decides.
  const axis = Math.abs(asked.x) > Math.abs(asked.y) ? "x" : "y";
  const missed = Math.abs(asked[axis] - moved[axis]);
  const hasMoved = Math.abs(moved[axis]) > 1 && moved[axis] * asked[axis] > 0;
  return { hasMoved, hasFollowed: hasMoved && missed <= Math.max(SNAP_DISTANCE, Math.abs(asked[axis]) / 10) };
}

/**
 * Returns whether the destination has gained a copy of the source.
 * @param {DragSource} source
 * @param {Element | null} target
 */
function wasCopied({ item: { text } }, target) {
  const { side, sideWasAsked } = currentDrag();
  if (!text || !target) return false;
  const { region, regionText, fellows } = beforeDrag;
  if (!sideWasAsked) return region !== null && textOf(region).split(text).length > regionText.split(text).length;
  const neighbour = itemBeside(target, side);
  return itemsAround(target).length > fellows && neighbour !== undefined && textOf(neighbour) === text;
}

/** @param {DragSource} source @param {Element | null} target @returns {Go.DragVerdict} */
function verdictOnUnmoved(source, target) {
  const { side, sideWasAsked } = currentDrag();
  const { events, content, fellows } = beforeDrag;
  if (wasCopied(source, target)) return "arrived";
  if (sideWasAsked) return target && itemsAround(target).length > fellows ? "stayed" : "misplaced";
  if (pageContent() !== content) return "stayed";
  const wasRefused = events.has("dragstart") || (side && source.element.closest("li, tr"));
  return wasRefused && !events.has("drop") ? "refused" : "ignored";
}

/** @param {DragSource} source @param {Element} item @param {Go.Point} pointer @returns {Go.DragVerdict} */
function verdictOnDrag(source, item, pointer) {
  const { target: mark, side, sideWasAsked } = currentDrag();
  const target = mark && markedItem(mark);
  if (sideWasAsked && target && isOnSide(item, side, target)) return "arrived";
  if (!sideWasAsked && source.element.isConnected && valueOf(source.element) !== source.value) return "arrived";
  const { hasMoved, hasFollowed } = travelOf(source, item, pointer);
  const isReordered = hasChangedPosition(source, item);
  if (!isReordered && !hasMoved) return verdictOnUnmoved(source, target);
  if (sideWasAsked) return target ? "misplaced" : "elsewhere";
  if (!target) return hasFollowed ? "arrived" : "elsewhere";
  if (hasFollowed || holds(target, item) || (side && isOnSide(item, side, target))) return "arrived";
  if (side) return isReordered ? "misplaced" : "elsewhere";
  const region = beforeDrag.region?.isConnected ? beforeDrag.region : target;
  const isBeside = ["before", "after"].some((each) => isOnSide(item, each, target));
  return isReordered && (holds(region, item) || isBeside) ? "arrived" : "elsewhere";
}

/** @param {Go.Point} pointer @returns {Go.DragOutcome} */
export function judgeDrag(pointer) {
  for (const type of ["dragstart", "drop"]) removeEventListener(type, noteDragEvent, true);
  const { source } = currentDrag();
  const item = source && markedItem(source.item);
  if (!source || !item) return { verdict: "gone" };
  const verdict = verdictOnDrag(source, item, pointer);
  const isPicture = source.element.localName === "canvas" || isFrame(source.element);
  if (isPicture && verdict !== "arrived") return { verdict: "picture" };
  const [before, after] = ["before", "after"].map((side) => itemBeside(item, side));
  const shown = (/** @type {Element | undefined} */ other) => other && clip(textOf(other), NEIGHBOUR_CHARS);
  return { verdict, before: shown(before), after: shown(after) };
}
