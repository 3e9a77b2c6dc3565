// Gets at the whole text of code editors and terminals, before a command that reads them.

import {
  drawnLinesOf,
  EDITOR_BOXES,
  editorBoxOf,
  isTerminal,
  keepCapture,
  MODEL_EVENT,
  modelOf,
} from "../aria/editors.js";
import { copyTerminal } from "../aria/terminal-text.js";
import { nextFrame } from "../base/waiting.js";
import { selectAll } from "../dom/roots.js";
import { isVisible } from "../dom/visibility.js";
import { elementFor } from "../find/refs.js";
import { allRowsOf, joinRows, sheetOf } from "./editor-rows.js";
import { drawsText, estimatedLines } from "./partly-drawn.js";

let isListening = false;

/** @param {number} ref An editor's input, or a negative number for the whole document. */
function editorsAt(ref) {
  if (ref < 0) return selectAll(EDITOR_BOXES).filter((box) => isVisible(box) && drawsText(box));
  const box = editorBoxOf(elementFor(ref));
  return box ? [box] : [];
}

/** @param {Go.Target} request */
export function modelEvent({ ref }) {
  if (isListening || !editorsAt(ref).length) return "";
  isListening = true;
  return MODEL_EVENT;
}

/** @param {Element} box @param {number} deadline */
async function captureRows(box, deadline) {
  const sheet = sheetOf(box);
  if (!sheet) return;
  const estimate = estimatedLines(box);
  const { rows, isWhole } = await allRowsOf(box, sheet, deadline);
  if (rows.length < drawnLinesOf(box).length) return;
  const { text } = joinRows(rows);
  const given = text.split("\n").length;
  // Folded lines are not drawn, but the numbers count them.
  const lastNumber = Number(rows.findLast((row) => row.label)?.label) || 0;
  const lineCount = Math.max(given, lastNumber, isWhole ? 0 : Math.max(estimate, given + 1));
  keepCapture(box, { text, lineCount, isExact: false });
}

/** @param {Element} box */
async function captureTerminal(box) {
  const text = await copyTerminal(box);
  await nextFrame();
  if (text !== null) keepCapture(box, { text, lineCount: 0, isExact: true });
}

/** @param {Go.CaptureRequest} request */
export async function captureEditors({ ref, limit }) {
  const deadline = performance.now() + limit;
  for (const box of editorsAt(ref)) {
    if (modelOf(box) || performance.now() > deadline) continue;
    await (isTerminal(box) ? captureTerminal(box) : captureRows(box, deadline));
  }
}
