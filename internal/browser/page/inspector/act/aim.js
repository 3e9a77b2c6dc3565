// Finds the point at which an element takes input.

import { isControl, surfaceOf } from "../aria/controls.js";
import { labelsOf } from "../aria/labels.js";
import { isDialog, isWidget } from "../aria/roles.js";
import { isDisabled, isReadOnly, isTextControl } from "../aria/values.js";
import { forgetFacts } from "../base/memo.js";
import { nextFrame } from "../base/waiting.js";
import {
  boxOf,
  closest,
  descend,
  elementAt,
  floats,
  focusedElement,
  holds,
  holdsAny,
  parentOf,
  styleOf,
} from "../dom/flat-tree.js";
import { openModal, scrolls, textOf } from "../dom/visibility.js";
import { mention, phraseFor } from "../find/describe.js";
import { elementFor, tokenOf } from "../find/refs.js";
import { isShifting } from "../watch/mutations.js";
import { endsSoon, runningAnimations } from "../watch/settle.js";

const SPOTS = [
  [0.5, 0.5],
  [0.25, 0.5],
  [0.75, 0.5],
  [0.5, 0.2],
  [0.5, 0.8],
  [0.04, 0.5],
  [0.96, 0.5],
  [0.1, 0.1],
  [0.9, 0.1],
  [0.1, 0.9],
  [0.9, 0.9],
];
// The middle comes last as well, so that an element which stays covered is left in view.
const RESTING_HEIGHTS = [0.5, 0.3, 0.7, 0.1, 0.9, 0.5];
const STARTING_MS = 200;
const POPUP_GAP = 32;
const COVER_CONTROLS = 6;

/** Whether input that hits `hit` goes to `element`. @param {Element} element @param {Element | null} hit */
export function reachesElement(element, hit) {
  if (!hit) return false;
  const surface = surfaceOf(element) ?? element;
  const receiver = [surface, ...labelsOf(element)].find((candidate) => holds(candidate, hit));
  if (receiver) {
    // A button inside a card, or a link inside a label, would take the click for itself.
    const taker = closest(hit, (inner) => inner === receiver || (isWidget(inner) && inner !== element));
    return taker === receiver || (taker !== null && standsFor(taker, receiver));
  }
  // Slotted text is hit as its host, and an icon that ignores the pointer as its button.
  const passesThrough = styleOf(surface).pointerEvents === "none" && !isWidget(surface);
  if ((passesThrough || surface.querySelector("slot")) && holds(hit, surface) && hit !== document.body) return true;
  return isPictureOver(element, hit);
}

/** Whether a control is all that its wrapper shows. @param {Element} control @param {Element} wrapper */
function standsFor(control, wrapper) {
  if (textOf(control) !== textOf(wrapper)) return false;
  if (textOf(control) !== "") return true;
  const fills = boxOf(control).width >= boxOf(wrapper).width - 4 && boxOf(control).height >= boxOf(wrapper).height - 4;
  return fills && !holdsAny(wrapper, (inner) => inner !== control && isWidget(inner));
}

/** A field's own placeholder, or a checkbox's drawn box, lying over the input.
 * @param {Element} element @param {Element} hit */
function isPictureOver(element, hit) {
  if (!element.matches("input, textarea") || closest(hit, isWidget)) return false;
  const box = parentOf(element);
  if (!box || !holds(box, hit) || box.matches("body, form")) return false;
  const [outer, inner] = [boxOf(box), boxOf(element)];
  return outer.height <= inner.height + 32 && (isTextControl(element) || outer.width <= inner.width + 32);
}

/** @param {Element} surface @returns {Go.Point[]} */
function spotsOn(surface) {
  const range = new Range();
  range.selectNodeContents(surface);
  const own = [...surface.getClientRects()].filter((box) => box.width > 0 && box.height > 0);
  // A straight line's box has no area.
  if (!own.length && surface instanceof SVGGeometryElement) {
    const { x, y, width, height } = boxOf(surface);
    own.push(new DOMRect(x - 0.5, y - 0.5, width + 1, height + 1));
  }
  return (own.length ? own : [...range.getClientRects()]).slice(0, 4).flatMap((box) => {
    const [left, top] = [Math.max(box.left, 0), Math.max(box.top, 0)];
    const [width, height] = [Math.min(box.right, innerWidth) - left, Math.min(box.bottom, innerHeight) - top];
    return width > 0 && height > 0 ? SPOTS.map(([u, v]) => ({ x: left + width * u, y: top + height * v })) : [];
  });
}

/** @param {Element} hit @returns {Go.Obstacle} */
export function coveredBy(hit) {
  const cover = closest(hit, isDialog) ?? openModal(document) ?? closest(hit, floats) ?? hit;
  /** @type {string[]} */
  const details = [];
  descend(cover, (inner) => {
    if (inner !== cover && isControl(inner) && surfaceOf(inner))
      details.push(`${phraseFor(inner)} [${tokenOf(inner)}]`);
    return details.length < COVER_CONTROLS;
  });
  return {
    code: "ELEMENT_NOT_READY",
    reason: `is covered by ${mention(cover)}`,
    details: details.slice(0, COVER_CONTROLS),
  };
}

/** @param {Element} element @param {Element} surface @returns {Go.Obstacle} */
function whyUnreachable(element, surface) {
  const [middle] = spotsOn(surface);
  const hit = middle && elementAt(middle.x, middle.y);
  if (!hit) return { code: "ELEMENT_NOT_READY", reason: "is outside the page and cannot be scrolled into view" };
  if (styleOf(surface).pointerEvents === "none" && !openModal(document) && holds(hit, element)) {
    return { code: "ELEMENT_DISABLED", reason: "ignores the pointer (pointer-events: none)" };
  }
  if (holds(surface, hit)) return { ...coveredBy(surface), reason: "is filled by other controls; act on one of them" };
  if (holds(hit, surface) && !openModal(document)) return { code: "ELEMENT_NOT_READY", reason: "is inert or clipped" };
  return coveredBy(hit);
}

/** @param {Element} element @param {Go.Need} need @returns {Go.Obstacle | null} */
function stateObstacle(element, need) {
  if (!surfaceOf(element)) return { code: "ELEMENT_NOT_READY", reason: "is hidden" };
  if (need !== "visible" && isDisabled(element)) return { code: "ELEMENT_DISABLED", reason: "is disabled" };
  if (need === "editable" && isReadOnly(element)) return { code: "ELEMENT_DISABLED", reason: "is read-only" };
  return null;
}

/** A long animation is judged by whether it moves the element, which does not show in its first frames. @param {Element} surface */
function isAnimating(surface) {
  return runningAnimations((each) => endsSoon(each) || Number(each.currentTime) < STARTING_MS).some(({ effect }) => {
    const { target, pseudoElement } = /** @type {KeyframeEffect} */ (effect);
    return target !== null && !pseudoElement && holds(target, surface);
  });
}

/** @param {Element} surface */
function placeOf(surface) {
  const { x, y, width, height } = boxOf(surface);
  return [x, y, width, height].map((number) => number.toFixed(1)).join();
}

/** @param {Element} surface @param {number} height From 0, the top of its pane, to 1. */
function bringTo(surface, height) {
  surface.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
  const pane = closest(parentOf(surface), (outer) => outer !== document.body && scrolls(outer));
  (pane ?? window).scrollBy({ top: (0.5 - height) * (pane?.clientHeight ?? innerHeight), behavior: "instant" });
  forgetFacts();
}

/**
 * A field's calendar or suggestions stay open until the focus leaves, as it is about to anyway.
 * @param {Element} surface
 */
function leaveFieldWhosePopupCovers(surface) {
  const [field, [middle]] = [focusedElement(), spotsOn(surface)];
  const popup = middle && closest(elementAt(middle.x, middle.y), floats);
  if (!(field instanceof HTMLInputElement) || !popup || holds(popup, field) || holds(surface, field)) return;
  const [own, over] = [boxOf(field), boxOf(closest(popup, (outer) => floats(outer) && textOf(outer)) ?? popup)];
  if (Math.min(Math.abs(over.top - own.bottom), Math.abs(own.top - over.bottom)) <= POPUP_GAP) field.blur();
}

const MOVING = { code: "ELEMENT_NOT_READY", reason: "is still moving" };

/**
 * Scrolls only if it must, and tries several heights: a sticky bar may lie over the middle.
 * @param {Go.AimRequest} request @returns {Promise<Go.Spot>}
 */
export async function aim({ ref, need, scroll }) {
  const element = elementFor(ref);
  const obstacle = stateObstacle(element, need);
  if (obstacle) return { obstacle };
  const surface = surfaceOf(element) ?? element;
  const freeSpot = () => spotsOn(surface).find(({ x, y }) => reachesElement(element, elementAt(x, y)));
  let point = scroll ? undefined : freeSpot();
  const scrolled = !point;
  for (const height of RESTING_HEIGHTS) {
    if (point) break;
    bringTo(surface, height);
    point = freeSpot();
  }
  if (!point) leaveFieldWhosePopupCovers(surface);
  if (!point) return { obstacle: whyUnreachable(element, surface) };
  const box = placeOf(surface);
  if (isAnimating(surface)) return { obstacle: MOVING };
  // Scroll handlers run at the next frame, and may redraw what is here. Only a frame shows whether a script is moving it.
  if (scrolled || isShifting()) await nextFrame();
  // Between frames an animation is already measured at its next one, so only the one after that shows it move.
  if (runningAnimations(() => true).length) await nextFrame().then(nextFrame);
  return { point, box, scrolled };
}

/** What now keeps input at a spot from reaching its element, if anything. @param {Go.ConfirmRequest} request */
export function obstacleAt({ ref, point, box }) {
  const element = elementFor(ref);
  const surface = surfaceOf(element);
  if (!surface || placeOf(surface) !== box) return MOVING;
  return reachesElement(element, elementAt(point.x, point.y)) ? null : whyUnreachable(element, surface);
}

/** Whether a point of this document falls on one of its frames.
 * @param {Go.FramePoint} request @returns {Go.Obstacle | null} */
export function frameTakes({ ref, point }) {
  const hit = elementAt(point.x, point.y);
  if (hit === elementFor(ref)) return null;
  return hit ? coveredBy(hit) : { code: "ELEMENT_NOT_READY", reason: "is in a frame that is out of view" };
}
