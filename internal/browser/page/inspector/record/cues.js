// Lists what a page shows that could tell a replay that it has worked.

import { selectAll } from "../dom/roots.js";
import { isVisible, textOf } from "../dom/visibility.js";
import { bestMatches } from "../find/query.js";

const NOTICES = "[role=status], [role=alert], output, .toast, .alert, .notice, [class*=flash], [class*=success]";
const CUE_HEADINGS = "h1, h2, h3, [role=heading]";
const MOST_CUES = 30;
const CUE_CHARS = 200;

/** @type {string[]} */
let soughtValues = [];
let valueBeingTyped = "";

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
    ...textCues(CUE_HEADINGS, "heading"),
  ];
}
