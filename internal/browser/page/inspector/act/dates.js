// Reads dates and month names in text, in English and in the page's and the browser's language.

/** @typedef {{year: number, month: number, day: number}} CalendarDate The month counts from 1. */

const COMMON_LANGUAGES = ["de", "fr", "es", "it", "pt", "nl", "pl", "ru", "sv", "tr"];

/** @type {Map<string, number> | null} */
let monthsByName = null;

function buildMonthNames() {
  /** @type {Map<string, number>} */
  const months = new Map();
  const pageLanguage = /^[a-z]{2,3}\b/i.exec(document.documentElement.lang)?.[0] ?? "en";
  for (const language of new Set([pageLanguage, "en", navigator.language, ...COMMON_LANGUAGES])) {
    for (const month of /** @type {const} */ (["long", "short"])) {
      // Some languages spell a month differently when it follows a day.
      for (const day of /** @type {const} */ ([undefined, "numeric"])) {
        const format = new Intl.DateTimeFormat(language, { month, day, calendar: "gregory" });
        for (let number = 1; number <= 12; number++) {
          const part = format.formatToParts(new Date(2000, number - 1, 1)).find(({ type }) => type === "month");
          const name = part?.value.toLowerCase().replace(/\.$/, "") ?? "";
          if (!months.has(name) && !/\d/.test(name)) months.set(name, number);
        }
      }
    }
  }
  return months.set("sept", 9);
}

/**
 * Returns the number of the month that a word such as "Mar" or "3月" names, or 0.
 * @param {string} word
 */
export function monthNamed(word) {
  monthsByName ??= buildMonthNames();
  const [, number] = /^(\d\d?) ?[月월]$/.exec(word) ?? [];
  return number ? Number(number) : (monthsByName.get(word.toLowerCase().replace(/\.$/, "")) ?? 0);
}

/**
 * Splits a text into its numbers and words.
 * @param {string} text
 */
function dateWordsIn(text) {
  return (text.match(/\d\d? ?[月월]|\d+|[\p{L}\p{M}]+/gu) ?? []).filter((word) => !/^(de|of|年|년|г)$/.test(word));
}

/**
 * Returns the date that a value gives in ISO form or with a month's name, or null. A value with a time is no date.
 * @param {string} value
 * @returns {CalendarDate | null}
 */
export function dateOf(value) {
  const parts = dateWordsIn(value.replace(/(?<=\d)(st|nd|rd|th)\b/, ""));
  if (parts.length !== 3) return null;
  const isISO = /^\d{4}[-/.]\d\d?[-/.]\d\d?$/.test(value.trim());
  const year = Number(parts.find((part) => /^\d{4}$/.test(part)));
  const day = Number(isISO ? parts[2] : parts.find((part) => /^\d\d?$/.test(part)));
  if (!year || !day) return null;
  const month = isISO ? Number(parts[1]) : (parts.map(monthNamed).find(Boolean) ?? 0);
  return new Date(year, month - 1, day).getMonth() === month - 1 ? { year, month, day } : null;
}

/**
 * Returns the months that a calendar's heading names, such as "March 2026" or "2026年3月".
 * @param {string} text
 */
export function monthsIn(text) {
  const words = dateWordsIn(text);
  const months = [];
  for (let at = 0; at + 1 < words.length; at++) {
    const pair = [words[at], words[at + 1]];
    const year = pair.find((word) => /^\d{4}$/.test(word));
    const month = year && pair.map(monthNamed).find(Boolean);
    if (!month) continue;
    months.push({ year: Number(year), month });
    at++;
  }
  return months;
}

/**
 * Returns whether a field's text names a date: "yes", "no", or "maybe" if day and month could be the other way round.
 * @param {string} text
 * @param {CalendarDate} date
 */
export function namesDate(text, { year, month, day }) {
  const withoutTime = text.replace(/T?\d\d?:\d\d(:\d\d)?/, " ").replace(/^(\d{4})(\d\d)(\d\d)$/, "$1 $2 $3");
  const words = dateWordsIn(withoutTime);
  const numbers = words.filter((word) => /^\d+$/.test(word)).map(Number);
  const shown = numbers.join();
  const years = [year, year % 100];
  if (numbers.length < 3 && words.some(monthNamed)) {
    const forms = [
      [day],
      ...years.flatMap((each) => [
        [day, each],
        [each, day],
      ]),
    ];
    return words.some((word) => monthNamed(word) === month) && forms.some((form) => form.join() === shown)
      ? "yes"
      : "no";
  }
  if (shown === [year, month, day].join()) return "yes";
  const forms = [[], ...years.map((each) => [each])].flatMap((end) => [
    [day, month, ...end],
    [month, day, ...end],
  ]);
  if (![...forms, [year % 100, month, day]].some((form) => form.join() === shown)) return "no";
  return day > 12 || day === month ? "yes" : "maybe";
}
