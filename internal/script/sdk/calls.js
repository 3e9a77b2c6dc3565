// Calls to the tools: ten at a time, in order on each tab, each with the line that made it.

import { sendLine } from "./host.js";
import { toJSON } from "./json.js";
import { isSkipping, unreached } from "./resume.js";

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
  /** @param {{code: string, message: string, hint?: string, details?: string[]}} failure */
  constructor({ code, message, hint, details }) {
    super(message);
    this.code = code;
    this.hint = hint;
    this.details = details;
  }

  toString() {
    return `${this.code}: ${this.message}`;
  }
}

/** @type {WeakMap<object, Site>} Where the script was when it made the call that gave an error. */
export const sites = new WeakMap();
/** @type {{name: string}[]} The steps that are under way, the latest last. */
export const stages = [];
/** @type {Map<Promise<unknown>, unknown>} Failures whose promise nobody has looked at. */
export const ignored = new Map();

/** @type {Map<number, Request>} */
const sent = new Map();
/** @type {Map<unknown, Request[]>} The requests for each tab, the one that has been sent first. */
const lanes = new Map();
/** @type {Request[]} */
const ready = [];
/** @type {Request[]} New tabs wait for the work on open ones, so that a long list does not open them all at once. */
const openings = [];
let lastID = 0;
let tasks = 0;
let isUnattended = false;

/** The script has returned, so it cannot tell of a call that fails from now on. */
export function leaveUnattended() {
  isUnattended = true;
}

/** The engine calls a script's own code <eval>. @param {unknown} stack */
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
    if (isSkipping() && tool === "locate" && (args.action || args.steps)) {
      throw new ToolError({
        ...unreached(),
        message: "this action is in no step, so resuming would repeat it. Nothing was sent.",
      });
    }
    const id = ++lastID;
    const text = toJSON({ kind, id, tool: String(tool), args, ...site }) ?? "";
    const opens = tool === "tabs" && Boolean(args?.url) && !args.tab;
    const made = { id, text, tab: args?.tab || Symbol(), resolve, reject };
    const lane = lanes.get(made.tab) ?? [];
    lanes.set(made.tab, lane);
    if (lane.push(made) === 1) (opens ? openings : ready).push(made);
    sendReady();
  });
}

/** The requests that this frees are sent by `afterTurn`. @param {{id: number, failed?: boolean, value?: any}} answer */
export function receive({ id, failed, value }) {
  const done = /** @type {Request} */ (sent.get(id));
  const lane = lanes.get(done.tab) ?? [];
  sent.delete(id);
  lane.shift();
  if (lane.length) ready.push(lane[0]);
  else lanes.delete(done.tab);
  if (failed) done.reject(new ToolError(value));
  else done.resolve(value);
}

export const afterTurn = sendReady;

/** `await` calls `then` only on a promise of another class, and so shows that it was heard. @extends {Promise<any>} */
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
 * One method of the SDK. Its line is taken now: after an await, the stack no longer has it.
 * @template T @param {(call: Call, site: Site) => Promise<T>} work
 * @param {boolean} [isScripts] The work is the script's own, so it may never end.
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
