// What an action changed: the lines of the tree that came, went or differ.

import { clip, tidy } from "../base/strings.js";
import { holdsAny } from "../dom/flat-tree.js";
import { mention } from "../find/describe.js";
import { documentNumber, elementFor, elementOrNull } from "../find/refs.js";
import { buildTree, sampleInView, SLOT, withHandles } from "../read/tree.js";
import { beginWatch, changesByItself, wasCaused, wasTouched } from "../watch/mutations.js";
import { changedLooks, passedMessages } from "../watch/traces.js";
import { verdictOn } from "./fields.js";

/**
 * @typedef {import("../read/tree.js").Line} Line
 * @typedef {{sign: "+" | "-" | "~", line: Line, before?: Line}} Change
 */

const TOUCHED_ROWS = 60;
const GONE_CHARS = 100;
const REORDERED_LINES = 8;

/**
 * @typedef {object} Baseline
 * @property {Line[]} lines
 * @property {string} title
 * @property {WeakMap<Element, Element | null>} holders Each line's parent, which a removed node forgets.
 * @property {WeakMap<Element, Set<Element>>} samples The children that were walked, of each long list.
 * @property {WeakMap<Element, number>} sizes
 */

/** @type {Baseline | null} */
let baseline = null;

export function takeBaseline() {
  /** @type {WeakMap<Element, Set<Element>>} */
  const samples = new WeakMap();
  /** @type {WeakMap<Element, number>} */
  const sizes = new WeakMap();
  const lines = buildTree([document.documentElement], (parent, children) => {
    const sample = sampleInView(parent, children);
    samples.set(parent, sample);
    sizes.set(parent, children.length);
    return sample;
  });
  const holders = new WeakMap(lines.map(({ owner }) => [owner, owner.parentElement]));
  baseline = { lines: lines.filter((line) => !line.skipped), title: document.title, holders, samples, sizes };
  beginWatch();
}

export function dropBaseline() {
  baseline = null;
}

/** The same rows of a long list as before, and those that were touched since. */
function currentLines() {
  /** @type {Line[]} */
  const counts = [];
  const lines = buildTree([document.documentElement], (parent, children) => {
    const size = baseline?.sizes.get(parent);
    if (size !== children.length) {
      counts.push({
        text: `(${children.length} rows in all${size ? `, from ${size}` : ""})`,
        owner: parent,
        controls: [],
      });
    }
    const before = [...(baseline?.samples.get(parent) ?? [])].filter((child) => child.isConnected);
    const touched = children.filter(wasTouched);
    if (before.length && touched.length <= TOUCHED_ROWS) return new Set([...before, ...touched]);
    return new Set([...sampleInView(parent, children), ...(before.length ? touched.slice(0, TOUCHED_ROWS) : [])]);
  });
  return [...lines.filter((line) => !line.skipped), ...counts];
}

/**
 * Pairs up the lines that are still unpaired and have the same key.
 * @param {Map<Line, Line>} pairs Earlier lines by later ones.
 * @param {Line[]} before @param {Line[]} after @param {(line: Line) => string} keyOf
 */
function pairBy(pairs, before, after, keyOf) {
  const taken = new Set(pairs.values());
  const waiting = Map.groupBy(before.filter((line) => !taken.has(line)).reverse(), keyOf);
  for (const line of after) {
    const partner = pairs.has(line) ? undefined : waiting.get(keyOf(line))?.pop();
    if (partner) pairs.set(line, partner);
  }
}

/** A line without what its controls say. @param {Line} line */
function skeleton(line) {
  return line.controls.reduce((text, { phrase }) => text.replace(phrase, phrase.split(/ = | \(/)[0]), line.text);
}

/** @param {string} text */
function withoutDigits(text) {
  return text.replace(/\d+/g, "");
}

/** @param {Line[]} before @param {Line[]} after */
function pairLines(before, after) {
  /** @type {Map<Element, number>} */
  const owners = new Map();
  const ownerOf = (/** @type {Line} */ line) => owners.get(line.owner) ?? owners.set(line.owner, owners.size).size - 1;
  /** @type {Map<Line, Line>} */
  const pairs = new Map();
  pairBy(pairs, before, after, (line) => `${ownerOf(line)} ${line.text}`);
  pairBy(pairs, before, after, (line) => `${ownerOf(line)} ${skeleton(line)}`);
  pairBy(pairs, before, after, (line) => line.text);
  pairBy(pairs, before, after, skeleton);
  pairBy(pairs, before, after, (line) => String(ownerOf(line)));
  return pairs;
}

/** @param {Change} change */
function isBackground({ line, before }) {
  const { owner, controls } = line;
  const setsValue = (/** @type {{phrase: string}} */ { phrase }, /** @type {number} */ at) =>
    phrase !== before?.controls[at]?.phrase && / = | \(/.test(phrase);
  if ((before && controls.some(setsValue)) || wasCaused(owner) || holdsAny(owner, wasCaused)) return false;
  const onlyDigits = before !== undefined && withoutDigits(before.text) === withoutDigits(line.text);
  const restless = (/** @type {Element} */ element) => changesByItself(element, onlyDigits);
  if (restless(owner) || holdsAny(owner, restless)) return true;
  // A ticker replaces its lines, so it is what holds them that was seen changing.
  const holder = owner.isConnected ? owner.parentElement : baseline?.holders.get(owner);
  return !before && Boolean(holder) && holder !== document.body && restless(holder ?? owner);
}

/** Whether all that differs is fields which were set and read back. @param {Change} change @param {Set<unknown>} set */
function isExpected({ line, before }, set) {
  if (!before || skeleton(before) !== skeleton(line)) return false;
  return line.controls.every(
    ({ element, phrase }, at) =>
      phrase === before.controls[at]?.phrase || (set.has(element) && !/invalid/.test(phrase)),
  );
}

/** @param {Line[]} before @param {Line[]} after @param {Map<Line, Line>} pairs */
function reordered(before, after, pairs) {
  const kept = new Set(pairs.values());
  const earlier = before.filter((line) => kept.has(line));
  const later = after.filter((line) => pairs.has(line));
  const isMoved = (/** @type {Line} */ line, /** @type {number} */ at) => pairs.get(line)?.text !== earlier[at].text;
  const first = later.findIndex(isMoved);
  return first < 0 ? [] : later.slice(Math.max(first - 1, 0), later.findLastIndex(isMoved) + 1);
}

/** @param {Go.CompareRequest} request @returns {Go.Changes} */
export function changes(request) {
  const before = baseline?.lines ?? [];
  const after = currentLines();
  const pairs = pairLines(before, after);
  const kept = new Set(pairs.values());
  const fields = (request.fields[documentNumber] ?? []).filter(({ ref }) => elementOrNull(ref));
  const set = new Set(
    fields.filter((field) => verdictOn(elementFor(field.ref), field) !== "differs").map(({ ref }) => elementFor(ref)),
  );
  /** @type {Change[]} */
  const found = [];
  for (const line of after) {
    const earlier = pairs.get(line);
    if (earlier?.text !== line.text) found.push({ sign: earlier ? "~" : "+", line, before: earlier });
  }
  for (const line of before) if (!kept.has(line)) found.push({ sign: "-", line });
  const real = found.filter((change) => !isBackground(change));
  const told = real.filter((change) => !isExpected(change, set));
  const moved = reordered(before, after, pairs).filter((line) => !isBackground({ sign: "+", line }));
  // A form that was reset looks as it did before the call, so no line differs.
  const unchanged = after.filter((line) => pairs.get(line)?.text === line.text).flatMap((line) => line.controls);
  const reset = fields
    .map(({ ref }) => elementFor(ref))
    .filter((field) => !set.has(field) && unchanged.some(({ element }) => element === field));
  return {
    reset: reset.map((field) => mention(field)),
    title:
      baseline && baseline.title !== document.title && wasCaused(document.querySelector("title") ?? document.head)
        ? tidy(document.title)
        : "",
    passed: passedMessages([...before, ...after].map((line) => line.text).join(" ")),
    looks: real.length ? [] : changedLooks(),
    expected: real.length - told.length,
    lines: told.map(({ sign, line }) => ({
      sign,
      text:
        sign === "-"
          ? clip(line.text.replaceAll(` [${SLOT}]`, "").replaceAll(SLOT, ""), GONE_CHARS)
          : withHandles(line),
      urgent: line.urgent || line.text.startsWith("status: "),
    })),
    reordered: [...moved.slice(0, REORDERED_LINES).map(withHandles), ...(moved.length > REORDERED_LINES ? ["…"] : [])],
  };
}
