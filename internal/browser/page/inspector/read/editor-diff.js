// Reads Monaco's view of a diff. It draws the signs as icons in the margin, and the two sides as two editors.

import { drawnLinesOf } from "../aria/editors.js";
import { linesIn } from "../aria/editors-lines.js";
import { boxOf } from "../dom/flat-tree.js";
import { dataOf } from "../dom/secret-text.js";

/**
 * Returns the lines of an editor that have a mark of a change behind them.
 * @param {Element} box
 * @param {string} marks
 */
function markedLines(box, marks) {
  const tops = new Set([...box.querySelectorAll(marks)].map((mark) => Math.round(boxOf(mark).top)));
  return drawnLinesOf(box).filter((line) => tops.has(Math.round(boxOf(line).top)));
}

/**
 * Returns the drawn lines of the diff that an editor is the new side of, each after its sign. It returns "" if the
 * editor is in no diff, or no change is in view.
 * @param {Element} box
 */
export function drawnDiffOf(box) {
  const original = box.matches(".modified-in-monaco-diff-editor")
    ? box.closest(".monaco-diff-editor")?.querySelector(".original-in-monaco-diff-editor")
    : null;
  if (!original) return "";
  // With the sides in one column, the removed lines are drawn among the new ones.
  const inline = [...box.querySelectorAll(".view-zones .line-delete .view-line")];
  const removed = inline.length ? inline : markedLines(original, ".view-overlays .line-delete");
  const added = markedLines(box, ".view-overlays .line-insert");
  if (!removed.length && !added.length) return "";
  const signOf = (/** @type {Element} */ line) => (added.includes(line) ? "+" : " ");
  const lines = [
    ...removed.map((line) => ({ line, sign: "-" })),
    ...drawnLinesOf(box).map((line) => ({ line, sign: signOf(line) })),
  ];
  return lines
    .sort((a, b) => boxOf(a.line).top - boxOf(b.line).top)
    .map(({ line, sign }) => sign + linesIn(line, { read: dataOf }).replaceAll("\n", ""))
    .join("\n");
}

/**
 * Returns whether an editor is the old side of a diff, and only its line numbers show.
 * @param {Element} box
 */
export function isFoldedDiffSide(box) {
  return box.matches(".monaco-diff-editor:not(.side-by-side) .original-in-monaco-diff-editor");
}
