// Reads an editor that scrolls by script, and whose model is out of reach, by scrolling through it.

import { linesIn } from "../aria/editors-lines.js";
import { drawnLinesOf } from "../aria/editors.js";
import { nextFrame } from "../base/waiting.js";
import { turnWheelOn } from "../dom/editor-input.js";
import { boxOf } from "../dom/flat-tree.js";

/**
 * @typedef {object} EditorRow A line as it is drawn. A long line of the text may be wrapped into several.
 * @property {number} top From the top of the text.
 * @property {string} text
 * @property {string} label Its line number, or "" if it has none.
 */

const MOST_TURNS = 5;
const MOST_SCROLL_FRAMES = 20;

/**
 * Returns the element that is as tall as the editor's whole text, or null if the editor does not scroll that way.
 * @param {Element} box
 */
export function sheetOf(box) {
  return box.querySelector(".view-lines");
}

/** @param {Element} box @param {Element} sheet */
function scrollTopOf(box, sheet) {
  return boxOf(box).top - boxOf(sheet).top;
}

/**
 * Scrolls an editor as near to a position as it goes. The wheel's speed is the editor's setting, so it is measured.
 * @param {Element} box
 * @param {Element} sheet
 * @param {number} goal
 */
export async function scrollEditorTo(box, sheet, goal) {
  const distance = () => goal - scrollTopOf(box, sheet);
  let speed = 1;
  for (let turn = 0; turn < MOST_TURNS && Math.abs(distance()) >= 2; turn++) {
    const before = distance();
    turnWheelOn(sheet, before / speed);
    await nextFrame();
    // The scroll may be animated.
    for (let frame = 0, last = NaN; frame < MOST_SCROLL_FRAMES && Math.abs(distance()) >= 2; frame++) {
      if (distance() === last) break;
      last = distance();
      await nextFrame();
    }
    if (distance() === before) return;
    speed = Math.max((speed * (before - distance())) / before, 0.1);
  }
}

/** @param {Element} box @param {Element} sheet @returns {(EditorRow & {element: Element})[]} */
export function rowsInView(box, sheet) {
  const topOf = (/** @type {Element} */ element) => Math.round(boxOf(element).top - boxOf(sheet).top);
  const numbers = [...box.querySelectorAll(".margin-view-overlays .line-numbers")];
  const labels = new Map(numbers.map((number) => [topOf(number), number.textContent?.trim() ?? ""]));
  return drawnLinesOf(box).map((element) => ({
    element,
    top: topOf(element),
    text: linesIn(element).replaceAll("\n", ""),
    label: labels.get(topOf(element)) ?? "",
  }));
}

/**
 * Returns an editor's rows from the top on, as far as it gets by the deadline, and scrolls back.
 * @param {Element} box
 * @param {Element} sheet
 * @param {number} deadline
 */
export async function allRowsOf(box, sheet, deadline) {
  const start = scrollTopOf(box, sheet);
  /** @type {Map<number, EditorRow>} */
  const rows = new Map();
  let isWhole = false;
  for (let goal = 0; !isWhole && performance.now() < deadline;) {
    await scrollEditorTo(box, sheet, goal);
    const inView = rowsInView(box, sheet);
    for (const { top, text, label } of inView) rows.set(top, { top, text, label });
    // An editor that does not scroll at all has not been read.
    if (!inView.length || scrollTopOf(box, sheet) > goal + 2) break;
    isWhole = scrollTopOf(box, sheet) + boxOf(box).height >= boxOf(sheet).height - 2;
    const next = Math.max(inView[inView.length - 1].top, goal + boxOf(inView[0].element).height);
    if (scrollTopOf(box, sheet) < goal - boxOf(box).height) break;
    goal = next;
  }
  await scrollEditorTo(box, sheet, start);
  return { rows: [...rows.values()].sort((a, b) => a.top - b.top), isWhole };
}

/**
 * Joins rows into text, and says where each starts in it. A row without a number goes on from the row above, and
 * `indent` is the padding that the editor has put before it.
 * @param {EditorRow[]} rows
 */
export function joinRows(rows) {
  const isNumbered = rows.filter((row) => row.label).length > 0;
  let text = "";
  const placed = rows.map((row, at) => {
    const goesOn = at > 0 && isNumbered && !row.label && row.text !== "";
    const own = goesOn ? row.text.trimStart() : row.text;
    if (at > 0 && !goesOn) text += "\n";
    const start = text.length;
    text += own;
    return { ...row, start, indent: row.text.length - own.length };
  });
  return { text, placed };
}
