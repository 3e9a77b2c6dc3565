// Tracks messages on ports. Frameworks post to themselves to schedule work. But a port's other end may also have been
// handed to a worker or a frame, and then a message is a question that awaits a reply.

import { captureGetter, SafeSet, SafeWeakMap } from "./builtins.js";
import { beginTimer, drop, finish, inputWatchers } from "./causes.js";
import { awaitReply, forgetPeer } from "./replies.js";
import { listen, observeClass, observeMethod } from "./wrap.js";

/**
 * @typedef {{job: import("./causes.js").Job | null}} Posted
 *
 * @typedef {object} Outbox What a port of a channel that the page made has posted.
 * @property {Set<Posted>} undelivered Oldest first.
 * @property {boolean} hasPosted
 * @property {boolean} staysHere Whether a message has been seen to arrive in this document.
 */

const MOST_UNDELIVERED = 16;

const firstPort = captureGetter(MessageChannel.prototype, "port1");
const secondPort = captureGetter(MessageChannel.prototype, "port2");

/** @type {WeakMap<MessagePort, Outbox>} */
const outboxes = new SafeWeakMap();
/** @type {Outbox | null} */
let latestOutbox = null;

/** @param {Outbox | null} outbox */
function oldestIn(outbox) {
  /** @type {Posted | undefined} */
  let oldest;
  outbox?.undelivered.forEach((posted) => (oldest ??= posted));
  return oldest;
}

/** @param {MessagePort} from @param {MessagePort} to */
function followDirection(from, to) {
  /** @type {Outbox} */
  const outbox = { undelivered: new SafeSet(), hasPosted: false, staysHere: false };
  outboxes.set(from, outbox);
  listen(to, "message", () => {
    if (!outbox.hasPosted) return noteRemote(to);
    if (!outbox.staysHere) forgetPeer(from);
    outbox.staysHere = true;
    const oldest = oldestIn(outbox);
    if (!oldest) return;
    outbox.undelivered.delete(oldest);
    finish(oldest.job);
  });
}

/** Is for a port that got a message which this document did not post. @param {MessagePort} port */
function noteRemote(port) {
  outboxes.get(port)?.undelivered.forEach(({ job }) => drop(job));
  outboxes.delete(port);
}

/** @param {MessagePort} port */
function onPosted(port) {
  const outbox = outboxes.get(port);
  if (!outbox?.staysHere) awaitReply(port);
  if (!outbox) return;
  outbox.hasPosted = true;
  if (outbox.undelivered.size >= MOST_UNDELIVERED) return;
  latestOutbox = outbox;
  outbox.undelivered.add({ job: beginTimer(0, false) });
}

export function trackPorts() {
  observeClass("MessageChannel", (channel) => {
    followDirection(firstPort(channel), secondPort(channel));
    followDirection(secondPort(channel), firstPort(channel));
  });
  observeMethod(MessagePort.prototype, "postMessage", onPosted);
  // React posts no second message while one is undelivered, so that message also does the work that the input causes.
  inputWatchers.add(() => {
    const oldest = oldestIn(latestOutbox);
    if (oldest?.job === null) oldest.job = beginTimer(0, false);
  });
}
