// Tells the inspector of a dev server's messages before the page acts on them, so that it can see the page as it was.

import { captureGetter, captureMethod, textIncludes } from "./builtins.js";
import { emit, listen } from "./wrap.js";

// These are the starts of the messages that announce new code, or a build that failed.
const ANNOUNCEMENT = /^\{"(type|action)":"(update|full-reload|errors?|turbopack-message|serverComponentChanges)"/;
const DEV_SOCKET = /hmr|\/ws$/;

const messageData = captureGetter(MessageEvent.prototype, "data");
const matchPattern = captureMethod(RegExp.prototype.exec);
const devServerBus = performance;
let devServerEvent = "";

/** @param {string} channel */
export function trackDevServers(channel) {
  devServerEvent = `${channel}:devServer`;
}

/** @param {WebSocket} socket @param {string} address @param {unknown} protocol */
export function noteDevSocket(socket, address, protocol) {
  if (protocol !== "vite-hmr" && !matchPattern(DEV_SOCKET, address)) return;
  listen(socket, "message", (event) => {
    const data = messageData(event);
    if (typeof data === "string" && matchPattern(ANNOUNCEMENT, data)) emit(devServerBus, devServerEvent, data);
  });
}

/** webpack and its relatives fetch a list of what has changed before they apply it. @param {string} address */
export function noteDevRequest(address) {
  if (textIncludes(address, ".hot-update.json")) emit(devServerBus, devServerEvent, '{"type":"update","updates":[]}');
}
