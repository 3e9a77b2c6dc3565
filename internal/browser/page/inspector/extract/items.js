// Finds the elements that an extraction's `rows` argument refers to.

import { isRepeated } from "../aria/rows.js";
import { Refusal } from "../base/refusal.js";
import { clip, quoted } from "../base/strings.js";
import { childElementsOf, holds } from "../dom/flat-tree.js";
import { isVisible, textOf } from "../dom/visibility.js";
import { mention } from "../find/describe.js";
import { selectOrRefuse } from "../find/criteria.js";
import { pathSelectorOf } from "../find/markup.js";
import { elementFor, elementOrNull, tokenOf } from "../find/refs.js";
import { cellsOfItem, partsOf } from "../read/cells.js";
import { isTableRow, layoutOf, tableOf, TABLES } from "../read/tables.js";
import { mainItems } from "./main-list.js";

/** @typedef {import("../read/cells.js").Field} Field */

const LISTS = "ul, ol, tbody, [role=list], [role=listbox], [role=feed], [role=rowgroup]";
const MAX_LIST_DEPTH = 5;
const MAIN_TABLE_FACTOR = 3;

/** @param {Go.Source} source */
function matchesOf({ css, ref, isMain }) {
  if (isMain) return mainItems(css);
  const held = ref === undefined ? null : elementOrNull(ref);
  return held ? [held] : [...selectOrRefuse(css || TABLES)];
}

/** @param {Go.Source} source */
export function countItems(source) {
  const visible = matchesOf(source).filter(isVisible);
  return visible.reduce((count, match) => count + (match.matches(TABLES) ? layoutOf(match).rows.size + 1 : 1), 0);
}

/**
 * Returns a CSS selector that finds the corresponding element on the next page.
 * @param {Go.Target} request
 */
export function selectorFor({ ref }) {
  return pathSelectorOf(elementFor(ref));
}

/** @param {Element} table */
function describeTable(table) {
  const { rows, columns } = layoutOf(table);
  const caption = table.querySelector(":scope > caption");
  const shape = `${rows.size} rows of ${clip(columns.join(" | ") || textOf(table), 120)}`;
  return `table ${caption ? quoted(clip(textOf(caption), 60)) + " " : ""}[${tokenOf(table)}]: ${shape}`;
}

/**
 * Returns the rows of the matched tables. Tables with the same columns are read as one. If their columns differ, the
 * caller must choose, unless it gave no `rows` and one table is by far the largest.
 * @param {Element[]} matches
 * @param {boolean} unnamed Whether the caller gave no `rows`.
 */
function rowsOfTables(matches, unnamed) {
  let tables = matches.filter((table) => layoutOf(table).rows.size);
  const sizeOf = (/** @type {Element} */ table) =>
    layoutOf(table).rows.size * Math.max(layoutOf(table).columns.length, 1);
  // Skip nested tables. A table inside a grid repeats the grid's rows, and a table in a cell is that cell's text.
  const inner = tables.filter((table) =>
    tables.some((outer) => outer !== table && layoutOf(outer).columns.length && holds(outer, table)),
  );
  tables = tables.filter((table) => !inner.includes(table));
  if (new Set(tables.map((table) => layoutOf(table).columns.join("\n") || tokenOf(table))).size > 1) {
    const [largest, second] = tables.toSorted((a, b) => sizeOf(b) - sizeOf(a));
    if (!unnamed || sizeOf(largest) < MAIN_TABLE_FACTOR * sizeOf(second)) {
      throw new Refusal(
        "AMBIGUOUS_ELEMENT",
        `${tables.length} tables have different columns`,
        tables.slice(0, 12).map(describeTable),
      );
    }
    return {
      items: [...layoutOf(largest).rows],
      notes: [`Of ${tables.length} tables, read the largest: ${mention(largest)}`],
    };
  }
  return { items: tables.flatMap((table) => [...layoutOf(table).rows]), notes: [] };
}

/**
 * Returns the items of a list, which may be nested in a few wrappers.
 * @param {Element} list
 * @param {Field[]} fields
 * @param {number} minItems The smallest number of items that counts as a list.
 * @returns {Element[]}
 */
function itemsOfList(list, fields, minItems) {
  const inner = fields.filter(({ css }) => css && partsOf(list, css).length);
  const isItem = (/** @type {Element} */ child) =>
    2 * inner.filter(({ css }) => partsOf(child, css).length).length > inner.length || !inner.length;
  /** @type {Element[]} */
  let single = [];
  for (let level = 0, outer = list; level < MAX_LIST_DEPTH; level++) {
    const children = childElementsOf(outer).filter(
      (child) => isVisible(child) && (child.firstElementChild || textOf(child) || isRepeated(child)),
    );
    const items = children.filter(isItem);
    if (items.some((item) => item.matches("li, tr, [role=listitem], [role=row], [role=option], article")))
      return minItems > 1 && items.length < 2 ? [] : items;
    if (items.length > 1)
      return minItems > 1 && !items.every(isRepeated)
        ? []
        : children.filter((child) => items.includes(child) || isRepeated(child));
    if (!items.length) break;
    if (!single.length) single = items;
    [outer] = items;
  }
  return minItems > 1 ? [] : single;
}

/** @param {Element} element */
function isEntryTable(element) {
  return element.matches(TABLES) && layoutOf(element).columns.length === 0;
}

/** @param {Go.Source} source @param {Field[]} fields @returns {{items: Element[], notes: string[], holds: boolean}} */
export function itemsOf(source, fields) {
  const all = matchesOf(source);
  // A long list has many rows, so each row's visibility is checked only when it is read.
  const matches = all.length > 100 ? all : all.filter(isVisible);
  if (source.isMain) return { items: matches, notes: [], holds: false };
  const areTables = matches.length > 0 && matches.every((match) => match.matches(TABLES));
  // Some lists lay out each entry as a table, which then has no header.
  const areEntries = matches.length > 1 && Boolean(source.css) && fields.length > 0 && matches.every(isEntryTable);
  if (areTables && !areEntries) {
    return { ...rowsOfTables(matches.filter(isVisible), !source.css), holds: false };
  }
  const areLists = matches.length > 0 && matches.every((match) => match.matches(LISTS));
  let items = matches;
  let holdsItems = source.holds;
  if (
    areLists ||
    (matches.length === 1 &&
      (holdsItems || source.ref !== undefined || fields.some(({ css }) => css) || !fields.length))
  ) {
    const inside =
      matches.length === 1 && !areLists && !holdsItems
        ? innerItems(matches[0], fields)
        : matches.flatMap((list) => itemsOfList(list, fields, 1));
    holdsItems ||= areLists || inside.length > 0;
    if (holdsItems) items = inside;
  }
  return { items: items.filter(isDataRow), notes: [], holds: holdsItems };
}

/**
 * Returns the items inside the only match, if that is a list or a table's wrapper rather than an item itself.
 * @param {Element} match
 * @param {Field[]} fields
 */
function innerItems(match, fields) {
  if (isTableRow(match) || match.matches("li, article, [role=listitem]")) return [];
  const tables = fields.length ? [] : partsOf(match, TABLES).filter(isVisible);
  return tables.length ? rowsOfTables(tables, false).items : itemsOfList(match, fields, 2);
}

/** @param {Element} item */
function isDataRow(item) {
  const table = isTableRow(item) && tableOf(item);
  return !table || layoutOf(table).rows.has(item);
}

/** @param {Element} item @param {Field[]} fields */
export function readItem(item, fields) {
  const table = !fields.length && isTableRow(item) && tableOf(item);
  return table ? layoutOf(table).cellsOf(item) : cellsOfItem(item, fields);
}
