// Limits what a page can write to the console. Every message passes through the driver that all tabs share, ahead of
// the answers to qz's commands. So a flood would make this page look frozen, and slow all the others.

import { apply, min, now, SafeSet, captureMethod } from "./builtins.js";
import { listen, safely, wrapMethod } from "./wrap.js";

const BURST_MESSAGES = 5000;
const MESSAGES_PER_SECOND = 50;
// A long message counts as several, and a huge one is cut.
const CHARS_PER_MESSAGE = 5000;
const MOST_CHARS = 100_000;
// The end of a flood often says why it happened, so those messages are written after all.
const KEPT_LATEST = 10;
const SUMMARY_DELAY_MS = 250;
const ORDINARY_METHODS = [
  "log",
  "info",
  "debug",
  "warn",
  "trace",
  "dir",
  "dirxml",
  "table",
  "count",
  "timeEnd",
  "timeLog",
];
const GROUP_METHODS = ["group", "groupCollapsed", "groupEnd"];

const later = setTimeout.bind(window);
const warn = console.warn;
const sliceText = captureMethod(String.prototype.slice);
const cancelEvent = captureMethod(Event.prototype.preventDefault);

/** Is the allowance of one kind of message. Errors have their own, so that a flood of other messages hides none. */
class Allowance {
  left = BURST_MESSAGES;
  filledAt = now();
  omitted = 0;
  /** @type {Set<() => void>} */
  latest = new SafeSet();
  noun;

  /** @param {string} noun */
  constructor(noun) {
    this.noun = noun;
  }

  /** Returns whether a message may be written now. @param {number} cost @param {() => void} [writeLater] */
  take(cost, writeLater) {
    const time = now();
    this.left = min(BURST_MESSAGES, this.left + ((time - this.filledAt) * MESSAGES_PER_SECOND) / 1000);
    this.filledAt = time;
    if (this.left >= cost && this.omitted === 0) {
      this.left -= cost;
      return true;
    }
    if (this.omitted++ === 0) later(() => safely(() => this.summarize()), SUMMARY_DELAY_MS);
    if (writeLater) this.latest.add(writeLater);
    this.latest.forEach((oldest) => this.latest.size > KEPT_LATEST && this.latest.delete(oldest));
    return false;
  }

  summarize() {
    const lost = this.omitted - this.latest.size;
    if (lost > 0) warn(`qz left out ${lost} ${this.noun}, because they came too fast`);
    this.omitted = 0;
    this.latest.forEach((write) => safely(write));
    this.latest.clear();
  }
}

/** Cuts the huge strings among a message's parts, and returns what the message counts as. @param {any[]} parts */
function cutAndWeigh(parts) {
  let chars = 0;
  for (let i = 0; i < parts.length; i++) {
    if (typeof parts[i] !== "string") continue;
    if (parts[i].length > MOST_CHARS) parts[i] = sliceText(parts[i], 0, MOST_CHARS);
    chars += parts[i].length;
  }
  return 1 + chars / CHARS_PER_MESSAGE;
}

/** @param {string} method @param {Allowance} allowance */
function limitMethod(method, allowance) {
  wrapMethod(console, method, (native, self, args) => {
    const write = () => apply(native, self, args);
    const writesNothing = method === "assert" && args[0];
    if (writesNothing || safely(() => allowance.take(cutAndWeigh(args), write)) !== false) write();
  });
}

export function limitFloods() {
  const [messages, errors] = [new Allowance("console messages"), new Allowance("console errors")];
  for (const method of [...ORDINARY_METHODS, ...GROUP_METHODS]) limitMethod(method, messages);
  for (const method of ["error", "assert"]) limitMethod(method, errors);
  // The browser does not report an error whose event was cancelled. The page's own listeners still get it.
  const uncaught = new Allowance("uncaught errors");
  for (const type of ["error", "unhandledrejection"])
    listen(window, type, (event) => uncaught.take(1) || cancelEvent(event));
}
