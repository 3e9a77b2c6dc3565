// Decides whether a field kept the value that was entered.

import { comparable } from "../base/strings.js";

const NUMBER = /^[-+]?\d+(\.\d+)?$/;

/**
 * Returns the numbers that a formatted text may mean, in English (1,234.5) and continental (1.234,5) notation.
 * @param {string} text
 */
function possibleNumbers(text) {
  const bare = text.replace("−", "-").replace(/[\s'’%\p{Sc}]|[A-Z]{3}/gu, "");
  const english = /^[-+]?(\d+|\d{1,3}(,\d{2,3})*,\d{3})(\.\d+)?$/.test(bare) ? [bare.replaceAll(",", "")] : [];
  const continental = /^[-+]?(\d+|\d{1,3}(\.\d{3})+)(,\d+)?$/.test(bare)
    ? [bare.replaceAll(".", "").replace(",", ".")]
    : [];
  return [...english, ...continental];
}

/**
 * Removes a number's plus sign and needless zeros. Numbers are compared as text, since a long one does not fit in a
 * double.
 * @param {string} number
 */
function canonicalNumber(number) {
  return number
    .replace(/^\+/, "")
    .replace(/^(-?)0+(?=\d)/, "$1")
    .replace(/(\.\d*?)0+$/, "$1")
    .replace(/\.$/, "");
}

/** @param {string} text */
function withoutSeparators(text) {
  const digitsOnly = !/\p{L}/u.test(text);
  return comparable(text)
    .toLowerCase()
    .replace(digitsOnly ? /[\s()./:+-]/g : /[\s-]/g, "");
}

/**
 * Compares the value that was entered with the one that the field has. An input mask may add separators, change case or
 * reformat a number, but it may not lose or add anything else.
 * @param {string} wanted
 * @param {string} found
 * @returns {"same" | "reformatted" | "differs"}
 */
export function keepsValue(wanted, found) {
  if (wanted.replace(/\r\n?/g, "\n") === found) return "same";
  // An empty field with an input mask shows the mask's template.
  if (wanted === "") return /[\p{L}\p{N}]/u.test(found.replace(/^\+\d+/, "")) ? "differs" : "reformatted";
  const amount = wanted.trim();
  if (NUMBER.test(amount)) {
    const losesZero = /^0\d/.test(amount) && !found.includes("0" + amount.replace(/^0+/, "")[0]);
    const sameAmount = possibleNumbers(found).some((each) => canonicalNumber(each) === canonicalNumber(amount));
    if (sameAmount && !losesZero) return "reformatted";
    // The same digits can mean another number: "12.50" for 1250, "5" for -5, or "15" for 1.5.
    if (/[-.]/.test(amount) || /^\D*[\d,.]+[.,]\d{1,2}\D*$/.test(found)) return "differs";
  }
  const sought = withoutSeparators(wanted);
  const kept = withoutSeparators(found);
  if (kept === sought) return "reformatted";
  const countryCode = /^\+\d{1,3}(?=\D)/.exec(found)?.[0].slice(1);
  return countryCode && kept === countryCode + sought ? "reformatted" : "differs";
}
