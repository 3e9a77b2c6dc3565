// Reads a terminal whose model is out of reach, by selecting its text and asking for a copy. That works even if it
// draws on a canvas.

import { nextFrame } from "../base/waiting.js";
import { clickOn, copyFrom, turnWheelOn } from "../dom/editor-input.js";
import { boxOf, focusedElement, holds } from "../dom/flat-tree.js";
import { selectAll } from "../dom/roots.js";
import { isVisible } from "../dom/visibility.js";
import { codeIn, drawnLinesOf, modelOf } from "./editors.js";

const TO_THE_END = 10_000_000;
/** A smooth scroll takes some frames. */
const MOST_FRAMES_TO_END = 20;

/**
 * Returns whether lines have scrolled away. If none have, the wheel would reach the running program as arrow keys.
 * @param {Element} box
 */
function hasScrollback(box) {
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
 * Returns the part of a terminal on which text is selected, or null. A program that has asked for the mouse would get
 * the clicks.
 * @param {Element} box
 */
function selectableScreenOf(box) {
  return box.matches(".enable-mouse-events") ? null : box.querySelector(".xterm-screen");
}

/**
 * Selects from the latest click to the end of the screen, and copies that.
 * @param {Element} box
 * @param {Element} screen
 */
function copyToEnd(box, screen) {
  clickCorner(box, screen, true);
  const text = copyFrom(box);
  clickCorner(box, screen, false);
  return text?.replace(/ +$/gm, "").trimEnd() ?? null;
}

/**
 * Returns the text on a terminal's screen, or null if it cannot be copied.
 * @param {Element} box
 */
export function copyScreen(box) {
  const screen = selectableScreenOf(box);
  if (!screen) return null;
  clickCorner(box, screen, false);
  return copyToEnd(box, screen);
}

/**
 * Is copyScreen with the lines that have scrolled away.
 * @param {Element} box
 */
export async function copyTerminal(box) {
  const screen = selectableScreenOf(box);
  if (!screen || !hasScrollback(box)) return copyScreen(box);
  await scrollTerminal(box, screen, -TO_THE_END);
  clickCorner(box, screen, false);
  await scrollTerminal(box, screen, TO_THE_END);
  return copyToEnd(box, screen);
}

/**
 * Returns as much of a terminal's text as can be had, or else at least what is on its screen.
 * @param {Element} box
 * @param {boolean} withScrollback
 */
export async function terminalText(box, withScrollback) {
  if (modelOf(box)) return codeIn(box);
  if (withScrollback) return (await copyTerminal(box)) ?? codeIn(box);
  return drawnLinesOf(box).length ? codeIn(box) : (copyScreen(box) ?? "");
}

/**
 * Returns the terminals in some scopes that draw on a canvas, where no query finds their text.
 * @param {Element[]} scopes
 */
export function canvasTerminalsIn(scopes) {
  const isInScope = (/** @type {Element} */ box) => scopes.some((scope) => holds(scope, box) || holds(box, scope));
  return selectAll(".xterm").filter((box) => isInScope(box) && isVisible(box) && !drawnLinesOf(box).length);
}
