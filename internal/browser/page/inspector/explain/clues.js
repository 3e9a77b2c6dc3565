// Names elements as a developer knows them, and writes the steps of an explanation.

import { isControl } from "../aria/controls.js";
import { isDialog } from "../aria/roles.js";
import { clip, escapeHandles, quoted, tidy } from "../base/strings.js";
import { textOf } from "../dom/visibility.js";
import { mention } from "../find/describe.js";
import { numberOf, tokenOf } from "../find/refs.js";

const MARKUP_NAME_CHARS = 50;
const TEXT_START_CHARS = 30;

/** Returns the tag with its id or first classes, as in "div.card". @param {Element} element */
function markupName(element) {
  const id = element.getAttribute("id");
  const classes = [...element.classList].slice(0, 2).map((name) => `.${name}`);
  return escapeHandles(clip(tidy(element.localName + (id ? `#${id}` : classes.join(""))), MARKUP_NAME_CHARS));
}

/** @param {Element} element */
export function boxMention(element) {
  return `${markupName(element)} [${tokenOf(element)}]`;
}

/** Is boxMention with the start of the text. A control or a dialog goes by its name. @param {Element} element */
export function contentMention(element) {
  if (isControl(element) || isDialog(element)) return mention(element);
  const text = element.matches("html, body") ? "" : clip(textOf(element), TEXT_START_CHARS);
  return text ? `${markupName(element)} ${quoted(text)} [${tokenOf(element)}]` : boxMention(element);
}

/**
 * @param {string} text
 * @param {Element} [element] The element whose rule for `property` completes the text.
 * @param {string} [property]
 * @returns {Go.Clue}
 */
export function clueOf(text, element, property = "") {
  return { text, ref: element ? numberOf(element) : -1, property };
}

/**
 * Returns a property's value from before the layout, which still tells `auto` and percentages from pixels.
 * @param {Element} element
 * @param {string} property
 */
export function computedValue(element, property) {
  return element.computedStyleMap().getAll(property).join(", ");
}

/** @param {number} length */
export function inPixels(length) {
  return `${Math.round(length)} px`;
}
