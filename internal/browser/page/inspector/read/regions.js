// Names the elements in regions of a screenshot.

import { isControl } from "../aria/controls.js";
import { boxOf, closest, descend, elementAt } from "../dom/flat-tree.js";
import { hidesSubtree, isVisible } from "../dom/visibility.js";
import { mention } from "../find/describe.js";

/** A region is a little larger than its element if that has moved or shrunk, or if a JPEG blurs its edge. */
const LEAST_SHARE_OF_REGION = 0.5;

/** @param {Element} element @param {Go.Rect} region In the viewport's coordinates. */
function fillsRegion(element, { x, y, width, height }) {
  const box = boxOf(element);
  const across = Math.min(box.right, x + width) - Math.max(box.left, x);
  const down = Math.min(box.bottom, y + height) - Math.max(box.top, y);
  return across > 0 && down > 0 && across * down >= LEAST_SHARE_OF_REGION * width * height;
}

/** Returns the innermost element that fills most of a region. @param {Go.Rect} region */
function elementInRegion(region) {
  const hit = elementAt(region.x + region.width / 2, region.y + region.height / 2);
  if (hit) return closest(hit, (element) => fillsRegion(element, region));
  // A hit test finds nothing outside the viewport.
  let innermost = /** @type {Element | null} */ (null);
  descend(document.documentElement, (element) => {
    if (fillsRegion(element, region) && isVisible(element)) innermost = element;
    return !hidesSubtree(element);
  });
  return innermost;
}

/** @param {Go.Rect[]} regions In the page's coordinates. */
export function nameRegions(regions) {
  return regions.map((region) => {
    const found = elementInRegion({ ...region, x: region.x - scrollX, y: region.y - scrollY });
    if (!found || found === document.body || found === document.documentElement) return "";
    return mention(closest(found, isControl) ?? found);
  });
}
