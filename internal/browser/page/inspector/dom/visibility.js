// Decides what a person can see on the page, assuming that they may scroll it.

import { memoized } from "../base/memo.js";
import { tidy } from "../base/strings.js";
import {
  boxOf,
  childElementsOf,
  childrenOf,
  closest,
  elementAt,
  holds,
  isInline,
  parentOf,
  styleOf,
} from "./flat-tree.js";
import { dataOf } from "./secret-text.js";

const NEVER_SHOWN = new Set(["script", "style", "template", "noscript", "head", "title", "desc", "defs", "datalist"]);
const FAR_OFF_SCREEN = -900;

/** @param {DOMRect} box */
export function meetsViewport(box) {
  return box.bottom > 0 && box.right > 0 && box.top < innerHeight && box.left < innerWidth;
}

/** @param {Element} element @param {CSSStyleDeclaration} style */
function isMovedOutOfSight(element, style) {
  const { position } = style;
  if (position !== "absolute" && position !== "fixed") return false;
  if (/^rect\(([01]px,? ?){4}\)$/.test(style.clip) || /^inset\((50|100)%\)$/.test(style.clipPath)) return true;
  const box = boxOf(element);
  if (position === "fixed") return box.width > 0 && box.height > 0 && !meetsViewport(box);
  return (
    (parseFloat(style.left) < FAR_OFF_SCREEN && box.right <= 0) ||
    (parseFloat(style.top) < FAR_OFF_SCREEN && box.bottom <= 0)
  );
}

/** @param {Element} element @param {CSSStyleDeclaration} style */
function isCollapsed(element, style) {
  if (style.overflow === "visible" || element === document.body || element === document.documentElement) return false;
  const { width, height } = boxOf(element);
  const clipped = (width <= 1 && style.overflowX !== "visible") || (height <= 1 && style.overflowY !== "visible");
  return clipped && !childElementsOf(element).some((child) => styleOf(child).position === "fixed");
}

/**
 * Returns the element that clips a carousel's slides and cannot be scrolled sideways, or null. It is either the track,
 * which is the slides' parent, or the track's parent.
 */
const slideWindowOf = memoized((/** @type {Element} */ track) => {
  const cutsOff = (/** @type {Element | null} */ box) =>
    box && !box.matches("html, body") && /hidden|clip/.test(styleOf(box).overflowX);
  return track.childElementCount > 1 ? ([track, track.parentElement].find(cutsOff) ?? null) : null;
});

/**
 * Returns whether the element is a slide of a wizard or carousel other than the current one.
 * @param {Element} element
 */
function isHiddenSlide(element) {
  const frame = element.parentElement && slideWindowOf(element.parentElement);
  if (!frame) return false;
  const [own, outer] = [boxOf(element), boxOf(frame)];
  return own.width >= outer.width * 0.6 && (own.left >= outer.right - 1 || own.right <= outer.left + 1);
}

/** Returns whether the element hides itself and all its descendants, regardless of its ancestors. */
export const hidesSubtree = memoized((/** @type {Element} */ element) => {
  if (NEVER_SHOWN.has(element.localName)) return true;
  const style = styleOf(element);
  const { display } = style;
  if (display === "contents") return false;
  if (display === "none" || !element.checkVisibility()) return true;
  if (style.opacity === "0" && style.pointerEvents === "none") return true;
  return isMovedOutOfSight(element, style) || isCollapsed(element, style) || isHiddenSlide(element);
});

/** @type {(element: Element) => boolean} */
const isInHiddenSubtree = memoized((element) => {
  const parent = parentOf(element);
  return (parent !== null && isInHiddenSubtree(parent)) || hidesSubtree(element);
});

/**
 * Returns whether an element's text is hidden by zero opacity. Text below the viewport that is waiting to fade in does
 * not count as hidden. This is not applied to controls: a transparent one may appear on hover, or lie on top of a
 * styled picture of itself.
 * @type {(element: Element) => boolean}
 */
const isTransparent = memoized((element) => {
  const style = styleOf(element);
  if (style.opacity === "0") {
    const fadesIn = style.transitionDuration !== "0s" || style.transform !== "none";
    if (!fadesIn || boxOf(element).top < innerHeight) return true;
  }
  const parent = parentOf(element);
  return parent !== null && isTransparent(parent);
});

/** Returns whether the text nodes directly inside a visible element can be read. */
export const showsOwnText = memoized((/** @type {Element} */ element) => {
  if (element instanceof HTMLDetailsElement && !element.open) return false;
  if (["textarea", "iframe", "canvas", "video", "audio", "object"].includes(element.localName)) return false;
  const style = styleOf(element);
  if (style.visibility !== "visible" || style.contentVisibility === "hidden") return false;
  return style.fontSize !== "0px" && !isTransparent(element);
});

/** @param {Element} element @returns {boolean} */
function takesSpace(element) {
  const { width, height } = boxOf(element);
  if ((width > 0 && height > 0) || (element instanceof SVGGeometryElement && width + height > 0)) return true;
  if (styleOf(element).display === "contents" && textOf(element)) return true;
  return childElementsOf(element).some((child) => !hidesSubtree(child) && takesSpace(child));
}

export const isVisible = memoized(
  (/** @type {Element} */ element) =>
    element.isConnected &&
    !isInHiddenSubtree(element) &&
    styleOf(element).visibility === "visible" &&
    takesSpace(element),
);

/** @type {(element: Element) => string} */
const untidyTextOf = memoized((element) => {
  if (element instanceof HTMLSelectElement) return "";
  let text = "";
  for (const node of childrenOf(element)) {
    if (node instanceof Text) {
      if (showsOwnText(element)) text += dataOf(node);
    } else if (node instanceof Element && !hidesSubtree(node)) {
      text += isInline(node) && node.localName !== "br" ? untidyTextOf(node) : ` ${untidyTextOf(node)} `;
    }
  }
  return text;
});

/**
 * Returns an element's visible text.
 * @type {(element: Element) => string}
 */
export const textOf = memoized((element) => tidy(untidyTextOf(element)));

/** @param {Element} element */
export function scrolls(element) {
  const style = styleOf(element);
  return (
    (/auto|scroll/.test(style.overflowY) && element.scrollHeight > element.clientHeight + 1) ||
    (/auto|scroll/.test(style.overflowX) && element.scrollWidth > element.clientWidth + 1)
  );
}

/**
 * Returns whether a modal dialog, a backdrop, `inert` or `aria-hidden` puts the element out of reach.
 * @param {Element} element
 */
export function isOutOfReach(element) {
  if (closest(element, (outer) => outer.hasAttribute("inert") || outer.ariaHidden === "true")) return true;
  const modal = openModal(document);
  if (modal) return !holds(modal, element);
  const backdrop = closest(elementAt(1, innerHeight / 2), fillsViewport);
  if (!backdrop || holds(backdrop, element)) return false;
  // A custom dialog may lie on top of its backdrop without being inside it.
  const { x, y, width, height } = boxOf(element);
  return !holds(element, elementAt(x + width / 2, y + height / 2));
}

/** @param {Element} element */
function fillsViewport(element) {
  const { width, height } = boxOf(element);
  return styleOf(element).position === "fixed" && width * height >= innerWidth * innerHeight * 0.9;
}

export const openModal = memoized(
  (/** @type {Document} */ root) =>
    [...root.querySelectorAll("dialog:modal, [aria-modal=true]")].findLast(isVisible) ?? null,
);
