// Puts a new scene into force in a document.

import { SafeSet } from "./builtins.js";
import { makeUpClipboard } from "./made-up-clipboard.js";
import { measuredClockOffset, moveClock } from "./made-up-clock.js";
import { makeUpDevices } from "./made-up-devices.js";
import { defaultToLocale } from "./made-up-locale.js";
import { restartWatchers, retrySettledPrompts } from "./permissions.js";
import { isMadeUp, keepScene, scene } from "./scene.js";
import { safely } from "./wrap.js";

/** The parts that have wrapped their built-ins. Each does so when it is first needed. @type {Set<() => void>} */
const startedParts = new SafeSet();

/** @param {() => void} part */
function startOnce(part) {
  if (!startedParts.has(part)) safely(part);
  startedParts.add(part);
}

/** @param {string} channel @param {import("./scene.js").DocumentScene} next */
export function setScene(channel, next) {
  const before = scene?.position;
  keepScene(channel, next);
  if (next.locale) startOnce(defaultToLocale);
  if (next.clockOffset) startOnce(moveClock);
  if (isMadeUp("clipboard")) startOnce(makeUpClipboard);
  if (next.madeUp) startOnce(makeUpDevices);
  if (before?.latitude !== next.position?.latitude || before?.longitude !== next.position?.longitude) restartWatchers();
  retrySettledPrompts();
}

/** Returns the TrackedScene of ../scene.go. */
export function trackedScene() {
  return { clockOffset: measuredClockOffset(), madeUp: scene?.madeUp ?? [] };
}
