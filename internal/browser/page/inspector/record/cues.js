// Lists what a page shows that could tell a replay that it has worked.

import { selectAll } from "../dom/roots.js";
import { isVisible, textOf } from "../dom/visibility.js";
import { bestMatches } from "../find/query.js";

const NOTICES = "[role=status], [role=alert], output, .toast, .alert, .notice, [class*=flash], [class*=success]";
const CUE_HEADINGS = "h1, h2, h3, [role=heading]";
const MOST_CUES = 30;
const CUE_CHARS = 200;
// More text than this, or later text, is the page's data and not its answer to a step.
const MOST_ANSWERS = 3;
const ANSWER_CHARS = 60;
const ANSWER_MS = 5000;

/** @type {string[]} */
let soughtValues = [];
let valueBeingTyped = "";
/** The page's text before the latest step, and the elements that have had text put into them since. */
let latestAnswer = { since: -Infinity, textBefore: "", written: /** @type {Set<Element>} */ (new Set()) };

/** Must be called before the page gets a step. */
export function awaitAnswer() {
  latestAnswer = {
    since: performance.now(),
    textBefore: document.body?.innerText.toLowerCase() ?? "",
    written: new Set(),
  };
}

/** @param {MutationRecord} record */
export function noteWrittenText({ type, target, addedNodes }) {
  const { since, written } = latestAnswer;
  if (performance.now() - since > ANSWER_MS || written.size > MOST_ANSWERS) return;
  for (const node of type === "characterData" ? [target] : addedNodes) {
    const holder = node instanceof Element ? node : node.parentElement;
    if (holder && node.textContent?.trim()) written.add(holder);
  }
}

/** Returns the few words that the page has written in answer to the latest step. @returns {Go.Cue[]} */
function answerCues() {
  const { textBefore, written } = latestAnswer;
  const texts = written.size > MOST_ANSWERS ? [] : [...written].filter(isVisible).map(textOf);
  const isNew = (/** @type {string} */ text) =>
    text.split(/\S*\d\S*/).every((words) => !words.trim() || !textBefore.includes(words.trim().toLowerCase()));
  return texts.filter((text) => text.length <= ANSWER_CHARS && isNew(text)).map((text) => ({ kind: "answer", text }));
}

/** @param {string[]} values What the person has entered so far, in any page. */
export function seekValues(values) {
  soughtValues = values;
}

/** @param {string} value The daemon may not have passed it back by the next step. */
export function seekTypedValue(value) {
  valueBeingTyped = value;
}

/** @param {string} selector @param {Go.CueKind} kind @returns {Go.Cue[]} */
function textCues(selector, kind) {
  const texts = selectAll(selector).filter(isVisible).map(textOf);
  const short = texts.filter((text) => text && text.length <= CUE_CHARS);
  return short.slice(0, MOST_CUES).map((text) => ({ kind, text }));
}

/** @param {string} text */
function pageShows(text) {
  return text !== "" && bestMatches({ text }, [document.documentElement], "").matches.length > 0;
}

/** @returns {Go.Cue[]} */
export function currentCues() {
  const values = [...new Set([...soughtValues, valueBeingTyped])].filter(pageShows);
  return [
    ...values.map((text) => ({ kind: /** @type {const} */ ("value"), text })),
    ...textCues(NOTICES, "notice"),
    ...answerCues(),
    ...textCues(CUE_HEADINGS, "heading"),
  ];
}
