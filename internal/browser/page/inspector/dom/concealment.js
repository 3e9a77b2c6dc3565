// Recognises the styles that hide everything inside an element, wherever it is positioned: opacity, clip paths and
// scaling. Only the top layer escapes them.

import { memoized } from "../base/memo.js";
import { hasPressListener } from "../base/tracker.js";
import { topLayerOf } from "./clipping.js";
import { memoizedFromAncestors } from "./deep.js";
import { boxOf, displayOf, parentOf, positionOf, styleOf } from "./flat-tree.js";
import { selectorsIn } from "./style-rules.js";

const NEVER_SHOWN = new Set(["script", "style", "template", "noscript", "head", "title", "desc", "defs", "datalist"]);
const NATIVE_CONTROLS = "a, button, input, select, textarea, label, iframe";
const PRESSED_ROLES = "[role=button], [role=link], [role=checkbox], [role=switch]";

const hasZeroOpacity = memoized((/** @type {Element} */ element) => styleOf(element).opacity === "0");

/** @param {string} length In px or %. @param {number} whole */
function pixelsOf(length, whole) {
  return length.endsWith("%") ? (parseFloat(length) * whole) / 100 : parseFloat(length);
}

/** @param {number[][]} points */
function isFlatPolygon(points) {
  const [[x, y], ...rest] = points;
  const [farX, farY] = rest.find((point) => point[0] !== x || point[1] !== y) ?? [x, y];
  return rest.every((point) => Math.abs((point[0] - x) * (farY - y) - (point[1] - y) * (farX - x)) < 1);
}

/** @param {Element} element @param {string} clipPath A shape that this cannot measure counts as showing something. */
function isEmptyShape(element, clipPath) {
  const [, shape, inside] = /^(\w+)\(([^()]*)\)/.exec(clipPath) ?? [];
  const { width, height } = boxOf(element);
  if (shape === "inset") {
    const [top, right = top, bottom = top, left = right] = inside.split(" round ")[0].split(" ");
    const isUsedUp = (/** @type {string} */ from, /** @type {string} */ to, /** @type {number} */ size) =>
      pixelsOf(from, size) + pixelsOf(to, size) >= size - 0.5;
    return isUsedUp(top, bottom, height) || isUsedUp(left, right, width);
  }
  if (shape === "polygon") {
    const points = inside.split(", ").map((point) => point.split(" "));
    return isFlatPolygon(points.map(([x, y = ""]) => [pixelsOf(x, width), pixelsOf(y, height)]));
  }
  const radii = shape === "circle" || shape === "ellipse" ? inside.split("at ")[0].split(" ") : [];
  return radii.some((radius) => parseFloat(radius) === 0);
}

/** @param {Element} element @param {CSSStyleDeclaration} style */
function isClippedAway(element, style) {
  const [clipPath, position] = [style.clipPath, positionOf(element)];
  if (clipPath !== "none" && isEmptyShape(element, clipPath)) return true;
  if ((position !== "absolute" && position !== "fixed") || style.clip === "auto") return false;
  const [top, right, bottom, left] = style.clip.slice("rect(".length).split(",").map(parseFloat);
  return bottom - (top || 0) <= 1 || right - (left || 0) <= 1;
}

/** @param {Element} element */
function isScaledToNothing(element) {
  if (displayOf(element) === "inline" || !(element instanceof HTMLElement)) return false;
  const { width, height } = boxOf(element);
  return (width < 0.5 && element.offsetWidth > 1) || (height < 0.5 && element.offsetHeight > 1);
}

/**
 * Returns whether a transparent element is below the viewport, and looks set to fade in when it is scrolled to.
 * @param {Element} element
 */
function awaitsScroll(element) {
  const { transitionDuration, transform, position } = styleOf(element);
  const mayFadeIn = (transitionDuration !== "0s" || transform !== "none") && !/absolute|fixed/.test(position);
  return mayFadeIn && boxOf(element).top >= innerHeight;
}

/** @param {Element} element */
function fadesInOnHover(element) {
  const { fading } = selectorsIn(/** @type {Document | ShadowRoot} */ (element.getRootNode()));
  return fading !== "" && element.matches(fading);
}

/**
 * Returns whether a transparent element only holds what takes a field's input, such as a file input on a drop zone, or
 * the parts of an empty date that show on focus.
 * @param {Element} element
 */
function isInsideOfField(element) {
  if (element.querySelector("a, button, label")) return false;
  if (element.querySelector("[role=spinbutton]")) return true;
  return (
    !element.textContent?.trim() && element.querySelector(":scope > :is(input, textarea, iframe):only-child") !== null
  );
}

/**
 * Returns whether a transparent element is a closed panel. A transparent control is none: it may lie on top of a
 * picture of itself. Nor is something that is about to appear, such as a row's buttons under the pointer.
 * @param {Element} element
 */
function isFadedPanel(element) {
  if (styleOf(element).pointerEvents === "none") return true;
  const isPressed =
    element.childElementCount <= 1 && (hasPressListener(element) || styleOf(element).cursor === "pointer");
  if (isPressed || element.matches(`${NATIVE_CONTROLS}, ${PRESSED_ROLES}`)) return false;
  if (isInsideOfField(element)) return false;
  const isFadingIn = element.getAnimations().some(({ playState }) => playState === "running");
  return !isFadingIn && !awaitsScroll(element) && !fadesInOnHover(element);
}

/**
 * Returns whether the element's own tag or style hides all of its content.
 * @param {Element} element
 */
export function concealsContent(element) {
  if (NEVER_SHOWN.has(element.localName)) return true;
  const style = styleOf(element);
  if (displayOf(element) === "contents") return false;
  if (hasZeroOpacity(element) && isFadedPanel(element)) return true;
  return isClippedAway(element, style) || isScaledToNothing(element);
}

/** Returns the parent whose opacity and clip path apply to an element, or null. @param {Element} element */
function paintingParentOf(element) {
  return topLayerOf(document).has(element) ? null : parentOf(element);
}

/** @type {(element: Element) => boolean} */
export const isConcealed = memoizedFromAncestors((element) => {
  const parent = paintingParentOf(element);
  return (parent !== null && isConcealed(parent)) || concealsContent(element);
});

/**
 * Returns whether zero opacity hides an element's text, even if the element counts as visible.
 * @type {(element: Element) => boolean}
 */
export const isTransparent = memoizedFromAncestors((element) => {
  if (hasZeroOpacity(element) && displayOf(element) !== "contents" && !awaitsScroll(element)) return true;
  const parent = paintingParentOf(element);
  return parent !== null && isTransparent(parent);
});
