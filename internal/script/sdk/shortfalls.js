// A shortfall is a call that succeeded with less than was asked for: an error page, or rows that were not read.
// The host reports each one as a finding, unless the script has read the field that shows it and has then recorded
// a finding or a failed check of its own. This module notices those reads.

import { sendLine } from "./host.js";
import { toJSON } from "./json.js";

const FIELDS = ["status", "complete", "stopped"];

/** @type {Set<number>} The shortfalls that the script has read since its last finding or failed check. */
const noticed = new Set();
let isQuiet = false;

/**
 * Gives `holder` a field that gets its value from `read`, until the script assigns to it.
 * @param {object} holder @param {string} name @param {() => unknown} read
 */
export function defineField(holder, name, read) {
  const ordinary = { enumerable: true, configurable: true };
  Object.defineProperty(holder, name, {
    ...ordinary,
    get: read,
    set(value) {
      Object.defineProperty(holder, name, { ...ordinary, writable: true, value });
    },
  });
}

/**
 * Watches the fields of a tool's value that show a shortfall. An action's value has them in `page`.
 * @param {Record<string, any>} value @param {number} shortfall The host's number for it.
 */
export function watch(value, shortfall) {
  const holder = value.page ?? value;
  for (const name of FIELDS.filter((field) => field in holder)) {
    const content = holder[name];
    defineField(holder, name, () => {
      if (!isQuiet) noticed.add(shortfall);
      return content;
    });
  }
}

/**
 * Runs work of the SDK's own, whose reads do not count as the script's.
 * @template T @param {() => T} work @returns {T}
 */
export function quietly(work) {
  const wasQuiet = isQuiet;
  isQuiet = true;
  try {
    return work();
  } finally {
    isQuiet = wasQuiet;
  }
}

/** Tells the host that the script expects the shortfall which `read` looks at. @param {() => unknown} read */
export function dismiss(read) {
  const earlier = takeNoticed();
  read();
  sendLine(toJSON({ kind: "expected", shortfalls: takeNoticed() }) ?? "");
  for (const each of earlier) noticed.add(each);
}

/** Returns the shortfalls that the script has read, and forgets them. @returns {number[]} */
export function takeNoticed() {
  const taken = [...noticed];
  noticed.clear();
  return taken;
}
