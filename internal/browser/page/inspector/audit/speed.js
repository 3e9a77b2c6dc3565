// Reads what the browser has measured of a document's speed.

import { masked } from "../base/masking.js";
import { askTracker } from "../base/tracker.js";
import { withoutOwnPassword } from "../base/urls.js";
import { afterFrame } from "../base/waiting.js";
import { boxOf } from "../dom/flat-tree.js";
import { selectAll } from "../dom/roots.js";
import { allLongTasks, catchUpOnEntries, observeEntries } from "../watch/long-tasks.js";
import { culprit } from "./culprits.js";

/**
 * @typedef {{node: Node | null, previousRect: DOMRect, currentRect: DOMRect}} ShiftSource
 * @typedef {PerformanceEntry & {value: number, hadRecentInput: boolean, sources: ShiftSource[]}} Shift
 * @typedef {PerformanceEventTiming & {interactionId: number}} Interaction
 */

const LONG_TASK_MS = 50;
const KEPT_INTERACTIONS = 10;
const KEPT_SHIFTS = 2000;
// These three are from the definitions of CLS and INP.
const SHIFT_GAP_MS = 1000;
const SHIFT_WINDOW_MS = 5000;
const INTERACTIONS_PER_OUTLIER = 50;

/** @type {Shift[]} */
const layoutShifts = [];
/** @type {Interaction[]} The slowest event of each of the slowest interactions, the slowest first. */
let slowInteractions = [];

/** @param {Interaction[]} events */
function addInteractions(events) {
  const handling = (/** @type {Interaction} */ event) => event.processingEnd - event.processingStart;
  const all = [...slowInteractions, ...events.filter(({ interactionId }) => interactionId)];
  all.sort((a, b) => b.duration - a.duration || handling(b) - handling(a));
  // The events of one click end with the same frame, so the one that took the time stands for them.
  slowInteractions = [...Map.groupBy(all, ({ interactionId }) => interactionId).values()]
    .map((group) => group.find((event) => handling(event) > group[0].duration / 2) ?? group[0])
    .slice(0, KEPT_INTERACTIONS);
}

/** The browser keeps only the first few of these entries, and only the slowest events. */
export function observeSpeed() {
  observeEntries({ type: "event", durationThreshold: 16 }, addInteractions);
  observeEntries({ type: "layout-shift" }, (/** @type {Shift[]} */ shifts) => {
    if (layoutShifts.length < KEPT_SHIFTS) layoutShifts.push(...shifts.filter((shift) => !shift.hadRecentInput));
  });
}

/** @param {Node | null | undefined} node @param {string} [cause] */
function culpritIfThere(node, cause) {
  const element = node instanceof Element ? node : node?.parentElement;
  return element?.isConnected ? culprit(element, cause) : null;
}

/** @param {string} address */
function shownAddress(address) {
  return /^(data|blob):/.test(address) ? "" : masked(withoutOwnPassword(address));
}

/** @param {PerformanceResourceTiming[]} requests @returns {Go.LargestPaint | null} */
function largestPaint(requests) {
  const observer = new PerformanceObserver(() => {});
  observer.observe({ type: "largest-contentful-paint", buffered: true });
  const paint = /** @type {LargestContentfulPaint | undefined} */ (observer.takeRecords().at(-1));
  observer.disconnect();
  if (!paint) return null;
  const picture = requests.find(({ name }) => name === paint.url);
  const before = requests
    .filter(({ responseEnd }) => responseEnd <= paint.startTime)
    .sort((a, b) => b.responseEnd - a.responseEnd);
  const blocker = before.find((request) => /** @type {any} */ (request).renderBlockingStatus === "blocking");
  const code = before.find(({ initiatorType }) => /script|fetch|xmlhttprequest/.test(initiatorType));
  return {
    time: paint.startTime,
    firstByte: requests.find(({ entryType }) => entryType === "navigation")?.responseStart ?? 0,
    element: culpritIfThere(paint.element),
    picture: picture ? describeRequest(picture) : null,
    blocker: blocker ? describeRequest(blocker) : null,
    lastCode: code ? describeRequest(code) : null,
  };
}

/** Returns the burst of shifts with the highest score. */
function worstBurst() {
  /** @type {Shift[][]} */
  const bursts = [];
  for (const shift of layoutShifts) {
    const burst = bursts.at(-1);
    const gap = shift.startTime - (burst?.at(-1)?.startTime ?? -Infinity);
    if (burst && gap < SHIFT_GAP_MS && shift.startTime - burst[0].startTime < SHIFT_WINDOW_MS) burst.push(shift);
    else bursts.push([shift]);
  }
  return bursts.reduce((worst, burst) => (scoreOf(burst) > scoreOf(worst) ? burst : worst), []);
}

/** @param {Shift[]} shifts */
function scoreOf(shifts) {
  return shifts.reduce((sum, { value }) => sum + value, 0);
}

/**
 * Returns the element that now fills the room by which another one moved down.
 * @param {Node | null} moved
 * @param {number} distance
 */
function fillerAbove(moved, distance) {
  for (let node = moved; node && node !== document.body; node = node.parentNode) {
    let above = /** @type {Element | null} */ (/** @type {Element} */ (node).previousElementSibling);
    for (let step = 0; above && step < 5; step++, above = above.previousElementSibling) {
      const { height } = boxOf(above);
      if (height > 0 && Math.abs(height - distance) <= Math.max(distance / 5, 20)) return above;
    }
  }
  return null;
}

/** @param {Shift} shift @returns {Go.LayoutShift} */
function describeShift({ value, startTime, sources }) {
  const impact = (/** @type {ShiftSource} */ { previousRect: was, currentRect: is }) =>
    was.width * was.height * Math.hypot(is.x - was.x, is.y - was.y);
  const [source] = sources.toSorted((a, b) => impact(b) - impact(a));
  const isInView = source && source.currentRect.height > 0 && source.previousRect.height > 0;
  const down = isInView ? source.currentRect.y - source.previousRect.y : 0;
  const right = isInView ? source.currentRect.x - source.previousRect.x : 0;
  const filler = down > 0 ? fillerAbove(source.node, down) : null;
  return {
    score: value,
    time: startTime,
    down,
    right,
    element: culpritIfThere(source?.node),
    below: culpritIfThere(filler),
  };
}

/** @param {number} count @returns {Go.Interaction | null} */
function slowestInteraction(count) {
  const event = slowInteractions[Math.min(Math.floor(count / INTERACTIONS_PER_OUTLIER), slowInteractions.length - 1)];
  if (!event) return null;
  return {
    type: event.name,
    duration: event.duration,
    start: event.startTime,
    delay: event.processingStart - event.startTime,
    handling: event.processingEnd - event.processingStart,
    element: culpritIfThere(event.target),
  };
}

/** A document's own `duration` lasts until its load event. @param {PerformanceResourceTiming} timing */
function lengthOfRequest({ startTime, responseEnd }) {
  return Math.max(responseEnd - startTime, 0);
}

/** @param {PerformanceResourceTiming} timing @returns {Go.TimedRequest} */
function describeRequest(timing) {
  const { name, startTime, requestStart, responseStart, encodedBodySize, transferSize } = timing;
  return {
    url: shownAddress(name),
    start: startTime,
    duration: lengthOfRequest(timing),
    waiting: requestStart ? responseStart - requestStart : 0,
    bytes: encodedBodySize,
    isCached: transferSize === 0 && encodedBodySize > 0,
    element: null,
  };
}

/**
 * @param {PerformanceResourceTiming[]} requests
 * @param {(request: PerformanceResourceTiming) => number} measure
 * @param {number} most
 */
function topRequests(requests, measure, most) {
  const users = selectAll("img, video, audio, iframe");
  const sorted = requests.filter((request) => measure(request) > 0).sort((a, b) => measure(b) - measure(a));
  return [...Map.groupBy(sorted, ({ name }) => name).values()].slice(0, most).map(([timing]) => {
    const user = users.find((/** @type {any} */ element) => (element.currentSrc ?? element.src) === timing.name);
    return { ...describeRequest(timing), element: culpritIfThere(user) };
  });
}

/**
 * The page sees an answer of 304 as a 200 with no body. Only an API call is likely to be really empty.
 * @param {PerformanceResourceTiming} timing
 */
function isRevalidated({ initiatorType, responseStatus, transferSize, encodedBodySize }) {
  const isCall = ["fetch", "xmlhttprequest", "beacon", "ping"].includes(initiatorType);
  return !isCall && responseStatus === 200 && transferSize > 0 && !encodedBodySize;
}

/** @param {Go.SpeedRequest} request @returns {Promise<Go.Speed>} */
export async function measureSpeed({ listed }) {
  // The browser reports a paint or an interaction a frame or two after it.
  await afterFrame();
  await afterFrame();
  catchUpOnEntries();
  const kept = askTracker("resourceTimings");
  const navigation = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
  const resources = kept?.timings ?? performance.getEntriesByType("resource");
  const requests = /** @type {PerformanceResourceTiming[]} */ ([...navigation, ...resources]).filter(({ name }) =>
    name.startsWith("http"),
  );
  const isHidden = (/** @type {PerformanceResourceTiming} */ { name, requestStart, encodedBodySize }) =>
    !requestStart && !encodedBodySize && !name.startsWith(`${location.origin}/`);
  const burst = worstBurst();
  const interactions = /** @type {any} */ (performance).interactionCount ?? slowInteractions.length;
  return {
    largestPaint: largestPaint(requests),
    loadedURL: shownAddress(navigation[0]?.name ?? ""),
    isLoading: document.readyState !== "complete",
    shiftScore: scoreOf(burst),
    shiftCount: burst.length,
    shifts: burst
      .toSorted((a, b) => b.value - a.value)
      .slice(0, listed)
      .map(describeShift),
    interactions,
    slowestInteraction: slowestInteraction(interactions),
    longTasks: allLongTasks(LONG_TASK_MS),
    requests: requests.length,
    bytes: requests.reduce((sum, { encodedBodySize }) => sum + encodedBodySize, 0),
    hiddenSizes: requests.filter(isHidden).length,
    revalidated: requests.filter(isRevalidated).length,
    droppedRequests: kept?.dropped ?? 0,
    heaviest: topRequests(requests, ({ encodedBodySize }) => encodedBodySize, listed),
    slowest: topRequests(requests, lengthOfRequest, listed),
  };
}
