// Chooses in a select element.

import { rawValueOf } from "../aria/values.js";
import { Refusal } from "../base/refusal.js";
import { CASE_INSENSITIVE, matcherFor, NO_MATCH, quoted, SECONDARY, tidy } from "../base/strings.js";
import { elementFor } from "../find/refs.js";
import { announceInput } from "./fields.js";
import { bestOf, listed } from "./option-labels.js";

/**
 * Sets a select element by script, because the browser draws its list outside the page, where no input can reach it.
 * @param {Go.NativeRequest} request
 * @returns {Go.NativeChoice}
 */
export function selectNative({ ref, values, exact }) {
  const select = /** @type {HTMLSelectElement} */ (elementFor(ref));
  if (values.length !== 1 && !select.multiple) throw new Refusal("INVALID_ARGUMENTS", "this list takes one value");
  const options = [...select.options].filter((option) => !option.hidden || option.value === "");
  const chosen = [];
  let loose = false;
  for (const value of select.multiple ? values.filter(Boolean) : values) {
    const matches = matcherFor(value);
    // A matching label wins over another option's value attribute, which a person never sees.
    const gradeOf = (/** @type {HTMLOptionElement} */ option) =>
      Math.min(matches(option.label), option.value === value ? SECONDARY : NO_MATCH);
    const { grade, best } = bestOf(options, gradeOf);
    if (!best.length || (exact && grade >= CASE_INSENSITIVE))
      return { missing: value, options: listed(options.map((o) => tidy(o.label))) };
    if (new Set(best.map((option) => option.value)).size > 1) {
      return {
        ambiguous: value,
        options: listed(best.map((option) => `${tidy(option.label)} (value ${option.value})`)),
      };
    }
    if (best[0].matches(":disabled"))
      throw new Refusal("ELEMENT_DISABLED", `option ${quoted(best[0].label)} is disabled`);
    chosen.push(best[0]);
    loose ||= grade >= CASE_INSENSITIVE;
  }
  select.focus({ preventScroll: true });
  for (const option of select.options) option.selected = chosen.includes(option);
  const shown = rawValueOf(select);
  announceInput(select);
  return { shown, loose, labels: chosen.map((option) => tidy(option.label)) };
}
