// Follows what a terminal prints in answer to input.

import { editorBoxOf, isTerminal } from "../aria/editors.js";
import { terminalText } from "../aria/terminal-text.js";
import { clearMemos } from "../base/memo.js";
import { clip, escapeHandles, printable } from "../base/strings.js";
import { elementFor } from "../find/refs.js";

/** How long a terminal must be quiet, when it shows a prompt again and when it does not. */
const [QUIET_AT_PROMPT_MS, QUIET_MS] = [100, 1000];
const LOOK_MS = 50;
const MOST_LINES = 20;
const LINE_CHARS = 200;

/** @type {WeakMap<Element, string>} */
const earlierScreens = new WeakMap();

/** @param {Go.Target} request */
export async function watchTerminal({ ref }) {
  const box = editorBoxOf(elementFor(ref));
  if (box && isTerminal(box)) earlierScreens.set(box, await terminalText(box, true));
}

/**
 * Returns the lines of `after` from the first that is new. The top lines of `before` may have scrolled away.
 * @param {string[]} before
 * @param {string[]} after
 */
function newLines(before, after) {
  const finished = before.slice(0, -1);
  const gone = finished.findIndex((_, from) => finished.slice(from).every((line, at) => line === after[at]));
  const kept = gone < 0 ? 0 : finished.length - gone;
  return after.slice(after[kept] === before.at(-1) ? kept + 1 : kept);
}

/**
 * Waits until a terminal has been quiet for a moment, and returns what it has printed since watchTerminal.
 * @param {Go.CaptureRequest} request
 * @returns {Promise<Go.Output>}
 */
export async function terminalOutput({ ref, limit }) {
  const box = editorBoxOf(elementFor(ref));
  const before = box && earlierScreens.get(box);
  if (!box || typeof before !== "string") return { lines: [], omitted: 0, goesOn: false };
  const began = performance.now();
  let [screen, changedAt] = [await terminalText(box, false), began];
  const showsNewPrompt = () => /[$#>%❯]$/.test(screen) && !before.endsWith(screen);
  const isQuiet = () => performance.now() - changedAt >= (showsNewPrompt() ? QUIET_AT_PROMPT_MS : QUIET_MS);
  while (!isQuiet() && performance.now() - began < limit) {
    await new Promise((resolve) => setTimeout(resolve, LOOK_MS));
    clearMemos();
    const now = await terminalText(box, false);
    if (now !== screen) [screen, changedAt] = [now, performance.now()];
  }
  const goesOn = changedAt > began && !isQuiet();
  const text = await terminalText(box, true);
  const lines = newLines(printable(before).split("\n"), printable(text).split("\n"));
  return {
    lines: lines.slice(-MOST_LINES).map((line) => escapeHandles(clip(line, LINE_CHARS))),
    omitted: Math.max(lines.length - MOST_LINES, 0),
    goesOn,
  };
}
