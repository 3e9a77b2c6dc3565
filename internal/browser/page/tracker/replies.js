// Awaits the replies to the messages that an action sends to a socket or a worker. Nothing says which message answers
// which, or that an answer will come at all. So the tracker counts them, and every wait is short.

import { append, captureGetter, max, min, now, SafeWeakMap } from "./builtins.js";
import { beginRequest, drop, finish, isAwaited, isLoading, lastInputTime, resume } from "./causes.js";
import { noteDevSocket } from "./dev-servers.js";
import { addressOf } from "./requests.js";
import { listen, observeClass, observeMethod } from "./wrap.js";

/**
 * @typedef {object} Peer A socket, a worker, or the other end of a port.
 * @property {import("./causes.js").Job | null} job The wait for its replies.
 * @property {number} sentAt When the latest awaited message was sent.
 * @property {number} unanswered How many of the awaited messages have had no reply.
 * @property {number} silences How many waits have ended with a message unanswered, since its latest reply.
 * @property {boolean} repliesInParts Whether it may send several messages in reply to one.
 * @property {number} unasked How many messages in a row it has sent by itself, in quick succession.
 * @property {number} unaskedAt When it sent the latest of those.
 */

const REPLY_MS = 1200;
// This is for a peer that did not reply last time, for one that never stops sending, and while the page loads.
const DOUBTFUL_REPLY_MS = 600;
const UNLIKELY_REPLY_MS = 250;
// After the last reply, the wait goes on in case that was only the first part.
const NEXT_PART_MS = 400;
const UNLIKELY_PART_MS = 60;
const ALL_PARTS_MS = 1500;
const LATEST_AFTER_INPUT_MS = 2200;
const CHATTY_MESSAGES = 3;
const CHATTY_GAP_MS = 1100;
const MOST_SHARED_WORKERS = 20;

const portOf = captureGetter(window.SharedWorker?.prototype, "port");

/** @type {WeakMap<EventTarget, Peer>} */
const peers = new SafeWeakMap();
/**
 * The scripts of the page's shared workers. The browser reports the start of such a request, but never its end.
 * @type {string[]}
 */
export const sharedWorkerScripts = [];

/** Starts to follow a peer's messages, unless that has been done. @param {EventTarget} target */
function peerOf(target) {
  const known = peers.get(target);
  if (known) return known;
  /** @type {Peer} */
  const peer = { job: null, sentAt: 0, unanswered: 0, silences: 0, repliesInParts: false, unasked: 0, unaskedAt: 0 };
  peers.set(target, peer);
  listen(target, "message", () => peers.get(target) === peer && onPeerMessage(peer));
  return peer;
}

/** Stops following a peer from which no reply can come. @param {EventTarget} target */
export function forgetPeer(target) {
  drop(peers.get(target)?.job);
  peers.delete(target);
}

/** @param {Peer} peer */
function isChatty(peer) {
  return peer.unasked >= CHATTY_MESSAGES && now() - peer.unaskedAt < CHATTY_GAP_MS;
}

/** @param {Peer} peer */
function replyTimeout(peer) {
  if (isChatty(peer)) return DOUBTFUL_REPLY_MS;
  if (peer.silences > 1) return UNLIKELY_REPLY_MS;
  return peer.silences > 0 || isLoading() ? DOUBTFUL_REPLY_MS : REPLY_MS;
}

/** @param {number} time */
function withinLimit(time) {
  return isLoading() ? time : min(time, lastInputTime() + LATEST_AFTER_INPUT_MS);
}

/** @param {EventTarget} target */
export function awaitReply(target) {
  const peer = peerOf(target);
  const earlier = peer.job;
  const goesOn = isAwaited(earlier);
  const job = beginRequest("a reply", "message");
  if (!job) return;
  if (!goesOn) {
    if (earlier && peer.unanswered > 0) peer.silences++;
    peer.unanswered = 0;
  }
  // A message that follows a reply is often only an acknowledgement.
  const timeout = job.repeats ? min(replyTimeout(peer), DOUBTFUL_REPLY_MS) : replyTimeout(peer);
  job.expires = max(withinLimit(now() + timeout), goesOn ? earlier.expires : 0);
  peer.job = job;
  peer.sentAt = now();
  peer.unanswered++;
  drop(earlier);
}

/** @param {Peer} peer */
function onPeerMessage(peer) {
  const { job } = peer;
  const time = now();
  const wasChatty = isChatty(peer);
  if (wasChatty || !isAwaited(job)) {
    peer.unasked = time - peer.unaskedAt < CHATTY_GAP_MS ? peer.unasked + 1 : 1;
    peer.unaskedAt = time;
  }
  if (!isAwaited(job)) return onLateMessage(peer, wasChatty);
  // Any message of a chatty peer could be the reply, so its cause stays unknown and the wait runs its course.
  if (wasChatty) {
    peer.unanswered = 0;
    return;
  }
  resume(job);
  peer.silences = 0;
  if (peer.unanswered === 0) peer.repliesInParts = true;
  else peer.unanswered--;
  const nextPart = min(time + (peer.repliesInParts ? NEXT_PART_MS : UNLIKELY_PART_MS), peer.sentAt + ALL_PARTS_MS);
  job.expires = withinLimit(peer.unanswered > 0 ? max(job.expires, time + NEXT_PART_MS) : nextPart);
}

/**
 * Handles a message that nothing waits for, and learns from it if the wait before it was too short.
 * @param {Peer} peer
 * @param {boolean} wasChatty
 */
function onLateMessage(peer, wasChatty) {
  const mayBeReply = peer.job && !wasChatty && now() - peer.sentAt < LATEST_AFTER_INPUT_MS;
  if (mayBeReply && peer.unanswered === 0) peer.repliesInParts = true;
  if (mayBeReply) peer.silences = 0;
  drop(peer.job);
  resume(mayBeReply ? peer.job : null);
  peer.job = null;
}

/** @param {WebSocket} socket @param {any[]} args */
function onSocket(socket, args) {
  noteDevSocket(socket, addressOf(args[0]), args[1]);
  const peer = peerOf(socket);
  // Most protocols on a socket acknowledge a message before they answer it.
  peer.repliesInParts = true;
  const opening = beginRequest("a socket", "message", DOUBTFUL_REPLY_MS);
  listen(socket, "open", () => finish(opening));
  listen(socket, "close", () => {
    drop(opening);
    forgetPeer(socket);
  });
}

export function trackReplies() {
  observeClass("WebSocket", onSocket);
  observeMethod(WebSocket.prototype, "send", awaitReply);
  observeClass("Worker", peerOf);
  observeMethod(Worker.prototype, "postMessage", awaitReply);
  observeMethod(Worker.prototype, "terminate", forgetPeer);
  observeClass("SharedWorker", (worker, args) => {
    peerOf(portOf(worker));
    if (sharedWorkerScripts.length < MOST_SHARED_WORKERS) append(sharedWorkerScripts, addressOf(args[0]));
  });
}
