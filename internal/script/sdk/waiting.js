// Helpers for waits that leave a tab free for the action that they wait for.

import { ToolError } from "./calls.js";
import { pause } from "./timers.js";

export const WAIT_SECONDS = 30;
const LONGEST_SECONDS = 600;
const SLOWEST_POLL_MS = 250;

/** Lets other calls go first. In Promise.all([wait, click]) the click must reach the tab before the wait does. */
export function afterOthers() {
  return pause(0);
}

/** @template T @param {() => Promise<T>} look @param {number} seconds @param {() => string} unmet */
export async function poll(look, seconds, unmet) {
  if (!(seconds <= LONGEST_SECONDS)) {
    throw new ToolError({
      code: "INVALID_ARGUMENTS",
      message: `timeout is in seconds, and at most ${LONGEST_SECONDS}.`,
    });
  }
  await afterOthers();
  const deadline = Date.now() + seconds * 1000;
  for (let ms = 25; ; ms = Math.min(2 * ms, SLOWEST_POLL_MS)) {
    const found = await look();
    if (found) return found;
    if (Date.now() >= deadline) throw new ToolError({ code: "EXPECTATION_FAILED", message: unmet() });
    await pause(ms);
  }
}
