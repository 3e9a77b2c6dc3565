// Follows the keyboard focus, to tell a move that a key or the page made from the one that qz's own input implies.

import { focusHolder } from "../aria/focused.js";
import { closest, holds, isFrame, shadowOf } from "../dom/flat-tree.js";

/** @type {WeakRef<Element> | null} Where the focus is if neither a key nor the page has moved it. */
let expectedFocus = null;
/** @type {WeakRef<Element> | null} What the latest input pressed with the pointer. */
let pressedElement = null;

/** Takes the present focus as the one to compare with. */
export function expectFocus() {
  const holder = focusHolder();
  expectedFocus = holder && new WeakRef(holder);
  pressedElement = null;
}

/** Returns whether pressing the pointer is what gives an element the focus. @param {Element} holder */
function followsFromPress(holder) {
  const pressed = pressedElement?.deref();
  if (!pressed) return false;
  const label = closest(pressed, (outer) => outer instanceof HTMLLabelElement);
  // From outside a closed shadow root, its host seems to be what was pressed.
  const isInHost = shadowOf(pressed) !== null && holds(pressed, holder);
  return holds(holder, pressed) || isInHost || (label instanceof HTMLLabelElement && label.control === holder);
}

export function observeFocus() {
  const options = { capture: true, passive: true };
  /** @param {Event} event */
  const onPress = (event) => {
    const [target] = event.composedPath();
    if (event.isTrusted && target instanceof Element) pressedElement = new WeakRef(target);
  };
  const onRelease = () => {
    const holder = focusHolder();
    if (!holder || followsFromPress(holder)) expectedFocus = holder && new WeakRef(holder);
  };
  addEventListener("pointerdown", onPress, options);
  addEventListener("pointerup", onRelease, options);
}

/** Returns the element to which a key or the page has moved the focus, or whether the focus was lost. */
export function focusChange() {
  const holder = focusHolder();
  if (!holder) return { holder, hasMoved: expectedFocus !== null && (self === top || document.hasFocus()) };
  const isExpected = holder === expectedFocus?.deref() || (followsFromPress(holder) && !wasLeftFor(holder));
  return isFrame(holder) ? { holder: null, hasMoved: false } : { holder, hasMoved: !isExpected };
}

/**
 * Returns whether the focus went on from what was pressed to an element around that, such as its dialog.
 * @param {Element} holder
 */
function wasLeftFor(holder) {
  const [expected, pressed] = [expectedFocus?.deref(), pressedElement?.deref() ?? null];
  return expected !== undefined && holds(holder, pressed) && holds(expected, pressed) && holds(holder, expected);
}
