// Finds where the mouse wheel is needed, and measures what a turn of it did.

import { surfaceOf } from "../aria/controls.js";
import { clearMemos } from "../base/memo.js";
import { nextFrame } from "../base/waiting.js";
import { boxOf, closest, elementAt, holds, parentOf, styleOf } from "../dom/flat-tree.js";
import { scrolls } from "../dom/visibility.js";
import { elementFor } from "../find/refs.js";
import { mainScroller } from "../read/view.js";
import { spotsOn } from "./aim.js";

const SMALLEST_PANE = 60;
const STILL_FRAMES = 3;
const WHEEL_ANIMATION_MS = 1000;

/** @param {Element} element */
function isPaneSized(element) {
  return Math.min(boxOf(element).width, boxOf(element).height) >= SMALLEST_PANE;
}

/**
 * Returns whether an element shows only a part of its content, and leaves it to a script to move that.
 * @param {Element} element
 */
function isScriptedPane(element) {
  if (element.matches("html, body") || !isPaneSized(element) || scrolls(element)) return false;
  const overflows = element.scrollHeight > element.clientHeight + SMALLEST_PANE;
  return element.localName === "canvas" || (overflows && /hidden|clip/.test(styleOf(element).overflowY));
}

/** @param {Go.WheelSpotRequest} request */
export function wheelSpot({ ref, always }) {
  const canScroll = (/** @type {Element} */ pane) => scrolls(pane) || pane.scrollHeight > innerHeight + 1;
  if (ref === undefined) return always || !canScroll(mainScroller()) ? { x: innerWidth / 2, y: innerHeight / 2 } : null;
  const surface = surfaceOf(elementFor(ref));
  if (!surface || (scrolls(surface) && !always)) return null;
  const pane = closest(surface, (outer) => scrolls(outer) || isScriptedPane(outer));
  const isScripted = pane !== null && isScriptedPane(pane);
  // A large element may listen to the wheel. If it does not, the browser scrolls what is around it.
  if (!always && !isScripted && !isPaneSized(surface)) return null;
  const area = isScripted && !isPaneSized(surface) ? pane : surface;
  const spot = () => spotsOn(area).find(({ x, y }) => holds(area, elementAt(x, y))) ?? null;
  if (!spot() && (always || isScripted)) {
    area.scrollIntoView({ block: "nearest", behavior: "instant" });
    clearMemos();
  }
  return spot();
}

/** @type {{element: Element, box: DOMRect, left: number, top: number}[]} */
let underWheel = [];

/** @param {Go.Point} point */
export function watchWheel({ x, y }) {
  const hit = elementAt(x, y);
  underWheel = [];
  for (let element = hit; element; element = parentOf(element)) {
    underWheel.push({ element, box: boxOf(element), left: element.scrollLeft, top: element.scrollTop });
  }
  const pane = closest(hit, (outer) => scrolls(outer) || isScriptedPane(outer));
  const { width, height } = pane ? boxOf(pane) : { width: innerWidth, height: innerHeight };
  return { x: 0, y: 0, width: Math.min(width, innerWidth), height: Math.min(height, innerHeight) };
}

/** @returns {Go.Wheeled} */
function wheelEffect() {
  const present = underWheel.filter(({ element }) => element.isConnected);
  const scrolled = present.find(
    ({ element, left, top }) =>
      (element.scrollLeft !== left || element.scrollTop !== top) &&
      (scrolls(element) || element === document.scrollingElement),
  );
  if (scrolled) {
    const { element, top } = scrolled;
    const [at, end] =
      element.scrollTop === top
        ? [element.scrollLeft, element.scrollWidth - element.clientWidth]
        : [element.scrollTop, element.scrollHeight - element.clientHeight];
    const isPage = element === document.scrollingElement;
    return { scrolled: { moved: true, top: Math.round(at), end }, isPage, shift: 0 };
  }
  const shifts = present.map(({ element, box }) => {
    const now = boxOf(element);
    // What has changed its size was zoomed, and not moved.
    return Math.abs(now.width - box.width) > 1 ? 0 : Math.hypot(now.x - box.x, now.y - box.y);
  });
  return { scrolled: null, isPage: false, shift: Math.round(Math.max(0, ...shifts)) };
}

export async function readWheel() {
  const deadline = performance.now() + WHEEL_ANIMATION_MS;
  let effect = wheelEffect();
  for (let still = 0; still < STILL_FRAMES && performance.now() < deadline;) {
    await nextFrame();
    const next = wheelEffect();
    still = JSON.stringify(next) === JSON.stringify(effect) ? still + 1 : 0;
    effect = next;
  }
  return effect;
}
