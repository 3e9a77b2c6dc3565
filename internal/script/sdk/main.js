// Sets up a script's globals, runs it, and decides when it is over.

import { afterTurn, hasTasks, ignored, leaveUnattended, receive, ToolError } from "./calls.js";
import { describeFailure } from "./failure.js";
import { connect, sendLine } from "./host.js";
import { fromJSON, shown, toJSON } from "./json.js";
import { qz } from "./qz.js";
import { isSkipping, resumeAt, unreached } from "./resume.js";
import { quietly } from "./shortfalls.js";
import { recall } from "./steps.js";
import { clearTimeout, fire, hasTimers, setInterval, setTimeout } from "./timers.js";
import { URL, URLSearchParams } from "./url.js";

const TRACE_CHARS = 2001;

/** @type {{value: unknown} | null} */
let returned = null;
// The losers of a race are left behind on purpose. Any other call that is still running is waited for.
let raced = false;

/** @param {object} report */
function send(report) {
  sendLine(toJSON(report) ?? "");
}

/** @param {unknown} thrown */
function fail(thrown) {
  // A flow that never reached its step lacks the values of the skipped ones, and may throw for that reason alone.
  if (isSkipping() && !(thrown instanceof ToolError)) thrown = new ToolError(unreached());
  send({ kind: "end", ...describeFailure(thrown) });
}

/** @param {unknown[]} values */
function trace(...values) {
  const text = quietly(() => values.map(shown).join(" "));
  send({ kind: "trace", text: text.slice(0, TRACE_CHARS) });
}

function noteRaces() {
  for (const name of /** @type {const} */ (["race", "any"])) {
    const original = Promise[name];
    /** @this {PromiseConstructor} @param {unknown[]} given */
    const noting = function (...given) {
      raced = true;
      return Reflect.apply(original, this, given);
    };
    Reflect.set(Promise, name, noting);
  }
}

/** @param {() => Promise<unknown>} body @param {string} args @param {string} resumption */
function start(body, args, resumption) {
  const { at = "", values = {} } = fromJSON(resumption || "{}");
  resumeAt(at);
  recall(values);
  const console = { log: trace, info: trace, warn: trace, error: trace, debug: trace, table: trace, dir: trace };
  const timers = { setTimeout, setInterval, clearTimeout, clearInterval: clearTimeout };
  Object.assign(globalThis, { qz, args: fromJSON(args || "{}"), trace, console, URL, URLSearchParams, ...timers });
  noteRaces();
  body().then((value) => {
    returned = { value };
    if (!raced) leaveUnattended();
  }, fail);
}

/** Decides what happens when the script has done all that it can for now. */
function onIdle() {
  afterTurn();
  if (hasTasks() && !(returned && raced)) return;
  const [unheard] = ignored.values();
  if (unheard !== undefined && (returned || !hasTimers())) {
    if (unheard instanceof ToolError) unheard.hint = `This call was not awaited. ${unheard.hint ?? ""}`.trim();
    fail(unheard);
  } else if (returned && isSkipping()) {
    fail(new ToolError(unreached()));
  } else if (returned) {
    send({ kind: "end", result: returned.value });
  } else if (!hasTimers()) {
    fail(new Error("it awaits a promise that nothing will settle"));
  }
}

/** @param {string} line An answer, a timer, or nothing once the engine is idle. */
function onEvent(line) {
  try {
    const event = line ? fromJSON(line) : null;
    if (!event) onIdle();
    else if (event.timer) Promise.resolve(fire(event.timer)).catch(fail);
    else receive(event);
  } catch (thrown) {
    fail(thrown);
  }
}

connect(start, onEvent);
