// Works out why one element is painted over another.

import { memoized } from "../base/memo.js";
import { animatedProperties } from "../dom/animations.js";
import { topLayerOf } from "../dom/clipping.js";
import { boxOf, closest, displayOf, holds, parentOf, positionOf, styleOf } from "../dom/flat-tree.js";
import { boxMention, clueOf } from "./clues.js";

/** Each of these properties makes a stacking context, unless it has the value given here. */
const STACKING_DEFAULTS = {
  transform: "none",
  translate: "none",
  scale: "none",
  rotate: "none",
  perspective: "none",
  "transform-style": "flat",
  opacity: "1",
  filter: "none",
  "backdrop-filter": "none",
  isolation: "auto",
  "mix-blend-mode": "normal",
  "clip-path": "none",
  "mask-image": "none",
  "view-transition-name": "none",
  "content-visibility": "visible",
};
const NEEDS_A_BLOCK = /^(trans|scale|rotate|perspective|content-visibility)/;
const STACKING_CHANGE = /transform|translate|scale|rotate|perspective|opacity|filter|isolation|blend|clip-?path|mask/i;
/** What is not positioned lies above a negative z-index, and below z-index 0. */
const IN_FLOW = -0.5;

/** Returns the element that lays an element out. @param {Element} element */
export function layoutParentOf(element) {
  return closest(parentOf(element), (outer) => displayOf(outer) !== "contents");
}

/** @param {Element} element */
export function takesZIndex(element) {
  const parent = layoutParentOf(element);
  return positionOf(element) !== "static" || (parent !== null && /flex|grid/.test(displayOf(parent)));
}

/** Returns the z-index that is in force, or NaN. @param {Element} element */
function zIndexOf(element) {
  return takesZIndex(element) ? parseInt(styleOf(element).zIndex) : NaN;
}

/** Returns the property that makes an element a stacking context, or "". */
const stackingProperty = memoized((/** @type {Element} */ element) => {
  const style = styleOf(element);
  if (style.display === "contents") return "";
  if (!Number.isNaN(zIndexOf(element))) return "z-index";
  if (/fixed|sticky/.test(style.position)) return "position";
  const changed = Object.entries(STACKING_DEFAULTS).find(
    ([property, usual]) =>
      style.getPropertyValue(property) !== usual && !(style.display === "inline" && NEEDS_A_BLOCK.test(property)),
  );
  if (changed) return changed[0];
  if (STACKING_CHANGE.test(style.willChange)) return "will-change";
  if (/layout|paint|strict|content/.test(style.contain)) return "contain";
  const animates = element.getAnimations().some((each) => STACKING_CHANGE.test(animatedProperties(each).join()));
  return animates ? "animation-name" : "";
});

/** Returns the element and its ancestors that do not hold `other`, from the inside out. */
function branchOf(/** @type {Element} */ element, /** @type {Element} */ other) {
  const branch = [];
  /** @type {Element | null} */
  let outer = element;
  for (; outer && !holds(outer, other); outer = parentOf(outer)) branch.push(outer);
  return branch;
}

/**
 * Returns the element of a branch that decides its place in the stacking context which it shares with the other.
 * @param {Element[]} branch
 */
function rankedIn(branch) {
  const context = branch.findLast(stackingProperty);
  const ranked = context ?? branch.find((each) => positionOf(each) !== "static");
  return { element: ranked ?? branch[0], level: ranked ? zIndexOf(ranked) || 0 : IN_FLOW };
}

/** @param {Element} element */
function topLayerAround(element) {
  return closest(element, (outer) => topLayerOf(document).has(outer));
}

/**
 * Returns whether the styles put `cover` over an element that a hit test cannot find. Neither holds the other.
 * @param {Element} cover
 * @param {Element} element
 */
export function isPaintedOver(cover, element) {
  if (topLayerAround(cover) !== topLayerAround(element)) return topLayerAround(cover) !== null;
  const [above, below] = [rankedIn(branchOf(cover, element)), rankedIn(branchOf(element, cover))];
  if (above.level !== below.level) return above.level > below.level;
  return above.level !== IN_FLOW && comesLater(above.element, below.element);
}

/** @param {Element} element @param {Element} other */
function comesLater(element, other) {
  return (other.compareDocumentPosition(element) & Node.DOCUMENT_POSITION_FOLLOWING) !== 0;
}

/** Returns the property that most likely moves an element onto its neighbours, or "". @param {Element} element */
function overlapProperty(element) {
  const style = styleOf(element);
  if (/absolute|fixed|sticky/.test(style.position)) return "position";
  const margin = ["margin-top", "margin-left"].find((side) => parseFloat(style.getPropertyValue(side)) < 0);
  return margin ?? (stackingProperty(element) || (style.position === "relative" ? "position" : ""));
}

/**
 * Explains a z-index that would be enough, if it counted.
 * @param {Element[]} branch
 * @param {Element} ranked
 * @param {number} needed
 * @param {(element: Element) => string} whose
 */
function idleZIndexClues(branch, ranked, needed, whose) {
  const raised = branch.findLast((each) => parseInt(styleOf(each).zIndex) >= Math.max(needed, 1));
  if (!raised || (raised === ranked && takesZIndex(raised))) return [];
  const subject = `${whose(raised)} z-index ${styleOf(raised).zIndex}`;
  if (!takesZIndex(raised)) return [clueOf(`${subject} has no effect with position: static`, raised, "z-index")];
  return branch
    .slice(branch.indexOf(raised) + 1)
    .filter(stackingProperty)
    .slice(-2)
    .map((trap, at) => {
      const context = `the stacking context of ${boxMention(trap)}`;
      return clueOf(
        at ? `and that in ${context}` : `${subject} is trapped in ${context}`,
        trap,
        stackingProperty(trap),
      );
    });
}

/** Returns whether only a pseudo-element of `cover` can be what lies over an element. */
function isLyingOver(/** @type {Element} */ cover, /** @type {string} */ pseudo, /** @type {Element} */ element) {
  const [own, other, { content, position }] = [boxOf(cover), boxOf(element), getComputedStyle(cover, pseudo)];
  const isApart =
    own.left >= other.right || own.right <= other.left || own.top >= other.bottom || own.bottom <= other.top;
  return isApart && positionOf(cover) === "static" && content !== "none" && position !== "static";
}

/**
 * Says why `cover` is painted over an element.
 * @param {Element} element
 * @param {Element} cover
 * @returns {Go.Clue[]}
 */
export function stackingClues(element, cover) {
  if (topLayerAround(cover) && topLayerAround(cover) !== topLayerAround(element)) {
    return [clueOf("the cover is in the top layer (a modal dialog or a popover), above any z-index")];
  }
  const branch = branchOf(element, cover);
  const own = rankedIn(branch);
  /** @param {Element} each */
  const whose = (each) => (each === element ? "its" : each === cover ? "the cover's" : `${boxMention(each)}'s`);
  const isSunk = own.level < IN_FLOW;
  if (isSunk) return [clueOf(`${whose(own.element)} z-index is negative`, own.element, "z-index")];
  if (holds(cover, element)) return [clueOf("the cover is that ancestor's ::before or ::after")];
  const pseudo = ["::after", "::before"].find((each) => isLyingOver(cover, each, element));
  if (pseudo) return [clueOf(`the cover is that element's ${pseudo}, which is positioned`)];

  const coverBranch = branchOf(cover, element);
  const other = rankedIn(coverBranch);
  const clues = idleZIndexClues(branch, own.element, other.level, whose);
  if (other.level > own.level && other.level > 0) {
    const level = Number.isNaN(zIndexOf(own.element)) ? "auto" : own.level;
    const isTrapped =
      clues.some(({ property }) => property !== "z-index") || (clues.length && !Number.isNaN(zIndexOf(own.element)));
    const ownLevel = `${isTrapped ? "that context's" : whose(own.element)} ${level}`;
    const text = `${whose(other.element)} z-index ${other.level} is above ${ownLevel}`;
    return [...clues, clueOf(text, other.element, "z-index")];
  }
  const mover = coverBranch.findLast(overlapProperty);
  let text = "the cover is painted later";
  if (other.level > own.level) text = "it is not positioned, and so lies below the cover";
  else if (other.level === own.level && comesLater(other.element, own.element)) {
    text = `at the same z-index (${other.level > 0 ? other.level : "auto"}), the cover comes later in the document`;
  }
  return [...clues, clueOf(text, mover, mover && overlapProperty(mover))];
}
