// Stands between a page and the location, the clipboard, the camera, the microphone and notifications. The page gets
// what the scene makes up. Otherwise the browser decides, but what it would give unasked waits for an approval.

import { apply, now, promiseThen, SafeMap, SafeSet } from "./builtins.js";
import { beginContinuation, currentCause, finish, isLoading, isPersonActing, openCause } from "./causes.js";
import { readMadeUpClipboard } from "./made-up-clipboard.js";
import { madeUpPosition, madeUpStream } from "./made-up-devices.js";
import { addPrompt, ANSWER_MS, cancellation, DENIED, NativePromise, prompts, withPermissionState } from "./prompts.js";
import { isApproved, isMadeUp } from "./scene.js";
import { listen, safely, wrapMethod } from "./wrap.js";

/**
 * @typedef {object} Ask One call of the page's.
 * @property {string} kind
 * @property {(attempt: Attempt) => void} start Makes the call. It may be made again, and then the latest one counts.
 * @property {() => void} dismiss
 *
 * @typedef {object} Attempt
 * @property {boolean} isMadeUp
 * @property {(wasRefused: boolean) => boolean} answered Returns whether the page is to get the answer.
 */

/** The permissions behind each kind of prompt that is for something personal. @type {Record<string, string[]>} */
const PERSONAL = {
  location: ["geolocation"],
  clipboard: ["clipboard-read"],
  camera: ["camera"],
  microphone: ["microphone"],
  cameraAndMicrophone: ["camera", "microphone"],
};
const LOCATION_DENIED = {
  code: 1,
  message: "User denied Geolocation",
  PERMISSION_DENIED: 1,
  POSITION_UNAVAILABLE: 2,
  TIMEOUT: 3,
};

/** The kinds that the person has let this document have, in the browser's prompt. @type {Set<string>} */
const allowedByPerson = new SafeSet();
/** The calls that wait for an approval. @type {Set<() => void>} */
const heldCalls = new SafeSet();
/**
 * The page's watchers of the position, by their ids.
 * @type {Map<number, {ask: Ask, withdraw: () => void, stopNative: () => void}>}
 */
const watchers = new SafeMap();
// Far from the ids that the browser gave out before the tracker came.
let lastWatcherId = 1_000_000;

/** Lets the agent know of a refusal, unless the page only tries its luck as it loads. @param {string} kind */
function noteRefusal(kind) {
  const isByAction = !isLoading() && !!currentCause();
  let isKnown = false;
  prompts.forEach((prompt) => {
    if (prompt.kind !== kind || !prompt.wasRefused) return;
    if (isByAction) prompts.delete(prompt);
    else isKnown = true;
  });
  if (!isKnown && (isByAction || kind === "location")) addPrompt(kind, 0, () => {}).wasRefused = true;
}

/**
 * Makes a call, or holds it. It returns the function that withdraws the call.
 * @param {Ask} ask
 */
function beginAsk(ask) {
  const { kind } = ask;
  let attempts = 0;
  let isOpen = true;
  let job = beginContinuation("a prompt", "message", ANSWER_MS);
  const close = () => {
    prompts.delete(prompt);
    isOpen = false;
    heldCalls.delete(start);
  };
  const withdraw = () => {
    attempts++;
    close();
  };
  const prompt = addPrompt(kind, ANSWER_MS, () => {
    withdraw();
    ask.dismiss();
  });
  const start = () => {
    const own = ++attempts;
    const wasMadeUp = isMadeUp(kind);
    if (heldCalls.delete(start) || wasMadeUp || isApproved(kind)) prompts.delete(prompt);
    /** @param {boolean} wasRefused */
    const answered = (wasRefused) => {
      if (own !== attempts) return false;
      if (isOpen) finish(job);
      close();
      if (!wasMadeUp && wasRefused) noteRefusal(kind);
      if (!wasMadeUp && !wasRefused && !isApproved(kind)) allowedByPerson.add(kind);
      return true;
    };
    ask.start({ isMadeUp: wasMadeUp, answered });
  };
  prompt.retry = () => {
    finish(job);
    openCause();
    job = beginContinuation("a prompt", "message", ANSWER_MS);
    start();
  };
  if (isMadeUp(kind)) {
    start();
    return withdraw;
  }
  const names = PERSONAL[kind] ?? [kind];
  const mayGo = !PERSONAL[kind] || isApproved(kind) || allowedByPerson.has(kind) || isPersonActing();
  if (mayGo) start();
  withPermissionState(names, (state) => {
    if (!mayGo && attempts > 0) return;
    if (!mayGo && state === "granted") {
      prompt.shownAt = now();
      heldCalls.add(start);
      return finish(job);
    }
    if (state !== "prompt") prompts.delete(prompt);
    if (!mayGo) start();
  });
  return withdraw;
}

/**
 * Is beginAsk for a method that returns a promise.
 * @param {string} kind
 * @param {(isMadeUp: boolean) => Promise<unknown>} call
 * @param {() => unknown} [cancel] Gives the value for a dismissed prompt, if that is not an error.
 */
function promisedAsk(kind, call, cancel) {
  return new NativePromise((resolve, reject) => {
    beginAsk({
      kind,
      start: ({ isMadeUp, answered }) =>
        promiseThen(
          call(isMadeUp),
          (/** @type {unknown} */ value) => answered(kind === "notifications" && value !== "granted") && resolve(value),
          (/** @type {unknown} */ error) => answered(true) && reject(error),
        ),
      dismiss: () => (cancel ? resolve(cancel()) : reject(cancellation(DENIED))),
    });
  });
}

function guardLocation() {
  const prototype = window.Geolocation?.prototype;
  const clearWatch = prototype?.clearWatch;
  for (const method of ["getCurrentPosition", "watchPosition"]) {
    wrapMethod(prototype, method, (native, self, args) => {
      const { 0: onPosition, 1: onError } = args;
      const takesCallbacks = typeof onPosition === "function" && typeof (onError ?? onPosition) === "function";
      if (!takesCallbacks) return apply(native, self, args);
      let nativeId = 0;
      const stopNative = () => nativeId && apply(clearWatch, self, [nativeId]);
      /** @type {Ask} */
      const ask = {
        kind: "location",
        start({ isMadeUp, answered }) {
          stopNative();
          const give = (/** @type {unknown} */ position) => answered(false) && onPosition(position);
          const fail = (/** @type {GeolocationPositionError} */ error) => answered(true) && onError?.(error);
          if (isMadeUp) setTimeout(() => give(madeUpPosition()));
          else nativeId = apply(native, self, [give, fail, args[2]]);
        },
        dismiss: () => onError?.({ ...LOCATION_DENIED }),
      };
      const withdraw = beginAsk(ask);
      if (method === "getCurrentPosition") return undefined;
      watchers.set(++lastWatcherId, { ask, withdraw, stopNative });
      return lastWatcherId;
    });
  }
  wrapMethod(prototype, "clearWatch", (native, self, args) => {
    const watcher = watchers.get(args[0]);
    if (!watcher) return apply(native, self, args);
    watchers.delete(args[0]);
    watcher.withdraw();
    watcher.stopNative();
  });
}

function guardMedia() {
  const prototype = window.MediaDevices?.prototype;
  wrapMethod(prototype, "getUserMedia", (native, self, args) => {
    const wanted = safely(() => ({ video: !!args[0].video, audio: !!args[0].audio }));
    if (!wanted?.video && !wanted?.audio) return apply(native, self, args);
    const kind = wanted.video && wanted.audio ? "cameraAndMicrophone" : wanted.video ? "camera" : "microphone";
    return promisedAsk(kind, (isMadeUp) => (isMadeUp ? madeUpStream(wanted) : apply(native, self, args)));
  });
  const guarded = prototype?.getUserMedia;
  const { mediaDevices } = navigator;
  for (const method of ["getUserMedia", "webkitGetUserMedia"]) {
    wrapMethod(Navigator.prototype, method, (_, __, args) => {
      promiseThen(apply(guarded, mediaDevices, [args[0]]), args[1], args[2]);
    });
  }
}

export function guardPermissions() {
  guardLocation();
  guardMedia();
  for (const method of ["read", "readText"]) {
    wrapMethod(window.Clipboard?.prototype, method, (native, self, args) =>
      promisedAsk("clipboard", (isMadeUp) => (isMadeUp ? readMadeUpClipboard(method) : apply(native, self, args))),
    );
  }
  wrapMethod(window.Notification, "requestPermission", (native, self, args) => {
    const call = async (/** @type {boolean} */ isMadeUp) => (isMadeUp ? "granted" : apply(native, self, []));
    const answer = promisedAsk("notifications", call, () => "default");
    if (typeof args[0] === "function") promiseThen(answer, args[0]);
    return answer;
  });
  // The person has let the site have these before, and now uses the page themselves.
  listen(window, "pointerdown", (event) => {
    if (event.isTrusted && isPersonActing()) heldCalls.forEach((start) => start());
  });
}

/** Has each watcher of the position ask anew. */
export function restartWatchers() {
  watchers.forEach((watcher) => {
    watcher.withdraw();
    watcher.withdraw = beginAsk(watcher.ask);
  });
}

/** Answers the open prompts that the scene now has an answer to. */
export function retrySettledPrompts() {
  prompts.forEach((prompt) => {
    if (!isMadeUp(prompt.kind) && !isApproved(prompt.kind)) return;
    if (prompt.wasRefused) prompts.delete(prompt);
    else prompt.retry?.();
  });
}
