// Lets qz tell its own long work in a page from a script that has frozen the page. While the inspector holds the page's
// thread, only the console can carry a message out. The page cannot see this world's console.

import { Refusal } from "./refusal.js";

const LONG_WORK_MS = 200;
const ANNOUNCE_INTERVAL_MS = 1000;
const STEPS_PER_CHECK = 256;
// Laying out a document of this size may take long, in one step that nothing can interrupt.
const HUGE_DOCUMENT_ELEMENTS = 30_000;

let effortChannel = "";
let workSteps = 0;
/** When the inspector was first seen at work in the running task, or 0. */
let workBegan = 0;
/** When that work was last announced, or 0. */
let workAnnounced = 0;
/**
 * When the callers of the running commands stop waiting.
 * @type {Set<{at: number}>}
 */
const deadlines = new Set();

/** @param {string} channel */
export function connectEffort(channel) {
  effortChannel = channel;
}

/** A microtask runs as soon as the inspector gives the thread back. */
function noteWorkBegan() {
  workBegan = performance.now();
  queueMicrotask(() => {
    if (workAnnounced) console.debug(`${effortChannel}:rests`);
    workBegan = workAnnounced = 0;
  });
}

function announceWork() {
  if (workAnnounced && performance.now() - workAnnounced < ANNOUNCE_INTERVAL_MS) return;
  workAnnounced = performance.now();
  console.debug(`${effortChannel}:works`);
}

/** Is called for each small piece of work. It ends a long walk whose result nobody waits for any more. */
export function countWork() {
  if (++workSteps % STEPS_PER_CHECK !== 0) return;
  if (!workBegan) return noteWorkBegan();
  const time = performance.now();
  if (time - workBegan < LONG_WORK_MS) return;
  announceWork();
  if (deadlines.size > 0 && [...deadlines].every(({ at }) => at < time)) {
    throw new Refusal("TOOL_TIMEOUT", "the page is so large that qz ran out of time looking through it");
  }
}

/**
 * Runs a command.
 * @template Result
 * @param {number} timeLeft How long its caller will wait, or 0 if that is not known.
 * @param {() => Promise<Result>} command
 */
export async function withEffortShown(timeLeft, command) {
  const deadline = { at: performance.now() + (timeLeft || Infinity) };
  deadlines.add(deadline);
  noteWorkBegan();
  if (document.getElementsByTagName("*")[HUGE_DOCUMENT_ELEMENTS]) announceWork();
  try {
    return await command();
  } finally {
    deadlines.delete(deadline);
  }
}
