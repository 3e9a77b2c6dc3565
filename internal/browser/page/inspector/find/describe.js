// Describes elements in words.

import { badgeOf } from "../aria/badges.js";
import { isControl, isNameGuessed, nameOf, shownRole, surfaceOf } from "../aria/controls.js";
import { isFocused } from "../aria/focused.js";
import { layerOf } from "../aria/layers.js";
import { isField } from "../aria/roles.js";
import { ownTexts, rowOf } from "../aria/rows.js";
import { checkedState, holdsSecret, isPassword, statesOf, valueOf } from "../aria/values.js";
import { masked } from "../base/masking.js";
import { clip, escapeHandles, quoted } from "../base/strings.js";
import { withoutOwnPassword } from "../base/urls.js";
import { boxOf } from "../dom/flat-tree.js";
import { scrolls, textOf, textWithDrawn } from "../dom/visibility.js";
import { markupOf } from "./markup.js";
import { tokenOf } from "./refs.js";

const NAME_CHARS = 100;
const VALUE_CHARS = 120;
const ROW_CHARS = 100;
const TEXT_CHARS = 300;

/** @param {Element} element */
function readableText(element) {
  return textOf(element) || textWithDrawn(element);
}

/** @param {Element} element */
export function roleAndName(element) {
  const name = nameOf(element) || (isField(element) ? "" : clip(readableText(element), NAME_CHARS / 2));
  const role = shownRole(element) || element.localName;
  return name ? `${role} ${quoted(clip(name, NAME_CHARS))}` : role;
}

/**
 * Returns the element as the tree shows it, without its handle.
 * @param {Element} element
 */
export function phraseFor(element) {
  const value = clip(valueOf(element), VALUE_CHARS);
  const states = statesOf(element);
  let phrase = roleAndName(element);
  if (value) phrase += ` = ${/^\s|\s$|[\n"|[\]()]/.test(value) ? quoted(value) : value}`;
  if (states.length) phrase += ` (${states.join(", ")})`;
  if (
    states.includes("invalid") &&
    "validationMessage" in element &&
    element.validationMessage &&
    !isPassword(element) &&
    !holdsSecret(element)
  ) {
    phrase += ` ${quoted(String(element.validationMessage))}`;
  }
  return phrase;
}

/** @param {Element} element */
export function mention(element) {
  return `${roleAndName(element)} [${tokenOf(element)}]`;
}

/** Describes an element that a step may use, and that a Skill or a test must find again. @param {Element} element */
export function describe(element) {
  return {
    ...describeBriefly(element),
    layer: layerOf(element),
    badge: isControl(element) && !isField(element) ? badgeOf(element) : "",
    markup: markupOf(element),
  };
}

/** @param {Element} element */
export function describeBriefly(element) {
  const row = rowOf(element);
  const rowTexts = row ? ownTexts(row) : [];
  const shownRow = rowTexts.join(" | ");
  const { x, y, width, height } = boxOf(surfaceOf(element) ?? element);
  const token = tokenOf(element);
  const rowAddsText = shownRow && row !== element && shownRow !== nameOf(element);
  const hiddenNote = surfaceOf(element) ? "" : " (hidden)";
  const focusNote = isFocused(element) ? " (focused)" : "";
  const guessNote = isNameGuessed(element) ? " (name guessed)" : "";
  const rowNote = rowAddsText ? ` in row: ${escapeHandles(clip(shownRow, ROW_CHARS))}` : "";
  return {
    token,
    role: shownRole(element),
    name: nameOf(element),
    nameGuessed: isNameGuessed(element),
    tag: element.localName,
    text: isField(element) ? "" : clip(readableText(element), TEXT_CHARS),
    value: valueOf(element),
    states: [...statesOf(element), ...(focusNote ? ["focused"] : [])],
    row: clip(shownRow, TEXT_CHARS),
    href: element instanceof HTMLAnchorElement ? masked(withoutOwnPassword(element.href)) : "",
    rect: { x, y, width, height },
    password: isPassword(element),
    checked: checkedState(element),
    hidden: !surfaceOf(element),
    scrolls: scrolls(element),
    mention: `${roleAndName(element)} [${token}]`,
    line: `${phraseFor(element)}${hiddenNote} [${token}]${guessNote}${focusNote}${rowNote}`,
  };
}
