// Follows the browser's own prompts, which DevTools does not report: printing, passkeys, permissions and choosers.

import { append, apply, bare, captureGetter, captureMethod, now, promiseThen, SafeSet } from "./builtins.js";
import { beginContinuation, finish, isPersonActing, openCause } from "./causes.js";
import { isMadeUp } from "./scene.js";
import { addSafeListener, detailOf, emit, listen, safely, wrapMethod } from "./wrap.js";

/**
 * @typedef {object} OpenPrompt
 * @property {number} id
 * @property {string} kind One of the kinds in ../prompts.go.
 * @property {number} shownAt From when it counts as open.
 * @property {() => void} dismiss Gives the page what it would get if the person pressed Cancel.
 * @property {() => void} [retry] Makes the page's call again, once the scene has an answer to it.
 * @property {boolean} [wasRefused] Whether it only stands for a call that the browser has refused.
 */

// A call that the browser has not answered in this time is waiting for the person.
export const ANSWER_MS = 400;
// The virtual authenticator asks nobody, but may be slow to make a key.
const MADE_UP_PASSKEY_MS = 2500;
const MOST_PROMPTS = 20;
export const DENIED = "NotAllowedError";

/** The methods that may ask for a permission: class, method, kind of prompt, and the permission's name. */
const ASKING_METHODS = [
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

export const NativePromise = Promise;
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
export const prompts = new SafeSet();
let promptCount = 0;

/** @param {string} kind @param {number} delay @param {() => void} dismiss */
export function addPrompt(kind, delay, dismiss) {
  /** @type {OpenPrompt} */
  const prompt = { id: ++promptCount, kind, shownAt: now() + delay, dismiss };
  if (prompts.size < MOST_PROMPTS) prompts.add(prompt);
  return prompt;
}

/**
 * Tells "granted" if any of some permissions is, and else the state of the last.
 * @param {string[]} names
 * @param {(state: string) => void} tell
 */
export function withPermissionState(names, tell, at = 0) {
  const next = (/** @type {string} */ state) =>
    state === "granted" || at + 1 === names.length ? tell(state) : withPermissionState(names, tell, at + 1);
  const onStatus = (/** @type {PermissionStatus} */ status) => next(permissionState(status));
  const unknown = () => next("prompt");
  const query = () => promiseThen(queryPermission(permissions, bare({ name: names[at] })), onStatus, unknown);
  if (!safely(query)) unknown();
}

/**
 * Notes a call that may be asking the person. It returns the function to call when the browser answers.
 * @param {string} kind
 * @param {string} permission
 * @param {() => void} dismiss
 */
function beginAsking(kind, permission, dismiss) {
  const delay = kind === "passkey" && isMadeUp(kind) ? MADE_UP_PASSKEY_MS : ANSWER_MS;
  const prompt = addPrompt(kind, delay, dismiss);
  const job = beginContinuation("a prompt", "message", delay);
  if (permission) withPermissionState([permission], (state) => state === "prompt" || prompts.delete(prompt));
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
export function cancellation(name) {
  return new NativeException("The prompt was dismissed.", name);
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
    wrapMethod(globals[owner]?.prototype, method, (native, self, args) =>
      dismissible(apply(native, self, args), kind, permission, (_, reject) => reject(cancellation(DENIED))),
    );
  }
  for (const [owner, method, kind, errorName] of CHOOSING_METHODS) {
    holdChooser(globals[owner]?.prototype, method, kind, errorName);
  }
  trackPasskeys();
  trackPrinting(channel);
}

export function openPrompts() {
  /** @type {{id: number, kind: string, wasRefused?: boolean}[]} */
  const open = [];
  prompts.forEach(({ id, kind, shownAt, wasRefused }) => {
    if (shownAt <= now()) append(open, { id, kind, wasRefused });
  });
  return open;
}

/** Dismisses the open prompts of a kind, and returns whether there were any. @param {string} kind */
export function dismissPrompts(kind) {
  const newest = promptCount;
  let found = false;
  prompts.forEach((prompt) => {
    // The page may ask again as soon as it is refused.
    if (prompt.kind !== kind || prompt.id > newest || prompt.wasRefused) return;
    found = prompts.delete(prompt);
    openCause();
    safely(prompt.dismiss);
  });
  return found;
}
