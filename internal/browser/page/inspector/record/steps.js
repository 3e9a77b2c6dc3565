// Sends the person's steps to the daemon. It uses the console, which gets through even if the step navigates. A step is
// sent before the page reacts to it, and sent again under the same number if it turns out to be something else.

import { durableQueries, firstUniqueQuery, onlyMatchOf } from "../act/durable.js";
import { nameOf, shownRole } from "../aria/controls.js";
import { rowOf } from "../aria/rows.js";
import { closest } from "../dom/flat-tree.js";
import { selectorsIn } from "../dom/style-rules.js";
import { textOf } from "../dom/visibility.js";
import { selectorFor } from "../extract/items.js";
import { describe } from "../find/describe.js";
import { bestMatches } from "../find/query.js";
import { documentNumber, numberOf } from "../find/refs.js";
import { awaitAnswer, currentCues } from "./cues.js";

const MOST_TWINS = 50;
const MOST_PLACES = 10;
const MOST_RIVALS = 500;

let reportPrefix = "";
/** @type {Go.Input[]} */
const sentSteps = [];

/** @param {string} prefix Only this world and the daemon know it, so a page cannot write a report. */
export function connectReports(prefix) {
  reportPrefix = prefix;
}

/** @param {Omit<Go.Report, "document">} report */
export function sendReport(report) {
  console.debug(reportPrefix + JSON.stringify({ ...report, document: documentNumber }));
}

/** Tells the daemon of something that cannot be recorded. @param {Go.Loss} loss */
export function reportLoss(loss) {
  sendReport({ loss });
}

/** A drawn dropdown may have no name, and show a caption. @param {Element} element @param {string} use */
function queryByCaption(element, use) {
  const query = { role: shownRole(element), text: textOf(element) };
  if (query.role !== "combobox" || !query.text || element.matches("select")) return undefined;
  const { matches } = bestMatches({ ...query, exact: true }, [document.documentElement], use);
  return matches.length === 1 && matches[0].element === element ? query : undefined;
}

/** @param {Element} element @param {Go.DurableRequest} request @returns {Go.DurableQuery | undefined} */
function queryByPlace(element, request) {
  const [best] = durableQueries(request);
  const twins = best ? bestMatches({ ...best, exact: true }, [document.documentElement], "").matches : [];
  const position = twins.findIndex((twin) => twin.element === element) + 1;
  return position && twins.length < MOST_TWINS ? { ...best, position, of: twins.length } : undefined;
}

/**
 * Lists what the element must be told from if its query leaves a date or a count out.
 * @param {Element} element
 * @param {Go.DurableQuery} best
 * @param {Go.DurableRequest} request
 * @returns {Go.Place[]}
 */
function placesOf(element, best, request) {
  const role = shownRole(element);
  if (!role || !/\d/.test(`${best.name ?? ""}${best.text ?? ""}`)) return [];
  return [best, ...durableQueries(request)].slice(0, MOST_PLACES).flatMap((query) => {
    const scope = query.within ? onlyMatchOf(query.within, "") : document.documentElement;
    const { matches } = bestMatches({ role, row: query.row, exact: true }, scope ? [scope] : [], "");
    const others = matches.map((match) => match.element).filter((other) => other !== element);
    if (others.length === matches.length || others.length > MOST_RIVALS) return [];
    return { query, rivals: [...new Set(others.flatMap((other) => [nameOf(other), textOf(other)]))] };
  });
}

/** @param {Element} element */
function showsWithRowHover(element) {
  const row = rowOf(element);
  const { revealed } = selectorsIn(/** @type {Document | ShadowRoot} */ (element.getRootNode()));
  return Boolean(row && revealed && closest(element, (outer) => outer === row || outer.matches(revealed)) !== row);
}

/**
 * Describes an element as it is now, with the query that finds it again.
 * @param {Element} element
 * @param {string} use An action, or "destination".
 * @returns {Go.Pinned}
 */
export function pinElement(element, use) {
  const request = { ref: numberOf(element), use, row: "" };
  const query = firstUniqueQuery(request) ??
    queryByCaption(element, use) ??
    queryByPlace(element, request) ?? { css: selectorFor(request) };
  const places = placesOf(element, query, request);
  return { element: describe(element), query, isRevealed: showsWithRowHover(element), places };
}

/** @param {Omit<Go.Input, "number">} what @returns {Go.Input} */
export function beginStep(what) {
  const step = { ...what, number: sentSteps.length + 1 };
  sentSteps.push(step);
  sendReport({ input: step, before: step.replaces ? undefined : currentCues() });
  if (!step.replaces && !step.tentative) awaitAnswer();
  return step;
}

/** @param {Go.Input} step @param {Partial<Go.Input>} changes */
export function amendStep(step, changes) {
  sendReport({ input: Object.assign(step, changes) });
}

/** @param {Go.Input} step */
export function retractStep(step) {
  amendStep(step, { action: "", value: "" });
}

/** Returns the steps that have not been retracted, from the one after the first `count` on. */
export function standingSteps(count = 0) {
  return sentSteps.slice(count).filter((step) => step.action);
}

export function stepCount() {
  return sentSteps.length;
}

/** Forgets what the steps hold, such as passwords. Their numbers are not used again. */
export function forgetSteps() {
  for (const step of sentSteps) Object.assign(step, { action: "", value: "" });
}
