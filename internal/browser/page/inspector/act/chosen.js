// Reads back which options of a drawn list are chosen, and compares them with those that were asked for.

import { isControl } from "../aria/controls.js";
import { selectBehind } from "../aria/hidden-select.js";
import { isField, roleOf } from "../aria/roles.js";
import { isExpanded } from "../aria/values.js";
import { allIn, boxOf, closest, holds } from "../dom/flat-tree.js";
import { isVisible } from "../dom/visibility.js";
import { describe } from "../find/describe.js";
import { elementFor, elementOrNull } from "../find/refs.js";
import {
  beginChoosing,
  choosing,
  isStandingList,
  ITEM_SELECTOR,
  listsOf,
  offered,
  OPTION_SELECTOR,
} from "./choosing.js";
import { comparedValue } from "./fields.js";
import { labelKey, labelOfOption } from "./option-labels.js";
import { tickOf } from "./option-marks.js";
import {
  choicesBeside,
  isCaptionOf,
  isSummary,
  itemsBeside,
  itemsInControl,
  namesOption,
  removerOf,
  resemblesOption,
  tallyOf,
} from "./shown-choices.js";

const RADIO_SELECTOR = "[type=radio], [role=radio], [role=menuitemradio]";

/**
 * @typedef {import("./shown-choices.js").Tally} Tally
 * @typedef {{held: string[], missing: string[], extra: string[]}} Holding
 */

/**
 * Returns how many values a list says that it takes, or "" if it does not say.
 * @param {Element | null} control
 * @param {Element[]} options
 * @returns {"one" | "several" | ""}
 */
export function capacityOf(control, options) {
  const list = closest(options[0] ?? null, (outer) => outer.ariaMultiSelectable !== null);
  const behind = control && selectBehind(control);
  if (list?.ariaMultiSelectable === "true" || behind?.multiple) return "several";
  if (list || behind) return "one";
  // A menu may have several groups of radio buttons.
  const radios = options.filter((option) => option.matches(RADIO_SELECTOR) || option.querySelector(RADIO_SELECTOR));
  const groups = new Set(radios.map((radio) => radio.closest("[role=group], [role=radiogroup], [role=menu]")));
  if (radios.length) return radios.length === options.length && groups.size === 1 ? "one" : "";
  if (options.slice(0, 3).some((option) => tickOf(option) && roleOf(option) !== "option")) return "several";
  if (options.slice(0, 3).some((option) => option.querySelector("[type=checkbox], [role=checkbox]"))) return "several";
  // Dropdowns often leave aria-multiselectable out, but a list that stands on the page can be taken at its word.
  const selected = options.filter((option) => option.ariaSelected === "true" || tickOf(option) === "checked");
  return control && /^(listbox|tablist)$/.test(roleOf(control)) && selected.length < 2 ? "one" : "";
}

/** @param {Go.Target} request */
export function takesOneValue({ ref }) {
  const control = elementFor(ref);
  return capacityOf(control, isStandingList(control) ? offered(control) : []) === "one";
}

/**
 * Returns the list's options, with those that a search or closing the list has hidden.
 * @param {Element} control
 * @param {Element[]} visible
 */
function allOptionsOf(control, visible) {
  const { list, target } = choosing();
  const lists = list?.isConnected ? [list] : listsOf(control);
  const matching = (/** @type {string} */ selector) =>
    lists.flatMap((each) => allIn(each, (inner) => inner !== each && inner.matches(selector)));
  const declared = matching(OPTION_SELECTOR);
  const items = declared.length || target?.option.matches(OPTION_SELECTOR) ? declared : matching(ITEM_SELECTOR);
  const hidden = items.filter((item) => !isVisible(item) && !item.querySelector(OPTION_SELECTOR + ", li, a[href]"));
  return [...new Set([...visible, ...declared, ...hidden])];
}

/**
 * Returns whether some of a list's options are not in the page, because it draws only those that match or are in view.
 * @param {Element[]} options
 */
function lacksOptions(options) {
  const { known, list } = choosing();
  const visible = options.filter(isVisible);
  if (visible.length && list) {
    const span = boxOf(visible[visible.length - 1]).bottom - boxOf(visible[0]).top;
    if (list.scrollHeight > list.clientHeight + 1 && span < list.scrollHeight * 0.7) return true;
  }
  return options.length < known.size;
}

/**
 * Returns what the marks on the options say is chosen, or null if they do not say.
 * @param {Element} control
 * @param {Element[]} options
 * @param {string[]} labels
 */
export function markedChoices(control, options, labels) {
  const { marks, target } = choosing();
  const marked = marks.chosenAmong(options, isStandingList(control));
  if (!marked) return null;
  const squeezed = (/** @type {string} */ label) => labelKey(label).replaceAll(" ", "");
  const labelNow = (/** @type {Element} */ option) =>
    option === target?.option && option.matches(":hover") ? target.label : labelOfOption(option);
  const held = marked.chosen.map(labelNow);
  const isAmong = (/** @type {string} */ label, /** @type {string[]} */ some) =>
    some.map(squeezed).includes(squeezed(label));
  if (!labels.every((label) => isAmong(label, options.map(labelNow)))) return null;
  return {
    held,
    missing: labels.filter((label) => !isAmong(label, held)),
    extra: held.filter((label) => !isAmong(label, labels)),
    isCertain: marked.isCertain,
  };
}

/** @param {Tally} tally @returns {Holding} */
function holdingOf({ held, missing, extra }) {
  return { held, missing, extra: [...new Set(extra.map(({ text }) => text))] };
}

/**
 * Weighs the evidence: first what the control shows, then the marks in its list, then the text beside it. It returns
 * null if none of them tells what is chosen.
 * @param {Element} control
 * @param {Element[]} visible The options on offer.
 * @param {Go.ChoiceRequest} request
 * @param {boolean} isOpen
 * @returns {Holding | null}
 */
function holdingNow(control, visible, { labels, whole, searched }, isOpen) {
  const { shownAtFirst, besideAtFirst, target, known } = choosing();
  // Beside chips, the text in the input is what is left of the search, even once the list has closed.
  const isSearchText = searched && (isOpen || itemsInControl(control, false).some(({ key }) => known.has(key)));
  const items = itemsInControl(control, !isSearchText).filter((item) => !isCaptionOf(item, control));
  const own = tallyOf(items, labels, shownAtFirst);
  const isPartial = items.some((item) => isSummary(item) && !own.held.includes(item.text));
  if (!own.missing.length && !(whole && isPartial)) return holdingOf(own);

  // A menu's button may have the same text as one of its commands.
  const showsChoices = isField(control) || !isControl(control) || target?.option.matches("[role=option]");
  const isContradicted = Boolean(showsChoices) && own.held.length > 0 && !isPartial;
  const options = allOptionsOf(control, visible);
  const marked = markedChoices(control, options, labels);
  const isUnchanged = items.length > 0 && items.every(({ key }) => shownAtFirst.includes(key));
  // Some controls show their choice only once the list closes.
  const isBelieved = marked?.isCertain || isOpen || (!isContradicted && !(isUnchanged && isField(control)));
  if (marked && (isBelieved || isPartial)) {
    const isOnlyPart = whole && !marked.missing.length && !marked.extra.length && lacksOptions(options);
    if (!isOnlyPart) return marked;
  }
  const beside = tallyOf(choicesBeside(control, labels), labels, besideAtFirst);
  if (beside.held.length) return holdingOf(beside);
  if (isContradicted) return holdingOf(own);

  const mayBeOld = (/** @type {string} */ label) =>
    items.some((item) => resemblesOption(item, label)) || besideAtFirst.includes(labelKey(label));
  if (isPartial && !isUnchanged) return null;
  if (!(isField(control) || !isControl(control)) || isStandingList(control) || labels.every(mayBeOld)) return null;
  // A field that still shows its placeholder, or an input that is still empty, has taken nothing.
  return isUnchanged || (!items.length && control.matches("input") && !marked) ? holdingOf(own) : null;
}

/**
 * Returns whether a label is one of the things that show in or beside a control.
 * @param {Element} control
 * @param {string} label
 */
function isShownAround(control, label) {
  return [...itemsInControl(control, true), ...itemsBeside(control)].some((item) => namesOption(item, label));
}

/** @param {Go.ChoiceRequest} request @returns {Go.Choice} */
export function checkChoice(request) {
  const control = elementOrNull(request.ref);
  if (!control) return { verdict: "gone" };
  const { marks, target, known, picks, list } = choosing();
  const visible = offered(control);
  const isStanding = isStandingList(control);
  const stillOffers = visible.some((option) => known.has(labelKey(labelOfOption(option))));
  // Some controls go on saying that they are expanded, and an Escape too many would close the dialog around them.
  const looksOpen = visible.length > 0 || !list || isVisible(list);
  const open = !isStanding && (control.ariaExpanded === null ? stillOffers : isExpanded(control) && looksOpen);
  const redrawn = target?.option.isConnected ? target.option : visible.find((o) => labelOfOption(o) === target?.label);
  const isChip = (/** @type {string} */ label) => itemsInControl(control, false).some((it) => namesOption(it, label));
  const lostMark = marks.afterClick(redrawn, Boolean(target && !target.wasShown && isChip(target.label)));
  const holding = holdingNow(control, visible, request, open);
  const shown = itemsInControl(control, true).filter((item) => !isCaptionOf(item, control));
  const wasUnchosen = Boolean(
    target && ((lostMark && open) || (target.wasShown && !isShownAround(control, target.label))),
  );
  const missing = holding?.missing ?? (wasUnchosen && target ? [target.label] : []);
  const extra = (request.whole && holding?.extra) || [];
  const asked = target && picks.get(target.label)?.asked;
  /** @type {Go.ChoiceVerdict} */
  let verdict = holding ? "shown" : "unreadable";
  if (missing.length || extra.length) verdict = "notShown";
  return {
    verdict,
    element: describe(control),
    compared: comparedValue({ ref: request.ref }),
    open,
    lostFocus: document.activeElement === document.body,
    held: holding?.held ?? [],
    shows: shown.map(({ text }) => text).join(", "),
    missing,
    extra,
    unchosen: wasUnchosen || (lostMark && isStanding),
    created: Boolean(
      asked && !known.has(labelKey(asked)) && target?.label.match(/…$|\.\.\.$|["“']/) && holding?.held.includes(asked),
    ),
    listMayTell: marks.mayTell(target ? [target.option] : visible),
    mayNeedControl:
      (isStanding || capacityOf(control, visible) === "several") &&
      !visible.some((option) => option.matches("a[href]")),
  };
}

/**
 * Says whether a control on a page that has just loaded shows the choice that made it load.
 * @param {Go.ReloadedChoiceRequest} request
 */
export function showsAfterLoad({ ref, labels, whole, shownBefore }) {
  const control = elementFor(ref);
  const { known } = beginChoosing(control);
  const options = allOptionsOf(control, isStandingList(control) ? offered(control) : []);
  for (const label of [...labels, ...options.map(labelOfOption)]) known.add(labelKey(label));
  const marked = markedChoices(control, options, labels);
  const isRight = (/** @type {{missing: unknown[], extra: unknown[]}} */ { missing, extra }) =>
    !missing.length && !(whole && extra.length);
  if (marked) return isRight(marked);
  const own = tallyOf(itemsInControl(control, true), labels, []);
  if (own.held.length) return isRight(own);
  // An option's label may go on with a description, which is left out beside the control.
  const isLabel = (/** @type {string} */ key) => labels.some((label) => `${labelKey(label)} `.startsWith(`${key} `));
  const beside = itemsBeside(control);
  const named = beside.filter(({ key }) => isLabel(key));
  const others = beside.filter((item) => !isLabel(item.key) && named.some(({ shape }) => shape === item.shape));
  return !shownBefore && isRight({ missing: tallyOf(named, labels, []).missing, extra: others });
}

/**
 * Finds the ways to take away a choice that a control shows as a chip.
 * @param {Go.FieldValue} request
 * @returns {Go.Chip}
 */
export function findChip({ ref, value }) {
  const control = elementFor(ref);
  const item = [...itemsInControl(control, false), ...itemsBeside(control)].find(({ text }) => text === value);
  if (!item || holds(item.element, control)) return {};
  const remover = removerOf(item, control);
  const isInField = !itemsBeside(control).some(({ element }) => element === item.element) && control.matches("input");
  return { remover: remover && describe(remover), chip: isInField ? describe(item.element) : null };
}
