// Opens a drawn list, and finds options in it.

import { isEditable, isExpanded, isTextControl } from "../aria/values.js";
import { CASE_INSENSITIVE, matcherFor, PARTIAL } from "../base/strings.js";
import { boxOf, closest, elementAt, focusedElement, holds, parentOf, styleOf } from "../dom/flat-tree.js";
import { selectAll } from "../dom/roots.js";
import { isVisible } from "../dom/visibility.js";
import { describe } from "../find/describe.js";
import { elementFor, elementOrNull } from "../find/refs.js";
import { aim, reachesElement } from "./aim.js";
import {
  beginChoosing,
  choosing,
  isStandingList,
  listAround,
  offered,
  OPTION_SELECTOR,
  textLeaves,
} from "./choosing.js";
import { capacityOf, markedChoices } from "./chosen.js";
import { focus } from "./fields.js";
import { bestOf, gradeOfOption, labelKey, labelOfOption, listed, textsOfOption } from "./option-labels.js";
import { isCaptionOf, itemsBeside, itemsInControl, namesOption, removerOf } from "./shown-choices.js";

const LOADING_OPTIONS = /^(loading|searching|fetching|please wait)\b/i;

/** @param {Go.OpenRequest} request */
export function beforeOpen({ ref, again }) {
  const control = elementFor(ref);
  const state = again ? choosing() : beginChoosing(control);
  if (!again) {
    state.shownAtFirst = itemsInControl(control, true).map(({ key }) => key);
    state.besideAtFirst = itemsBeside(control).map(({ key }) => key);
  }
  const isOpen = control.matches("[role=combobox], [aria-haspopup]") && isExpanded(control);
  const visible = isOpen ? [] : [...selectAll(OPTION_SELECTOR).filter(isVisible), ...textLeaves(control)];
  state.visibleBefore = new WeakSet(visible);
}

/**
 * Aims at a dropdown's input if it can, since a click on one of its chips may select or remove that chip.
 * @param {Go.Target} request
 * @returns {Promise<Go.Aimed>}
 */
export async function aimToOpen({ ref }) {
  const spot = await aim({ ref, need: "enabled", scroll: false });
  const control = elementFor(ref);
  const input = isTextControl(control) ? control : control.querySelector("input:not([type=hidden]), textarea");
  if (spot.point && input && elementAt(spot.point.x, spot.point.y) !== input) {
    const { left, top, width, height } = boxOf(input);
    const point = { x: left + Math.min(width / 2, 8), y: top + height / 2 };
    const hit = elementAt(point.x, point.y);
    if (hit && (hit === input || holds(hit, input)) && reachesElement(control, hit)) spot.point = point;
  }
  return { ref, need: "enabled", spot };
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
 * @param {Element[]} options
 */
function searchBoxFor(control, options) {
  const isBox = (/** @type {Element} */ input) =>
    input !== control && isTextControl(input) && !input.readOnly && isEditable(input) && isVisible(input);
  const focused = focusedElement();
  if (control && isStandingList(control)) return null;
  if (focused && isBox(focused)) return focused;
  const isPopup = (/** @type {Element} */ outer) => /absolute|fixed/.test(styleOf(outer).position);
  const popup = closest(options[0] ?? null, isPopup);
  return popup && !holds(popup, control) ? ([...popup.querySelectorAll("input")].find(isBox) ?? null) : null;
}

/**
 * Returns whether an option is chosen already, in a list where a click would unchoose it.
 * @param {Element} control
 * @param {Element[]} options
 * @param {string} label
 * @param {boolean} several Whether several values were asked for.
 */
function isChosenAmongSeveral(control, options, label, several) {
  const capacity = capacityOf(control, options);
  const item = itemsInControl(control, false).find((each) => namesOption(each, label));
  if (item) return capacity === "several" || (capacity === "" && (several || removerOf(item, control) !== null));
  if (capacity === "one" && !several) return false;
  return markedChoices(control, options, [label])?.missing.length === 0;
}

/**
 * Notes that an option is about to be clicked.
 * @param {Element | null} control
 * @param {Element} option
 * @param {Element[]} options
 * @param {string} asked
 */
function takeAsTarget(control, option, options, asked) {
  const state = choosing();
  const label = labelOfOption(option);
  state.picks.set(label, { asked, texts: textsOfOption(option), code: option.getAttribute("data-value") ?? "" });
  const shown = control ? [...itemsInControl(control, false), ...itemsBeside(control)] : [];
  state.target = { option, label, wasShown: shown.some((item) => namesOption(item, label)) };
  state.marks.beforeClick(option, options);
}

/** @param {Go.OptionRequest} request @returns {Go.OptionSearch} */
export function findOption({ ref, value, several }) {
  const state = choosing();
  const control = elementOrNull(ref);
  const options = offered(control);
  const matches = matcherFor(value);
  const { grade, best } = bestOf(options, (option) => gradeOfOption(option, value, matches));
  const searchBox = searchBoxFor(control, options);
  const search = {
    offered: options.length,
    options: listed(options.map(labelOfOption)),
    loading: !options.length || (options.length === 1 && LOADING_OPTIONS.test(labelOfOption(options[0]))),
    scrolls: scrollerOf(options) !== null,
    searchBox: searchBox && describe(searchBox),
    takesOne: several && capacityOf(control, options) === "one",
  };
  if (options.length) state.list = listAround(options);
  for (const option of options) state.known.add(labelKey(labelOfOption(option)));

  // Many lists no longer offer what is chosen.
  const chips = control && grade > CASE_INSENSITIVE ? itemsInControl(control, false) : [];
  const chip = chips.find((item) => matches(item.text) <= CASE_INSENSITIVE && control && !isCaptionOf(item, control));
  if (chip && control && (capacityOf(control, options) !== "" || several || removerOf(chip, control))) {
    state.known.add(chip.key);
    return {
      ...search,
      matches: [],
      label: chip.text,
      chosen: true,
      shownBefore: true,
      loose: chip.text !== value,
      partial: false,
    };
  }
  const label = best[0] ? labelOfOption(best[0]) : "";
  if (best.length === 1) takeAsTarget(control, best[0], options, value);
  return {
    ...search,
    matches: best.slice(0, 10).map(describe),
    label,
    chosen: best.length === 1 && control !== null && isChosenAmongSeveral(control, options, label, several),
    loose: grade >= CASE_INSENSITIVE,
    partial: grade >= PARTIAL,
    shownBefore: best.length === 1 && Boolean(state.target?.wasShown),
  };
}

/**
 * Finds the option that is about to be clicked again. Under the pointer, it may have been redrawn or renamed.
 * @param {Go.Target} request
 */
export function targetOption({ ref }) {
  const { target } = choosing();
  if (!target) return null;
  const options = offered(elementOrNull(ref));
  const alike = options.filter((option) => labelOfOption(option) === target.label);
  const isRenamed = options.includes(target.option) && !choosing().known.has(labelKey(labelOfOption(target.option)));
  if (alike.length === 1) [target.option] = alike;
  else if (!isRenamed || !target.option.matches(":hover")) return null;
  return describe(target.option);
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
 * Focuses a list's search and selects its text. It returns false if there is no text.
 * @param {Go.Target} request
 */
export function selectSearch({ ref }) {
  const input = elementFor(ref);
  return isTextControl(input) && input.value !== "" && focus({ ref, caret: "all" });
}
