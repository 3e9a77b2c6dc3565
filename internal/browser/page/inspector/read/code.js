// Recognises code that a page lays out with its own elements, and reads it with its indentation.

import { linesIn } from "../aria/editors-lines.js";
import { isWidget } from "../aria/roles.js";
import { printable } from "../base/strings.js";
import { drawnText, isPseudoRendered, textsInContent } from "../dom/drawn-text.js";
import { childElementsOf, childrenOf, closest, holdsAny, isInline, styleOf } from "../dom/flat-tree.js";
import { dataOf } from "../dom/secret-text.js";
import { hidesSubtree, textOf } from "../dom/visibility.js";

/** A cell with less text than this, beside code, is a line's number or sign. */
const GUTTER_CHARS = 8;
const SAMPLED_ROWS = 20;

/** @param {Element} element */
export function keepsSpaces(element) {
  return /^(preserve|break-spaces)$/.test(styleOf(element).whiteSpaceCollapse);
}

/** @param {Element} element */
function isSetAsCode(element) {
  return keepsSpaces(element) && /mono|courier|consolas|menlo/i.test(styleOf(element).fontFamily);
}

/**
 * Returns the lines of a block of code, or null if the element is none.
 * @param {Element} element
 */
export function codeOfBlock(element) {
  if (!isSetAsCode(element) || isInline(element)) return null;
  if (holdsAny(element, (inner) => inner.matches("table, pre, iframe, img") || isWidget(inner))) return null;
  const lines = codeLines(element);
  return lines.includes("\n") ? lines : null;
}

/**
 * Returns the lines of some code, with the signs and numbers that CSS draws before its parts.
 * @param {Element} code
 */
export function codeLines(code) {
  const isLine = (/** @type {Element} */ part) => part.parentElement === code || !isInline(part);
  return linesIn(code, { read: dataOf, before: (part) => (isLine(part) ? signBefore(part) : "") });
}

/**
 * Returns the element in a cell that holds all its text as code, or null.
 * @param {Element} cell
 * @returns {Element | null}
 */
function codeInCell(cell) {
  if (isSetAsCode(cell)) return cell;
  if (childrenOf(cell).some((node) => node instanceof Text && node.data.trim())) return null;
  const parts = childElementsOf(cell).filter((part) => !hidesSubtree(part) && !isWidget(part) && part.firstChild);
  return parts.length === 1 ? codeInCell(parts[0]) : null;
}

/**
 * Returns a cell's text, or else that which CSS draws for it, as code listings do to keep line numbers and signs from
 * being copied.
 * @param {Element} cell
 * @returns {string}
 */
function gutterText(cell) {
  const inner = childElementsOf(cell).filter((part) => !hidesSubtree(part) && !isWidget(part));
  return textOf(cell) || signBefore(cell).trim() || drawnText(cell, "::after") || inner.map(gutterText).join("");
}

/** @param {Element} row */
function cellsOfListing(row) {
  return childElementsOf(row)
    .filter((cell) => !hidesSubtree(cell))
    .map((cell) => {
      const code = codeInCell(cell);
      const lines = code ? signBefore(code) + codeLines(code) : "";
      const text = lines || gutterText(cell);
      return { text, isCode: code !== null, isShort: text.trim().length < GUTTER_CHARS };
    });
}

/** @param {Element} row */
function isLineOfCode(row) {
  const cells = cellsOfListing(row);
  return cells.length > 1 && cells[cells.length - 1].isCode && cells.every((cell) => cell.isCode || cell.isShort);
}

/**
 * Returns a listing or a diff that has a table row for each line, or null if the table is none. Each line keeps its
 * numbers and sign.
 * @param {HTMLTableElement} table
 */
export function codeOfTable(table) {
  const rows = [...table.rows].filter((row) => !closest(row, (outer) => table.contains(outer) && hidesSubtree(outer)));
  const sample = rows.slice(0, SAMPLED_ROWS);
  if (table.querySelector("th") || sample.filter(isLineOfCode).length <= sample.length / 2) return null;
  const lines = rows.map(cellsOfListing);
  /** @type {(number | null)[]} The width of each column that has only numbers and signs. */
  const widths = [];
  for (const cells of lines.filter((each) => each.length > 1)) {
    for (const [column, { text, isShort }] of cells.slice(0, -1).entries()) {
      widths[column] = isShort && widths[column] !== null ? Math.max(widths[column] ?? 0, text.length) : null;
    }
  }
  /** @param {{text: string}} cell @param {number} column @param {unknown[]} cells */
  const withGap = ({ text }, column, cells) => {
    const width = widths[column];
    if (column === cells.length - 1 || width === 0) return text;
    return width ? `${text.padStart(width)} ` : `${text} │ `;
  };
  return lines.map((cells) => cells.map(withGap).join("").trimEnd()).join("\n");
}

/**
 * Returns what CSS draws before an element. Unlike drawnText, it keeps signs that are no words.
 * @param {Element} element
 */
function signBefore(element) {
  const style = getComputedStyle(element, "::before");
  return isPseudoRendered(style) ? printable(textsInContent(style.content).drawn).replace(/\p{Co}/gu, "") : "";
}
