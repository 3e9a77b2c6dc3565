// Records what the inspector cannot see from its isolated world: click listeners and new shadow roots.

import { apply, emit, wrapMethod, wrapSetter } from "./wrap.js";

const PRESS_EVENTS = new Set(["click", "dblclick", "mousedown", "mouseup", "pointerdown", "pointerup"]);

/** @type {WeakSet<Element>} */
const noted = new WeakSet();
/** @type {WeakRef<Element>[]} */
let unannounced = [];
/** @type {WeakRef<Element>[]} */
let closedHosts = [];
let shadowRoots = 0;
let closedRoots = 0;

/** @param {unknown} target */
function noteListener(target) {
  if (!(target instanceof Element) || noted.has(target)) return;
  noted.add(target);
  unannounced.push(new WeakRef(target));
}

export function trackMarks() {
  wrapMethod(EventTarget.prototype, "addEventListener", (native, self, args) => {
    if (PRESS_EVENTS.has(args[0])) noteListener(self);
    return apply(native, self, args);
  });
  for (const type of PRESS_EVENTS) {
    for (const owner of [HTMLElement.prototype, SVGElement.prototype]) {
      wrapSetter(owner, `on${type}`, (native, self, args) => {
        if (args[0]) noteListener(self);
        return apply(native, self, args);
      });
    }
  }
  wrapMethod(Element.prototype, "attachShadow", (native, host, args) => {
    const root = apply(native, host, args);
    shadowRoots++;
    if (root.mode === "closed") {
      closedRoots++;
      closedHosts.push(new WeakRef(host));
    }
    return root;
  });
}

/**
 * Tells the inspector which elements have gained a click listener, by dispatching an event on each. A message cannot
 * carry a node between worlds, but a node can be an event's target.
 * @param {string} type
 */
export function announceListeners(type) {
  unannounced = unannounced.filter((ref) => {
    const element = ref.deref();
    if (element?.isConnected) emit(element, type);
    return element && !element.isConnected;
  });
}

/**
 * Counts the shadow roots. `closed` changes whenever the document may contain a closed root that it did not contain
 * before.
 */
export function shadowCensus() {
  closedHosts = closedHosts.filter((ref) => ref.deref());
  const connected = closedHosts.filter((ref) => ref.deref()?.isConnected).length;
  return { all: shadowRoots, closed: `${closedRoots}/${connected}` };
}
