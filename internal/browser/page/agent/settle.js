// Waits for the work that an action, or the loading of the page, caused.

import { askTracker } from "./bridge.js";
import { masked } from "./masking.js";
import { allRoots } from "./roots.js";
import { glimpse, msSinceLastWrite } from "./traces.js";

const POLL_MS = 4;
const TURNS_TO_A_GLIMPSE = 20;
const FRAME_PATIENCE_MS = 100;
const LONG_ANIMATION_MS = 1500;
const LOAD_REQUEST_PATIENCE_MS = 1000;
// A change of colour or shadow moves nothing and reveals nothing.
const COSMETIC = /color|shadow|background|outline|fill|stroke|filter|^(offset|computedOffset|easing|composite)$/i;

/** @type {WeakSet<Animation>} */
let earlierAnimations = new WeakSet();

export function nextTask() {
  return new Promise((resolve) => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = resolve;
    port2.postMessage(0);
  });
}

/** @param {number} ms */
export function pause(ms) {
  return new Promise((resolve) => setTimeout(resolve, ms));
}

/** A hidden frame never paints, hence the timer. */
export function nextFrame() {
  return Promise.race([new Promise(requestAnimationFrame), pause(FRAME_PATIENCE_MS)]);
}

/** The page's intersection observers hear of a frame in a task of their own, and one of ours hears in the same. */
async function afterFrame() {
  const heard = new Promise((resolve) => {
    const observer = new IntersectionObserver(() => resolve(observer.disconnect()));
    if (document.documentElement) observer.observe(document.documentElement);
  });
  await Promise.race([Promise.all([new Promise(requestAnimationFrame), heard]), pause(FRAME_PATIENCE_MS)]);
  await nextTask();
}

/** @param {Animation} animation */
export function endsSoon({ effect }) {
  return Number(effect?.getComputedTiming().endTime) <= LONG_ANIMATION_MS;
}

/** Animations that are under way, and move or reveal something. @param {(animation: Animation) => boolean} [counts] */
export function runningAnimations(counts = endsSoon) {
  return allRoots()
    .flatMap((root) => root.getAnimations())
    .filter((animation) => {
      const { effect, playState, timeline } = animation;
      if (playState !== "running" || timeline !== document.timeline || !(effect instanceof KeyframeEffect))
        return false;
      return (
        counts(animation) &&
        effect.getKeyframes().some((frame) => Object.keys(frame).some((key) => !COSMETIC.test(key)))
      );
    });
}

/** An empty box that takes no clicks, such as a ripple, is decoration. @param {Animation} animation */
function isDecoration({ effect }) {
  const { target, pseudoElement } = /** @type {KeyframeEffect} */ (effect);
  if (!target || pseudoElement) return true;
  return !target.textContent && getComputedStyle(target).pointerEvents === "none";
}

export function arm() {
  earlierAnimations = new WeakSet(runningAnimations());
  askTracker("arm");
}

function looksUnfinished() {
  if (document.querySelector("[aria-busy=true], [role=progressbar]:not([aria-valuenow])")) return true;
  const text = document.body?.childElementCount > 200 ? "enough" : (document.body?.innerText.trim() ?? "");
  return text === "" || /\b(loading|please wait)\b/i.test(text.slice(0, 2000));
}

/** @param {boolean} loading */
function pendingWork(loading) {
  let jobs = askTracker("report")?.pending ?? [];
  // A slow request on a page that already shows its content is most often a long poll.
  const slow = loading && jobs.length > 0 && jobs.every(({ age }) => age > LOAD_REQUEST_PATIENCE_MS);
  const pending = jobs.map(({ kind, label }) => ({ kind, text: masked(label) }));
  if (loading && document.readyState === "loading")
    return { busy: true, pending: [{ kind: "document", text: "the document itself" }, ...pending] };
  if (slow && !looksUnfinished()) jobs = [];
  const animated = runningAnimations().some((each) => !earlierAnimations.has(each) && !isDecoration(each));
  if (animated) pending.push({ kind: "animation", text: "an animation" });
  return { busy: jobs.length > 0 || animated, pending };
}

/**
 * With `paint`, a frame must pass quietly too, for what observers and running render loops have yet
 * to draw. With `glimpses`, messages that come and go meanwhile are noted.
 * @param {{ms: number, loading: boolean, paint: boolean, glimpses: boolean}} request
 */
export async function settle({ ms, loading, paint, glimpses }) {
  const deadline = performance.now() + ms;
  let painted = !paint;
  await nextTask();
  let work = pendingWork(loading);
  for (let turn = 1; (work.busy || !painted) && performance.now() < deadline; turn++) {
    if (glimpses && turn % TURNS_TO_A_GLIMPSE === 0) glimpse(false);
    if (work.busy) await pause(POLL_MS);
    else await afterFrame();
    painted ||= !work.busy;
    work = pendingWork(loading);
  }
  glimpse(true);
  const { lateTimer = 0, chainGoesOn = false } = askTracker("report") ?? {};
  if (chainGoesOn && msSinceLastWrite() < FRAME_PATIENCE_MS)
    work.pending.push({ kind: "timerChain", text: "a timer that keeps changing the page" });
  return { pending: work.pending, lateTimer };
}
