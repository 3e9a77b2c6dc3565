// Cleans text up for display, and compares text for queries.

import { masked } from "./masking.js";

export const EXACT = 0;
/** The grade of an exact match on a less important text. An EXACT match elsewhere wins over it. */
export const SECONDARY = 0.5;
export const CASE_INSENSITIVE = 1;
export const PARTIAL = 2;
export const NO_MATCH = 3;

// Control characters are removed because qz uses them to mark handles. Direction overrides are removed because they can
// disguise text.
const INVISIBLE = /(?![\t\n\r\f])\p{Cc}|[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]/gu;
// Most text is plain ASCII, which needs none of the slow Unicode rules here.
const BEYOND_PLAIN = /[^ -~\t\n\r]/;
const UNSPACED_SCRIPT = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}]/u;

// Some punctuation joins words. "Order 7" is not a whole-word match in "Order 7-B" or "Order 7,000". Neither is "5" in
// "-5", or "a.com" in "a.com.au".
const JOINS_AFTER = /^(.[-._@][\p{L}\p{N}]|\d,\d)$/u;
const JOINS_BEFORE = /([\p{L}\p{N}][._@].|\p{L}-\p{L}|(^|\P{L})[-−]\d|\d,\d)$/u;
const NEGATION = /(\bnot|n't|\bnever) $/;
// Characters that a person would not type: Arabic and Hebrew vowel marks, and the space that some libraries put between
// two Chinese characters.
const OPTIONAL_MARKS = /[\u064b-\u065f\u05b0-\u05c7]|(?<=\p{sc=Han}) (?=\p{sc=Han})/gu;

/** @param {string} text */
export function printable(text) {
  if (!BEYOND_PLAIN.test(text)) return masked(text);
  return masked(masked(text).replace(INVISIBLE, "")).toWellFormed();
}

/** @param {string | null | undefined} text */
export function tidy(text) {
  return text ? printable(text).replace(/\s+/g, " ").trim() : "";
}

/** @param {string} text */
export function comparable(text) {
  if (!BEYOND_PLAIN.test(text)) return tidy(text);
  return tidy(text.normalize("NFKC")).replace(/[‘’]/g, "'").replace(/[“”]/g, '"');
}

/** @param {string} text A result of `comparable`. */
export function loosened(text) {
  return BEYOND_PLAIN.test(text) ? text.toLowerCase().replace(OPTIONAL_MARKS, "") : text.toLowerCase();
}

/** @param {string} whole @param {number} limit */
export function clip(whole, limit) {
  const text = masked(whole);
  if (text.length <= limit) return text;
  return text.slice(0, limit - 1).replace(/[\ud800-\udbff]$/, "") + "…";
}

/**
 * Removes the asterisks and colons around a label, which are not part of the field's name.
 * @param {string} label
 */
export function withoutLabelMarks(label) {
  return label.replace(/^[*\s]+|[*:：\s]+$/g, "");
}

/**
 * Rewrites page text that looks like a handle, so that it cannot be mistaken for one.
 * @param {string} text
 */
export function escapeHandles(text) {
  return text.replace(/\[(t\d+\.\d+)\]/g, "($1)");
}

/** @param {string} text */
export function quoted(text) {
  return JSON.stringify(escapeHandles(text));
}

/** @param {string | undefined} character */
function continuesWord(character) {
  return character !== undefined && /[\p{L}\p{N}\p{M}]/u.test(character) && !UNSPACED_SCRIPT.test(character);
}

/** @param {string} text @param {string} words */
export function hasWholeWords(text, words) {
  for (let at = text.indexOf(words); at >= 0 && words; at = text.indexOf(words, at + 1)) {
    const end = at + words.length;
    const [before, after] = [text.slice(Math.max(0, at - 8), at), text.slice(end, end + 2)];
    const joinedBefore =
      continuesWord(words[0]) && (continuesWord(before.at(-1)) || JOINS_BEFORE.test(before + words[0]));
    const joinedAfter =
      continuesWord(words.at(-1)) && (continuesWord(after[0]) || JOINS_AFTER.test(words.at(-1) + after));
    if (!joinedBefore && !joinedAfter && !NEGATION.test(before)) return true;
  }
  return false;
}

/**
 * @param {string} wanted
 * @returns {(text: string) => number} A function that grades a text, from EXACT to NO_MATCH.
 */
export function matcherFor(wanted) {
  const exact = comparable(wanted);
  const lower = loosened(exact);
  return (text) => {
    const found = comparable(text);
    if (found === exact) return EXACT;
    const foundLower = loosened(found);
    if (foundLower === lower) return CASE_INSENSITIVE;
    return hasWholeWords(foundLower, lower) ? PARTIAL : NO_MATCH;
  };
}

/** @param {string} text */
function letterPairs(text) {
  const padded = ` ${comparable(text).toLowerCase()} `;
  return new Set(Array.from({ length: padded.length - 1 }, (_, at) => padded.slice(at, at + 2)));
}

/**
 * Returns how similar two texts are, from 0 (nothing in common) to 1 (the same).
 * @param {string} a
 * @param {string} b
 */
export function similarity(a, b) {
  const [ofA, ofB] = [letterPairs(a), letterPairs(b)];
  return (2 * [...ofA].filter((pair) => ofB.has(pair)).length) / (ofA.size + ofB.size);
}

/** Spells a property's name as CSS does: backgroundColor is background-color. @param {string} name */
export function hyphenated(name) {
  return name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
}
