// The document and its shadow roots, kept up to date without a walk for every command.

import { memoized } from "../base/memo.js";
import { askTracker } from "../base/tracker.js";
import { closest, descend, shadowOf } from "./flat-tree.js";

/** @type {(Document | ShadowRoot)[]} */
let knownRoots = [];
let rootsAreStale = true;
let shadowsAttached = 0;
let closedCensus = "";
/** @type {(root: Document | ShadowRoot) => void} */
let rootFound = () => {};

/** @param {(root: Document | ShadowRoot) => void} listener */
export function onEachRoot(listener) {
  rootFound = listener;
}

export function invalidateRoots() {
  rootsAreStale = true;
}

export function allRoots() {
  if (rootsAreStale) {
    rootsAreStale = false;
    knownRoots = [document];
    if (document.documentElement) {
      descend(document.documentElement, (element) => {
        const root = shadowOf(element);
        if (root) knownRoots.push(root);
        return true;
      });
    }
    knownRoots.forEach(rootFound);
  }
  return knownRoots;
}

/** A text that changes whenever the document may have gained a closed root. */
function takeCensus() {
  const census = askTracker("shadowCensus");
  if (census && census.all !== shadowsAttached) {
    shadowsAttached = census.all;
    rootsAreStale = true;
  }
  // The parser makes closed roots too, unseen by the tracker.
  return `${census?.closed} ${document.readyState === "loading"}`;
}

/** Whether the daemon must look for closed roots, which only it can reach. */
export function mayHaveNewClosedRoots() {
  return takeCensus() !== closedCensus;
}

/** Records that the daemon has been asked to look for closed roots. */
export function expectClosedRoots() {
  closedCensus = takeCensus();
}

/** @param {string} selector */
export function selectAll(selector) {
  return allRoots().flatMap((root) => [...root.querySelectorAll(selector)]);
}

/** The elements whose textContent misses text that they show through a shadow root or slot. */
export const shadowAncestors = memoized((/** @type {(Document | ShadowRoot)[]} */ roots) => {
  /** @type {Set<Element>} */
  const ancestors = new Set();
  for (const root of roots) {
    if (!(root instanceof ShadowRoot)) continue;
    for (const start of [root.host, ...root.querySelectorAll("slot")]) {
      closest(start, (element) => ancestors.has(element) || !ancestors.add(element));
    }
  }
  return ancestors;
});
