// Decides where a secret may be typed, and keeps secrets out of screenshots and saved pages.

import { roleOf } from "../aria/roles.js";
import { holdsSecret, isPassword, isTextControl, markSecret, rawValueOf } from "../aria/values.js";
import { secretsIn } from "../base/masking.js";
import { Refusal } from "../base/refusal.js";
import { allIn, boxOf, closest, focusedElement, parentOf, styleOf } from "../dom/flat-tree.js";
import { allRoots, selectAll } from "../dom/roots.js";
import { secretPieces } from "../dom/secret-text.js";
import { isVisible } from "../dom/visibility.js";
import { describe } from "../find/describe.js";
import { elementFor } from "../find/refs.js";

const MAX_CODE_BOX_WIDTH = 90;
const HIGHLIGHT = "qz-secret";
const BLACKOUT_STYLE = { color: "black", backgroundColor: "black", filter: "brightness(0)", textShadow: "none" };
const INVISIBLE_STYLE = { opacity: 0, clipPath: "inset(100%)", textShadow: "none" };
/** @type {KeyframeAnimationOptions} */
const KEEP_APPLIED = { fill: "forwards" };

/**
 * Returns the inputs of a code that has one input for each character, if `field` is the first of them.
 * @param {Element} field
 * @param {number} length
 */
function codeBoxes(field, length) {
  const isBox = (/** @type {Element} */ box) =>
    isTextControl(box) && (box.maxLength === 1 || boxOf(box).width < MAX_CODE_BOX_WIDTH);
  const inputsIn = (/** @type {Element} */ outer) => [...outer.querySelectorAll("input")].filter(isVisible);
  const group = isBox(field) ? closest(field, (outer) => inputsIn(outer).length >= length) : null;
  const boxes = group ? inputsIn(group).filter(isBox) : [];
  return length > 2 && boxes.length === length && boxes[0] === field ? boxes : [];
}

/** @param {Go.BoxesRequest} request */
export function boxesHold({ refs, value }) {
  return refs.map((ref) => rawValueOf(elementFor(ref))).join("") === value;
}

/**
 * Marks a field as holding a secret. From then on, qz reports the secret's name as the field's value, however the page
 * changes that value. If the field starts a code with one input for each character, it returns those inputs.
 * @param {Go.SecretRequest} request
 */
export function takeSecret({ ref, name, length }) {
  const field = elementFor(ref);
  if (roleOf(field) === "searchbox" || field.ariaAutoComplete === "list" || field.closest("search, [role=search]")) {
    throw new Refusal(
      "SECURITY_GUARDRAIL_BLOCKED",
      "a secret is not typed into a search, whose results would show its parts",
    );
  }
  const boxes = codeBoxes(field, length);
  if (!boxes.length && isTextControl(field) && field.maxLength >= 0 && field.maxLength < length) {
    throw new Refusal("ELEMENT_VALUE_MISMATCH", `this field takes fewer characters than ${name} has`);
  }
  for (const each of [field, ...boxes]) markSecret(each, name);
  return boxes.map(describe);
}

/** @param {Element} element */
function hasSecretAttribute(element) {
  return element.getAttributeNames().some((name) => secretsIn(element.getAttribute(name) ?? "").length > 0);
}

/**
 * Returns whether an element displays a secret other than through an ordinary text node.
 * @param {Element} element
 */
function drawsSecret(element) {
  if (element instanceof HTMLInputElement && element.type === "password") return false;
  if (holdsSecret(element)) return true;
  if (element.matches("select, text, textarea") && secretsIn(element.textContent ?? "").length) return true;
  if (!hasSecretAttribute(element) || styleOf(element).display === "none") return false;
  const generated = ["::before", "::after"].map((pseudo) => getComputedStyle(element, pseudo).content);
  return element.matches("input, textarea, img, select, option") || secretsIn(generated.join()).length > 0;
}

/**
 * Returns whether an element's text is also painted where a highlight does not cover it, as a shadow is.
 * @param {Element} element
 */
function hasTextEffects(element) {
  const { textShadow, webkitTextStrokeWidth, backgroundClip } = styleOf(element);
  return textShadow !== "none" || webkitTextStrokeWidth !== "0px" || backgroundClip === "text";
}

/** @param {Element} box */
function blackOut(box) {
  const animation = box.animate(BLACKOUT_STYLE, KEEP_APPLIED);
  // The page's !important rules override an animation. If they do so here, hide the element instead.
  if (styleOf(box).backgroundColor === "rgb(0, 0, 0)" && !hasTextEffects(box)) return animation;
  animation.cancel();
  return box.animate(INVISIBLE_STYLE, KEEP_APPLIED);
}

/** @type {{texts: Map<Text, string>, boxes: Map<Element, Animation>, sheet: CSSStyleSheet} | null} */
let cover = null;

/** Blacks out secrets. It uses highlights and animations, which move with the page and change no DOM node. */
export function coverSecrets() {
  uncoverSecrets();
  const focused = focusedElement();
  // The browser's validation message for an invalid field can quote the field's value.
  if (focused instanceof HTMLElement && focused.matches(":invalid") && holdsSecret(focused)) focused.blur();
  const pieces = [...secretPieces(document.documentElement)];
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(`::highlight(${HIGHLIGHT}) { color: black; background-color: black; text-shadow: none }`);
  const ranges = pieces.flatMap(([node, parts]) =>
    parts.map(
      ({ start, end }) =>
        new StaticRange({ startContainer: node, startOffset: start, endContainer: node, endOffset: end }),
    ),
  );
  if (ranges.length) {
    // A selection is painted over every highlight.
    if (getSelection()?.type === "Range") getSelection()?.removeAllRanges();
    for (const root of allRoots()) root.adoptedStyleSheets = [...root.adoptedStyleSheets, sheet];
    CSS.highlights.set(HIGHLIGHT, Object.assign(new Highlight(...ranges), { priority: 2 ** 31 - 1 }));
  }
  cover = {
    sheet,
    texts: new Map(pieces.map(([node]) => [node, node.data])),
    boxes: new Map(allIn(document.documentElement, drawsSecret).map((box) => [box, blackOut(box)])),
  };
  for (const [node] of pieces) {
    const holder = parentOf(node);
    if (holder && hasTextEffects(holder) && !cover.boxes.has(holder))
      cover.boxes.set(holder, holder.animate(INVISIBLE_STYLE, KEEP_APPLIED));
  }
}

/** Undoes coverSecrets. It returns false if a secret has appeared since then, which the screenshot may show. */
export function uncoverSecrets() {
  const { texts, boxes, sheet } = cover ?? {};
  cover = null;
  const allCovered =
    [...secretPieces(document.documentElement).keys()].every((node) => texts?.get(node) === node.data) &&
    allIn(document.documentElement, drawsSecret).every((box) => boxes?.has(box));
  if (texts?.size) {
    CSS.highlights.delete(HIGHLIGHT);
    for (const root of allRoots()) root.adoptedStyleSheets = root.adoptedStyleSheets.filter((each) => each !== sheet);
  }
  boxes?.forEach((animation) => animation.cancel());
  return allCovered;
}

/** Returns whether a PDF or a copy of the document could contain a secret. */
export function hasSecretAnywhere() {
  return (
    secretsIn(location.href).length + secretPieces(document.documentElement).size > 0 ||
    allIn(document.documentElement, (element) => drawsSecret(element) || hasSecretAttribute(element)).length > 0
  );
}

/**
 * Returns what a field will hold once it has got a text or a key.
 * @param {HTMLInputElement} field
 * @param {Go.PasswordEdit} edit
 */
function valueAfter({ value, selectionStart, selectionEnd, maxLength }, { text, key }) {
  let [start, end] = [selectionStart ?? value.length, selectionEnd ?? value.length];
  if (!text && key !== "Backspace" && key !== "Delete") return value;
  if (start === end && key === "Backspace") start = Math.max(0, start - 1);
  else if (start === end && key === "Delete") end++;
  const [head, tail] = [value.slice(0, start), value.slice(end)];
  const room = maxLength < 0 ? Infinity : Math.max(0, maxLength - head.length - tail.length);
  // In a pasted text, a line break is Enter.
  return head + text.replace(/[\r\n].*/s, "").slice(0, room) + tail;
}

/**
 * Returns the values of the password fields, before and after an edit at the focus. They are used only to mask what
 * the person typed.
 * @param {Go.PasswordEdit} edit
 * @returns {Go.TypedPassword[]}
 */
export function typedPasswords(edit) {
  const focused = focusedElement();
  return selectAll("input")
    .filter((field) => isPassword(field) && !holdsSecret(field))
    .map((field) => {
      const value = rawValueOf(field);
      return { value, next: field === focused && field instanceof HTMLInputElement ? valueAfter(field, edit) : value };
    });
}
