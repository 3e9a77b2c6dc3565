// How text is tidied for showing, and compared for matching.

export const EXACT = 0;
export const CASE_BLIND = 1;
export const PARTIAL = 2;
export const NO_MATCH = 3;

// Control characters go because they mark handles; direction overrides, because they disguise text.
const INVISIBLE = /(?![\t\n\r\f])\p{Cc}|[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]/gu;
const UNSPACED_SCRIPT = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}]/u;

/** @param {string} text */
export function printable(text) {
  return text.replace(INVISIBLE, "").toWellFormed();
}

/** @param {string | null | undefined} text */
export function tidy(text) {
  return text ? printable(text).replace(/\s+/g, " ").trim() : "";
}

/** @param {string} text */
export function comparable(text) {
  return tidy(text.normalize("NFKC")).replace(/[‘’]/g, "'").replace(/[“”]/g, '"');
}

/** @param {string} text @param {number} limit */
export function clip(text, limit) {
  if (text.length <= limit) return text;
  return text.slice(0, limit - 1).replace(/[\ud800-\udbff]$/, "") + "…";
}

/** The asterisk and colon around a label are no part of what it calls its field. @param {string} label */
export function withoutLabelMarks(label) {
  return label.replace(/^[*\s]+|[*:：\s]+$/g, "");
}

/** Keeps page text from passing for a handle. @param {string} text */
export function defused(text) {
  return text.replace(/\[(t\d+\.\d+)\]/g, "($1)");
}

/** @param {string} text */
export function quoted(text) {
  return JSON.stringify(defused(text));
}

/** @param {string | undefined} character */
function continuesWord(character) {
  return character !== undefined && /[\p{L}\p{N}\p{M}]/u.test(character) && !UNSPACED_SCRIPT.test(character);
}

/** @param {string} text @param {string} words */
export function hasWholeWords(text, words) {
  for (let at = text.indexOf(words); at >= 0 && words; at = text.indexOf(words, at + 1)) {
    const end = at + words.length;
    const joinedBefore = continuesWord(words[0]) && continuesWord(text[at - 1]);
    const joinedAfter = continuesWord(words.at(-1)) && continuesWord(text[end]);
    // "Order 1" is not in "Order 1,000" or "Order 1.5".
    const cutsNumber =
      /^\d[.,]\d$/.test(text.slice(end - 1, end + 2)) || /^\d[.,]\d$/.test(text.slice(Math.max(0, at - 2), at + 1));
    if (!joinedBefore && !joinedAfter && !cutsNumber) return true;
  }
  return false;
}

/** @param {string} wanted @returns {(text: string) => number} How closely a text matches: EXACT to NO_MATCH. */
export function matcherFor(wanted) {
  const exact = comparable(wanted);
  const lower = exact.toLowerCase();
  return (text) => {
    const found = comparable(text);
    if (found === exact) return EXACT;
    const foundLower = found.toLowerCase();
    if (foundLower === lower) return CASE_BLIND;
    return hasWholeWords(foundLower, lower) ? PARTIAL : NO_MATCH;
  };
}

/** @param {string} text */
function letterPairs(text) {
  const padded = ` ${comparable(text).toLowerCase()} `;
  return new Set(Array.from({ length: padded.length - 1 }, (_, at) => padded.slice(at, at + 2)));
}

/** From 0 for nothing in common to 1 for the same. @param {string} a @param {string} b */
export function likeness(a, b) {
  const [ofA, ofB] = [letterPairs(a), letterPairs(b)];
  return (2 * [...ofA].filter((pair) => ofB.has(pair)).length) / (ofA.size + ofB.size);
}
