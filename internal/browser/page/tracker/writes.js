// Says which action caused each request that may write, so that the daemon can hold it for approval.

import { apply } from "./builtins.js";
import { causingAction, enterBackground } from "./causes.js";
import { emit, listen, safely, wrapMethod } from "./wrap.js";

const requestBus = performance;
let requestEvent = "";

/**
 * Must be called in the task that sends the request.
 * @param {string} method
 * @param {string | null} address It is null for a form.
 */
export function announceRequest(method, address) {
  if (method !== "GET") emit(requestBus, requestEvent, { action: causingAction(), method, address });
}

/** @param {string} channel @param {(url: unknown) => string} addressOf */
export function trackWrites(channel, addressOf) {
  requestEvent = `${channel}:request`;
  wrapMethod(Navigator.prototype, "sendBeacon", (native, self, args) => {
    safely(() => announceRequest("POST", addressOf(args[0])));
    return apply(native, self, args);
  });
  wrapMethod(HTMLFormElement.prototype, "submit", (native, self, args) => {
    safely(() => announceRequest("POST", null));
    return apply(native, self, args);
  });
  listen(window, "submit", () => announceRequest("POST", null));
  // What a page sends as it is left is not the doing of the link that was clicked.
  listen(window, "pagehide", enterBackground);
  listen(window, "visibilitychange", enterBackground);
}
