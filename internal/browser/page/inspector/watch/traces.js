// Records the effects of an action that a comparison of the tree before and after would miss: messages that appeared
// and disappeared, and changes of style only.

import { isControl } from "../aria/controls.js";
import { clip, quoted } from "../base/strings.js";
import { isVisible, textOf } from "../dom/visibility.js";
import { roleAndName } from "../find/describe.js";
import { tickIn } from "./clocks.js";

const MAX_TRACED = 40;
const MAX_LISTED_TRACES = 3;
const MESSAGE_CHARS = 200;
const MESSAGE_BOX = /toast|snack|alert|status|error|message|notif|flash/i;
const PROGRESS_WORDS = /^(loading|saving|sending|searching|please wait)|(…|\.\.\.)$/i;
const TRANSIENT_CLASS = /focus|hover|ripple|wave|touched|dirty|pristine|animat|enter|leave/i;

/**
 * The elements that the latest input changed, each with the text that it last showed.
 * @type {Map<Element, string>}
 */
let written = new Map();
/** @type {Set<string>} */
let vanishedMessages = new Set();
/**
 * The original values of the attributes that were changed, by element.
 * @type {Map<Element, Map<string, string>>}
 */
let restyled = new Map();
let lastWrite = -Infinity;

export function clearTraces() {
  [written, vanishedMessages, restyled] = [new Map(), new Set(), new Map()];
}

/**
 * @param {MutationRecord} record A mutation that the action caused.
 * @param {Element} element
 */
export function trace(record, element) {
  const attribute = record.attributeName;
  if (attribute && /^(class|style|src|data-theme)$/.test(attribute) && restyled.size < MAX_TRACED) {
    const before = restyled.get(element) ?? new Map();
    if (!before.has(attribute)) {
      before.set(attribute, record.oldValue ?? "");
      restyled.set(element, before);
    }
  }
  if (
    attribute &&
    !MESSAGE_BOX.test(`${element.getAttribute("role")} ${element.getAttribute("class")} ${element.getAttribute("id")}`)
  )
    return;
  if (!attribute && tickIn(record) !== "time") lastWrite = performance.now();
  const added = [...record.addedNodes].filter((node) => node instanceof Element);
  if (!added.length && record.removedNodes.length > record.addedNodes.length) return;
  for (const holder of added.length ? added : [element]) {
    if (written.size < MAX_TRACED && !written.has(holder)) written.set(holder, "");
  }
}

/** @param {Element} element */
function messageIn(element) {
  return (element.textContent ?? "").length <= 2 * MESSAGE_CHARS && isVisible(element) ? textOf(element) : "";
}

/**
 * Reads the changed elements, and records the messages that they no longer show. It is called at intervals while an
 * action settles, and once with `last` at the end.
 * @param {boolean} last
 */
export function sampleMessages(last) {
  for (const [element, earlier] of written) {
    if (last && !earlier) continue;
    const now = messageIn(element);
    const onlyDigitsDiffer = earlier.replace(/\d+/g, "") === now.replace(/\d+/g, "");
    if (earlier && !onlyDigitsDiffer && !now.includes(earlier) && !PROGRESS_WORDS.test(earlier))
      vanishedMessages.add(earlier);
    written.set(element, now);
  }
  if (last) written.clear();
}

export function msSinceLastWrite() {
  return performance.now() - lastWrite;
}

/** @param {string} treeText The text of the tree, before and after. */
export function transientMessages(treeText) {
  return [...vanishedMessages]
    .filter((text) => !treeText.includes(text))
    .slice(-MAX_LISTED_TRACES)
    .map((text) => quoted(clip(text, MESSAGE_CHARS)));
}

/** @param {Element} element @param {string} attribute @param {string} before */
function describeStyleChange(element, attribute, before) {
  const now = element.getAttribute(attribute) ?? "";
  if (attribute !== "class") return now === before ? [] : [`${attribute}=${quoted(clip(now, 60))}`];
  const [was, is] = [before, now].map((names) =>
    names.split(/\s+/).filter((name) => name && !TRANSIENT_CLASS.test(name)),
  );
  const only = (/** @type {string[]} */ these, /** @type {string[]} */ others) =>
    these.filter((name) => !others.includes(name));
  return [...only(is, was).map((name) => `+.${name}`), ...only(was, is).map((name) => `-.${name}`)];
}

export function styleChanges() {
  const lines = [...restyled].flatMap(([element, attributes]) => {
    const looks = [...attributes].flatMap(([attribute, before]) => describeStyleChange(element, attribute, before));
    const name = isControl(element) || !element.firstElementChild ? roleAndName(element) : element.localName;
    return looks.length && isVisible(element) ? [`${name} ${clip(looks.join(" "), 100)}`] : [];
  });
  return lines.slice(0, MAX_LISTED_TRACES);
}
