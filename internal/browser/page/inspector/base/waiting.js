// Waiting for the page's event loop. The page may change meanwhile, so each wait ends by forgetting what was memoized.

import { forgetFacts } from "./memo.js";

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
  forgetFacts();
}

/** Resolves as the next frame begins. A hidden frame never draws, so there is a timeout. */
export async function nextFrame() {
  await Promise.race([new Promise(requestAnimationFrame), timer(FRAME_TIMEOUT_MS)]);
  forgetFacts();
}

/**
 * Resolves after the next frame, once the page's intersection observers have been told of it. They are told in a task
 * of their own, and an observer of ours is told in the same task.
 */
export async function afterFrame() {
  const told = new Promise((resolve) => {
    const observer = new IntersectionObserver(() => resolve(observer.disconnect()));
    if (document.documentElement) observer.observe(document.documentElement);
  });
  await Promise.race([Promise.all([new Promise(requestAnimationFrame), told]), timer(FRAME_TIMEOUT_MS)]);
  await nextTask();
}
