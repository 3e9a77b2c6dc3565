// Keeps the timings of a document's requests. The browser keeps only the first 250, and a dev server's page has more.

import { append, captureMethod } from "./builtins.js";

const KEPT_RESOURCES = 3000;

const entriesIn = captureMethod(PerformanceObserverEntryList.prototype.getEntries);
const timingOf = captureMethod(PerformanceResourceTiming.prototype.toJSON);

/** @type {PerformanceEntry[]} */
const resources = [];
let droppedResources = 0;

export function trackResources() {
  new PerformanceObserver((list) => {
    const entries = entriesIn(list);
    for (let at = 0; at < entries.length; at++) {
      if (resources.length < KEPT_RESOURCES) append(resources, entries[at]);
      else droppedResources++;
    }
  }).observe({ type: "resource", buffered: true });
}

export function resourceTimings() {
  /** @type {PerformanceResourceTiming[]} */
  const timings = [];
  for (let at = 0; at < resources.length; at++) {
    // The server's timings cannot be copied into the inspector's world.
    append(timings, { ...timingOf(resources[at]), serverTiming: [] });
  }
  return { timings, dropped: droppedResources };
}
