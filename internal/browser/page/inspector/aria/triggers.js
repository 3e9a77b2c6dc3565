// Recognises the elements that take clicks with no listener or pointer cursor of their own to show it: what opens a
// menu, and the rows of a list that handles the clicks on all of them.

import { memoized } from "../base/memo.js";
import { hasPressListener } from "../base/tracker.js";
import { childElementsOf, closest, holdsAny, parentOf, styleOf } from "../dom/flat-tree.js";
import { isVisible, textOf } from "../dom/visibility.js";
import { CELL_ROLES, isDialog, isWidget, OPTION_ROLES, roleOf } from "./roles.js";

const ITEM_CHARS = 200;
/** How far above its rows a list's listener may be. One that is further up is for the whole application. */
const LISTENER_LEVELS = 4;
const ROW_STATES = "[aria-selected], [aria-expanded], [tabindex]";

/** @param {Element} a @param {Element | null} b */
export function looksAlike(a, b) {
  if (a.localName !== b?.localName) return false;
  if (a.classList.length || b.classList.length) return a.classList[0] === b.classList[0];
  const shapeOf = (/** @type {Element} */ { firstElementChild: first }) => `${first?.localName} ${first?.classList[0]}`;
  return shapeOf(a) === shapeOf(b);
}

/** @param {Element} element */
function holdsVisibleWidget(element) {
  return holdsAny(element, (inner) => isWidget(inner) && isVisible(inner));
}

/**
 * Returns whether the element opens a menu or a panel. Some libraries give the role "menu" to the trigger itself.
 * @param {Element} element
 */
export function isMenuTrigger(element) {
  if (!element.hasAttributes() || isDialog(element)) return false;
  const isMenu = roleOf(element) === "menu" || roleOf(element) === "listbox";
  const hasPopup = (element.ariaHasPopup ?? "false") !== "false";
  if (!isMenu && !hasPopup && element.ariaExpanded === null) return false;
  const takesInput =
    element.matches("[tabindex]") || styleOf(element).cursor === "pointer" || hasPressListener(element);
  if (isMenu) {
    const showsItems = holdsAny(element, (inner) => OPTION_ROLES.has(roleOf(inner)) && isVisible(inner));
    const looksPressed = styleOf(element).cursor === "pointer" && (element.ariaExpanded !== null || !showsItems);
    return looksPressed || (takesInput && (hasPopup || (element.ariaExpanded === "false" && !showsItems)));
  }
  // Some libraries put these attributes on the panel that opens, or on a box around the real trigger.
  return (hasPopup || takesInput) && !holdsVisibleWidget(element) && textOf(element).length <= ITEM_CHARS;
}

/** Returns how many levels above its children a list has a click listener, from 1. It returns 0 if it has none. */
const listenerLevelOf = memoized((/** @type {Element} */ list) => {
  /** @type {Element | null} */
  let outer = list;
  for (let level = 1; outer && outer !== document.body && level <= LISTENER_LEVELS; level++) {
    if (hasPressListener(outer)) return level;
    outer = parentOf(outer);
  }
  return 0;
});

/** Returns whether all the children of an element are alike, and it handles their clicks. */
const handlesClicksOnChildren = memoized((/** @type {Element} */ list) => {
  const level = listenerLevelOf(list);
  if (!level || list.matches("thead, tfoot, tr, [role=row]") || list instanceof SVGElement) return false;
  const [first, ...others] = childElementsOf(list);
  const isList = roleOf(first) === "listitem" || roleOf(first) === "row";
  if (!isList && (!others.length || !others.every((other) => looksAlike(first, other)))) return false;
  const listensItself = level === 1 || (level === 2 && list.localName === "tbody");
  const carriesData = first.getAttributeNames().some((name) => /^data-(?!v-)/.test(name));
  if (isList) return listensItself || carriesData || styleOf(first).userSelect === "none";
  const isBlock = !styleOf(first).display.startsWith("inline") && first.localName !== "p";
  return listensItself && (carriesData || (isBlock && first.hasAttribute("class")));
});

/**
 * Returns whether the element is a row or an item that a listener further up makes clickable.
 * @param {Element} element
 */
export function isDelegatedItem(element) {
  const [role, list] = [roleOf(element), parentOf(element)];
  if (!list || CELL_ROLES.has(role)) return false;
  const isRow = role === "listitem" || role === "row";
  const isOneOfMany = () =>
    [element.previousElementSibling, element.nextElementSibling].some(
      (other) => looksAlike(element, other) && other?.matches(ROW_STATES),
    );
  const hasState = element.matches(ROW_STATES) && (isRow || (!role && isOneOfMany()));
  if (!hasState && !handlesClicksOnChildren(list)) return false;
  const text = textOf(element);
  if (!text || text.length > ITEM_CHARS || element.querySelector("[role=columnheader], th + th")) return false;
  if (role === "row" && element.matches("[aria-selected], [aria-expanded]")) return true;
  // A listener above a row with controls is most likely for those.
  const isOwnControl = (/** @type {Element} */ inner) =>
    (isWidget(inner) || hasPressListener(inner) || styleOf(inner).cursor === "pointer") &&
    isVisible(inner) &&
    roleOf(inner) !== "checkbox";
  return !holdsAny(element, isOwnControl) && !closest(list, (outer) => outer.matches("[contenteditable]:read-write"));
}
