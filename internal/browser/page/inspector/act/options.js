// Chooses options in native and custom dropdowns.

import { isControl, nameOf } from "../aria/controls.js";
import { isField, OPTION_ROLES, roleOf } from "../aria/roles.js";
import { checkedState, isEditable, isExpanded, isTextControl, rawValueOf, widgetOf } from "../aria/values.js";
import { Refusal } from "../base/refusal.js";
import {
  CASE_INSENSITIVE,
  clip,
  comparable,
  hasWholeWords,
  matcherFor,
  NO_MATCH,
  PARTIAL,
  quoted,
  SECONDARY,
  tidy,
} from "../base/strings.js";
import { boxOf, closest, descend, floats, holds, holdsAny, parentOf, referenced, styleOf } from "../dom/flat-tree.js";
import { selectAll } from "../dom/roots.js";
import { hidesSubtree, isVisible, textOf } from "../dom/visibility.js";
import { describe } from "../find/describe.js";
import { elementFor, elementOrNull } from "../find/refs.js";
import { wasTouched } from "../watch/mutations.js";
import { announceInput, comparedValue } from "./fields.js";

const LISTED_OPTIONS = 40;
const OPTION_SELECTOR = [...OPTION_ROLES].map((role) => `[role=${role}]`).join();

/** @template T @param {T[]} options @param {(option: T) => number} gradeOf */
function bestOf(options, gradeOf) {
  const grades = options.map(gradeOf);
  const grade = grades.reduce((best, each) => Math.min(best, each), NO_MATCH);
  return { grade, best: grade === NO_MATCH ? [] : options.filter((_, at) => grades[at] === grade) };
}

/** @param {string[]} labels */
function listed(labels) {
  const shown = labels.slice(0, LISTED_OPTIONS).map((label) => quoted(clip(label, 60)));
  return shown.join(", ") + (labels.length > shown.length ? ` and ${labels.length - shown.length} more` : "");
}

/**
 * Sets a select element by script, because the browser draws its list outside the page, where no input can reach it.
 * @param {Go.NativeRequest} request
 * @returns {Go.NativeChoice}
 */
export function selectNative({ ref, values, exact }) {
  const select = /** @type {HTMLSelectElement} */ (elementFor(ref));
  if (values.length !== 1 && !select.multiple) throw new Refusal("INVALID_ARGUMENTS", "this list takes one value");
  const options = [...select.options].filter((option) => !option.hidden || option.value === "");
  const chosen = [];
  let loose = false;
  for (const value of select.multiple ? values.filter(Boolean) : values) {
    const matches = matcherFor(value);
    // A matching label wins over another option's value attribute, which a person never sees.
    const gradeOf = (/** @type {HTMLOptionElement} */ option) =>
      Math.min(matches(option.label), option.value === value ? SECONDARY : NO_MATCH);
    const { grade, best } = bestOf(options, gradeOf);
    if (!best.length || (exact && grade >= CASE_INSENSITIVE))
      return { missing: value, options: listed(options.map((o) => tidy(o.label))) };
    if (new Set(best.map((option) => option.value)).size > 1) {
      return {
        ambiguous: value,
        options: listed(best.map((option) => `${tidy(option.label)} (value ${option.value})`)),
      };
    }
    if (best[0].matches(":disabled"))
      throw new Refusal("ELEMENT_DISABLED", `option ${quoted(best[0].label)} is disabled`);
    chosen.push(best[0]);
    loose ||= grade >= CASE_INSENSITIVE;
  }
  select.focus({ preventScroll: true });
  for (const option of select.options) option.selected = chosen.includes(option);
  const shown = rawValueOf(select);
  announceInput(select);
  return { shown, loose };
}

/**
 * The elements that were visible, and the control's value, before the dropdown opened.
 * @type {{shown: WeakSet<Element>, value: string}}
 */
const beforeOpening = { shown: new WeakSet(), value: "" };

/**
 * Returns the visible elements that have their own text, near the control or in a floating layer.
 * @param {Element} control
 */
function textLeaves(control) {
  /** @type {Element[]} */
  const leaves = [];
  let near = control;
  for (let level = 0; level < 3; level++) near = near.parentNode === document.body ? near : (parentOf(near) ?? near);
  const others = [...document.querySelectorAll("body > *")].filter((each) => !each.contains(near));
  for (const start of [near, ...others]) {
    descend(start, (element) => {
      if (hidesSubtree(element) || element instanceof HTMLTableSectionElement) return false;
      const ownText = [...element.childNodes].some((node) => node instanceof Text && node.data.trim());
      if (ownText && isVisible(element)) leaves.push(element);
      return !ownText;
    });
  }
  return leaves;
}

/** @param {Go.OpenRequest} request */
export function beforeOpen({ ref, stillOpen }) {
  const control = elementFor(ref);
  beforeOpening.value = shownChoice(control);
  if (stillOpen) return;
  const declared = control.matches("[role=combobox], [aria-haspopup]") && isExpanded(control);
  beforeOpening.shown = new WeakSet(
    declared ? [] : [...selectAll(OPTION_SELECTOR).filter(isVisible), ...textLeaves(control)],
  );
}

/**
 * Returns the whole option around a piece of text. A search may highlight part of an option's text, which splits it
 * over several elements.
 * @param {Element} leaf
 */
function wholeItem(leaf) {
  return closest(leaf, (outer) => styleOf(outer).display !== "inline") ?? leaf;
}

/**
 * Returns the options that the control offers now.
 * @param {Element | null} control
 */
function offered(control) {
  /** @type {Element[]} */
  const lists = control ? [...referenced(control, "aria-controls"), ...referenced(control, "aria-owns")] : [];
  if (control && /^(listbox|radiogroup|menu|tablist|tree)$/.test(roleOf(control))) lists.push(control);
  const declared = [
    ...selectAll(OPTION_SELECTOR),
    ...(control?.querySelectorAll("[role=radio], [type=radio], [role=tab]") ?? []),
  ];
  const visible = declared.filter((option) => isVisible(option) || option instanceof HTMLInputElement);
  const owned = visible.filter((option) => lists.some((list) => holds(list, option)));
  if (owned.length) return owned;
  const fresh = visible.filter((option) => !beforeOpening.shown.has(option));
  if (fresh.length || !control) return fresh;
  const widget = widgetOf(control);
  const appeared = textLeaves(control).filter((leaf) => {
    if (beforeOpening.shown.has(leaf) || isField(leaf)) return false;
    const layer = closest(leaf, floats);
    return !holds(widget, leaf) || (layer !== null && boxOf(layer).top >= boxOf(widget).bottom - 2);
  });
  const inLayers = appeared.filter((leaf) => closest(leaf, floats));
  return [...new Set((inLayers.length ? inLayers : appeared).map(wholeItem))];
}

/** @param {Element} option */
function labelOfOption(option) {
  return textOf(option) || nameOf(option);
}

/** @param {Element} option */
function isChosen(option) {
  if (option.ariaSelected !== null || checkedState(option))
    return option.ariaSelected === "true" || checkedState(option) === "checked";
  // An option without a role is found by its text, which is often in a child of the real option.
  return [option, option.parentElement].some((box) => /(^|[\s-])selected(\s|$)/.test(box?.getAttribute("class") ?? ""));
}

/** @param {Element[]} options */
function scrollerOf(options) {
  const overflows = (/** @type {Element} */ outer) =>
    styleOf(outer).overflowY !== "visible" && outer.scrollHeight > outer.clientHeight + 1;
  const scroller = options.length ? closest(parentOf(options[0]), overflows) : null;
  return scroller?.matches("html, body") ? null : scroller;
}

/**
 * Returns the search box that opened with the list, or null.
 * @param {Element | null} control
 */
function searchBoxFor(control) {
  const isNew = (/** @type {Element} */ input) =>
    input !== control && isEditable(input) && isVisible(input) && (input.matches(":focus") || wasTouched(input));
  return selectAll("input").find((input) => isNew(input) && input.matches(":focus")) ?? null;
}

/**
 * Describes a selected option whose label is not in `labels`, or returns null.
 * @param {Go.OtherChosenRequest} request
 */
export function otherChosen({ ref, labels }) {
  const other = offered(elementOrNull(ref)).find(
    (option) => isChosen(option) && !labels.includes(labelOfOption(option)),
  );
  return other ? describe(other) : null;
}

/** @param {Go.OptionRequest} request @returns {Go.OptionSearch} */
export function findOption({ ref, value, several }) {
  const control = elementOrNull(ref);
  const options = offered(control);
  const matches = matcherFor(value);
  const gradeOf = (/** @type {Element} */ option) =>
    Math.min(
      matches(textOf(option)),
      matches(nameOf(option)),
      option.getAttribute("data-value") === value ? SECONDARY : NO_MATCH,
    );
  const { grade, best } = bestOf(options, gradeOf);
  const searchBox = searchBoxFor(control);
  const list = best[0] && closest(best[0], (outer) => outer.hasAttribute("aria-multiselectable"));
  return {
    matches: best.slice(0, 10).map(describe),
    label: best[0] ? labelOfOption(best[0]) : "",
    chosen: best.length === 1 && isChosen(best[0]) && (list?.ariaMultiSelectable === "true" || several),
    loose: grade >= CASE_INSENSITIVE,
    partial: grade >= PARTIAL,
    offered: options.length,
    options: listed(options.map(labelOfOption)),
    scrolls: scrollerOf(options) !== null,
    searchBox: searchBox && describe(searchBox),
  };
}

/**
 * Scrolls a list that renders only the options in view. It returns false at the end of the list.
 * @param {Go.ScrollOptionsRequest} request
 */
export function scrollOptions({ ref, fromTop }) {
  const scroller = scrollerOf(offered(elementOrNull(ref)));
  if (!scroller) return false;
  const before = scroller.scrollTop;
  scroller.scrollTo({ top: fromTop ? 0 : before + scroller.clientHeight * 0.9, behavior: "instant" });
  return fromTop || scroller.scrollTop > before;
}

/**
 * Returns all the text with which a control shows its choice. That includes chips, which are next to the input rather
 * than in it.
 * @param {Element} control
 */
function shownChoice(control) {
  const own = isField(control) ? rawValueOf(control) : textOf(control);
  if (!isTextControl(control)) return own;
  const box = widgetOf(control) === control ? parentOf(control) : widgetOf(control);
  const alone = box && !holdsAny(box, (inner) => inner !== control && isField(inner) && isVisible(inner));
  return `${own}\n${alone ? textOf(box) : ""}`;
}

/** @param {Go.ChoiceRequest} request @returns {Go.Choice} */
export function checkChoice({ ref, option, label }) {
  const control = elementOrNull(ref);
  if (!control) return { verdict: "gone" };
  const options = offered(control);
  const picked =
    options.find((each) => labelOfOption(each) === label) ?? (options.length ? elementOrNull(option) : null);
  const isList = options.some((each) => holds(control, each));
  const shown = isList ? "" : shownChoice(control);
  const [text, sought] = [shown, label].map((each) => comparable(each).toLowerCase());
  // "A" is a whole word in "A+", but a control that shows "A+" has not chosen "A".
  const isShown =
    hasWholeWords(text, sought) && !new RegExp(`^[+#*-]`).test(text.slice(text.indexOf(sought) + sought.length));
  const abbreviated = text !== "" && shown !== beforeOpening.value && hasWholeWords(sought, text);
  return {
    verdict: isShown || abbreviated || (picked && isChosen(picked)) ? "shown" : "notShown",
    element: describe(control),
    compared: comparedValue({ ref }),
    isField: isField(control) || !isControl(control),
    open: isExpanded(control) || (options.length > 0 && !isList && control.ariaExpanded === null && picked !== null),
  };
}
