// Steps are named parts of a script, at which a replay can resume.

import { sites, stages, task } from "./calls.js";
import { sendLine } from "./host.js";
import { toJSON } from "./json.js";
import { Page } from "./page.js";
import { skips } from "./resume.js";
import { quietly } from "./shortfalls.js";

const NAME_CHARS = 100;
const KEPT_CHARS = 1 << 20;

/** @type {Map<string, number>} */
const uses = new Map();
/**
 * What each step returned in the run that is being resumed.
 * @type {Record<string, {isPage: boolean, value: any} | undefined>}
 */
let earlier = {};

/** @param {typeof earlier} values */
export function recall(values) {
  earlier = values;
}

/** @param {string} given */
function uniqueName(given) {
  const name = given.replace(/\s+/g, " ").trim().slice(0, NAME_CHARS).toWellFormed();
  const count = (uses.get(name) ?? 0) + 1;
  uses.set(name, count);
  return count > 1 ? `${name} (${count})` : name;
}

/** @param {string} name @param {unknown} value */
function reportDone(name, value) {
  /** @type {{isPage: boolean, value?: unknown}} */
  let result = { isPage: false };
  try {
    if ((toJSON(value) ?? "").length < KEPT_CHARS) result = { isPage: value instanceof Page, value };
  } catch {
    // A step may return a value that is not JSON. A resumed run then just does not get it.
  }
  sendLine(toJSON({ kind: "step", stage: name, result }) ?? "");
}

/** @param {string} given @param {() => unknown} work */
export function step(given, work) {
  return task(async (_, site) => {
    if (typeof given !== "string" || typeof work !== "function")
      throw new TypeError("qz.step takes a name and a function");
    // A replay can resume only at a step that is within no other step.
    const isOutermost = stages.length === 0;
    const stage = { name: isOutermost ? uniqueName(given) : given };
    if (isOutermost && skips(stage.name)) {
      const { isPage, value } = earlier[stage.name] ?? {};
      if (!earlier[stage.name]) sendLine(toJSON({ kind: "skipped", stage: stage.name }) ?? "");
      return isPage ? new Page(value) : value;
    }
    if (isOutermost) sendLine(toJSON({ kind: "begin", stage: stage.name, line: site.line }) ?? "");
    stages.push(stage);
    try {
      const value = await work();
      if (isOutermost) quietly(() => reportDone(stage.name, value));
      return value;
    } catch (error) {
      if (error instanceof Object && !sites.has(error)) sites.set(error, { line: site.line, stage: stage.name });
      throw error;
    } finally {
      stages.splice(stages.indexOf(stage), 1);
    }
  }, true);
}
