// Where a secret may be typed, and how it is kept out of pictures and saved pages.

import { roleOf } from "../aria/roles.js";
import { holdsSecret, isTextControl, markSecret, rawValueOf } from "../aria/values.js";
import { secretsIn } from "../base/masking.js";
import { Refusal } from "../base/refusal.js";
import { boxOf, closest, descend, focusedElement, parentOf, styleOf } from "../dom/flat-tree.js";
import { allRoots, selectAll } from "../dom/roots.js";
import { secretPieces } from "../dom/secret-text.js";
import { isVisible } from "../dom/visibility.js";
import { describe } from "../find/describe.js";
import { elementFor } from "../find/refs.js";

const WIDEST_BOX = 90;
const HIGHLIGHT = "qz-secret";
const INK = { color: "black", backgroundColor: "black", filter: "brightness(0)", textShadow: "none" };
const UNSEEN = { opacity: 0, clipPath: "inset(100%)", textShadow: "none" };
/** @type {KeyframeAnimationOptions} */
const HELD = { fill: "forwards" };

/** The boxes of a code that has one for each character, from this field on. @param {Element} field @param {number} length */
function codeBoxes(field, length) {
  const isBox = (/** @type {Element} */ box) =>
    isTextControl(box) && (box.maxLength === 1 || boxOf(box).width < WIDEST_BOX);
  const inputsIn = (/** @type {Element} */ outer) => [...outer.querySelectorAll("input")].filter(isVisible);
  const group = isBox(field) ? closest(field, (outer) => inputsIn(outer).length >= length) : null;
  const boxes = group ? inputsIn(group).filter(isBox) : [];
  return length > 2 && boxes.length === length && boxes[0] === field ? boxes : [];
}

/** @param {Go.BoxesRequest} request */
export function boxesHold({ refs, value }) {
  return refs.map((ref) => rawValueOf(elementFor(ref))).join("") === value;
}

/** From now on the field shows the secret's name, whatever the page makes of its value. Gives a code's boxes, if it is one.
 * @param {Go.SecretRequest} request */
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

/** Whether the element draws a secret that is in no text node of the page's flow. @param {Element} element */
function drawsSecret(element) {
  if (element instanceof HTMLInputElement && element.type === "password") return false;
  if (holdsSecret(element)) return true;
  if (element.matches("select, text, textarea") && secretsIn(element.textContent ?? "").length) return true;
  if (!hasSecretAttribute(element) || styleOf(element).display === "none") return false;
  const generated = ["::before", "::after"].map((pseudo) => getComputedStyle(element, pseudo).content);
  return element.matches("input, textarea, img, select, option") || secretsIn(generated.join()).length > 0;
}

/** @param {(element: Element) => boolean} passes */
function elementsThat(passes) {
  /** @type {Element[]} */
  const found = [];
  descend(document.documentElement, (element) => !passes(element) || found.push(element) > 0);
  return found;
}

/** Whether an element's text is drawn outside its own line too. @param {Element} element */
function spillsInk(element) {
  const { textShadow, webkitTextStrokeWidth, backgroundClip } = styleOf(element);
  return textShadow !== "none" || webkitTextStrokeWidth !== "0px" || backgroundClip === "text";
}

/** @param {Element} box */
function blackOut(box) {
  const animation = box.animate(INK, HELD);
  // A page's !important beats an animation.
  if (styleOf(box).backgroundColor === "rgb(0, 0, 0)" && !spillsInk(box)) return animation;
  animation.cancel();
  return box.animate(UNSEEN, HELD);
}

/** @type {{texts: Map<Text, string>, boxes: Map<Element, Animation>, sheet: CSSStyleSheet} | null} */
let cover = null;

/** Blacks secrets out with highlights and animations, which move with the page and change none of its nodes. */
export function coverSecrets() {
  uncoverSecrets();
  const focused = focusedElement();
  // The browser's bubble on an invalid field quotes its value.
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
    boxes: new Map(elementsThat(drawsSecret).map((box) => [box, blackOut(box)])),
  };
  for (const [node] of pieces) {
    const holder = parentOf(node);
    if (holder && spillsInk(holder) && !cover.boxes.has(holder)) cover.boxes.set(holder, holder.animate(UNSEEN, HELD));
  }
}

/** Gives false if a secret has appeared since they were covered, so that the picture may show it. */
export function uncoverSecrets() {
  const { texts, boxes, sheet } = cover ?? {};
  cover = null;
  const held =
    [...secretPieces(document.documentElement).keys()].every((node) => texts?.get(node) === node.data) &&
    elementsThat(drawsSecret).every((box) => boxes?.has(box));
  if (texts?.size) {
    CSS.highlights.delete(HIGHLIGHT);
    for (const root of allRoots()) root.adoptedStyleSheets = root.adoptedStyleSheets.filter((each) => each !== sheet);
  }
  boxes?.forEach((animation) => animation.cancel());
  return held;
}

/** Whether a PDF or a copy of the document could hold a secret. */
export function hasSecretAnywhere() {
  return (
    secretsIn(location.href).length + secretPieces(document.documentElement).size > 0 ||
    elementsThat((element) => drawsSecret(element) || hasSecretAttribute(element)).length > 0
  );
}

/** Only for masking what the person has typed through the panel. */
export function typedPasswords() {
  return selectAll("input[type=password]").map(rawValueOf).filter(Boolean);
}
