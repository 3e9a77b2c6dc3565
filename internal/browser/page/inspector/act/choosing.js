// What one `select` knows about a drawn list: what showed before it opened, its options, and what was picked.

import { isClickable } from "../aria/controls.js";
import { isField, OPTION_ROLES, roleOf } from "../aria/roles.js";
import { isTextControl, widgetOf } from "../aria/values.js";
import {
  boxOf,
  childElementsOf,
  closest,
  descend,
  floats,
  holds,
  parentOf,
  referenced,
  styleOf,
} from "../dom/flat-tree.js";
import { selectAll } from "../dom/roots.js";
import { hidesSubtree, isVisible, textOf } from "../dom/visibility.js";
import { OptionMarks } from "./option-marks.js";

export const OPTION_SELECTOR = [...OPTION_ROLES].map((role) => `[role=${role}]`).join();

/** The elements that stand for options in a list that gives them no role. */
export const ITEM_SELECTOR = "a[href], button, li, label, [data-value]";

/**
 * @typedef {object} PickedOption
 * @property {string} asked The value that the caller gave.
 * @property {string[]} texts The option's separate texts.
 * @property {string} code Its data-value.
 */

export class Choosing {
  /** @type {WeakSet<Element>} The options and texts that were visible before the list last opened. */
  visibleBefore = new WeakSet();
  /** @type {string[]} The keys of what the control showed at first. */
  shownAtFirst = [];
  /** @type {string[]} The keys of the texts that were beside it. */
  besideAtFirst = [];
  /** @type {Set<string>} The shapes of the elements in which a choice has appeared beside the control. */
  besideShapes = new Set();
  /** @type {Set<string>} The keys of all the labels that the list has offered. */
  known = new Set();
  /** @type {Map<string, PickedOption>} By label. */
  picks = new Map();
  /** @type {Element | null} The list, once it has been seen. It may stay in the page after it closes. */
  list = null;
  /** @type {{option: Element, label: string, wasShown: boolean} | null} The latest option to click. */
  target = null;

  /** @param {Element} control */
  constructor(control) {
    this.marks = new OptionMarks(control);
  }
}

/** @type {Choosing | null} */
let choosingNow = null;

function noteOptionPress() {
  choosingNow?.marks.atPress();
}

/** @param {Element} control */
export function beginChoosing(control) {
  addEventListener("pointerdown", noteOptionPress, true);
  return (choosingNow = new Choosing(control));
}

export function choosing() {
  return choosingNow ?? beginChoosing(document.documentElement);
}

/**
 * Returns whether the control is itself a list, whose options are always shown.
 * @param {Element} control
 */
export function isStandingList(control) {
  return /^(listbox|radiogroup|menu|tablist|tree)$/.test(roleOf(control));
}

/**
 * Returns the part of the page around a control.
 * @param {Element} control
 */
export function surroundingsOf(control) {
  let near = widgetOf(control);
  for (let level = 0; level < 3; level++) near = near.parentNode === document.body ? near : (parentOf(near) ?? near);
  return near;
}

/**
 * Returns the visible elements in a part of the page that have their own text.
 * @param {Element} root
 * @param {Element} control
 */
function leavesIn(root, control) {
  /** @type {Element[]} */
  const leaves = [];
  descend(root, (element) => {
    if (hidesSubtree(element) || element instanceof HTMLTableSectionElement) return false;
    const ownText = [...element.childNodes].some((node) => node instanceof Text && node.data.trim());
    if (ownText && isVisible(element)) leaves.push(element);
    // A control may hold both its caption and its list.
    return !ownText || holds(element, control);
  });
  return leaves;
}

/**
 * Returns the visible elements that have their own text, near the control or in a floating layer.
 * @param {Element} control
 */
export function textLeaves(control) {
  const near = surroundingsOf(control);
  const others = [...document.querySelectorAll("body > *")].filter((each) => !each.contains(near));
  return [near, ...others].flatMap((root) => leavesIn(root, control));
}

/**
 * Returns the whole option around a piece of text. A search may highlight part of an option's text, which splits it
 * over several elements.
 * @param {Element} leaf
 * @param {Element} control
 */
function wholeItem(leaf, control) {
  const item = closest(leaf, (outer) => outer.matches(ITEM_SELECTOR) || floats(outer) || isStandingList(outer));
  const isOption = item?.matches(ITEM_SELECTOR) && !holds(item, control);
  return (isOption ? item : closest(leaf, (outer) => styleOf(outer).display !== "inline")) ?? leaf;
}

/** @param {Element | null} control */
export function listsOf(control) {
  if (!control) return [];
  const lists = [...referenced(control, "aria-controls"), ...referenced(control, "aria-owns")];
  return isStandingList(control) ? [...lists, control] : lists;
}

/**
 * Returns the texts that have appeared as options, for a list whose options have no role.
 * @param {Element} control
 */
function optionsWithoutRole(control) {
  const { visibleBefore, list } = choosing();
  const itemsOf = (/** @type {Element[]} */ leaves) => [...new Set(leaves.map((leaf) => wholeItem(leaf, control)))];
  const declared = listsOf(control).filter((each) => each !== control && isStandingList(each) && isVisible(each));
  if (declared.length) return itemsOf(declared.flatMap((each) => leavesIn(each, control)));
  if (choosing().target?.option.matches(OPTION_SELECTOR)) return [];
  const widget = widgetOf(control);
  const liesOutside = (/** @type {Element} */ layer) =>
    boxOf(layer).top >= boxOf(widget).bottom - 2 || boxOf(layer).bottom <= boxOf(widget).top + 2;
  const appeared = textLeaves(control).filter((leaf) => {
    if (visibleBefore.has(leaf) || isField(leaf)) return false;
    const layer = closest(leaf, floats);
    return !holds(widget, leaf) || (layer !== null && liesOutside(layer));
  });
  // After a pick, other text appears too, such as chips and messages.
  if (list && (choosing().target || isVisible(list))) {
    const inList = appeared.filter((leaf) => holds(list, leaf));
    if (inList.length || (list.isConnected && choosing().target)) return itemsOf(inList);
  }
  const inLayers = appeared.filter((leaf) => closest(leaf, floats));
  return itemsOf(inLayers.length ? inLayers : appeared);
}

/**
 * Returns the options that the control offers now.
 * @param {Element | null} control
 */
export function offered(control) {
  const lists = listsOf(control);
  const declared = [
    ...selectAll(OPTION_SELECTOR),
    ...(control?.querySelectorAll("[role=radio], [type=radio], [role=tab]") ?? []),
  ];
  const visible = declared.filter((option) => isVisible(option) || option instanceof HTMLInputElement);
  const owned = visible.filter((option) => lists.some((list) => holds(list, option)));
  // An offer to add the typed text often has no role.
  const isOffer = (/** @type {Element} */ row) =>
    !row.hasAttribute("role") &&
    !row.querySelector(OPTION_SELECTOR) &&
    isVisible(row) &&
    isClickable(row) &&
    textOf(row);
  if (owned.length)
    return [
      ...owned,
      ...lists
        .filter((list) => list !== control)
        .flatMap(childElementsOf)
        .filter(isOffer),
    ];
  const fresh = visible.filter((option) => !choosing().visibleBefore.has(option));
  if (fresh.length || !control) return fresh;
  return optionsWithoutRole(control);
}

/**
 * Returns the smallest element around some options that is a list, or that at least holds them all.
 * @param {Element[]} options
 */
export function listAround(options) {
  const last = options[options.length - 1];
  const common = closest(parentOf(options[0]), (outer) => holds(outer, last));
  return closest(common, isStandingList) ?? common;
}

/**
 * Returns the box in which a control shows its choice. That includes chips, which are next to an input and not in it.
 * @param {Element} control
 */
export function displayBoxOf(control) {
  if (!isTextControl(control)) return control;
  const box = widgetOf(control) === control ? parentOf(control) : widgetOf(control);
  if (!box || box.matches("body, form")) return control;
  let isShared = false;
  descend(box, (inner) => {
    isShared ||= inner !== control && isField(inner) && isVisible(inner);
    return !isShared && !isStandingList(inner);
  });
  return isShared ? control : box;
}
