// Sends calls to the tools: ten at a time, in order on each tab, and each with the line that made it.

import { sendLine } from "./host.js";
import { toJSON } from "./json.js";
import { isSkipping, unreached } from "./resume.js";
import { quietly, watch } from "./shortfalls.js";

const AT_ONCE = 10;

/**
 * @typedef {(tool: string, args?: Record<string, unknown>) => Promise<any>} Call
 * @typedef {{line: number, stage: string}} Site
 *
 * @typedef {object} Request
 * @property {number} id
 * @property {string} text
 * @property {unknown} tab
 * @property {(value: unknown) => void} resolve
 * @property {(error: unknown) => void} reject
 */

/** A tool's failure. */
export class ToolError extends Error {
  /** @param {{code: string, message: string, hint?: string, details?: string[], reason?: string}} failure */
  constructor({ code, message, hint, details, reason }) {
    super(message);
    this.code = code;
    this.hint = hint;
    this.details = details;
    this.reason = reason;
  }

  toString() {
    return `${this.code}: ${this.message}`;
  }
}

/** @type {WeakMap<object, Site>} Where the script was when it made the call that gave an error. */
export const sites = new WeakMap();
/** @type {WeakMap<object, number>} The id of the request that gave an error. */
export const requestIDs = new WeakMap();
/** @type {{name: string}[]} The steps that are under way, the latest last. */
export const stages = [];
/** @type {Map<Promise<unknown>, unknown>} The failures whose promise the script has not awaited. */
export const ignored = new Map();

/** @type {Map<number, Request>} */
const sent = new Map();
/** @type {Map<unknown, Request[]>} The queue of requests for each tab. Only the first of each has been sent. */
const lanes = new Map();
/** @type {Request[]} */
const ready = [];
/** @type {Request[]} New tabs wait for the work on open ones, so that a long list does not open them all at once. */
const openings = [];
let lastID = 0;
let tasks = 0;
let isUnattended = false;
let answeredTab = "";

/** Returns the tab of the answer at which the script has gone on, or "". Other tabs may be at work meanwhile. */
export function tabOfAnswer() {
  return answeredTab;
}

/** Notes that the script has returned, and so cannot handle a call that fails from now on. */
export function leaveUnattended() {
  isUnattended = true;
}

/** Returns the script's line in a stack trace, where the engine calls it <eval>. @param {unknown} stack */
export function lineOf(stack) {
  return Number(/<eval>:(\d+)/.exec(String(stack))?.[1] ?? 0);
}

function sendReady() {
  while (sent.size < AT_ONCE) {
    const next = ready.shift() ?? openings.shift();
    if (!next) return;
    sent.set(next.id, next);
    sendLine(next.text);
  }
}

/** @param {"call" | "tools"} kind @param {Site} site @param {string} tool @param {Record<string, unknown>} args */
export function request(kind, site, tool = "", args = {}) {
  return new Promise((resolve, reject) => {
    if (isSkipping() && (tool === "run_skill" || (tool === "locate" && (args.action || args.steps)))) {
      throw new ToolError({
        ...unreached(),
        message: "this action is in no step, so resuming would repeat it. Nothing was sent.",
      });
    }
    const id = ++lastID;
    const text = quietly(() => toJSON({ kind, id, tool: String(tool), args, ...site })) ?? "";
    const opens = tool === "tabs" && Boolean(args?.url) && !args.tab;
    const made = { id, text, tab: args?.tab || Symbol(), resolve, reject };
    const lane = lanes.get(made.tab) ?? [];
    lanes.set(made.tab, lane);
    lane.push(made);
    if (lane.length === 1) (opens ? openings : ready).push(made);
    sendReady();
  });
}

/**
 * Settles a request. The requests that were waiting for it are sent later, by `afterTurn`.
 * @param {{id: number, failed?: boolean, value?: any, shortfall?: number}} answer
 */
export function receive({ id, failed, value, shortfall }) {
  const done = /** @type {Request} */ (sent.get(id));
  const lane = lanes.get(done.tab) ?? [];
  sent.delete(id);
  answeredTab = [done.tab, value?.tabRef].find((tab) => typeof tab === "string") ?? "";
  lane.shift();
  if (lane.length) ready.push(lane[0]);
  else lanes.delete(done.tab);
  if (failed) {
    const error = new ToolError(value);
    requestIDs.set(error, id);
    done.reject(error);
    return;
  }
  if (shortfall) watch(value, shortfall);
  done.resolve(value);
}

export const afterTurn = sendReady;

/**
 * A promise that knows whether it was awaited. `await` calls `then` only on a subclass of Promise.
 * @extends {Promise<any>}
 */
class Watched extends Promise {
  heard = false;

  static get [Symbol.species]() {
    return Promise;
  }

  /** @param {any} onValue @param {any} onError @returns {Promise<any>} */
  then(onValue, onError) {
    this.heard = true;
    ignored.delete(this);
    return super.then(onValue, onError);
  }
}

/**
 * Runs one method of the SDK. It takes the script's line now, because after an await the stack no longer has it.
 * @template T @param {(call: Call, site: Site) => Promise<T>} work
 * @param {boolean} [isScripts] True if the work is the script's own code, which may never end.
 * @returns {Promise<T>}
 */
export function task(work, isScripts = false) {
  const site = { line: lineOf(new Error().stack), stage: stages.at(-1)?.name ?? "" };
  const weight = isScripts ? 0 : 1;
  tasks += weight;
  /** @type {Watched} */
  const watched = new Watched((resolve, reject) => {
    (async () => work((tool, args) => request("call", site, tool, args), site))()
      .then(resolve, (error) => {
        if (error instanceof Object && !sites.has(error)) sites.set(error, site);
        if (!watched.heard || isUnattended) ignored.set(watched, error);
        reject(error);
      })
      .finally(() => (tasks -= weight));
  });
  return watched;
}

export function hasTasks() {
  return tasks > 0;
}
