// Keeps the latest messages of the page's EventSources. The browser reports those only to a session that gets every
// network event, which would slow each page.

import { captureGetter, captureMethod, keepLatest, SafeSet, SafeWeakMap } from "./builtins.js";
import { listen } from "./wrap.js";

const KEPT_STREAM_MESSAGES = 300;
const STREAM_MESSAGE_CHARS = 10_000;

const sourceURL = captureGetter(EventSource.prototype, "url");
const streamData = captureGetter(MessageEvent.prototype, "data");
const cutText = captureMethod(String.prototype.slice);
const wallClock = Date.now;

/** @typedef {{url: string, name: string, data: string, time: number}} StreamMessage */

/** @type {StreamMessage[]} */
export const streamMessages = [];
/**
 * The names of the events that are kept, for each source.
 * @type {WeakMap<EventSource, Set<string>>}
 */
const followedNames = new SafeWeakMap();

/** @param {EventSource} source */
export function followStream(source) {
  followedNames.set(source, new SafeSet());
  followStreamEvent(source, "message");
}

/**
 * Is called for each listener that the page adds, since a named event can be heard only by its name.
 * @param {any} source
 * @param {string} name
 */
export function followStreamEvent(source, name) {
  const names = followedNames.get(source);
  if (!names || typeof name !== "string" || names.has(name)) return;
  names.add(name);
  listen(source, name, (event) => {
    // This throws for the stream's own `open` and `error`, which hold no message.
    const data = cutText(streamData(event), 0, STREAM_MESSAGE_CHARS);
    keepLatest(streamMessages, { url: sourceURL(source), name, data, time: wallClock() }, KEPT_STREAM_MESSAGES);
  });
}
