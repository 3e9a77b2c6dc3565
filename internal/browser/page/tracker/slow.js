// Remembers what is needed to name the code behind a long task, in case there turns out to be one. The browser names
// only a task's entry point, and that is often a framework's listener, or the tracker's wrapper of a timer.

import { append, apply, bare, captureMethod, keepLatest, now, SafeSet, SafeWeakRef } from "./builtins.js";
import { frameworkHandlers, HANDLER_PROPERTIES, plainValue, reactRootAt, slowestComponent } from "./handlers.js";
import { listen, wrapMethod } from "./wrap.js";

/**
 * @typedef {object} SeenInput
 * @property {string} type
 * @property {number} at
 * @property {{node: WeakRef<EventTarget>, handlers: WeakRef<Function>[]}[]} path Innermost first.
 * @property {WeakRef<any> | null} reactRoot
 *
 * @typedef {{callback: Function, began: number, ended: number}} SlowCallback
 */

const KEPT_INPUTS = 120;
const KEPT_CALLBACKS = 50;
const SLOW_CALLBACK_MS = 30;

const pathOfEvent = captureMethod(Event.prototype.composedPath);
const addMarker = captureMethod(EventTarget.prototype.addEventListener);
const removeMarker = captureMethod(EventTarget.prototype.removeEventListener);
const ownDocument = document;

/** @type {SeenInput[]} */
const seenInputs = [];
/** @type {SlowCallback[]} */
const slowCallbacks = [];
/** @type {{start: number, end: number}[]} When a dialog held a script, which the browser counts as the script's. */
export const dialogPauses = [];
/** @type {Set<() => void>} */
const markerRemovals = new SafeSet();

/** @param {keyof typeof HANDLER_PROPERTIES} type @param {Event} event */
function rememberInput(type, event) {
  /** @type {SeenInput} */
  const input = { type, at: now(), path: [], reactRoot: null };
  const nodes = pathOfEvent(event);
  // The last is the window. The handlers are read now, because the event may remove its target.
  for (let at = 0; at < nodes.length - 1; at++) {
    /** @type {any[]} */
    const handlers = frameworkHandlers(nodes[at], type);
    for (let each = 0; each < handlers.length; each++) handlers[each] = new SafeWeakRef(handlers[each]);
    append(input.path, { node: new SafeWeakRef(nodes[at]), handlers });
    const root = reactRootAt(nodes[at]);
    if (root) input.reactRoot ??= new SafeWeakRef(root);
  }
  keepLatest(seenInputs, input, KEPT_INPUTS);
}

/** @type {import("./wrap.js").Trap} */
function timeDialog(native, self, args) {
  const start = now();
  const answer = apply(native, self, args);
  keepLatest(dialogPauses, { start, end: now() }, KEPT_CALLBACKS);
  return answer;
}

export function trackSlowCode() {
  for (const name of ["alert", "confirm", "prompt", "print"]) wrapMethod(window, name, timeDialog);
  for (const type of Object.keys(HANDLER_PROPERTIES)) {
    listen(window, type, (event) => rememberInput(/** @type {any} */ (type), event));
  }
}

/**
 * Calls a timer's callback, and remembers it if it is slow.
 * @param {Function} callback
 * @param {unknown} self
 * @param {unknown[]} given
 */
export function timeCallback(callback, self, given) {
  const began = now();
  try {
    return apply(callback, self, given);
  } finally {
    const ended = now();
    if (ended - began >= SLOW_CALLBACK_MS) keepLatest(slowCallbacks, { callback, began, ended }, KEPT_CALLBACKS);
  }
}

/**
 * Adds a listener for an event that never comes. DevTools lists a listener with its node and its place in the source,
 * so this hands both to the daemon, with no code of the page's in between.
 * @param {EventTarget} target
 * @param {string} prefix
 * @param {Function} listener
 */
function mark(target, prefix, listener) {
  const type = `${prefix}:${markerRemovals.size}`;
  addMarker(target, type, listener, false);
  markerRemovals.add(() => removeMarker(target, type, listener, false));
  return type;
}

export function unmarkSuspects() {
  markerRemovals.forEach((remove) => remove());
  markerRemovals.clear();
}

/** @param {string} prefix @param {Function} code @returns {Go.MarkedFunction} */
function markFunction(prefix, code) {
  const name = plainValue(code, "name");
  return { marker: mark(ownDocument, prefix, code), name: typeof name === "string" ? name : "" };
}

/** @param {string} prefix @param {SeenInput} input @returns {Go.MarkedInput} */
function markInput(prefix, { type, path }) {
  /** @type {Go.MarkedNode[]} */
  const nodes = [];
  for (let at = 0; at < path.length; at++) {
    const node = path[at].node.deref();
    /** @type {Go.MarkedFunction[]} */
    const handlers = [];
    for (let each = 0; each < path[at].handlers.length; each++) {
      const handler = path[at].handlers[each].deref();
      if (handler) append(handlers, markFunction(prefix, handler));
    }
    append(nodes, { marker: node ? mark(node, prefix, markInput) : "", handlers });
  }
  return { type, path: nodes };
}

/**
 * Marks the code that may be behind a script that ran from `from` to `to`.
 * @param {string} prefix
 * @param {{from: number, to: number, since: number, type: string}} script `type` is the event that it handled, if any.
 *   Unless that is an input, the inputs from `since` on may have led to it.
 * @returns {Go.Suspects}
 */
export function markSuspects(prefix, { from, to, since, type }) {
  /** @type {Go.Suspects & {inputs: Go.MarkedInput[]}} */
  const suspects = bare({ callback: null, component: null, componentTime: 0, inputs: [] });
  for (let at = 0; at < slowCallbacks.length; at++) {
    const { callback, began, ended } = slowCallbacks[at];
    const fillsIt = began >= from - 2 && ended <= to + 2 && ended - began > (to - from) / 2;
    if (fillsIt) suspects.callback = markFunction(prefix, callback);
  }
  const handlesInput = type in HANDLER_PROPERTIES;
  let root;
  for (let at = seenInputs.length - 1; at >= 0; at--) {
    const input = seenInputs[at];
    if (input.at > from + 2) continue;
    root ??= input.reactRoot?.deref();
    const isWanted = handlesInput ? input.type === type && !suspects.inputs.length : suspects.inputs.length < 8;
    if (isWanted && input.at >= since) append(suspects.inputs, markInput(prefix, input));
  }
  const { component, ms } = root ? slowestComponent(root, from - 2, to) : { component: null, ms: 0 };
  if (component && ms > (to - from) / 2) {
    suspects.component = markFunction(prefix, component);
    suspects.componentTime = ms;
  }
  return suspects;
}
