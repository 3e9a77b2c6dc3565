// Reads a terminal whose model is out of reach, by selecting its text and asking for a copy. That works even if it
// draws on a canvas.

import { codeIn, drawnLinesOf, modelOf } from "../aria/editors.js";
import { nextFrame } from "../base/waiting.js";
import { boxOf, focusedElement } from "../dom/flat-tree.js";
import { clickOn, copyFrom, turnWheelOn } from "./editor-input.js";

const TO_THE_END = 10_000_000;
/** A smooth scroll takes some frames. */
const MOST_FRAMES_TO_END = 20;

/**
 * Returns whether lines have scrolled away. Without such lines, the wheel would reach the running program as arrow keys.
 * @param {Element} box
 */
export function hasScrollback(box) {
  const slider = box.querySelector(".scrollbar.vertical > .slider");
  if (slider?.parentElement) return boxOf(slider).height < boxOf(slider.parentElement).height - 1;
  const viewport = box.querySelector(".xterm-viewport");
  return viewport !== null && viewport.scrollHeight > viewport.clientHeight + 1;
}

/** @param {Element} box @param {Element} screen @param {number} pixels */
async function scrollTerminal(box, screen, pixels) {
  const slider = box.querySelector(".scrollbar.vertical > .slider");
  if (slider) turnWheelOn(screen, pixels);
  else box.querySelector(".xterm-viewport")?.scrollBy({ top: pixels, behavior: "instant" });
  await nextFrame();
  for (let frame = 0, last = NaN; frame < MOST_FRAMES_TO_END && last !== boxOf(slider ?? screen).top; frame++) {
    last = boxOf(slider ?? screen).top;
    await nextFrame();
  }
}

/**
 * Clicks a corner of the screen, and keeps that from taking the focus.
 * @param {Element} box
 * @param {Element} screen
 * @param {boolean} extendsToEnd
 */
function clickCorner(box, screen, extendsToEnd) {
  const input = box.querySelector("textarea");
  const { left, top, right, bottom } = boxOf(screen);
  const isLocked = input !== null && input !== focusedElement() && input.toggleAttribute("disabled", true);
  clickOn(screen, extendsToEnd ? { x: right - 1, y: bottom - 1 } : { x: left + 1, y: top + 1 }, extendsToEnd);
  if (isLocked) input.removeAttribute("disabled");
}

/**
 * Returns a terminal's text, or null if it cannot be copied.
 * @param {Element} box
 * @param {boolean} withScrollback
 */
export async function copyTerminal(box, withScrollback) {
  const screen = box.querySelector(".xterm-screen");
  // A program that has asked for the mouse would get the clicks.
  if (!screen || box.matches(".enable-mouse-events")) return null;
  const scrolls = withScrollback && hasScrollback(box);
  if (scrolls) await scrollTerminal(box, screen, -TO_THE_END);
  clickCorner(box, screen, false);
  if (scrolls) await scrollTerminal(box, screen, TO_THE_END);
  clickCorner(box, screen, true);
  const text = copyFrom(box);
  clickCorner(box, screen, false);
  return text?.replace(/ +$/gm, "").trimEnd() ?? null;
}

/**
 * Returns as much of a terminal's text as can be had, or else at least what is on its screen.
 * @param {Element} box
 * @param {boolean} withScrollback
 */
export async function terminalText(box, withScrollback) {
  const isReadable = modelOf(box) !== null || (!withScrollback && drawnLinesOf(box).length > 0);
  return (isReadable ? null : await copyTerminal(box, withScrollback)) ?? codeIn(box);
}
