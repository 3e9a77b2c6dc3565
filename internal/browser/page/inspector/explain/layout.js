// The layout audit: what overflows, what is cut off, and which controls are covered. It leaves out what a page hides
// on purpose.

import { isControl, surfaceOf } from "../aria/controls.js";
import { isDialog, roleOf, setOf } from "../aria/roles.js";
import { isDisabled } from "../aria/values.js";
import { hasWheelListener } from "../base/tracker.js";
import { isCollapsed, topLayerOf } from "../dom/clipping.js";
import { isConcealed, isTransparent } from "../dom/concealment.js";
import { boxOf, closest, descend, displayOf, holds, holdsAny, parentOf, styleOf } from "../dom/flat-tree.js";
import { selectAll } from "../dom/roots.js";
import { isVisible, openModal, showsOwnText, textOf } from "../dom/visibility.js";
import { tokenOf } from "../find/refs.js";
import { contentMention } from "./clues.js";
import { containersOf, cutsOf, describeCut, ownTextBox, viewportSize } from "./cuts.js";
import { overflow } from "./overflow.js";
import { describeCover, lastingCoverOf, wholeCoverOf } from "./sight.js";

/**
 * @typedef {import("./cuts.js").Cut} Cut
 * @typedef {object} Victim
 * @property {Element} element
 * @property {Element | null} culprit
 * @property {number} pixels
 * @property {() => Go.Obstruction} describe
 */

const OVERLAY_ROLES = setOf("menu listbox tooltip dialog alertdialog");
const LEAST_COVERED_SHARE = 0.55;
const COVER_TESTS_MS = 4000;
const MOST_CULPRITS = 100;
/** A box no larger than this holds text that is meant only for screen readers. */
const HIDING_BOX = 4;

/** Returns whether a script scrolls a box that has no scrollbar. @param {Element} clipper @param {Cut} cut */
function isScrolledByScript(clipper, { axis }) {
  const parent = parentOf(clipper) ?? clipper;
  if (clipper.scrollLeft || clipper.scrollTop || hasWheelListener(clipper)) return true;
  // A table's header follows its body.
  const leads = (/** @type {Element} */ other) =>
    /auto|scroll/.test(styleOf(other).overflowX) && Math.abs(other.scrollWidth - clipper.scrollWidth) < 24;
  if (axis === "x" && clipper.scrollWidth > clipper.clientWidth && holdsAny(parent, leads)) return true;
  return hasWheelListener(parent) || parent.querySelector(":scope > [class*=scrollbar i], [role=scrollbar]") !== null;
}

/** Returns whether an element is a slide or a drawer that waits outside its box. */
function isSlidAway(/** @type {Element} */ element, /** @type {Cut} */ { clipper, axis, share }) {
  const chain = [element, ...containersOf(element)];
  const window = clipper ? boxOf(clipper) : new DOMRect(0, 0, viewportSize().x, innerHeight);
  return chain.slice(0, clipper ? chain.indexOf(clipper) : undefined).some((inner) => {
    const [style, box] = [styleOf(inner), boxOf(inner)];
    const isTrack = inner.scrollWidth > window.width + 1 && /transform|all|left/.test(style.transitionProperty);
    const isMoved = style.transform !== "none" || style.translate !== "none";
    if (isMoved && (share > 0.99 || inner.scrollWidth > window.width + 1)) return true;
    if (axis === "x" && isTrack && style.transitionDuration !== "0s") return true;
    const isOutside =
      axis === "x"
        ? box.left >= window.right - 1 || box.right <= window.left + 1
        : box.bottom <= window.top + 1 || (!clipper && box.top >= window.bottom - 1);
    const isSlide = axis === "x" && box.width >= window.width * 0.6;
    return isOutside && (isSlide || style.position !== "static" || /-/.test(style.margin));
  });
}

/** @param {Element} element @param {Cut} cut */
function isCutOnPurpose(element, cut) {
  const { clipper } = cut;
  if (isSlidAway(element, cut)) return true;
  if (!clipper) return false;
  const [style, box] = [styleOf(clipper), boxOf(clipper)];
  const hasEllipsis = cut.axis === "x" ? style.textOverflow !== "clip" : style.webkitLineClamp !== "none";
  // A "Show more" button says that its box is closed.
  const canOpen = (parentOf(clipper) ?? clipper).querySelector(
    ":scope > [aria-expanded=false], :scope > * > button[aria-expanded=false]:not([aria-haspopup])",
  );
  return (
    (hasEllipsis &&
      (cut.axis === "y" || !isControl(element) || displayOf(element) === "inline" || clipper === element)) ||
    Math.min(box.width, box.height) <= HIDING_BOX ||
    style.maskImage !== "none" ||
    (cut.axis === "y" && canOpen !== null && !holds(clipper, canOpen)) ||
    Math.abs(parseFloat(styleOf(element).textIndent)) >= 100 ||
    closest(element, (outer) => /carousel|slide/.test(outer.ariaRoleDescription ?? "")) !== null ||
    isScrolledByScript(clipper, cut)
  );
}

/** Returns the victim of a cut through a control or a text, if a person would miss what it takes. */
function victimOfCut(/** @type {Element} */ element, /** @type {DOMRect | undefined} */ textBox) {
  const surface = textBox ? element : (surfaceOf(element) ?? element);
  const { fontSize } = styleOf(element);
  // A line's box is higher than its letters, and a control can spare some of its padding.
  const matters = (/** @type {Cut} */ cut) =>
    textBox ? cut.axis === "x" || cut.pixels > parseFloat(fontSize) / 2 : cut.share > 0.15;
  const cuts = cutsOf(surface, textBox).filter(matters);
  if (!cuts.length || cuts.some((cut) => isCutOnPurpose(surface, cut))) return [];
  const [cut] = cuts;
  return [{ element, culprit: cut.clipper, pixels: cut.pixels, describe: () => describeCut(element, cut) }];
}

/** Returns whether a cover is a popup or a modal layer, which lies over the page on purpose. */
function coversOnPurpose(/** @type {Element} */ element, /** @type {import("./sight.js").Cover} */ { hit, isClear }) {
  const isPopup = (/** @type {Element} */ each) =>
    (OVERLAY_ROLES.has(roleOf(each)) || isDialog(each) || topLayerOf(document).has(each)) && !holds(each, element);
  const whole = wholeCoverOf(hit, element);
  if (closest(hit, isPopup) || holdsAny(whole, (inner) => isPopup(inner) && isVisible(inner))) return true;
  const opener = parentOf(whole)?.querySelector(":scope > [aria-expanded=true]");
  if (opener && !holds(parentOf(whole) ?? whole, element)) return true;
  const fillsView = (/** @type {Element} */ each) =>
    !holds(each, element) && boxOf(each).width * boxOf(each).height >= viewportSize().x * innerHeight * 0.9;
  const layer = closest(hit, (each) => /fixed|absolute/.test(styleOf(each).position) && fillsView(each));
  // A clear and empty layer has been left behind, unless it waits for the click that closes a popup.
  if (layer) {
    const popups = selectAll("[role=menu], [role=listbox], [role=dialog], dialog[open]");
    return !isClear || textOf(layer) !== "" || popups.some(isVisible);
  }
  // A drawer lies on a backdrop that fills the view, and a field's own buttons lie on the field.
  const { x, y, width, height } = boxOf(hit);
  const beneath = document.elementsFromPoint(x + width / 2, y + height / 2);
  return beneath.some((each) => styleOf(each).position === "fixed" && fillsView(each)) || isTransparent(element);
}

/** Makes one fault of the victims of each culprit. @param {Victim[]} victims @returns {Go.LayoutFault[]} */
function faultsOf(victims) {
  const groups = [...Map.groupBy(victims, ({ culprit }) => culprit).values()];
  return groups
    .map((group) => group.sort((a, b) => b.pixels - a.pixels))
    .sort((a, b) => b.length - a.length || b[0].pixels - a[0].pixels)
    .slice(0, MOST_CULPRITS)
    .map(([{ element, pixels, describe }, ...others]) => {
      const { text, clues } = describe();
      const more = others.length ? ` (so ${others.length > 1 ? "are" : "is"} ${others.length} more)` : "";
      const named = { token: tokenOf(element), element: contentMention(element) };
      return { ...named, text: text + more, clues, pixels: Math.round(pixels) };
    });
}

/** Lists the controls and the elements with text that the page means to show. @param {Element[]} scopes */
function meantToShow(scopes) {
  const modal = openModal(document);
  /** @type {{controls: Element[], texts: Element[]}} */
  const found = { controls: [], texts: [] };
  for (const scope of scopes) {
    descend(scope, (element) => {
      const isPutAway = element.matches("[inert], [aria-hidden=true]") || isCollapsed(element);
      if (displayOf(element) === "none" || (isPutAway && !(modal && holds(element, modal)))) return false;
      if (modal && !holds(modal, element)) return holds(element, modal);
      const isShown = element.checkVisibility({ visibilityProperty: true }) && !isConcealed(element);
      if (isShown && isControl(element)) found.controls.push(element);
      if (isShown && !isTransparent(element) && showsOwnText(element)) found.texts.push(element);
      return !element.matches("svg, select");
    });
  }
  return found;
}

/** @param {Go.LayoutRequest} request @param {Element[]} scopes @returns {Go.Layout} */
export function layoutFaults(request, scopes) {
  const layout = overflow(request, scopes);
  const { controls, texts } = meantToShow(scopes);
  const cutControls = controls.filter((each) => !isTransparent(each)).flatMap((each) => victimOfCut(each, undefined));
  const reported = new Set(cutControls.map(({ element }) => element));
  const cutTexts = texts.flatMap((element) => {
    const box = ownTextBox(element);
    return box && !closest(element, (outer) => reported.has(outer)) ? victimOfCut(element, box) : [];
  });

  /** @type {Victim[]} */
  const covered = [];
  const waiting = controls.filter((each) => surfaceOf(each) && !isDisabled(each)).reverse();
  for (const end = performance.now() + COVER_TESTS_MS; waiting.length && performance.now() < end;) {
    const element = /** @type {Element} */ (waiting.pop());
    const cover = lastingCoverOf(element, LEAST_COVERED_SHARE);
    if (!cover || coversOnPurpose(element, cover)) continue;
    const culprit = wholeCoverOf(cover.hit, element);
    covered.push({ element, culprit, pixels: 0, describe: () => describeCover(element, cover) });
  }
  return {
    ...layout,
    covered: faultsOf(covered),
    clippedControls: faultsOf(cutControls),
    clippedTexts: faultsOf(cutTexts),
    untestedControls: waiting.length,
  };
}
