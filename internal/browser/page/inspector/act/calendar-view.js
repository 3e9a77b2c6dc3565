// Recognises a calendar by what it shows: the numbers of a month's days, in order, under a heading with that month.

import { tidy } from "../base/strings.js";
import { allIn, childrenOf, closest, descend, floats, holds, parentOf } from "../dom/flat-tree.js";
import { hidesSubtree, isVisible } from "../dom/visibility.js";
import { monthsIn } from "./dates.js";
import { directText } from "./option-labels.js";

const SHORTEST_MONTH = 28;

/**
 * One month of a calendar.
 * @typedef {object} MonthSheet
 * @property {Element[]} days The first is the 1st.
 * @property {Element} grid The smallest element that holds the days.
 * @property {Element} panel The smallest element that holds the heading too.
 * @property {number} year
 * @property {number} month
 */

/**
 * Returns the visible elements in a part of the page whose own text passes a test.
 * @param {Element} root
 * @param {(text: string) => unknown} passes
 */
export function leavesWithText(root, passes) {
  /** @type {Element[]} */
  const leaves = [];
  descend(root, (inner) => {
    if (hidesSubtree(inner) || inner.matches("select")) return false;
    const text = directText(inner);
    if (text && passes(text) && isVisible(inner)) leaves.push(inner);
    return true;
  });
  return leaves;
}

/** @param {Element} leaf */
function isWeekNumber(leaf) {
  const cell = leaf.closest("td, th, [role=rowheader]") ?? leaf;
  return cell.matches("th, [role=rowheader]") || /week(-?(col|num\w*))?(\s|$)/i.test(cell.getAttribute("class") ?? "");
}

/** Returns each run of the numbers from 1 to the end of a month. */
function runsOfDays() {
  /** @type {Element[][]} */
  const runs = [[]];
  for (const leaf of leavesWithText(document.documentElement, (text) => /^\d\d?$/.test(text))) {
    const [run, number] = [runs[runs.length - 1], Number(directText(leaf))];
    if (isWeekNumber(leaf)) continue;
    if (number === run.length + 1) run.push(leaf);
    else if (number === 1) runs.push([leaf]);
  }
  return runs.filter((run) => run.length >= SHORTEST_MONTH && run.length <= 31);
}

/**
 * Returns the text in an element with the values of its fields, and without its days.
 * @param {Element} element
 * @param {Set<Element>} days
 * @returns {string}
 */
function headingTextIn(element, days) {
  if (hidesSubtree(element) || days.has(element)) return "";
  if (element instanceof HTMLSelectElement) return tidy(element.selectedOptions[0]?.label);
  if (element instanceof HTMLInputElement) return /^\d{4}$/.test(element.value) ? element.value : "";
  const inner = childrenOf(element).filter((node) => node instanceof Element);
  return [directText(element), ...inner.map((child) => headingTextIn(child, days))].join(" ");
}

/** Returns the months that the page's calendars show. */
export function monthSheets() {
  const runs = runsOfDays();
  const days = new Set(runs.flat());
  /** @type {MonthSheet[]} */
  const sheets = [];
  for (const run of runs) {
    const grid = closest(run[0], (outer) => holds(outer, run[run.length - 1]));
    const panel = closest(grid, (outer) => outer.matches("body") || monthsIn(headingTextIn(outer, days)).length);
    if (!grid || !panel || panel.matches("body")) continue;
    // Months that stand side by side may share one heading, which names them in order.
    const place = runs.filter((each) => holds(panel, each[0])).indexOf(run);
    const heading = monthsIn(headingTextIn(panel, days))[place];
    if (heading) sheets.push({ days: run, grid, panel, ...heading });
  }
  return sheets;
}

/**
 * Returns the whole calendar around a month, with its buttons.
 * @param {MonthSheet} sheet
 * @param {Element} field
 */
export function calendarAround({ panel }, field) {
  let whole = panel;
  for (let outer = parentOf(whole); outer && !holds(outer, field); outer = parentOf(outer)) {
    if (floats(whole) && allIn(outer, (inner) => inner.matches("main, form, nav")).length) break;
    whole = outer;
  }
  return whole;
}
