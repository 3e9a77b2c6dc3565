// Separates the work that an action caused from the page's background work. A callback inherits the cause under which
// it was scheduled. A callback of unknown origin counts as caused by the action, because waiting too long does less
// harm than reporting too early.

import { listen } from "./wrap.js";

/**
 * @typedef {object} Cause
 * @property {number} round The number of the action that started this chain of work.
 * @property {number} since The time of the input, or of the latest response in the chain.
 * @property {number} timers The number of consecutive timers since then.
 * @property {number} requests The number of consecutive requests.
 *
 * @typedef {object} Job
 * @property {Cause} cause The cause under which the job's callback runs.
 * @property {"request" | "timer"} kind
 * @property {string} label
 * @property {number} began
 * @property {number} expires When to stop waiting for something that may never come.
 */

const INPUT_EVENTS = `pointerdown pointerup pointermove mousedown mouseup mouseover click dblclick
  contextmenu keydown keyup beforeinput input change wheel dragstart drop`.split(/\s+/);
const SHORT_TIMER_MS = 1000;
const SHORT_LOAD_TIMER_MS = 300;
const LATE_TIMER_MS = 30_000;
const MAX_CHAINED_TIMERS = 3;
const MAX_CHAINED_REQUESTS = 6;

export const now = performance.now.bind(performance);

/** @type {Set<Job>} */
const jobs = new Set();
/** @type {Set<() => void>} */
export const inputWatchers = new Set();
/** @type {Set<(press: MouseEvent) => void>} */
export const pressWatchers = new Set();

// Round 0 is the loading of the document.
let round = 0;
let armed = true;
let inputs = 0;
let lateTimerDue = 0;
let chainGoesOn = false;
let onLastJob = () => {};
/**
 * The cause of the running event-loop task. It is null for background work, and undefined if it is unknown.
 * @type {Cause | null | undefined}
 */
let running;

// A posted message is handled right after the running task and its microtasks, so it marks the end of that task.
const taskEnd = new MessageChannel();
const postTaskEnd = taskEnd.port2.postMessage.bind(taskEnd.port2, 0);
taskEnd.port1.onmessage = () => {
  running = undefined;
};

/** @param {Cause | null} cause */
function enter(cause) {
  if (!armed) return;
  if (running === undefined) postTaskEnd();
  running = cause;
}

/** @returns {Cause} */
function freshCause() {
  return { round, since: now(), timers: 0, requests: 0 };
}

function currentCause() {
  if (!armed) return null;
  if (running === undefined) return freshCause();
  return running?.round === round ? running : null;
}

/** @param {Cause} cause @param {Job["kind"]} kind @param {string} label @param {number} timeout */
function begin(cause, kind, label, timeout) {
  const job = { cause, kind, label, began: now(), expires: now() + timeout };
  jobs.add(job);
  return job;
}

/** @param {number} delay @param {boolean} repeats @returns {Job | null} */
export function beginTimer(delay, repeats) {
  const cause = currentCause();
  if (!cause || (round === 0 && repeats)) return null;
  const short = round === 0 ? SHORT_LOAD_TIMER_MS : SHORT_TIMER_MS;
  if (delay > short) {
    if (delay <= LATE_TIMER_MS) lateTimerDue = now() + delay;
    return null;
  }
  // A long chain of timers is an animation or polling, so only its start is worth waiting for.
  if (cause.timers >= MAX_CHAINED_TIMERS && now() + delay - cause.since > short) {
    chainGoesOn = true;
    return null;
  }
  return begin({ ...cause, timers: cause.timers + 1 }, "timer", "a timer", delay + 250);
}

/** @param {string} label @param {number} [timeout] @returns {Job | null} */
export function beginRequest(label, timeout = Infinity) {
  const cause = currentCause();
  if (!cause || cause.requests >= MAX_CHAINED_REQUESTS) return null;
  return begin({ ...cause, timers: 0, requests: cause.requests + 1 }, "request", label, timeout);
}

/**
 * Begins a job that continues the current cause unchanged, such as reading a response body.
 * @param {string} label
 */
export function beginContinuation(label, timeout = Infinity) {
  const cause = currentCause();
  return cause && begin(cause, "request", label, timeout);
}

/**
 * Makes the rest of the running task count under the job's cause, or as background work if there is no job.
 * @param {Job | null | undefined} job
 */
export function resume(job) {
  if (job?.cause.timers === 0) job.cause.since = now();
  enter(job?.cause ?? null);
}

/** @param {Job | null | undefined} job */
export function drop(job) {
  if (!job) return;
  const wasPending = jobs.delete(job);
  if (wasPending && jobs.size === 0) onLastJob();
}

/** @param {() => void} listener Called when the last job ends, just before that job's callback runs. */
export function watchLastJob(listener) {
  onLastJob = listener;
}

/** @param {Job | null | undefined} job */
export function finish(job) {
  drop(job);
  resume(job);
}

export function openCause() {
  enter(freshCause());
  for (const watcher of inputWatchers) watcher();
}

/** @param {Event} event */
function onInput(event) {
  if (!armed || !event.isTrusted) return;
  if (event.type !== "pointermove" && event.type !== "mouseover") inputs++;
  if (event.type === "pointerdown") for (const watcher of pressWatchers) watcher(/** @type {MouseEvent} */ (event));
  openCause();
}

export function arm() {
  round++;
  armed = true;
  inputs = lateTimerDue = 0;
  chainGoesOn = false;
  jobs.clear();
  listenForInput();
}

// document.open() removes the window's listeners, so every action adds them again.
export function listenForInput() {
  for (const type of INPUT_EVENTS) listen(window, type, onInput);
}

export function disarm() {
  armed = false;
  jobs.clear();
}

export function taskOrigin() {
  if (!armed || round === 0 || running === undefined) return "unknown";
  return running?.round === round ? "action" : "background";
}

export function report() {
  const time = now();
  const pending = [...jobs]
    .filter((job) => job.expires > time)
    .map((job) => ({ kind: job.kind, label: job.label, age: time - job.began }));
  return { pending, inputs, chainGoesOn, lateTimer: Math.max(0, lateTimerDue - time) };
}
