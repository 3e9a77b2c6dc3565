// Finds the long tasks of the page's own scripts. The browser times only the scripts of the page's world, which leaves
// the inspector's work out.

import { askTracker } from "../base/tracker.js";
import { afterFrame } from "../base/waiting.js";

/**
 * @typedef {object} ScriptTiming
 * @property {number} startTime
 * @property {number} duration
 * @property {number} pauseDuration The time spent waiting, as for a synchronous request.
 * @property {number} forcedStyleAndLayoutDuration
 * @property {string} invoker
 * @property {string} invokerType
 * @property {string} sourceURL
 * @property {string} sourceFunctionName
 * @property {number} sourceCharPosition
 * @property {Window | null} window
 *
 * @typedef {{start: number, end: number}} Period
 * @typedef {Period & {busy: number, timing: ScriptTiming}} Script
 */

const KEPT_PERIODS = 300;
const FRAMES_TO_WAIT = 10;

/** @type {Period[]} */
let longPeriods = [];
/** @type {Script[]} */
let slowScripts = [];
/** @type {Period[]} When the inspector worked inside a task of the page's. */
let ownPeriods = [];
/** @type {(() => void)[]} */
const takePendingEntries = [];
let watchBegan = Infinity;

/**
 * Passes the entries of a type to a listener, from the start of the document on.
 * @param {PerformanceObserverInit & {durationThreshold?: number}} options
 * @param {(entries: any[]) => void} listener
 * @param {typeof globalThis} [view]
 */
export function observeEntries(options, listener, view = window) {
  const observer = new view.PerformanceObserver((list) => listener(list.getEntries()));
  observer.observe({ ...options, buffered: true });
  // An observer in an outer window would keep this document in memory.
  if (view !== window) addEventListener("pagehide", (event) => event.persisted || observer.disconnect());
  takePendingEntries.push(() => listener(observer.takeRecords()));
}

export function catchUpOnEntries() {
  for (const take of takePendingEntries) take();
}

/** Returns the window to which the browser reports this one's scripts: the outermost one of the same origin. */
function reportingWindow() {
  /** @type {Window} */
  let view = window;
  while (view.frameElement) view = view.parent;
  return /** @type {Window & typeof globalThis} */ (view);
}

/** The tracker's listeners are on the window, and have no URL. @param {ScriptTiming} timing */
function isOfPage(timing) {
  return timing.window === window && (timing.sourceURL !== "" || !timing.invoker.startsWith("DOMWindow.on"));
}

/** @param {Period} outer @param {Period[]} periods */
function timeWithin(outer, periods) {
  return periods.filter((each) => spansMiddleOf(outer, each)).reduce((sum, { start, end }) => sum + end - start, 0);
}

export function observeLongTasks() {
  observeEntries({ type: "longtask" }, (/** @type {PerformanceEntry[]} */ tasks) => {
    const periods = tasks.map(({ startTime, duration }) => ({ start: startTime, end: startTime + duration }));
    longPeriods = [...longPeriods, ...periods].slice(-KEPT_PERIODS);
  });
  const view = reportingWindow();
  const offset = view.performance.timeOrigin - performance.timeOrigin;
  /** @param {{scripts: ScriptTiming[]}[]} frames */
  const addScripts = (frames) => {
    for (const timing of frames.flatMap(({ scripts }) => scripts).filter(isOfPage)) {
      const start = timing.startTime + offset;
      const period = { start, end: start + timing.duration };
      const paused = Math.max(timing.pauseDuration, timeWithin(period, askTracker("dialogPauses") ?? []));
      slowScripts.push({ ...period, busy: timing.duration - paused - timeWithin(period, ownPeriods), timing });
    }
    if (slowScripts.length <= 2 * KEPT_PERIODS) return;
    const longest = slowScripts.toSorted((a, b) => b.busy - a.busy).slice(0, KEPT_PERIODS / 2);
    slowScripts = [...new Set([...longest, ...slowScripts.slice(-KEPT_PERIODS / 2)])];
  };
  observeEntries({ type: "long-animation-frame" }, addScripts, view);
}

/**
 * Is told of work that the inspector did in a microtask, which the browser adds to the page's script.
 * @param {number} start
 */
export function noteOwnWork(start) {
  const end = performance.now();
  if (end - start >= 5) ownPeriods = [...ownPeriods, { start, end }].slice(-KEPT_PERIODS);
}

export function watchLongTasks() {
  watchBegan = performance.now();
}

/** @param {Period} outer @param {Period} inner */
function spansMiddleOf(outer, inner) {
  const middle = (inner.start + inner.end) / 2;
  return outer.start <= middle && middle <= outer.end;
}

/**
 * Returns the long tasks since the baseline in which work ran that descends from the action's input.
 * @param {number} least
 */
function tasksOfAction(least) {
  catchUpOnEntries();
  const long = longPeriods.filter(({ start, end }) => end > watchBegan && end - start >= least);
  const turns = long.length ? (askTracker("turns") ?? []) : [];
  const isIn = (/** @type {Period} */ task, /** @type {number} */ at) => at >= task.start - 1 && at < task.end;
  return long
    .map((task) => ({ ...task, turns: turns.filter(({ at }) => at >= watchBegan && isIn(task, at)) }))
    .filter((task) => task.turns.some(({ isCaused }) => isCaused));
}

/** Returns the length of the longest task that the action may have caused, or 0. */
export function longestTaskOfAction() {
  return Math.max(0, ...tasksOfAction(0).map(({ start, end }) => end - start));
}

/** @param {Script[]} scripts The scripts of one task. @returns {Go.LongTask[]} */
function describeTask(scripts, since = 0) {
  if (!scripts.length) return [];
  const { start, end, timing } = scripts.reduce((a, b) => (b.busy > a.busy ? b : a));
  const isListener = timing.invokerType === "event-listener";
  return [
    {
      duration: scripts.reduce((sum, script) => sum + script.busy, 0),
      forcedLayout: scripts.reduce((sum, script) => sum + script.timing.forcedStyleAndLayoutDuration, 0),
      script: {
        from: start,
        to: end,
        since: since || start - 1000,
        type: isListener ? (/\.on(\w+)$/.exec(timing.invoker)?.[1] ?? "") : "",
      },
      isLoad: timing.invokerType.endsWith("-script"),
      url: timing.invokerType.endsWith("-promise") ? "" : timing.sourceURL,
      function: timing.sourceFunctionName,
      position: timing.sourceCharPosition,
    },
  ];
}

/** @param {Period} task */
function scriptsOf(task) {
  return slowScripts.filter((script) => spansMiddleOf(task, script));
}

/** @param {Go.LongTaskRequest} request @returns {Promise<Go.LongTask[]>} */
export async function longTasksOfAction({ least }) {
  const tasks = tasksOfAction(least);
  // The browser reports a task's scripts only once the frame after it has been drawn.
  for (let frame = 0; frame < FRAMES_TO_WAIT && tasks.some((task) => !scriptsOf(task).length); frame++) {
    await afterFrame();
    catchUpOnEntries();
  }
  return tasks
    .flatMap((task) => {
      const isCaused = (/** @type {Script} */ { start, end }) =>
        task.turns.findLast(({ at }) => at <= (start + end) / 2)?.isCaused;
      return describeTask(scriptsOf(task).filter(isCaused), watchBegan);
    })
    .filter(({ duration }) => duration >= least);
}

/** Returns the document's long tasks so far. @param {number} least */
export function allLongTasks(least) {
  catchUpOnEntries();
  const byTask = Map.groupBy(
    slowScripts,
    (script) => longPeriods.find((task) => spansMiddleOf(task, script)) ?? script,
  );
  return [...byTask.values()].flatMap((scripts) => describeTask(scripts)).filter(({ duration }) => duration >= least);
}
