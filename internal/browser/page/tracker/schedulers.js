// Tracks the timers and animation frames that an action causes, and the messages with which frameworks schedule work.

import { beginTimer, drop, finish, inputWatchers } from "./causes.js";
import { apply, listen, wrapClass, wrapMethod } from "./wrap.js";

/** @typedef {import("./causes.js").Job} Job */

const FRAME_MS = 16;

/**
 * @param {Map<number, Job | null>} scheduled The jobs, by the id with which the page can cancel them.
 * @param {string} name
 * @param {(args: any[]) => number} delayOf
 * @param {boolean} repeats
 */
function wrapScheduler(scheduled, name, delayOf, repeats) {
  wrapMethod(window, name, (native, self, args) => {
    const [callback, ...rest] = args;
    if (typeof callback !== "function") return apply(native, self, args);
    const delay = delayOf(args);
    /** @this {unknown} @param {unknown[]} given */
    function tracked(...given) {
      const job = scheduled.get(id);
      scheduled.delete(id);
      finish(job);
      // Register the next repeat before running the callback, which may cancel it.
      if (repeats && job) scheduled.set(id, beginTimer(delay, true));
      return apply(callback, this, given);
    }
    /** @type {number} */
    const id = apply(native, self, [tracked, ...rest]);
    const job = beginTimer(delay, repeats);
    if (job) scheduled.set(id, job);
    return id;
  });
}

/** @param {Map<number, Job | null>} scheduled @param {string} name */
function wrapCanceller(scheduled, name) {
  wrapMethod(window, name, (native, self, args) => {
    drop(scheduled.get(args[0]));
    scheduled.delete(args[0]);
    return apply(native, self, args);
  });
}

function trackPorts() {
  /**
   * The jobs of undelivered messages, by the port that sent them.
   * @type {WeakMap<MessagePort, (Job | null)[]>}
   */
  const inFlight = new WeakMap();
  /** @type {(Job | null)[]} */
  let latest = [];
  wrapClass("MessageChannel", (/** @type {MessageChannel} */ { port1, port2 }) => {
    for (const [from, to] of [
      [port1, port2],
      [port2, port1],
    ]) {
      /** @type {(Job | null)[]} */
      const queue = [];
      inFlight.set(from, queue);
      listen(to, "message", () => {
        if (queue.length) finish(queue.shift());
      });
    }
  });
  wrapMethod(MessagePort.prototype, "postMessage", (native, self, args) => {
    const queue = inFlight.get(self);
    // A long queue means that the other port was transferred to a worker, so its messages never arrive here.
    if (queue && queue.length < 16) {
      latest = queue;
      queue.push(beginTimer(0, false));
    }
    return apply(native, self, args);
  });
  // React posts no second message while one is undelivered, so that message also does the work that the input causes.
  inputWatchers.add(() => {
    if (latest[0] === null) latest[0] = beginTimer(0, false);
  });
}

export function trackSchedulers() {
  const [timers, frames, idle] = [new Map(), new Map(), new Map()];
  const givenDelay = (/** @type {any[]} */ args) => Number(args[1]) || 0;
  wrapScheduler(timers, "setTimeout", givenDelay, false);
  wrapScheduler(timers, "setInterval", givenDelay, true);
  wrapScheduler(frames, "requestAnimationFrame", () => FRAME_MS, false);
  wrapScheduler(idle, "requestIdleCallback", () => FRAME_MS, false);
  wrapCanceller(timers, "clearTimeout");
  wrapCanceller(timers, "clearInterval");
  wrapCanceller(frames, "cancelAnimationFrame");
  wrapCanceller(idle, "cancelIdleCallback");
  trackPorts();
}
