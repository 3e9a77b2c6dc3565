// Notes two things that a recording of the person cannot see from the inspector: presses that came before the inspector
// did, and a script's moves through the history.

import { captureGetter, keepLatest } from "./builtins.js";
import { emit, listen, observeMethod } from "./wrap.js";

const KEPT_PRESSES = 20;
const timeStampOf = captureGetter(Event.prototype, "timeStamp");
const pressedKeyOf = captureGetter(KeyboardEvent.prototype, "key");

/** @type {number[]} */
export const pressTimes = [];

/** @param {Event} event */
function notePress(event) {
  if (event.isTrusted) keepLatest(pressTimes, timeStampOf(event), KEPT_PRESSES);
}

/** @param {string} channel */
export function trackForRecording(channel) {
  const bus = performance;
  const announceTravel = () => emit(bus, `${channel}:travel`);
  const navigationClass = /** @type {any} */ (window).Navigation;
  for (const name of ["back", "forward", "go"]) observeMethod(History.prototype, name, announceTravel);
  for (const name of ["back", "forward", "traverseTo"]) observeMethod(navigationClass?.prototype, name, announceTravel);
  listen(window, "pointerdown", notePress);
  listen(window, "keydown", (event) => pressedKeyOf(event) === "Enter" && notePress(event));
}
