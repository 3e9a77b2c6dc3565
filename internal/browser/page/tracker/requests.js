// Tracks the requests, socket and worker messages, and storage transactions that an action causes.

import { beginContinuation, beginRequest, drop, finish, resume } from "./causes.js";
import { apply, listen, wrapClass, wrapMethod } from "./wrap.js";

/** @typedef {import("./causes.js").Job} Job */

// A message may never get a reply, so the wait for one is short.
const SOCKET_REPLY_MS = 600;
const WORKER_REPLY_MS = 1000;
const nativeThen = Promise.prototype.then;

/**
 * Tracks a method that returns a promise. The page gets a derived promise, because the tracker's handler on the
 * original would hide an unhandled rejection.
 * @param {any} owner
 * @param {string} name
 * @param {(self: any, args: any[]) => Job | null} beginJob
 */
function wrapPromise(owner, name, beginJob) {
  wrapMethod(owner, name, (native, self, args) => {
    const promise = apply(native, self, args);
    const job = beginJob(self, args);
    return apply(nativeThen, promise, [
      (/** @type {unknown} */ value) => {
        finish(job);
        return value;
      },
      (/** @type {unknown} */ error) => {
        finish(job);
        throw error;
      },
    ]);
  });
}

/** @param {unknown} method @param {unknown} url */
function requestLabel(method, url) {
  const address = typeof url === "string" || url instanceof URL ? String(url) : "";
  const verb = typeof method === "string" ? method.toUpperCase() : "GET";
  return `${verb} ${address.replace(location.origin, "")}`;
}

function trackFetch() {
  wrapPromise(window, "fetch", (_, [input, init]) =>
    beginRequest(requestLabel(init?.method ?? input?.method, input?.url ?? input)),
  );
  for (const reader of ["json", "text", "blob", "arrayBuffer", "bytes", "formData"]) {
    wrapPromise(Response.prototype, reader, (response) => beginContinuation(`the body of ${response.url}`));
  }
  wrapPromise(ReadableStreamDefaultReader.prototype, "read", () => beginContinuation("a streamed response"));
}

function trackXHR() {
  /** @type {WeakMap<XMLHttpRequest, {label: string, job?: Job | null}>} */
  const requests = new WeakMap();
  wrapClass("XMLHttpRequest", (/** @type {XMLHttpRequest} */ xhr) => {
    listen(xhr, "readystatechange", () => {
      if (xhr.readyState === XMLHttpRequest.DONE) finish(requests.get(xhr)?.job);
      else if (xhr.readyState > XMLHttpRequest.OPENED) resume(requests.get(xhr)?.job);
    });
  });
  wrapMethod(XMLHttpRequest.prototype, "open", (native, xhr, args) => {
    const result = apply(native, xhr, args);
    drop(requests.get(xhr)?.job);
    requests.set(xhr, { label: requestLabel(args[0], args[1]) });
    return result;
  });
  wrapMethod(XMLHttpRequest.prototype, "send", (native, xhr, args) => {
    const request = requests.get(xhr);
    if (request) request.job = beginRequest(request.label);
    try {
      return apply(native, xhr, args);
    } catch (error) {
      drop(request?.job);
      throw error;
    }
  });
}

/** @param {string} className @param {string} sender @param {number} timeout */
function trackReplies(className, sender, timeout) {
  /** @type {WeakMap<EventTarget, Job | null>} */
  const awaited = new WeakMap();
  wrapClass(className, (peer) =>
    listen(peer, "message", () => {
      finish(awaited.get(peer));
      awaited.delete(peer);
    }),
  );
  wrapMethod(/** @type {any} */ (window)[className]?.prototype, sender, (native, peer, args) => {
    const result = apply(native, peer, args);
    const job = beginRequest(`a ${className} reply`, timeout);
    if (job) {
      drop(awaited.get(peer));
      awaited.set(peer, job);
    }
    return result;
  });
}

/** Tracks an event stream that an action opened, for as long as its messages keep arriving. */
function trackEventSources() {
  wrapClass("EventSource", (source) => {
    let job = beginRequest("an event stream", WORKER_REPLY_MS);
    listen(source, "message", () => {
      finish(job);
      job = source.readyState === source.CLOSED ? null : beginContinuation("an event stream", WORKER_REPLY_MS);
    });
    listen(source, "error", () => finish(job));
  });
}

function trackStorage() {
  wrapMethod(IDBDatabase.prototype, "transaction", (native, self, args) => {
    const transaction = apply(native, self, args);
    const job = beginContinuation("an IndexedDB transaction");
    for (const end of ["complete", "abort"]) listen(transaction, end, () => finish(job));
    return transaction;
  });
}

export function trackRequests() {
  trackFetch();
  trackXHR();
  trackReplies("WebSocket", "send", SOCKET_REPLY_MS);
  trackReplies("Worker", "postMessage", WORKER_REPLY_MS);
  trackEventSources();
  trackStorage();
}
