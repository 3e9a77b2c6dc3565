// The ways to ask for an element that should still find it when ids, classes and order have changed.

import { isControl, nameOf, shownRole } from "./controls.js";
import { closest, parentOf } from "./dom.js";
import { elementFor } from "./refs.js";
import { isField, roleOf } from "./roles.js";
import { isInList, keyText, ownTexts, PASSING, rowOf } from "./rows.js";
import { layoutOf, TABLES } from "./spans.js";
import { textOf } from "./visibility.js";

/** @typedef {{role?: string, name?: string, text?: string, tag?: string, pattern?: string, row?: string, within?: Way}} Way */

const LONGEST_TEXT = 120;
const ROW_KEYS = 4;
const NAMED_REGION =
  /^(dialog|alertdialog|form|group|radiogroup|region|navigation|complementary|table|grid|list|menu|tabpanel|toolbar)$/;
const LANDMARK = /^(dialog|alertdialog|main|banner|contentinfo|navigation|complementary|listbox|menu)$/;

/** A row's texts, the likeliest to name it tomorrow first. @param {Element} row */
function keysOf(row) {
  const key = keyText(row);
  const place = [...(parentOf(row)?.children ?? [])].indexOf(row);
  const doubt = (/** @type {string} */ text) =>
    8 * Number(/^#?\d+\.?$/.test(text) && Math.abs(Number(text.replace(/\D/g, "")) - place) <= 1) +
    4 * Number(PASSING.test(text)) +
    2 * Number(!/\p{L}|^#?\d{3,}$/u.test(text)) +
    Number(text !== key);
  const texts = ownTexts(row).filter((text) => text.length <= LONGEST_TEXT);
  return [
    ...texts.toSorted((a, b) => doubt(a) - doubt(b)).slice(0, ROW_KEYS),
    ...(texts.length > 1 ? [ownTexts(row).join(" | ")] : []),
  ];
}

/** @param {Element} element @param {string} use @returns {Way[]} */
function ownWays(element, use) {
  const [role, name, text] = [shownRole(element), nameOf(element), textOf(element)];
  const byRole = role ? [{ role }] : [];
  if (use === "scope") {
    const [column] = element.matches(TABLES) ? layoutOf(element).columns : [];
    const byHeader = column && role ? [{ role, pattern: column.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&") }] : [];
    return [...(name && role && !element.matches("tr, [role=row]") ? [{ role, name }] : []), ...byHeader, ...byRole];
  }
  if (name && role && (isControl(element) || use !== "value")) return [{ role, name }];
  const byText = text && text.length <= LONGEST_TEXT && !isField(element) ? [{ ...byRole[0], text }] : [];
  if (use === "value") return [...byRole, ...byText];
  return byText.length ? byText : [byRole[0] ?? { tag: element.localName }];
}

/** @param {Element} element @returns {Way[]} */
function regionsAround(element) {
  const named = closest(parentOf(element), (outer) => NAMED_REGION.test(roleOf(outer)) && nameOf(outer));
  const landmark = closest(parentOf(element), (outer) => LANDMARK.test(roleOf(outer)));
  return [
    ...(named ? [{ role: roleOf(named), name: nameOf(named) }] : []),
    ...(landmark ? [{ role: roleOf(landmark) }] : []),
  ];
}

/**
 * The best first. The daemon takes the first that finds only this element.
 * @param {{ref: number, use: string, row: string}} request `row` is what the agent called its row, if anything.
 * @returns {Way[]}
 */
export function waysTo({ ref, use, row: given }) {
  const element = elementFor(ref);
  const own = ownWays(element, use);
  const row = rowOf(element);
  const keys = row ? [given, ...keysOf(row)].filter(Boolean) : [];
  const inRows = keys.flatMap((key) => own.map((way) => ({ ...way, row: key })));
  // Today's only "Delete" must not stand for whichever row has one tomorrow.
  const namesItsRow = row && keys.some((key) => own[0]?.name?.includes(key) || own[0]?.text === key);
  const ways = isInList(element) && !namesItsRow && inRows.length ? inRows : [...own, ...inRows];
  return [...ways, ...regionsAround(element).flatMap((within) => ways.slice(0, 2).map((way) => ({ ...way, within })))];
}
