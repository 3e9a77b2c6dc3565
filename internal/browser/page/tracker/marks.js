// Notes what the isolated world cannot see for itself: click listeners and new shadow roots.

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

/** Nodes cannot cross worlds in a message, but they can be an event's target. @param {string} type */
export function announceListeners(type) {
  unannounced = unannounced.filter((ref) => {
    const element = ref.deref();
    if (element?.isConnected) emit(element, type);
    return element && !element.isConnected;
  });
}

/** `closed` changes whenever the document may hold a closed root that it did not hold before. */
export function shadowCensus() {
  closedHosts = closedHosts.filter((ref) => ref.deref());
  const connected = closedHosts.filter((ref) => ref.deref()?.isConnected).length;
  return { all: shadowRoots, closed: `${closedRoots}/${connected}` };
}
