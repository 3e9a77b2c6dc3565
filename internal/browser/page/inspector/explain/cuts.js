// Finds the box that cuts a part of an element off, so that no scrolling shows it.

import { containerOf, openingsOf, pageOverflowOwner } from "../dom/clipping.js";
import { boxOf, positionOf, styleOf } from "../dom/flat-tree.js";
import { tokenOf } from "../find/refs.js";
import { boxMention, clueOf, inPixels } from "./clues.js";

/**
 * @typedef {object} Cut
 * @property {Element | null} clipper It is null for the viewport.
 * @property {"x" | "y"} axis
 * @property {string} side
 * @property {number} pixels
 * @property {number} share
 */

/** A border or a focus ring may lose this much unnoticed. */
const UNNOTICED_CUT = 3;

/** Returns the size of the viewport that the page is laid out for. On a phone, innerWidth grows with the content. */
export function viewportSize() {
  const { clientWidth, clientHeight } = document.scrollingElement ?? document.documentElement;
  return { x: clientWidth, y: clientHeight };
}

export function pageIsRightToLeft() {
  return styleOf(document.body ?? document.documentElement).direction === "rtl";
}

/** Lists the boxes that an element is laid out in, from the inside out. @param {Element} element */
export function containersOf(element) {
  const containers = [];
  for (let outer = containerOf(element); outer; outer = containerOf(outer)) containers.push(outer);
  return containers;
}

/** Returns whether an element stays where it is when the page scrolls. @param {Element} element */
export function isPinned(element) {
  return positionOf(containersOf(element).at(-1) ?? element) === "fixed";
}

/**
 * Returns the part of the viewport's axis that can be seen or scrolled to. A page often locks its vertical scrolling
 * for a while, so that does not count.
 * @param {Element} element
 * @param {"x" | "y"} axis
 */
function reachOfPage(element, axis) {
  if (isPinned(element)) return { start: 0, end: axis === "x" ? innerWidth : innerHeight };
  if (axis === "y") return { start: -Infinity, end: Infinity };
  const isLocked = /hidden|clip/.test(styleOf(pageOverflowOwner(document)).overflowX);
  const [start, end] = [-scrollX, viewportSize().x - scrollX];
  if (isLocked) return { start, end };
  return pageIsRightToLeft() ? { start: -Infinity, end } : { start, end: Infinity };
}

/**
 * @param {Element} element
 * @param {DOMRect} box
 * @param {Element[]} clippers
 * @param {"x" | "y"} axis
 * @returns {Cut | null}
 */
function cutAlong(element, box, clippers, axis) {
  const [start, end] = axis === "x" ? [box.left, box.right] : [box.top, box.bottom];
  for (const clipper of [...clippers, null]) {
    const opening = clipper ? openingsOf(clipper)?.[axis] : { window: reachOfPage(element, axis), range: null };
    if (!opening) continue;
    if (opening.range) return null;
    const [before, after] = [opening.window.start - start, end - opening.window.end];
    const pixels = Math.min(Math.max(before, 0) + Math.max(after, 0), end - start);
    if (pixels <= UNNOTICED_CUT) continue;
    const side = (axis === "x" ? ["left", "right"] : ["top", "bottom"])[after > before ? 1 : 0];
    return { clipper, axis, side, pixels, share: pixels / (end - start) };
  }
  return null;
}

/**
 * Returns the cuts through an element's box, the largest first.
 * @param {Element} element
 * @param {DOMRect} [textBox] The box of its own text, to look at in place of that. The element may cut that off itself.
 */
export function cutsOf(element, textBox) {
  const clippers = textBox ? [element, ...containersOf(element)] : containersOf(element);
  return /** @type {const} */ (["x", "y"])
    .flatMap((axis) => cutAlong(element, textBox ?? boxOf(element), clippers, axis) ?? [])
    .sort((a, b) => b.share - a.share);
}

/** Returns the box around the text nodes directly inside an element, or null. @param {Element} element */
export function ownTextBox(element) {
  const texts = [...element.childNodes].filter((node) => node instanceof Text && node.data.trim());
  const boxes = texts.flatMap((text) => {
    const range = new Range();
    range.selectNodeContents(text);
    const box = range.getBoundingClientRect();
    return box.width > 0 ? box : [];
  });
  if (!boxes.length) return null;
  const [left, top] = [Math.min(...boxes.map((box) => box.left)), Math.min(...boxes.map((box) => box.top))];
  const [right, bottom] = [Math.max(...boxes.map((box) => box.right)), Math.max(...boxes.map((box) => box.bottom))];
  return new DOMRect(left, top, right - left, bottom - top);
}

/** @param {Element} element @param {Cut} cut @returns {Go.Obstruction} */
export function describeCut(element, { clipper, axis, side, pixels, share }) {
  const amount = share > 0.99 ? "wholly" : `${inPixels(pixels)} at the ${side}`;
  const by = clipper === element ? "its own box" : clipper ? boxMention(clipper) : "the viewport";
  const owner = clipper ?? pageOverflowOwner(document);
  const hides = styleOf(owner).getPropertyValue(`overflow-${axis}`) !== "visible";
  const clues =
    clipper || (hides && !isPinned(element)) ? [clueOf("", owner, hides ? `overflow-${axis}` : "contain")] : [];
  return { token: tokenOf(clipper ?? document.documentElement), text: `clipped ${amount} by ${by}`, clues, share };
}
