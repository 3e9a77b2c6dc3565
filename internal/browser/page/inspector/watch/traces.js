// What an action did that the tree, taken before and after, does not show: messages that came and
// went, and changes of looks alone.

import { isControl } from "../aria/controls.js";
import { clip, quoted } from "../base/strings.js";
import { isVisible, textOf } from "../dom/visibility.js";
import { roleAndName } from "../find/describe.js";

const MOST_TRACED = 40;
const LISTED = 3;
const MESSAGE_CHARS = 200;
const MESSAGE_BOX = /toast|snack|alert|status|error|message|notif|flash/i;
const PROGRESS_WORDS = /^(loading|saving|sending|searching|please wait)|(…|\.\.\.)$/i;
const PASSING_CLASS = /focus|hover|ripple|wave|touched|dirty|pristine|animat|enter|leave/i;

/** @type {Map<Element, string>} Elements that the latest input wrote into, and what each last showed. */
let written = new Map();
/** @type {Set<string>} */
let passed = new Set();
/** @type {Map<Element, Map<string, string>>} Attributes that were changed, as they first were. */
let restyled = new Map();
let lastWrite = -Infinity;

export function clearTraces() {
  [written, passed, restyled] = [new Map(), new Set(), new Map()];
}

/** @param {MutationRecord} record A mutation that the action caused. @param {Element} element */
export function trace(record, element) {
  const attribute = record.attributeName;
  if (attribute && /^(class|style|src|data-theme)$/.test(attribute) && restyled.size < MOST_TRACED) {
    const before = restyled.get(element) ?? new Map();
    if (!before.has(attribute)) restyled.set(element, before.set(attribute, record.oldValue ?? ""));
  }
  if (
    attribute &&
    !MESSAGE_BOX.test(`${element.getAttribute("role")} ${element.getAttribute("class")} ${element.getAttribute("id")}`)
  )
    return;
  if (!attribute) lastWrite = performance.now();
  const added = [...record.addedNodes].filter((node) => node instanceof Element);
  for (const holder of added.length ? added : record.removedNodes.length > record.addedNodes.length ? [] : [element]) {
    if (written.size < MOST_TRACED && !written.has(holder)) written.set(holder, "");
  }
}

/** @param {Element} element */
function messageIn(element) {
  return (element.textContent ?? "").length <= 2 * MESSAGE_CHARS && isVisible(element) ? textOf(element) : "";
}

/** Called now and then while an action's work goes on, and with `last` at its end. @param {boolean} last */
export function glimpse(last) {
  for (const [element, earlier] of written) {
    if (last && !earlier) continue;
    const now = messageIn(element);
    const counts = earlier.replace(/\d+/g, "") === now.replace(/\d+/g, "");
    if (earlier && !counts && !now.includes(earlier) && !PROGRESS_WORDS.test(earlier)) passed.add(earlier);
    written.set(element, now);
  }
  if (last) written.clear();
}

export function msSinceLastWrite() {
  return performance.now() - lastWrite;
}

/** @param {string} standing The text of the tree, before and after. */
export function passedMessages(standing) {
  return [...passed]
    .filter((text) => !standing.includes(text))
    .slice(-LISTED)
    .map((text) => quoted(clip(text, MESSAGE_CHARS)));
}

/** @param {Element} element @param {string} attribute @param {string} before */
function describeLooks(element, attribute, before) {
  const now = element.getAttribute(attribute) ?? "";
  if (attribute !== "class") return now === before ? [] : [`${attribute}=${quoted(clip(now, 60))}`];
  const [was, is] = [before, now].map((names) =>
    names.split(/\s+/).filter((name) => name && !PASSING_CLASS.test(name)),
  );
  const only = (/** @type {string[]} */ these, /** @type {string[]} */ others) =>
    these.filter((name) => !others.includes(name));
  return [...only(is, was).map((name) => `+.${name}`), ...only(was, is).map((name) => `-.${name}`)];
}

export function changedLooks() {
  const lines = [...restyled].flatMap(([element, attributes]) => {
    const looks = [...attributes].flatMap(([attribute, before]) => describeLooks(element, attribute, before));
    const name = isControl(element) || !element.firstElementChild ? roleAndName(element) : element.localName;
    return looks.length && isVisible(element) ? [`${name} ${clip(looks.join(" "), 100)}`] : [];
  });
  return lines.slice(0, LISTED);
}
