// Turns the opening of a drawn list, a search in it and the choice of an option into one `select`.

import { listsOf } from "../act/choosing.js";
import { labelOfOption } from "../act/option-labels.js";
import { tickOf } from "../act/option-marks.js";
import { itemsInControl, namesOption } from "../act/shown-choices.js";
import { controlBehind, nameOf } from "../aria/controls.js";
import { roleOf } from "../aria/roles.js";
import { isExpanded, isTextControl } from "../aria/values.js";
import { closest, holds } from "../dom/flat-tree.js";
import { selectAll } from "../dom/roots.js";
import { isVisible } from "../dom/visibility.js";
import { describe } from "../find/describe.js";
import { dropFocusingClick, isPopupLayer } from "./reveals.js";
import { amendStep, beginStep, pinElement, reportLoss, retractStep, standingSteps, stepCount } from "./steps.js";

/** The names of the buttons in a dropdown that do not open it. */
const REMOVES_CHOICE = /remove|delete|clear|deselect|^[×x✕]$/i;

/**
 * @typedef {object} OpenDropdown
 * @property {Element} control
 * @property {Go.Pinned} target The control as it was before it opened.
 * @property {Set<Element>} otherOptions Those that showed before it opened.
 * @property {number} stepsBefore The later steps are part of the next `select`.
 * @property {Set<string>} picked
 */

/** @type {OpenDropdown | null} */
let openDropdown = null;

/** @param {Element} element */
function dropsDown(element) {
  if (element.matches("select, input[list]")) return false;
  return roleOf(element) === "combobox" || element.ariaHasPopup === "listbox";
}

/** @param {Element} element */
function isSearchOfOpenList(element) {
  if (!openDropdown || !isTextControl(element)) return false;
  const layer = closest(element, isPopupLayer);
  return holds(openDropdown.control, element) || (layer !== null && !holds(layer, openDropdown.control));
}

/**
 * Must be called before each step that is not the choice of an option.
 * @param {Element} element What the person presses or types into.
 */
export function followDropdown(element) {
  if (isSearchOfOpenList(element) && (!openDropdown?.picked.size || isAfterPick())) return;
  const around = closest(element, (outer) => dropsDown(controlBehind(outer) ?? outer));
  const control = around && (controlBehind(around) ?? around);
  if (control && control === openDropdown?.control && isExpanded(control)) return;
  openDropdown = null;
  if (!control || (element !== control && REMOVES_CHOICE.test(nameOf(element)))) return;
  openDropdown = {
    control,
    target: pinElement(control, "select"),
    otherOptions: new Set(isExpanded(control) ? [] : selectAll("[role=option]").filter(isVisible)),
    stepsBefore: stepCount(),
    picked: new Set(),
  };
}

export function leaveDropdown() {
  openDropdown = null;
}

/** Returns whether a list is still open after a pick. A replay's `select` closes it, so closing it is no step. */
export function isAfterPick() {
  return openDropdown !== null && openDropdown.picked.size > 0 && isExpanded(openDropdown.control);
}

/** Must be called before any input, to learn whether the latest pick has left its list open. */
export function noteOpenList() {
  const step = standingSteps().at(-1);
  if (step?.pick && !step.pick.staysOpen && isAfterPick()) amendStep(step, { pick: { ...step.pick, staysOpen: true } });
}

/** Returns whether a click on an element closes a list or a menu, which may apply a choice. @param {Element} element */
export function closesPopup(element) {
  const open = selectAll("[aria-expanded=true]:is([aria-haspopup], [role=combobox])").filter(isVisible);
  const isOutside = (/** @type {Element} */ control) => !holds(control, element) && !closest(element, isPopupLayer);
  return !isAfterPick() && open.some(isOutside);
}

/** @param {Element} element */
export function isInOpenDropdown(element) {
  return openDropdown !== null && holds(openDropdown.control, element);
}

/**
 * Returns whether an option is chosen in a list where a click takes it away. The mark "selected" may be a highlight.
 * @param {Element} control
 * @param {Element} option
 * @param {string} label
 */
function isTicked(control, option, label) {
  const takesSeveral = closest(option, (outer) => outer.ariaMultiSelectable === "true") !== null;
  if (takesSeveral)
    return itemsInControl(control, false).some((item) => namesOption(item, label)) || tickOf(option) === "checked";
  const isMarked = option.matches(".checked, .chosen, .picked") || tickOf(option) === "checked";
  return isMarked && !option.querySelector("[type=radio]");
}

/**
 * Records a `select` if the element is in an option of the open list, and returns whether it did.
 * @param {Element | null} element
 */
export function recordPick(element) {
  if (!openDropdown) return false;
  const { control, target, stepsBefore, picked, otherOptions } = openDropdown;
  const lists = listsOf(control);
  // In a list whose items have no role, those without a value are commands, such as "Clear".
  const isItem = (/** @type {Element} */ outer) =>
    outer.hasAttribute("data-value") && [...lists, control].some((list) => holds(list, closest(outer, isPopupLayer)));
  const option = closest(element, (outer) => roleOf(outer) === "option") ?? closest(element, isItem);
  if (!option || otherOptions.has(option)) return false;
  const value = labelOfOption(option);
  if (!value || (lists.length && !lists.some((list) => holds(list, option)))) return false;
  // A `select` only adds, so the clicks that take a choice away stay as they are.
  if (picked.has(value) || isTicked(control, option, value)) {
    if (!picked.size) return false;
    reportLoss("unchoosing");
  }
  dropFocusingClick();
  const replaced = standingSteps(stepsBefore).filter((step) => step.action !== "hover");
  const search = replaced.find((step) => step.action === "fill")?.target?.element;
  replaced.forEach(retractStep);
  beginStep({ action: "select", value, target, pick: { option: describe(option), search } });
  picked.add(value);
  openDropdown.stepsBefore = stepCount();
  return true;
}
