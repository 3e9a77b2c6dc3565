// Waits for the page's event loop. The page may change during a wait, so each wait ends by clearing the memoized
// values.

import { clearMemos } from "./memo.js";

export const FRAME_TIMEOUT_MS = 100;

/** @param {number} ms */
function timer(ms) {
  return new Promise((resolve) => setTimeout(resolve, ms));
}

// Making a channel is slow, so one serves all the waits.
const taskChannel = new MessageChannel();
/** @type {((value?: unknown) => void)[]} */
const waitingForTask = [];
taskChannel.port1.onmessage = () => waitingForTask.shift()?.();

export async function nextTask() {
  await new Promise((resolve) => {
    waitingForTask.push(resolve);
    taskChannel.port2.postMessage(0);
  });
  clearMemos();
}

/** Resolves when the next animation frame begins. It has a timeout, because a hidden frame never renders. */
export async function nextFrame() {
  await Promise.race([new Promise(requestAnimationFrame), timer(FRAME_TIMEOUT_MS)]);
  clearMemos();
}

/**
 * Resolves after the next animation frame, once the page's intersection observers have been notified. The browser
 * notifies all of them in one separate task, so an observer created here shows when that has happened.
 */
export async function afterFrame() {
  const notified = new Promise((resolve) => {
    const observer = new IntersectionObserver(() => resolve(observer.disconnect()));
    if (document.documentElement) observer.observe(document.documentElement);
  });
  await Promise.race([Promise.all([new Promise(requestAnimationFrame), notified]), timer(FRAME_TIMEOUT_MS)]);
  await nextTask();
}
