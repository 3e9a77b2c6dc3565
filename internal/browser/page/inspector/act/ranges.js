// Reads sliders and spin buttons that are no inputs, and finds the ways to move them.

import { isControl, nameOf } from "../aria/controls.js";
import { roleOf } from "../aria/roles.js";
import { Refusal } from "../base/refusal.js";
import { comparable, quoted } from "../base/strings.js";
import { allIn, boxOf, childElementsOf, elementAt, holds, holdsAny, parentOf, styleOf } from "../dom/flat-tree.js";
import { isVisible, textOf } from "../dom/visibility.js";
import { describe } from "../find/describe.js";
import { elementFor } from "../find/refs.js";
import { aim, reachesElement } from "./aim.js";

const RANGE_LEVELS = 3;
const SHORTEST_TRACK = 50;
const STEP_UP_NAME =
  /^([+＋▲△↑]|plus|more|up)$|\b(increase|increment|next \w+|add (one|1)|(step|arrow|chevron).?up)\b/i;
const STEP_DOWN_NAME =
  /^([-−–▼▽↓]|minus|less|fewer|down)$|\b(decrease|decrement|previous \w+|remove (one|1)|(step|arrow|chevron).?down)\b/i;

/**
 * Returns the only number in a text such as "$1,200" or "40 %", or null.
 * @param {string | null} text
 */
function soleNumberIn(text) {
  const plain = text?.replace("−", "-").replace(/(?<=\d),(?=\d{3}\b)/g, "");
  const numbers = plain?.match(/-?\d*\.?\d+/g);
  return numbers?.length === 1 ? Number(numbers[0]) : null;
}

/**
 * Returns what a slider or spin button shows.
 * @param {Element} element
 */
export function rangeText(element) {
  return element.ariaValueText ?? element.ariaValueNow ?? textOf(element);
}

/**
 * Puts a control and a value on one scale. That is the one of aria-valuenow, unless only the control's text can mean
 * the value: it has a unit, or it lies outside the declared range.
 * @param {Element} element
 * @param {string} value
 */
function rangeScale(element, value) {
  const [min, max, declared] = [element.ariaValueMin, element.ariaValueMax, element.ariaValueNow].map(soleNumberIn);
  const shown = soleNumberIn(rangeText(element));
  const goal = soleNumberIn(value);
  const isPlain = value.trim() !== "" && !Number.isNaN(Number(value));
  const isOutside = goal !== null && (goal < (min ?? goal) || goal > (max ?? goal));
  const usesText = shown !== declared && (!isPlain || declared === null || (isOutside && shown !== null));
  if (!usesText) return { now: declared, goal, min, max };
  // A text such as "9:30" has no single number, so it is looked for like a word.
  return { now: shown, goal: shown === null && !isPlain ? null : goal, min: null, max: null };
}

/** @param {Element} element @param {string} value */
export function holdsRangeValue(element, value) {
  const wanted = comparable(value).toLowerCase();
  const isText = [rangeText(element), textOf(element)].some((text) => comparable(text).toLowerCase() === wanted);
  if (isText && wanted !== "") return true;
  const { now, goal } = rangeScale(element, value);
  const unitOf = (/** @type {string} */ text) => text.toLowerCase().replace(/[-−\d\s.,]/g, "");
  const hasSameUnit = unitOf(rangeText(element)).startsWith(unitOf(value));
  return now !== null && goal !== null && Math.abs(now - goal) < 1e-9 && (hasSameUnit || !element.ariaValueText);
}

/** @param {Go.FieldValue} request @returns {Go.Position} */
export function rangePosition({ ref, value }) {
  const element = elementFor(ref);
  const { now, goal, min, max } = rangeScale(element, value);
  const text = rangeText(element);
  const reached = holdsRangeValue(element, value);
  if (!reached && goal === null && (value.trim() === "" || /^-?[\d.]+$/.test(text))) {
    throw new Refusal("INVALID_ARGUMENTS", `this control takes a number, not ${quoted(value)}`);
  }
  if (!reached && goal !== null && (goal < (min ?? goal) || goal > (max ?? goal))) {
    const range = [min === null ? "" : `at least ${min}`, max === null ? "" : `at most ${max}`].filter(Boolean);
    throw new Refusal("INVALID_ARGUMENTS", `this control takes ${range.join(" and ")}, not ${quoted(value)}`);
  }
  // A slider's range is 0 to 100 unless it says otherwise.
  const isDefault = roleOf(element) === "slider" && now === soleNumberIn(element.ariaValueNow);
  const [low, high] = isDefault ? [min ?? 0, max ?? 100] : [min, max];
  const shareOf = (/** @type {number | null} */ number) =>
    number === null || low === null || high === null || high <= low ? null : (number - low) / (high - low);
  return { now, goal, text, reached, share: shareOf(goal), shareNow: shareOf(now) };
}

/**
 * Returns a control and the boxes around it that hold no other slider or spin button.
 * @param {Element} element
 */
function ownBoxesOf(element) {
  const isOther = (/** @type {Element} */ inner) => inner !== element && /^(slider|spinbutton)$/.test(roleOf(inner));
  const boxes = [element];
  for (let box = parentOf(element); box && boxes.length <= RANGE_LEVELS; box = parentOf(box)) {
    if (box.matches("body, form") || holdsAny(box, isOther)) break;
    boxes.push(box);
  }
  return boxes;
}

/** @param {Go.Target} request @returns {Go.Steppers} */
export function rangeControls({ ref }) {
  const element = elementFor(ref);
  const upright = roleOf(element) === "spinbutton" || element.ariaOrientation === "vertical";
  const neighbours = [element.previousElementSibling, element.nextElementSibling].flatMap((each) => each ?? []);
  const [own, ...outer] = ownBoxesOf(element);
  for (const boxes of [[own], neighbours, ...outer.map((box) => [box])]) {
    const buttons = boxes.flatMap((box) =>
      allIn(box, (inner) => inner !== own && isControl(inner) && isVisible(inner)),
    );
    const [ups, downs] = [STEP_UP_NAME, STEP_DOWN_NAME].map((pattern) =>
      buttons.filter((button) => [nameOf(button), textOf(button), button.className].some((hint) => pattern.test(hint))),
    );
    if (ups.length === 1 && downs.length === 1) return { upright, up: describe(ups[0]), down: describe(downs[0]) };
  }
  return { upright };
}

/** @param {Element} element */
function isTrackShaped(element) {
  const { width, height } = boxOf(element);
  return Math.max(width, height) >= Math.max(SHORTEST_TRACK, 2.5 * Math.min(width, height));
}

/**
 * Returns the box along which a slider moves: itself, or one around or next to it if it is only the thumb.
 * @param {Element} slider
 */
function trackOf(slider) {
  let box = /** @type {Element | null} */ (slider);
  for (let level = 0; box && level <= RANGE_LEVELS; level++, box = parentOf(box)) {
    const track = [box, ...(level ? childElementsOf(box) : [])].find(isTrackShaped);
    if (track) return track;
  }
  return null;
}

/** @param {Go.TrackRequest} request @returns {Promise<Go.TrackDrag | null>} */
export async function aimAtTrack({ ref, share, from }) {
  if (roleOf(elementFor(ref)) !== "slider") return null;
  const spot = await aim({ ref, need: "editable", scroll: false });
  const slider = elementFor(ref);
  const track = trackOf(slider);
  if (!track || !spot.point) return null;
  const { left, right, bottom, width, height } = boxOf(track);
  const { x, y } = spot.point;
  const pointAt = (/** @type {number} */ along) => {
    if (height > width) return { x, y: bottom - along * height };
    return { x: styleOf(track).direction === "rtl" ? right - along * width : left + along * width, y };
  };
  if (holds(slider, track)) {
    const press = pointAt(Math.min(Math.max(from, 0.002), 0.995));
    if (reachesElement(slider, elementAt(press.x, press.y))) spot.point = press;
  }
  return { aimed: { ref, need: "editable", spot }, to: pointAt(share) };
}
