// Gets a page ready for a picture of all of it: finds its main scrolling pane, and loads what waits to come into view.

import { clearMemos } from "../base/memo.js";
import { afterFrame } from "../base/waiting.js";
import { boxOf, closest, elementAt, holds, isFrame, styleOf } from "../dom/flat-tree.js";
import { selectAll } from "../dom/roots.js";
import { meetsViewport, scrolls } from "../dom/visibility.js";
import { numberOf } from "../find/refs.js";
import { arm, settle } from "../watch/settle.js";

// A page that scrolls no further than this only has margins that stick out.
const SLIGHT_OVERFLOW = 64;
const MAIN_PANE_SHARE = 0.2;
const SAMPLED_SHARES = [0.15, 0.3, 0.5, 0.7, 0.85];
const SCREEN_LOAD_MS = 1500;
// Scripts that load images look at the scroll position only every so often.
const LAZY_SCRIPT_MS = 300;

/**
 * The pane of the latest picture. `start` is its least scroll position, which is negative if it fills from the bottom.
 * @type {{pane: Element, start: number, before: number, overrides: Animation[], floating: Element[]} | null}
 */
let pictured = null;

function pageScroller() {
  return document.scrollingElement ?? document.documentElement;
}

/** @param {Element} pane */
function rangeOf(pane) {
  return pane.scrollHeight - pane.clientHeight;
}

/** @param {Element} pane */
function viewOfPane(pane) {
  if (pane === pageScroller()) return new DOMRect(0, 0, pane.clientWidth, pane.clientHeight);
  const [x, y] = [boxOf(pane).x + pane.clientLeft, boxOf(pane).y + pane.clientTop];
  const [left, top] = [Math.max(x, 0), Math.max(y, 0)];
  const [right, bottom] = [Math.min(x + pane.clientWidth, innerWidth), Math.min(y + pane.clientHeight, innerHeight)];
  return new DOMRect(left, top, right - left, bottom - top);
}

/** Returns the largest scrolling pane or frame in view, if it takes a fair share of the viewport. */
function largestPane() {
  const areaOf = (/** @type {Element} */ pane) => viewOfPane(pane).width * viewOfPane(pane).height;
  const isPane = (/** @type {Element} */ outer) =>
    (isFrame(outer) || (scrolls(outer) && rangeOf(outer) > 1)) &&
    areaOf(outer) >= MAIN_PANE_SHARE * innerWidth * innerHeight;
  const hits = SAMPLED_SHARES.flatMap((u) => SAMPLED_SHARES.map((v) => elementAt(u * innerWidth, v * innerHeight)));
  const panes = hits.flatMap((hit) => closest(hit, isPane) ?? []);
  return panes.sort((a, b) => areaOf(b) - areaOf(a)).at(0);
}

/**
 * Returns the part of a pane's view that no bar covers.
 * @param {Element} pane
 */
function clearViewOf(pane) {
  const { x, width, top, bottom, height } = viewOfPane(pane);
  const isClear = (/** @type {number} */ y) =>
    closest(elementAt(x + width / 2, y), (outer) => outer === pane || styleOf(outer).position === "fixed") === pane;
  let [from, to] = [Math.ceil(top), Math.floor(bottom)];
  while (from < top + height / 3 && !isClear(from)) from++;
  while (to > bottom - height / 3 && !isClear(to - 1)) to--;
  return { x, y: from, width, height: to - from };
}

/**
 * Changes styles through an animation, so that no DOM node changes.
 * @param {Element} element
 * @param {Record<string, string>} styles
 */
function overrideStyle(element, styles) {
  return element.animate([styles, styles], { fill: "forwards" });
}

/** @returns {Go.Pane | null} */
export function choosePane() {
  restorePane();
  const page = pageScroller();
  const pane = (rangeOf(page) <= SLIGHT_OVERFLOW && largestPane()) || page;
  if (isFrame(pane)) return { frame: numberOf(pane), box: { x: 0, y: 0, width: 0, height: 0 } };
  const before = pane.scrollTop;
  pictured = { pane, start: 0, before, overrides: [], floating: [] };
  if (pane === page && (self === parent || rangeOf(page) < 1)) return null;

  // What sticks or floats would be in every slice of the picture.
  const all = selectAll("*");
  const sticky = all.filter((each) => styleOf(each).position === "sticky" && holds(pane, each));
  pictured.floating = all.filter((each) => styleOf(each).position === "fixed" && !holds(each, pane));
  pictured.overrides = [
    overrideStyle(pane, { scrollSnapType: "none", overflowAnchor: "none" }),
    ...sticky.map((each) => overrideStyle(each, { position: "relative", top: "0px", bottom: "0px" })),
  ];
  pane.scrollTo({ top: -pane.scrollHeight, behavior: "instant" });
  pictured.start = pane.scrollTop;
  clearMemos();
  return { box: clearViewOf(pane) };
}

/**
 * Waits for the images in view, and for the work that a scroll has caused.
 * @param {number} limit
 */
async function awaitScreen(limit) {
  const began = performance.now();
  await settle({ limit: Math.min(limit, LAZY_SCRIPT_MS), loading: false, paint: true, noteMessages: false });
  const isAwaited = (/** @type {HTMLImageElement} */ image) => {
    const isPlaceholder = !image.currentSrc || (image.currentSrc.startsWith("data:") && "src" in image.dataset);
    const mayStillLoad = !image.complete || (isPlaceholder && performance.now() - began < LAZY_SCRIPT_MS);
    return mayStillLoad && meetsViewport(boxOf(image)) && image.checkVisibility();
  };
  const images = () => /** @type {HTMLImageElement[]} */ (selectAll("img"));
  while (performance.now() - began < limit && images().some(isAwaited)) await afterFrame();
}

/** @param {number} offset @param {number} limit */
async function showOffset(offset, limit) {
  if (!pictured) return;
  const { pane, start } = pictured;
  if (Math.abs(pane.scrollTop - start - offset) < 1) return;
  arm();
  pane.scrollTo({ top: start + offset, behavior: "instant" });
  await awaitScreen(limit);
}

/** @param {Go.LazyRequest} request */
export async function loadLazy({ from, to, limit }) {
  if (!pictured) return 0;
  const { pane, start } = pictured;
  const [deadline, before] = [performance.now() + limit, pane.scrollTop];
  for (let offset = from; offset < to && performance.now() < deadline; offset += pane.clientHeight) {
    await showOffset(Math.min(offset, rangeOf(pane)), Math.min(SCREEN_LOAD_MS, deadline - performance.now()));
    if (offset >= rangeOf(pane)) break;
  }
  await showOffset(before - start, 0);
  await afterFrame();
  return rangeOf(pane);
}

/** @type {Animation[]} */
let hiddenFloats = [];

/** @param {number} offset */
export async function scrollPane(offset) {
  if (!pictured) return 0;
  const { pane, start, floating } = pictured;
  for (const animation of hiddenFloats.splice(0)) animation.cancel();
  // What floats over the pane's content shows in the first slice only.
  const clear = offset > 0 && floating.length ? clearViewOf(pane) : null;
  const isInTheWay = (/** @type {Element} */ each) =>
    clear && boxOf(each).bottom > clear.y + 1 && boxOf(each).top < clear.y + clear.height - 1;
  hiddenFloats = floating.filter(isInTheWay).map((each) => overrideStyle(each, { opacity: "0" }));
  await showOffset(offset, SCREEN_LOAD_MS);
  return pane.scrollTop - start;
}

export function restorePane() {
  if (!pictured) return;
  const { pane, before, overrides } = pictured;
  if (overrides.length) pane.scrollTo({ top: before, behavior: "instant" });
  for (const animation of [...overrides.splice(0), ...hiddenFloats.splice(0)]) animation.cancel();
  pictured.floating = [];
}
