// Finds the way to a date in the calendar of a read-only field.

import { isControl, nameOf } from "../aria/controls.js";
import { isField } from "../aria/roles.js";
import { isDisabled, rawValueOf } from "../aria/values.js";
import { Refusal } from "../base/refusal.js";
import { quoted } from "../base/strings.js";
import { allIn, boxOf, closest, floats, focusedElement, holds, holdsAny, parentOf } from "../dom/flat-tree.js";
import { isVisible, textOf } from "../dom/visibility.js";
import { describe } from "../find/describe.js";
import { elementFor } from "../find/refs.js";
import { calendarAround, leavesWithText, monthSheets } from "./calendar-view.js";
import { dateOf, monthNamed, namesDate } from "./dates.js";
import { comparedValue } from "./fields.js";
import { directText } from "./option-labels.js";

const TURN_BACK_HINT = /prev|backward|earlier|[‹«<←◀]|(arrow|chevron|angle)\W?left/i;
const TURN_ON_HINT = /next|forward|later|[›»>→▶]|(arrow|chevron|angle)\W?right/i;
const TURN_YEAR_HINT = /year|super|double|d-arrow|[«»]|<<|>>/i;
const CALENDAR_BUTTON_HINT = /date|calendar|pick|choose|📅|🗓|^(\.\.\.|…)$/iu;
const CONFIRM_DATE_NAME = /^(ok|apply|done|confirm|set|select|确定)$/i;
/** Beyond so many months, a list of years is quicker than turning the pages. */
const FAR_MONTHS = 18;

/**
 * @typedef {import("./calendar-view.js").MonthSheet} MonthSheet
 *
 * @typedef {object} DatePicking
 * @property {import("./dates.js").CalendarDate} date
 * @property {Element} field
 * @property {string} textBefore
 * @property {Element[]} others The months that showed at first, and belong to something else.
 * @property {Element | null} calendar
 * @property {Set<string>} tried The shortcuts that have been used. Each is used once, since it may not work.
 * @property {string} heading The month that was last seen.
 */

/** @type {DatePicking | null} */
let datePicking = null;

/** @param {Element} element */
function hintsOfButton(element) {
  const attributes = ["title", "class"].map((name) => element.getAttribute(name) ?? "");
  return [nameOf(element), textOf(element), ...attributes];
}

/**
 * Returns the button next to a field that may open its calendar, or null.
 * @param {Element} field
 */
function calendarButtonOf(field) {
  const isOpener = (/** @type {Element} */ inner) =>
    isControl(inner) &&
    !isField(inner) &&
    isVisible(inner) &&
    !/clear|reset|close/i.test(hintsOfButton(inner).join(" ")) &&
    (inner.ariaHasPopup !== null || hintsOfButton(inner).some((hint) => CALENDAR_BUTTON_HINT.test(hint)));
  const boxes = [field, field.nextElementSibling];
  const isOtherField = (/** @type {Element} */ inner) => isField(inner) && isVisible(inner) && !holds(field, inner);
  for (let box = parentOf(field); box && boxes.length < 4 && !holdsAny(box, isOtherField); box = parentOf(box)) {
    boxes.push(box);
  }
  return boxes.flatMap((box) => (box ? allIn(box, isOpener) : []))[0] ?? null;
}

/** @param {MonthSheet} sheet @param {Element} field */
function isPopupSheet({ panel }, field) {
  const layer = closest(panel, floats);
  return layer !== null && !holds(layer, field);
}

/** @param {Go.FieldValue} request @returns {Go.CalendarStart | null} */
export function beforeCalendar({ ref, value }) {
  const field = elementFor(ref);
  const date = dateOf(value);
  if (!date && /^\d{1,4}([-/.])\d\d?\1\d{1,4}\b/.test(value.trim())) {
    const message = `this field is read-only; for its calendar, give a date like 2026-03-09, not ${quoted(value)}`;
    throw new Refusal("INVALID_ARGUMENTS", message);
  }
  if (!date) return null;
  const sheets = monthSheets();
  const isOwn = (/** @type {MonthSheet} */ sheet) =>
    isPopupSheet(sheet, field)
      ? holds(field, focusedElement())
      : calendarAround(sheet, field).previousElementSibling === field;
  const textBefore = rawValueOf(field);
  // A calendar may be shared by several fields, so only one that stands in the page is ruled out.
  const others = sheets.filter((sheet) => !isOwn(sheet) && !isPopupSheet(sheet, field)).map(({ panel }) => panel);
  datePicking = { date, field, textBefore, others, calendar: null, tried: new Set(), heading: "" };
  const button = calendarButtonOf(field);
  return { shown: namesDate(textBefore, date) === "yes", open: sheets.some(isOwn), button: button && describe(button) };
}

/** @param {DatePicking} picking */
function ownSheets({ others }) {
  return monthSheets().filter(({ panel }) => !others.includes(panel));
}

/** @param {Element} element @param {Element} calendar */
function isOffLimits(element, calendar) {
  const saysSo = (/** @type {Element} */ outer) =>
    outer === calendar || /disabled|unselectable|unavailable|notAllowed/.test(outer.getAttribute("class") ?? "");
  return isDisabled(element) || closest(element, saysSo) !== calendar;
}

/**
 * Returns the buttons that turn the calendar one way, by a month and by a year.
 * @param {Element} calendar
 * @param {MonthSheet[]} sheets
 * @param {boolean} forwards
 */
function turnButtonsOf(calendar, sheets, forwards) {
  const top = boxOf(sheets[0]?.days[0] ?? calendar)[sheets.length ? "top" : "bottom"];
  const isAbove = (/** @type {Element} */ inner) => isControl(inner) && isVisible(inner) && boxOf(inner).bottom <= top;
  const buttons = allIn(calendar, isAbove).filter((button) => !isField(button) && !/\d/.test(textOf(button)));
  const hinted = (/** @type {RegExp} */ hint) => (/** @type {Element} */ button) =>
    hintsOfButton(button).some((text) => hint.test(text));
  const named = buttons.filter(hinted(forwards ? TURN_ON_HINT : TURN_BACK_HINT));
  const years = named.filter(hinted(TURN_YEAR_HINT));
  if (named.length) return { month: named.find((button) => !years.includes(button)), year: years[0] };
  // Without a hint, the arrows are the wordless buttons on that side. The outer one turns the year.
  const middle = boxOf(calendar).left + boxOf(calendar).width / 2;
  const arrows = buttons.filter((button) => !/\p{L}/u.test(textOf(button)) && boxOf(button).left > middle === forwards);
  const [month, year] = forwards ? arrows : arrows.reverse();
  return { month, year };
}

/**
 * Returns the move that sets a list or input in the heading to the date's year or month, or null.
 * @param {DatePicking} picking
 * @param {MonthSheet} sheet
 */
function headingToSet({ date, tried }, { panel, year, month }) {
  const fields = allIn(panel, (inner) => inner.matches("select, input") && isVisible(inner) && !isDisabled(inner));
  const isYear = year !== date.year;
  const shows = (/** @type {string} */ text, /** @type {number} */ number) =>
    (isYear ? parseInt(text) : monthNamed(text.trim())) === number;
  const [now, wanted] = isYear ? [year, date.year] : [month, date.month];
  if (tried.has(`set ${wanted}`)) return null;
  for (const field of fields) {
    const option = field instanceof HTMLSelectElement && [...field.options].find(({ label }) => shows(label, wanted));
    const isInput = field instanceof HTMLInputElement && !field.readOnly && isYear && shows(field.value, now);
    if (!isInput && (!option || option.disabled)) continue;
    tried.add(`set ${wanted}`);
    return { element: field, value: option ? option.label : String(wanted) };
  }
  return null;
}

/**
 * Returns what to click in a calendar that shows years or months in place of days.
 * @param {DatePicking} picking
 * @param {Element} calendar
 */
function yearOrMonthIn({ date }, calendar) {
  const months = leavesWithText(calendar, monthNamed);
  if (months.length >= 12) return months.findLast((leaf) => monthNamed(directText(leaf)) === date.month);
  const years = leavesWithText(calendar, (text) => /^\d{4}$/.test(text));
  if (years.length < 6) return undefined;
  const { month, year } = turnButtonsOf(calendar, [], date.year > Number(directText(years[years.length - 1])));
  return years.findLast((leaf) => Number(directText(leaf)) === date.year) ?? year ?? month;
}

/** @returns {Go.Move | null} */
export function calendarMove() {
  const picking = datePicking;
  if (!picking) return null;
  const sheets = ownSheets(picking);
  if (sheets.length) picking.calendar = calendarAround(sheets[0], picking.field);
  const { date, calendar, tried } = picking;
  if (!calendar || !isVisible(calendar)) return null;
  const monthsTo = (/** @type {MonthSheet} */ { year, month }) => (date.year - year) * 12 + date.month - month;
  const [sheet] = sheets.toSorted((a, b) => Math.abs(monthsTo(a)) - Math.abs(monthsTo(b)));
  const months = sheet ? Math.abs(monthsTo(sheet)) : 0;
  if (sheet) picking.heading = `${sheet.year}-${String(sheet.month).padStart(2, "0")}`;
  /** @type {(kind: Go.MoveKind, element?: Element, value?: string) => Go.Move} */
  const move = (kind, element, value) => ({
    kind: element ? kind : "none",
    element: element && describe(element),
    value,
    heading: picking.heading,
    months,
    disabled: element && isOffLimits(element, calendar),
  });
  if (!sheet) return move("view", yearOrMonthIn(picking, calendar));
  if (months === 0) return move("day", sheet.days[date.day - 1]);

  const heading = months > 1 ? headingToSet(picking, sheet) : null;
  if (heading) return move("set", heading.element, heading.value);
  const turn = turnButtonsOf(calendar, sheets, monthsTo(sheet) > 0);
  if (months > (turn.year ? 5 * FAR_MONTHS : FAR_MONTHS) && !tried.has("title")) {
    const [title] = leavesWithText(sheet.panel, (text) => text.includes(String(sheet.year)));
    tried.add("title");
    if (title) return move("view", title);
  }
  const byYear = months > 6 && turn.year && !isOffLimits(turn.year, calendar);
  return move("turn", byYear ? turn.year : turn.month);
}

/** @param {Go.Target} request @returns {Go.DateReading} */
export function calendarOutcome({ ref }) {
  const field = elementFor(ref);
  const text = rawValueOf(field);
  const verdict = datePicking ? namesDate(text, datePicking.date) : "no";
  const calendar = datePicking?.calendar;
  const isPopup = calendar && datePicking && ownSheets(datePicking).some((sheet) => isPopupSheet(sheet, field));
  const isConfirm = (/** @type {Element} */ inner) =>
    isControl(inner) && isVisible(inner) && CONFIRM_DATE_NAME.test(nameOf(inner));
  const [confirm] = isPopup ? allIn(calendar, isConfirm) : [];
  return {
    element: describe(field),
    shown: verdict !== "no",
    unsure: verdict === "maybe" && text === datePicking?.textBefore,
    open: Boolean(isPopup),
    confirm: confirm && describe(confirm),
    compared: comparedValue({ ref }),
  };
}
