// Reads the labels of options, and matches values against them.

import { nameOf } from "../aria/controls.js";
import { roleOf } from "../aria/roles.js";
import { memoized } from "../base/memo.js";
import { CASE_INSENSITIVE, clip, comparable, NO_MATCH, PARTIAL, quoted, SECONDARY, tidy } from "../base/strings.js";
import { allIn, childElementsOf, childrenOf, descend, isInline } from "../dom/flat-tree.js";
import { dataOf } from "../dom/secret-text.js";
import { hidesSubtree, isVisible, showsOwnText, textOf } from "../dom/visibility.js";

const LISTED_OPTIONS = 40;
/** The grade of a match on an option's first line. The lines after that are usually a description. */
const FIRST_LINE = (SECONDARY + CASE_INSENSITIVE) / 2;
/** A list's message that it has found nothing often repeats the search. */
const NO_RESULTS_TEXT = /^(no (results?|match|options?|items?)|nothing (found|match))/i;
export const TICK_SIGN = /[✓✔☑]/u;

/** @template T @param {T[]} options @param {(option: T) => number} gradeOf */
export function bestOf(options, gradeOf) {
  const grades = options.map(gradeOf);
  const grade = grades.reduce((best, each) => Math.min(best, each), NO_MATCH);
  return { grade, best: grade === NO_MATCH ? [] : options.filter((_, at) => grades[at] === grade) };
}

/** @param {string[]} labels */
export function listed(labels) {
  const shown = labels.slice(0, LISTED_OPTIONS).map((label) => quoted(clip(label, 60)));
  return shown.join(", ") + (labels.length > shown.length ? ` and ${labels.length - shown.length} more` : "");
}

/**
 * Returns a text in the form in which labels are compared.
 * @param {string} text
 */
export function labelKey(text) {
  return comparable(text).toLowerCase();
}

/** @param {string} text */
function withoutTick(text) {
  return tidy(text.replace(TICK_SIGN, ""));
}

/**
 * Returns an option's text without its tick, and without its buttons, which often show only under the pointer.
 * @type {(option: Element) => string}
 */
export const labelOfOption = memoized((option) => {
  // An option that the list has filtered out still says whether it is chosen.
  if (!isVisible(option)) return withoutTick(option.textContent ?? "") || nameOf(option);
  const whole = textOf(option);
  const buttons = allIn(option, (inner) => inner !== option && roleOf(inner) === "button" && isVisible(inner));
  const own = buttons.reduce((text, button) => {
    const at = text.lastIndexOf(textOf(button));
    return at < 0 ? text : text.slice(0, at) + text.slice(at + textOf(button).length);
  }, whole);
  return withoutTick(own) || whole || nameOf(option);
});

/**
 * Returns the visible text that is directly in an element, and not in its children.
 * @param {Element} element
 */
export function directText(element) {
  const texts = childrenOf(element).filter((node) => node instanceof Text);
  return texts.length && showsOwnText(element) ? tidy(texts.map(dataOf).join("")) : "";
}

/**
 * Returns the separate texts of an option, such as a name and its description.
 * @param {Element} option
 */
export function textsOfOption(option) {
  /** @type {string[]} */
  const texts = [];
  descend(option, (inner) => {
    if (hidesSubtree(inner)) return false;
    texts.push(directText(inner));
    return true;
  });
  return texts.filter((text) => /[\p{L}\p{N}]/u.test(text));
}

/** @param {Element} option @returns {string} */
function firstLineOf(option) {
  const blocks = childElementsOf(option).filter((child) => !hidesSubtree(child) && textOf(child));
  if (blocks.every(isInline)) return textOf(option);
  return directText(option) || firstLineOf(blocks[0]);
}

/**
 * Grades how well an option matches a value, from EXACT to NO_MATCH.
 * @param {Element} option
 * @param {string} value
 * @param {(text: string) => number} matches The value's matcher.
 */
export function gradeOfOption(option, value, matches) {
  const byValue = option.getAttribute("data-value") === value ? SECONDARY : NO_MATCH;
  const grade = Math.min(matches(labelOfOption(option)), matches(nameOf(option)), byValue);
  if (grade === PARTIAL && NO_RESULTS_TEXT.test(labelOfOption(option))) return NO_MATCH;
  return grade === PARTIAL ? Math.min(grade, FIRST_LINE + matches(firstLineOf(option))) : grade;
}
