// Tells which styles the page's animations and transitions are changing.

import { hyphenated } from "../base/strings.js";
import { afterFrame } from "../base/waiting.js";
import { allRoots } from "./roots.js";

const TRANSITION_WAIT_MS = 1000;

/** @param {Animation} animation */
export function animatedProperties({ effect }) {
  const keys = /** @type {KeyframeEffect} */ (effect).getKeyframes().flatMap(Object.keys);
  return [...new Set(keys)]
    .filter((key) => !/^(offset|computedOffset|easing|composite)$/.test(key))
    .map((key) => (key.startsWith("--") ? key : hyphenated(key)));
}

/** @param {Animation} animation */
export function isTransition(animation) {
  return animation instanceof CSSTransition && animation.playState === "running";
}

/** Waits a short while for the transitions that are running now to end. */
export async function awaitTransitions() {
  const end = performance.now() + TRANSITION_WAIT_MS;
  const running = allRoots().flatMap((root) => root.getAnimations().filter(isTransition));
  while (running.some(isTransition) && performance.now() < end) await afterFrame();
}

/**
 * Returns whether a running animation, other than a transition, sets a property or one of its family.
 * @param {Element} element
 * @param {string} name
 */
export function isAnimated(element, name) {
  const family = name.split("-")[0];
  return element
    .getAnimations()
    .filter((animation) => animation.playState === "running" && !isTransition(animation))
    .some((animation) => animatedProperties(animation).some((property) => property.startsWith(family)));
}
