// Learns how a list marks its chosen options. One library's mark of a choice is another's mark of the highlight, so
// marks are judged by what moves them: the pointer moves a highlight, and only a click moves a choice.

import { checkedState } from "../aria/values.js";
import { clearMemos, memoized } from "../base/memo.js";
import { allIn, childElementsOf, styleOf } from "../dom/flat-tree.js";
import { TICK_SIGN } from "./option-labels.js";

const CHECKED_MARK = "checked";
const ARIA_MARK = "aria-selected";
const MARK_WORDS = /(?:^|[-_.:])(?:is)?(checked|chosen|picked|selected|active|current|on)$/i;
const NEGATED_MARK = /(^|[-_.])(not|un|non)[-_]|:/;
/** The kinds of mark, the most reliable first. */
const MARK_ORDER = [/checked|chosen|picked/i, /^icon /, /^(?!aria).*selected/i, /selected/, /./];

/**
 * The marks that have been seen to follow the pointer or to move on by themselves, for each control.
 * @type {WeakMap<Element, Set<string>>}
 */
const highlightMarks = new WeakMap();

/** @param {Element} element */
function isSwitchedOn(element) {
  const { display, visibility, opacity } = styleOf(element);
  return display !== "none" && visibility === "visible" && opacity !== "0";
}

/**
 * Returns a mark for each icon in an element. It works in a closed list too.
 * @param {Element} element
 * @returns {string[]}
 */
function iconMarks(element) {
  return childElementsOf(element)
    .filter(isSwitchedOn)
    .flatMap((child) => {
      if (!child.matches("svg, i, img")) return iconMarks(child);
      return [`icon ${child.localName} ${child.getAttribute("class") ?? ""}`];
    });
}

/** @param {Element} element */
function attributeMarks(element) {
  const classes = [...element.classList].map((name) => `.${name}`);
  const data = [...element.attributes]
    .filter(({ name, value }) => name.startsWith("data-") && value !== "false")
    .map(({ name, value }) => (name === "data-state" ? `${name}-${value}` : name));
  return [...classes, ...data].filter((mark) => MARK_WORDS.test(mark) && !NEGATED_MARK.test(mark));
}

/**
 * Returns "checked" or "unchecked" for an option that is or has a checkbox or radio button, and else "".
 * @param {Element} option
 */
export function tickOf(option) {
  const [box] = allIn(option, (inner) => checkedState(inner) && inner.ariaPressed === null);
  return box ? checkedState(box) : "";
}

/** @type {(option: Element) => Set<string>} */
const marksOf = memoized((option) => {
  // An option without a role is found by its text, which is often in a child of the real option.
  const parent = option.hasAttribute("role") ? null : option.parentElement;
  const row = parent?.textContent?.trim() === option.textContent?.trim() ? (parent ?? option) : option;
  const marks = new Set([...attributeMarks(option), ...attributeMarks(row), ...iconMarks(row)]);
  if (tickOf(row) === "checked") marks.add(CHECKED_MARK);
  if (option.ariaSelected === "true" || row.ariaSelected === "true") marks.add(ARIA_MARK);
  if (
    allIn(row, (inner) => !inner.firstElementChild && TICK_SIGN.test(inner.textContent ?? "") && isSwitchedOn(inner))[0]
  ) {
    marks.add("icon tick");
  }
  return marks;
});

/** @param {string} mark */
function rankOfMark(mark) {
  return MARK_ORDER.findIndex((pattern) => pattern.test(mark));
}

/** What one `select` has learned about the marks of its list. */
export class OptionMarks {
  /** @type {Set<string>} The marks that a click put on its option, or took off it. */
  #clicked = new Set();
  /** @type {Set<string>} */
  #highlights;
  /** @type {{option: Element, aimed: Set<string>, pressed?: Set<string>, others: Map<Element, Set<string>>} | null} */
  #click = null;

  /** @param {Element} control */
  constructor(control) {
    this.#highlights = highlightMarks.get(control) ?? new Set();
    highlightMarks.set(control, this.#highlights);
  }

  /**
   * Notes the marks of an option that is about to be clicked, and of its neighbours, before the pointer gets there.
   * @param {Element} option
   * @param {Element[]} options
   */
  beforeClick(option, options) {
    const at = options.indexOf(option);
    const neighbours = [options[0], options[at - 1], options[at + 1]].filter((each) => each && each !== option);
    this.#click = { option, aimed: marksOf(option), others: new Map(neighbours.map((each) => [each, marksOf(each)])) };
  }

  /** Must be called when the button goes down. What the option has gained by then, it has from the pointer. */
  atPress() {
    if (!this.#click || this.#click.pressed) return;
    clearMemos();
    this.#click.pressed = marksOf(this.#click.option);
    for (const mark of this.#click.pressed.difference(this.#click.aimed)) this.#highlights.add(mark);
    clearMemos();
  }

  /**
   * Learns from the latest click, and returns whether it took a mark of choice off its option.
   * @param {Element | undefined} redrawn The option as it is now, if the list still has it.
   * @param {boolean} wasAdded Whether the control now shows the option, and did not before.
   */
  afterClick(redrawn, wasAdded) {
    const pressed = this.#click?.pressed;
    if (!this.#click || !pressed) return false;
    for (const [other, before] of this.#click.others) {
      if (other.isConnected) for (const mark of marksOf(other).difference(before)) this.#highlights.add(mark);
    }
    if (!redrawn) return false;
    // What an option loses as it is chosen does not mean that it is chosen.
    if (wasAdded) for (const mark of pressed.difference(marksOf(redrawn))) this.#highlights.add(mark);
    const changed = marksOf(redrawn).symmetricDifference(pressed).difference(this.#highlights);
    // An icon that goes is as likely to be an empty box as a tick.
    for (const mark of changed) if (!mark.startsWith("icon ") || !pressed.has(mark)) this.#clicked.add(mark);
    return [...changed].some((mark) => pressed.has(mark) && (!mark.startsWith("icon ") || changed.size === 1));
  }

  /**
   * Returns the options that are marked as chosen, or null if no mark is known to mean that.
   * @param {Element[]} options
   * @param {boolean} isStanding Whether the list is always shown. Such a list seldom has a highlight.
   * @returns {{chosen: Element[], isCertain: boolean} | null}
   */
  chosenAmong(options, isStanding) {
    const bearing = (/** @type {string} */ mark) => options.filter((option) => marksOf(option).has(mark));
    const isTrusted = (/** @type {string} */ mark) => {
      if (this.#highlights.has(mark)) return false;
      if (mark.startsWith("icon ") && !options.some(isSwitchedOn)) return false;
      if (this.#clicked.has(mark) || rankOfMark(mark) === 0) return true;
      // A highlight is on one option at most.
      return /selected/i.test(mark) && (isStanding || bearing(mark).length > 1);
    };
    const present = new Set([...this.#clicked, ...options.flatMap((option) => [...marksOf(option)])]);
    if (options.some(tickOf)) present.add(CHECKED_MARK);
    const trusted = [...present].filter(isTrusted);
    // A checkbox that no click has changed may be only a picture of the state.
    const weight = (/** @type {string} */ mark) => rankOfMark(mark) - (this.#clicked.has(mark) ? MARK_ORDER.length : 0);
    const [best] = trusted.sort((a, b) => weight(a) - weight(b) || bearing(b).length - bearing(a).length);
    return best ? { chosen: bearing(best), isCertain: rankOfMark(best) === 0 } : null;
  }

  /**
   * Returns whether a list has a way to say which option is chosen.
   * @param {Element[]} options
   */
  mayTell(options) {
    const isDeclared = (/** @type {Element} */ option) =>
      tickOf(option) || (option.ariaSelected !== null && !this.#highlights.has(ARIA_MARK));
    return this.#clicked.difference(this.#highlights).size > 0 || options.slice(0, 3).some(isDeclared);
  }
}
