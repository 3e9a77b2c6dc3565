// Follows the browser's own prompts, which DevTools does not report: printing, passkeys, permissions and choosers.

import { append, apply, bare, captureGetter, captureMethod, now, promiseThen, SafeSet } from "./builtins.js";
import { beginContinuation, finish, isPersonActing, openCause } from "./causes.js";
import { addSafeListener, detailOf, emit, listen, safely, wrapMethod } from "./wrap.js";

/**
 * @typedef {object} OpenPrompt
 * @property {number} id
 * @property {string} kind One of the kinds in ../prompts.go.
 * @property {number} shownAt From when it counts as open.
 * @property {() => void} dismiss Gives the page what it would get if the person pressed Cancel.
 */

// A call that the browser has not answered in this time is waiting for the person.
const ANSWER_MS = 400;
const MOST_PROMPTS = 20;
const DENIED = "NotAllowedError";

/** The methods that may ask for a permission: class, method, kind of prompt, and the permission's name. */
const ASKING_METHODS = [
  ["Clipboard", "read", "clipboard", "clipboard-read"],
  ["Clipboard", "readText", "clipboard", "clipboard-read"],
  ["PushManager", "subscribe", "notifications", "notifications"],
  ["Navigator", "requestMIDIAccess", "device", "midi"],
  ["Document", "requestStorageAccess", "storage", "storage-access"],
];

/** The methods that open a chooser: class, method, kind of prompt, and the name of the error that Cancel gives. */
const CHOOSING_METHODS = [
  ["MediaDevices", "getDisplayMedia", "screen", DENIED],
  ["Navigator", "share", "share", "AbortError"],
  ["USB", "requestDevice", "device", "NotFoundError"],
  ["Bluetooth", "requestDevice", "device", "NotFoundError"],
  ["Serial", "requestPort", "device", "NotFoundError"],
  ["HID", "requestDevice", "device", "NotFoundError"],
];

const NativePromise = Promise;
const NativeException = DOMException;
const NativeAbortController = AbortController;
const signalOf = captureGetter(AbortController.prototype, "signal");
const abort = captureMethod(AbortController.prototype.abort);
const isAborted = captureGetter(AbortSignal.prototype, "aborted");
const abortReason = captureGetter(AbortSignal.prototype, "reason");
const { permissions } = navigator;
const queryPermission = captureMethod(window.Permissions?.prototype.query);
const permissionState = captureGetter(window.PermissionStatus?.prototype, "state");

/** @type {Set<OpenPrompt>} */
const prompts = new SafeSet();
let promptCount = 0;

/** @param {string} kind @param {number} delay @param {() => void} dismiss */
function addPrompt(kind, delay, dismiss) {
  const prompt = { id: ++promptCount, kind, shownAt: now() + delay, dismiss };
  if (prompts.size < MOST_PROMPTS) prompts.add(prompt);
  return prompt;
}

/**
 * Notes a call that may be asking the person. It returns the function to call when the browser answers.
 * @param {string} kind
 * @param {string} permission
 * @param {() => void} dismiss
 */
function beginAsking(kind, permission, dismiss) {
  const prompt = addPrompt(kind, ANSWER_MS, dismiss);
  const job = beginContinuation("a prompt", "message", ANSWER_MS);
  const onStatus = (/** @type {PermissionStatus} */ status) => {
    if (permissionState(status) !== "prompt") prompts.delete(prompt);
  };
  if (permission) safely(() => promiseThen(queryPermission(permissions, bare({ name: permission })), onStatus, ignore));
  return () => {
    if (prompts.delete(prompt) || job) finish(job);
  };
}

function ignore() {}

/**
 * Returns a promise that settles like the browser's, unless the prompt is dismissed first.
 * @param {Promise<unknown>} promise
 * @param {string} kind
 * @param {string} permission
 * @param {(resolve: (value: unknown) => void, reject: (error: unknown) => void) => void} cancel
 */
function dismissible(promise, kind, permission, cancel) {
  const follow = () =>
    new NativePromise((resolve, reject) => {
      const answered = safely(() => beginAsking(kind, permission, () => cancel(resolve, reject))) ?? ignore;
      const passOn = (/** @type {(outcome: unknown) => void} */ settle) => (/** @type {unknown} */ outcome) => {
        safely(answered);
        settle(outcome);
      };
      if (!safely(() => promiseThen(promise, passOn(resolve), passOn(reject)))) resolve(promise);
    });
  return safely(follow) ?? promise;
}

/** @param {string} name */
function cancellation(name) {
  return new NativeException("The prompt was dismissed.", name);
}

/**
 * @param {any} owner
 * @param {string} method
 * @param {(args: any[]) => {kind: string, permission: string}} describe
 */
function trackAsking(owner, method, describe) {
  wrapMethod(owner, method, (native, self, args) => {
    const promise = apply(native, self, args);
    const asked = safely(() => describe(args));
    if (!asked) return promise;
    return dismissible(promise, asked.kind, asked.permission, (_, reject) => reject(cancellation(DENIED)));
  });
}

/**
 * A chooser keeps input from the page, and only the person can close it. So it opens only for their own input.
 * @param {any} owner
 * @param {string} method
 * @param {string} kind
 * @param {string} errorName
 */
function holdChooser(owner, method, kind, errorName) {
  wrapMethod(owner, method, (native, self, args) => {
    if (isPersonActing()) return apply(native, self, args);
    return new NativePromise((_, reject) => addPrompt(kind, 0, () => reject(cancellation(errorName))));
  });
}

/** The browser closes a passkey prompt when its request is aborted, so each request gets a signal of the tracker's. */
function trackPasskeys() {
  for (const method of ["create", "get"]) {
    wrapMethod(window.CredentialsContainer?.prototype, method, (native, self, args) => {
      const controller = safely(() => addAbortController(args));
      const promise = apply(native, self, args);
      return controller ? dismissible(promise, "passkey", "", () => abort(controller, cancellation(DENIED))) : promise;
    });
  }
}

/** Returns undefined for a request that shows no prompt, such as one that only offers autofill. @param {any[]} args */
function addAbortController(args) {
  const options = args[0];
  if (!options?.publicKey || options.mediation === "conditional") return undefined;
  const { signal } = options;
  if (signal && isAborted(signal)) return undefined;
  const controller = new NativeAbortController();
  if (signal) listen(signal, "abort", () => abort(controller, abortReason(signal)));
  args[0] = { __proto__: options, signal: signalOf(controller) };
  return controller;
}

function trackNotifications() {
  wrapMethod(window.Notification, "requestPermission", (native, self, args) =>
    dismissible(apply(native, self, args), "notifications", "notifications", (resolve) => {
      resolve("default");
      if (typeof args[0] === "function") args[0]("default");
    }),
  );
}

function trackLocation() {
  const denied = {
    code: 1,
    message: "User denied Geolocation",
    PERMISSION_DENIED: 1,
    POSITION_UNAVAILABLE: 2,
    TIMEOUT: 3,
  };
  for (const method of ["getCurrentPosition", "watchPosition"]) {
    wrapMethod(window.Geolocation?.prototype, method, (native, self, args) => {
      const { 0: onPosition, 1: onError } = args;
      const takesCallbacks = typeof onPosition === "function" && typeof (onError ?? ignore) === "function";
      if (!takesCallbacks) return apply(native, self, args);
      let wasDismissed = false;
      const passOn = (/** @type {Function | undefined} */ callback) => (/** @type {unknown} */ outcome) => {
        safely(answered);
        if (!wasDismissed) callback?.(outcome);
      };
      const result = apply(native, self, [passOn(onPosition), passOn(onError), args[2]]);
      const dismiss = () => {
        wasDismissed = true;
        onError?.({ ...denied });
      };
      const answered = safely(() => beginAsking("location", "geolocation", dismiss)) ?? ignore;
      return result;
    });
  }
}

/**
 * The print dialog even stops the page's scripts, so it is held back like a chooser. Pages often print a hidden frame,
 * which qz does not look into and the person does not click in. So the top document's tracker decides, if it can be
 * reached.
 * @param {string} channel
 */
function trackPrinting(channel) {
  /** @typedef {{finish: () => void, isHeld: boolean | undefined}} PrintCall */
  const type = `${channel}:print`;
  const decide = (/** @type {PrintCall} */ call) => {
    call.isHeld = !isPersonActing();
    if (call.isHeld) addPrompt("print", 0, call.finish);
  };
  listen(performance, type, (event) => decide(detailOf(event)));
  wrapMethod(window, "print", (native, self, args) => {
    /** @type {PrintCall} */
    const call = { finish: () => emit(window, "afterprint"), isHeld: undefined };
    safely(() => emit(/** @type {Window} */ (window.top).performance, type, call));
    if (call.isHeld === undefined) safely(() => decide(call));
    if (!call.isHeld) return apply(native, self, args);
    safely(() => emit(window, "beforeprint"));
  });
}

/** Makes the browser keep a removed frame for a moment if it has a dialog open. See ../../tab_frame_dialogs.go. */
function guardFrameDialogs() {
  if (window === window.top) return;
  for (const method of ["alert", "confirm", "prompt"]) {
    wrapMethod(window, method, (native, self, args) => {
      safely(() => addSafeListener(window, "pagehide", ignore));
      return apply(native, self, args);
    });
  }
}

/** @param {string} channel */
export function trackPrompts(channel) {
  guardFrameDialogs();
  const globals = /** @type {any} */ (window);
  for (const [owner, method, kind, permission] of ASKING_METHODS) {
    trackAsking(globals[owner]?.prototype, method, () => ({ kind, permission }));
  }
  for (const [owner, method, kind, errorName] of CHOOSING_METHODS) {
    holdChooser(globals[owner]?.prototype, method, kind, errorName);
  }
  const describeMedia = (/** @type {any[]} */ args) => {
    const kind = args[0].video ? "camera" : "microphone";
    return { kind, permission: kind };
  };
  trackAsking(window.MediaDevices?.prototype, "getUserMedia", describeMedia);
  trackPasskeys();
  trackNotifications();
  trackLocation();
  trackPrinting(channel);
}

export function openPrompts() {
  /** @type {{id: number, kind: string}[]} */
  const open = [];
  prompts.forEach(({ id, kind, shownAt }) => {
    if (shownAt <= now()) append(open, { id, kind });
  });
  return open;
}

/** Dismisses the open prompts of a kind, and returns whether there were any. @param {string} kind */
export function dismissPrompts(kind) {
  const newest = promptCount;
  let found = false;
  prompts.forEach((prompt) => {
    // The page may ask again as soon as it is refused.
    if (prompt.kind !== kind || prompt.id > newest) return;
    found = prompts.delete(prompt);
    openCause();
    safely(prompt.dismiss);
  });
  return found;
}
