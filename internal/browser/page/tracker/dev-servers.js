// Tells the inspector of a dev server's messages before the page acts on them, so that it can see the page as it was.

import { captureGetter, captureMethod, textIncludes } from "./builtins.js";
import { emit, listen } from "./wrap.js";

// These are the starts of the messages that announce new code, or a build that failed. An app's own socket may send
// the same as Vite's, which is why that is known by its protocol.
const VITE_ANNOUNCEMENT = /^\{"type":"(update|full-reload|error)"/;
const OTHER_ANNOUNCEMENT =
  /^\{"(type|action)":"(turbopack-message"|serverComponentChanges"|errors","data":|built","hash":"\w*","errors":\[\{)/;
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
  const announcement = protocol === "vite-hmr" ? VITE_ANNOUNCEMENT : OTHER_ANNOUNCEMENT;
  listen(socket, "message", (event) => {
    const data = messageData(event);
    if (typeof data === "string" && matchPattern(announcement, data)) emit(devServerBus, devServerEvent, data);
  });
}

/** webpack and its relatives fetch a list of what has changed before they apply it. @param {string} address */
export function noteDevRequest(address) {
  if (textIncludes(address, ".hot-update.json")) emit(devServerBus, devServerEvent, '{"type":"update","updates":[]}');
}
