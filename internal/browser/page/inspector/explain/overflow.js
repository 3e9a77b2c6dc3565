// Finds the elements that make a page wider than its viewport, and the property of each that does it.

import { openingsOf, pageOverflowOwner } from "../dom/clipping.js";
import { allIn, boxOf, childElementsOf, descend, displayOf, floats, holds, styleOf } from "../dom/flat-tree.js";
import { openModal } from "../dom/visibility.js";
import { tokenOf } from "../find/refs.js";
import { clueOf, computedValue, contentMention, inPixels } from "./clues.js";
import { containersOf, isPinned, ownTextBox, pageIsRightToLeft, viewportSize } from "./cuts.js";
import { layoutParentOf } from "./stacking.js";

/** @typedef {{element: Element, text: string, property?: string}} Blame */

const MOST_OVERFLOWING = 200;
const REPLACED_TAGS = "img, video, canvas, svg, iframe, embed, object, input, textarea, select";

/** Returns how far a box reaches past the edge towards which the page scrolls. @param {DOMRect | null} box */
function excessOf(box) {
  if (!box || !box.width || !box.height) return 0;
  return pageIsRightToLeft() ? -(box.left + scrollX) : box.right + scrollX - viewportSize().x;
}

/** Returns the width of an element's padding and borders. @param {Element} element */
function trimWidthOf(element) {
  const { paddingLeft, paddingRight, borderLeftWidth, borderRightWidth } = styleOf(element);
  return [paddingLeft, paddingRight, borderLeftWidth, borderRightWidth].reduce(
    (sum, each) => sum + parseFloat(each),
    0,
  );
}

/** Returns the width that an element has for its content. @param {Element | null} element */
function roomIn(element) {
  return element ? boxOf(element).width - trimWidthOf(element) : viewportSize().x;
}

/** @param {Element} element @returns {Element[]} */
function itemsIn(element) {
  return childElementsOf(element)
    .flatMap((child) => (displayOf(child) === "contents" ? itemsIn(child) : child))
    .filter((child) => boxOf(child).width > 0 && !floats(child));
}

/** Blames the element if one of its own properties gives it its width. @returns {Blame | null} */
function blameOwnSize(/** @type {Element} */ element) {
  const [style, { width }] = [styleOf(element), boxOf(element)];
  const isReplaced = element.matches(REPLACED_TAGS);
  if (style.display === "inline" && !isReplaced) return null;
  const parent = layoutParentOf(element);
  const trim = style.boxSizing === "content-box" ? trimWidthOf(element) : 0;
  const text = `${inPixels(width)} wide`;
  for (const property of ["min-width", "width", "flex-basis"]) {
    const value = computedValue(element, property);
    const isShare = value.endsWith("%");
    const length = isShare ? (parseFloat(value) * roomIn(parent)) / 100 : parseFloat(value);
    if (value.startsWith("calc") || value === "max-content") return { element, text, property };
    // An element that only fills its parent is not the cause of that width.
    if (!(Math.abs(length + trim - width) < 1.5) || (isShare && width <= roomIn(parent) + 1)) continue;
    const isPadded = trim > 0 && length <= roomIn(parent) + 1 && width > roomIn(parent) + 1;
    return { element, property, text: isPadded ? `${text} with its padding and border (content-box)` : text };
  }
  if (isReplaced && computedValue(element, "width") === "auto") return { element, text: `${text} by nature` };
  return null;
}

/** @param {Element} element @param {number} width @returns {Blame} */
function blameText(element, width) {
  const wraps = styleOf(element).getPropertyValue("text-wrap-mode") !== "nowrap";
  if (wraps) return { element, text: `has a word of ${inPixels(width)} that cannot break (see overflow-wrap)` };
  return { element, text: `has a line of ${inPixels(width)} that does not wrap`, property: "text-wrap-mode" };
}

/** Blames an element for the row of children that it keeps in one line. @returns {Blame | null} */
function blameRow(/** @type {Element} */ element) {
  const [style, items] = [styleOf(element), itemsIn(element)];
  if (items.length < 2) return null;
  const boxes = items.map(boxOf);
  const span = boxes.reduce((most, box) => Math.max(most, box.right), -Infinity);
  const width = inPixels(span - boxes.reduce((least, box) => Math.min(least, box.left), Infinity));
  const text = `keeps ${items.length} items in a row of ${width}`;
  if (/flex/.test(style.display) && /^row\S* nowrap$/.test(style.flexFlow)) {
    return { element, text: `${text}, with no flex-wrap`, property: "display" };
  }
  if (/grid/.test(style.display) && style.gridTemplateColumns.includes(" ")) {
    const property =
      computedValue(element, "grid-template-columns") === "none" ? "grid-auto-flow" : "grid-template-columns";
    return { element, text: `has columns of ${width} in all`, property };
  }
  const isLine = items.every((item) => displayOf(item).startsWith("inline"));
  const wraps = style.getPropertyValue("text-wrap-mode") !== "nowrap";
  return isLine && !wraps ? { element, text, property: "text-wrap-mode" } : null;
}

/**
 * Looks in an element that is as wide as its content for what needs that width.
 * @param {Element} element
 * @returns {Blame | null}
 */
function blameContent(element) {
  /** @type {Blame | null} */
  let found = null;
  descend(element, (inner) => {
    const parent = layoutParentOf(inner);
    if (found || displayOf(inner) === "contents") return !found;
    const { marginLeft, marginRight } = styleOf(inner);
    const outerWidth = boxOf(inner).width + parseFloat(marginLeft) + parseFloat(marginRight);
    const isInline = parent !== null && displayOf(parent) === "inline";
    if (inner !== element && (floats(inner) || (!isInline && outerWidth < roomIn(parent) - 2))) return false;
    found = blameOwnSize(inner);
    if (!found && /table$/.test(displayOf(inner))) found = blameTable(inner);
    const textWidth = ownTextBox(inner)?.width ?? 0;
    if (!found && textWidth >= roomIn(inner) - 1 && cannotWrap(inner, textWidth)) found = blameText(inner, textWidth);
    return !found;
  });
  return found;
}

/** Returns whether an element's text has a piece of about this width that cannot be broken. */
function cannotWrap(/** @type {Element} */ element, /** @type {number} */ width) {
  if (styleOf(element).getPropertyValue("text-wrap-mode") === "nowrap") return true;
  const range = new Range();
  return [...element.childNodes].some((node) =>
    [...(node instanceof Text ? node.data.matchAll(/\S{12,}/g) : [])].some(({ 0: word, index }) => {
      range.setStart(node, index);
      range.setEnd(node, index + word.length);
      return range.getBoundingClientRect().width >= width - 2;
    }),
  );
}

/** @param {Element} table @returns {Blame} */
function blameTable(table) {
  const { width } = boxOf(table);
  const isWideCell = (/** @type {Element} */ cell) => displayOf(cell) === "table-cell" && boxOf(cell).width > width / 2;
  for (const cell of allIn(table, isWideCell)) {
    const blame = blameContent(cell);
    if (blame) return blame;
  }
  return { element: table, text: `needs ${inPixels(width)} for its columns` };
}

/** Blames the property that moves an element sideways, if one moves it far enough. @returns {Blame | null} */
function blameOffset(/** @type {Element} */ element, /** @type {number} */ excess) {
  const style = styleOf(element);
  const [near, far] = pageIsRightToLeft() ? ["right", "left"] : ["left", "right"];
  const length = (/** @type {string} */ property) => parseFloat(style.getPropertyValue(property));
  const isSet = (/** @type {string} */ side) => style.position !== "static" && computedValue(element, side) !== "auto";
  const { a, b, e } = new DOMMatrix(style.transform);
  const [property] =
    Object.entries({
      transform: a > 1 || b !== 0 || (pageIsRightToLeft() ? e < 0 : e > 0),
      translate: style.translate !== "none",
      [far]: isSet(far) && length(far) < 0,
      [`margin-${far}`]: length(`margin-${far}`) < 0 && -length(`margin-${far}`) >= excess - 1,
      [near]: isSet(near) && length(near) > 0,
      [`margin-${near}`]: length(`margin-${near}`) >= excess - 1,
    }).find(([, moves]) => moves) ?? [];
  return property ? { element, text: `${inPixels(boxOf(element).width)} wide, and moved out`, property } : null;
}

/**
 * Finds the cause for an element that sticks out of a container which fits.
 * @param {Element} element
 * @param {number} excess
 * @returns {Blame}
 */
function blameFor(element, excess) {
  const parent = layoutParentOf(element);
  const room = floats(element) ? viewportSize().x : Math.min(roomIn(parent), viewportSize().x);
  const isTooWide = boxOf(element).width > room + 1;
  const own = (isTooWide && blameOwnSize(element)) || blameOffset(element, excess);
  if (own) return own;
  // One item of a grid or a row widens or pushes its neighbours too.
  const neighbours = parent && !floats(element) && /flex|grid/.test(displayOf(parent)) ? itemsIn(parent) : [element];
  for (const item of neighbours.filter((each) => boxOf(each).width > (neighbours.length > 2 ? room : room / 2))) {
    const inner = blameContent(item);
    if (inner) return inner;
  }
  const row = (isTooWide && blameRow(element)) || (parent && !floats(element) && blameRow(parent));
  if (row) return row;
  const text = `${inPixels(boxOf(element).width)} wide`;
  const columns = parent && /grid/.test(displayOf(parent)) ? computedValue(parent, "grid-template-columns") : "";
  if (parent && columns.includes("px")) {
    return { element: parent, text: `has a column ${text}`, property: "grid-template-columns" };
  }
  return blameOwnSize(element) ?? { element, text };
}

/** Lists the outermost elements and texts that reach past the viewport, each with its cause. */
function blamesInPage() {
  /** @type {(Blame & {excess: number, through: Element})[]} */
  const blames = [];
  descend(document.documentElement, (element) => {
    if (displayOf(element) === "none" || blames.length >= MOST_OVERFLOWING) return false;
    const boxExcess = excessOf(boxOf(element));
    const spills = displayOf(element) !== "inline" && element.scrollWidth > element.clientWidth + 1;
    const textBox = spills && !openingsOf(element)?.x ? ownTextBox(element) : null;
    const excess = Math.max(boxExcess, excessOf(textBox));
    if (excess >= 1) {
      const containers = containersOf(element);
      const outerExcess = Math.max(0, ...containers.map((outer) => excessOf(boxOf(outer))));
      const isTooWide = Math.max(boxOf(element).width, textBox?.width ?? 0) > viewportSize().x;
      const isOwnFault = outerExcess < 1 || (excess > outerExcess + 1 && isTooWide);
      if (isOwnFault && !isPinned(element) && !containers.some((outer) => openingsOf(outer)?.x)) {
        const blame = textBox && boxExcess < 1 ? blameText(element, textBox.width) : blameFor(element, excess);
        blames.push({ ...blame, excess, through: element });
        return spills;
      }
    }
    return !element.matches("svg");
  });
  return blames;
}

/** Blames the innermost element whose content reaches the page's end, for what has no box to measure. */
function blameUnmeasured(/** @type {number} */ excess) {
  const reachesEnd = (/** @type {Element} */ each) =>
    !openingsOf(each)?.x && each.scrollWidth - each.clientWidth >= excess - 1;
  let element = document.documentElement;
  descend(element, (inner) => {
    if (holds(element, inner) && reachesEnd(inner)) element = /** @type {HTMLElement} */ (inner);
    return displayOf(inner) !== "none";
  });
  return { element, through: element, excess, text: "holds what is too wide, such as a ::before or ::after" };
}

/**
 * @param {Go.LayoutRequest} request
 * @param {Element[]} [scopes] Only what is in these is listed.
 * @returns {Go.Layout}
 */
export function overflow({ screenWidth }, scopes = []) {
  const viewportWidth = viewportSize().x;
  const pageWidth = (document.scrollingElement ?? document.documentElement).scrollWidth;
  // A phone widens its viewport for the content even if the page hides its overflow.
  const isHidden = /hidden|clip/.test(styleOf(pageOverflowOwner(document)).overflowX);
  const overflows = pageWidth > viewportWidth + 1 && (!isHidden || innerWidth >= pageWidth - 1);
  /** @type {ReturnType<typeof blamesInPage>} */
  const blames = overflows ? blamesInPage() : [];
  if (overflows && !blames.length) blames.push(blameUnmeasured(pageWidth - viewportWidth));
  const isInScope = (/** @type {Element} */ element) => !scopes.length || scopes.some((scope) => holds(scope, element));
  const worst = blames
    .sort((a, b) => b.excess - a.excess)
    .filter((blame, at) => blames.findIndex(({ element }) => element === blame.element) === at)
    // A dialog's scroll lock often sizes the body for a while.
    .filter(({ element }) => element !== document.body || !openModal(document))
    .filter(({ element, through }) => isInScope(element) || isInScope(through));
  const reach = viewportWidth + Math.round(blames[0]?.excess ?? 0);
  return {
    viewportWidth,
    // A phone's scrollWidth is rounded up from device pixels.
    pageWidth: Math.abs(reach - pageWidth) < 2 ? reach : pageWidth,
    isShrunk: self === top && screenWidth > 0 && viewportWidth > screenWidth + 1,
    overflowing: worst.map(({ element, text, property, excess }) => ({
      token: tokenOf(element),
      element: contentMention(element),
      text: `${inPixels(excess)} past the edge; ${text}`,
      clues: property ? [clueOf("", element, property)] : [],
      pixels: Math.round(excess),
    })),
    covered: [],
    clippedControls: [],
    clippedTexts: [],
    untestedControls: 0,
  };
}
