// Decides whether an editor or a textarea kept a text. White space is a part of code, and of text with several lines.

import { asTyped } from "../aria/editors-lines.js";
import { clip, comparable, escapeHandles, printable } from "../base/strings.js";
import { keepsValue } from "./same-value.js";

const SHOWN_BEFORE = 40;
const SHOWN_CHARS = 120;

/** @param {string} text */
function withPlainBreaks(text) {
  return text.replace(/\r\n?/g, "\n");
}

/** @param {Go.Editor} editor @param {string} text */
export function keepsWhiteSpace(editor, text) {
  return editor === "code" || (editor !== "" && editor !== "terminal" && /[\r\n]/.test(text));
}

/** @param {Go.Editor} editor @param {string} given @param {string} found @returns {Go.Verdict} */
export function keepsText(editor, given, found) {
  const wanted = withPlainBreaks(editor === "rich" ? asTyped(given) : given);
  if (wanted === found) return "same";
  // Many editors of rich text always end with one empty paragraph, or never do.
  if (editor === "rich" && wanted.replace(/\n$/, "") === found.replace(/\n$/, "")) return "same";
  const lostOnlySpaces = comparable(wanted) === comparable(found);
  return lostOnlySpaces || keepsWhiteSpace(editor, wanted + found) ? "differs" : keepsValue(wanted, found);
}

/**
 * Returns whether drawn lines are a stretch of the wanted text. An editor may wrap long lines and draw a tab as spaces.
 * @param {string} wanted
 * @param {string} drawn
 */
export function showsPartOf(wanted, drawn) {
  if (!withoutSpaces(drawn) || !withoutSpaces(wanted).includes(withoutSpaces(drawn))) return false;
  const indentOf = (/** @type {string} */ line) => line.length - line.trimStart().length;
  const lines = withPlainBreaks(wanted).split("\n");
  return drawn.split("\n").every((shown) => {
    const alike = lines.filter((line) => shown.trim() && line.trim() === shown.trim());
    return !alike.length || alike.some((line) => line.includes("\t") || indentOf(line) === indentOf(shown));
  });
}

/** @param {string} text */
export function withoutSpaces(text) {
  return asTyped(text).replace(/\s/g, "");
}

/** @param {string} text */
export function withoutEmptyLines(text) {
  return withPlainBreaks(asTyped(text)).split("\n").filter(Boolean).join("\n");
}

/** @param {string} wanted @param {string} found @returns {Go.Difference | null} */
export function firstDifference(wanted, found) {
  const [ofWanted, ofFound] = [wanted, found].map((text) => printable(withPlainBreaks(text)).split("\n"));
  const index = [...ofWanted, undefined].findIndex((line, at) => line !== ofFound[at]);
  if (index < 0) return null;
  let column = 0;
  while (column < ofWanted[index]?.length && ofWanted[index][column] === ofFound[index]?.[column]) column++;
  const start = Math.max(column - SHOWN_BEFORE, 0);
  const shown = (/** @type {string | undefined} */ line) =>
    line === undefined ? null : escapeHandles(clip((start ? "…" : "") + line.slice(start), SHOWN_CHARS));
  return { line: index + 1, found: shown(ofFound[index]), wanted: shown(ofWanted[index]) };
}
