// Builds durable queries, which should still find an element after the page's ids, classes and order have changed.

import { isControl, nameOf, shownRole } from "../aria/controls.js";
import { accessibleName } from "../aria/names.js";
import { isField, roleOf } from "../aria/roles.js";
import { isInList, keyText, ownTexts, rowOf, textsIn, TIME_TEXT } from "../aria/rows.js";
import { closest, parentOf } from "../dom/flat-tree.js";
import { textOf } from "../dom/visibility.js";
import { bestMatches } from "../find/query.js";
import { elementFor } from "../find/refs.js";
import { layoutOf, TABLES } from "../read/tables.js";

const MAX_QUERY_TEXT = 120;
const ROW_KEYS = 4;
const NEIGHBOURS = 8;
const AGE_TEXT = /\bago\b|^(today|yesterday|(just )?now)$/i;
const NAMED_REGION =
  /^(dialog|alertdialog|form|group|radiogroup|region|navigation|complementary|table|grid|list|menu|tabpanel|toolbar)$/;
const LANDMARK = /^(dialog|alertdialog|main|banner|contentinfo|navigation|complementary|listbox|menu)$/;

/**
 * Returns whether a row's text at index `at` is a category, such as a status or a badge. It is one if nearby rows have
 * repeated values at that index.
 * @param {Element} row
 * @param {number} at
 */
function isCategory(row, at) {
  const rows = [...(parentOf(row)?.children ?? [])].filter((other) => other.localName === row.localName);
  const from = Math.max(0, rows.indexOf(row) - NEIGHBOURS);
  const texts = rows.slice(from, from + 2 * NEIGHBOURS).map((other) => ownTexts(other)[at] ?? "");
  return new Set(texts).size < texts.length;
}

/**
 * Returns the texts that could identify a row, starting with the one most likely to identify it later too.
 * @param {Element} row
 */
function keysOf(row) {
  const key = keyText(row);
  const place = [...(parentOf(row)?.children ?? [])].indexOf(row);
  const isIn = (/** @type {string} */ text, /** @type {RegExp} */ roles) =>
    textsIn(row).some(
      (run) => run.text === text && closest(run.holder, (outer) => outer === row || roles.test(roleOf(outer))) !== row,
    );
  /**
   * Scores how unreliable a text is. Each test in the list outweighs all the later ones together.
   * @param {string} text
   * @param {number} at
   */
  const penaltyOf = (text, at) =>
    [
      /^#?\d+\.?$/.test(text) && Math.abs(Number(text.replace(/\D/g, "")) - place) <= 1,
      TIME_TEXT.test(text),
      !isIn(text, /^(heading|rowheader)$/),
      isCategory(row, at),
      !/\p{L}|^#?\d{3,}$/u.test(text),
      !isIn(text, /^link$/),
      text !== key,
    ].reduce((sum, holds) => 2 * sum + (holds ? 1 : 0), 0);
  const texts = ownTexts(row)
    .map((text, at) => ({ text, penalty: penaltyOf(text, at) }))
    .filter(({ text }) => text.length <= MAX_QUERY_TEXT)
    .sort((a, b) => a.penalty - b.penalty)
    .map(({ text }) => text);
  return [...texts.slice(0, ROW_KEYS), ...(texts.length > 1 ? [ownTexts(row).join(" | ")] : [])];
}

/** @param {string} text */
function asPattern(text) {
  return text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
}

/**
 * Returns a query that finds a container by the heading at its start, since the rest of its content may change.
 * @param {Element} box
 */
function byHeading(box) {
  const heading = isControl(box) ? null : box.querySelector("h1, h2, h3, h4, h5, h6, [role=heading]");
  const title = heading ? textOf(heading) : "";
  return title && textOf(box).startsWith(title) ? [{ tag: box.localName, pattern: `^${asPattern(title)}(\\s|$)` }] : [];
}

/**
 * Returns queries that describe the element itself, without its row or region.
 * @param {Element} element
 * @param {string} use
 * @returns {Go.DurableQuery[]}
 */
function ownQueries(element, use) {
  const [role, name, text] = [shownRole(element), nameOf(element), textOf(element)];
  const byRole = role ? [{ role }] : [];
  if (use === "destination" && byHeading(element).length) return ownQueries(element, "scope");
  if (use === "scope" || (use === "destination" && role)) {
    const [column] = element.matches(TABLES) ? layoutOf(element).columns : [];
    const byHeader = column && role ? [{ role, pattern: asPattern(column) }] : byHeading(element);
    return [...(name && role && !element.matches("tr, [role=row]") ? [{ role, name }] : []), ...byHeader, ...byRole];
  }
  // A name that comes only from the element's id stops working when the id changes.
  const isID = name === element.id && !text.includes(name) && !accessibleName(element);
  if (isID && element.matches("input[type=file]")) return [{ type: "file" }, { role, name }];
  if (isID && role) return [{ role }, { role, name }];
  if (name && role && (isControl(element) || use !== "value")) return [{ role, name }];
  const byText = text && text.length <= MAX_QUERY_TEXT && !isField(element) ? [{ ...byRole[0], text }] : [];
  if (use === "value") return [...byRole, ...byText];
  return byText.length ? byText : [byRole[0] ?? { tag: element.localName }];
}

/** @param {Element} element @returns {Go.DurableQuery[]} */
function regionsAround(element) {
  const named = closest(parentOf(element), (outer) => NAMED_REGION.test(roleOf(outer)) && nameOf(outer));
  const landmark = closest(parentOf(element), (outer) => LANDMARK.test(roleOf(outer)));
  return [
    ...(named ? [{ role: roleOf(named), name: nameOf(named) }] : []),
    ...(landmark ? [{ role: roleOf(landmark) }] : []),
  ];
}

/**
 * Returns durable queries for an element, best first. The daemon uses the first one that finds only this element.
 * @param {Go.DurableRequest} request
 * @returns {Go.DurableQuery[]}
 */
export function durableQueries({ ref, use, row: given }) {
  const element = elementFor(ref);
  const own = ownQueries(element, use);
  const row = rowOf(element);
  const all = row ? [given, ...keysOf(row)].filter(Boolean) : [];
  const inRow = (/** @type {string} */ key) => own.map((query) => ({ ...query, row: key, rowTexts: all }));
  // A row's age is another in a minute, so it is the last resort.
  const ages = all.filter((key) => key !== given && AGE_TEXT.test(key));
  const keys = all.filter((key) => !ages.includes(key));
  const inRows = keys.flatMap(inRow);
  // In a list, the query must name the row even if this is the only "Delete" button now. Later, the only such button
  // may be in another row.
  const namesItsRow = row && keys.some((key) => own[0]?.name?.includes(key) || own[0]?.text === key);
  const queries = isInList(element) && !namesItsRow && inRows.length ? inRows : [...own, ...inRows];
  return [
    ...queries,
    ...regionsAround(element).flatMap((within) => queries.slice(0, 2).map((query) => ({ ...query, within }))),
    ...ages.flatMap(inRow),
  ];
}

/**
 * Returns the element that a durable query matches in this document, or null if it does not match exactly one.
 * @param {Go.DurableQuery} query
 * @param {string} action
 * @returns {Element | null}
 */
export function onlyMatchOf(query, action) {
  const scope = query.within ? onlyMatchOf(query.within, "") : document.documentElement;
  const matches = scope ? bestMatches({ ...query, exact: true }, [scope], action).matches : [];
  return matches.length === 1 ? matches[0].element : null;
}

/**
 * Returns the best durable query that finds only this element. It is for a document that has no frames.
 * @param {Go.DurableRequest} request
 */
export function firstUniqueQuery(request) {
  const element = elementFor(request.ref);
  return durableQueries(request).find((query) => onlyMatchOf(query, request.use) === element);
}
