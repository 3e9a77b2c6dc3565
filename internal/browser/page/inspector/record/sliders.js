// Records the sliders that a page draws. The page sets their value itself, with no trusted input event.

import { isWidget } from "../aria/roles.js";
import { boxOf, closest } from "../dom/flat-tree.js";
import { beginStep, pinElement } from "./steps.js";

const SLIDERS = "input[type=range], [role=slider]";
/** A box that is thicker than this holds more than a slider's track. */
const THICKEST_TRACK = 64;

/** @param {Element} slider */
function sliderValue(slider) {
  return slider instanceof HTMLInputElement ? slider.value : (slider.ariaValueNow ?? "");
}

/** Returns the sliders that input on an element may move. @param {Element} element */
function slidersAt(element) {
  const widget = closest(element, isWidget);
  if (widget) return widget.matches(SLIDERS) ? [widget] : [];
  const isThick = (/** @type {Element} */ box) => Math.min(boxOf(box).width, boxOf(box).height) > THICKEST_TRACK;
  const track = closest(element, (outer) => isThick(outer) || outer.querySelector(SLIDERS));
  return track && !isThick(track) ? [...track.querySelectorAll(SLIDERS)] : [];
}

/**
 * Returns a function that records the sliders at an element which have moved since, and says whether any has.
 * It returns null if there is no slider.
 * @param {Element} element
 */
export function watchSliders(element) {
  const watched = slidersAt(element).map((slider) => ({
    slider,
    before: sliderValue(slider),
    target: pinElement(slider, "fill"),
  }));
  if (!watched.length) return null;
  return () => {
    const moved = watched.filter(({ slider, before }) => sliderValue(slider) !== before);
    for (const { slider, target } of moved) {
      beginStep({ action: "fill", value: sliderValue(slider), target, replaces: true });
    }
    return moved.length > 0;
  };
}
