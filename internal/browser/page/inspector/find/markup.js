// Describes an element as plain HTML and ARIA have it, so that an exported test can find it without qz.

import { nameOf, surfaceOf } from "../aria/controls.js";
import { gridRowOf } from "../aria/grids.js";
import { accessibleName } from "../aria/names.js";
import { ariaRoleOf, isDialog, isField } from "../aria/roles.js";
import { rowOf, textsIn } from "../aria/rows.js";
import { isEditable, isReadOnly, valueOf } from "../aria/values.js";
import { masked } from "../base/masking.js";
import { tidy, withoutLabelMarks } from "../base/strings.js";
import { closest, parentOf, styleOf } from "../dom/flat-tree.js";
import { contentTextOf } from "../dom/secret-text.js";
import { elementFor } from "./refs.js";

const MARKUP_TEXT_CHARS = 200;
const MARKUP_CELLS = 8;
const MARKUP_CAPTION_DEPTH = 3;
/** The attributes that may identify an element, the most lasting first. */
const IDENTIFYING_ATTRIBUTES = ["data-testid", "id", "name", "aria-label", "placeholder", "title", "href", "type"];
/** Matches an id or a class that a build or a framework has probably made up. */
const GENERATED_NAME = /\d|^(css|sc)-|[:«]/;

/**
 * Returns the role that the element has without qz's additions.
 * @param {Element} element
 */
function standardRoleOf(element) {
  const role = ariaRoleOf(element);
  if (element.getAttribute("role")?.split(" ").includes(role)) return role;
  const isAdded = element.matches("summary, a:not([href]), [contenteditable]") || role === "menuitem";
  return isAdded ? "" : role;
}

/** @param {Element} element */
function kindSelectorOf(element) {
  const name = [...element.classList].find((each) => !GENERATED_NAME.test(each) && !/active|selected|hover/.test(each));
  return CSS.escape(element.localName) + (name ? `.${CSS.escape(name)}` : "");
}

/**
 * Returns a short selector that finds only this element in a scope, or "".
 * @param {Element} element
 * @param {ParentNode} scope
 */
function shortSelectorOf(element, scope) {
  const tag = CSS.escape(element.localName);
  const byAttribute = IDENTIFYING_ATTRIBUTES.flatMap((name) => {
    const value = element.getAttribute(name) ?? "";
    if (!/^[^"'\\\p{Cc}]{1,60}$/u.test(value) || masked(value) !== value) return [];
    if (name === "id") return GENERATED_NAME.test(value) ? [] : [`#${CSS.escape(value)}`];
    // An address may hold a password or a token.
    return name === "href" && /[@?]/.test(value) ? [] : [`${tag}[${name}='${value}']`];
  });
  const iconClasses = [...(element.firstElementChild?.classList ?? [])].filter((name) => !GENERATED_NAME.test(name));
  const byIcon = iconClasses.slice(-2).map((name) => `${tag}:has(> .${CSS.escape(name)})`);
  const candidates = [...byAttribute, kindSelectorOf(element), ...byIcon.reverse()];
  return candidates.find((css) => scope.querySelectorAll(css).length === 1) ?? "";
}

/**
 * Returns a selector that leads to the element from the nearest lasting id.
 * @param {Element} element
 */
export function pathSelectorOf(element) {
  const steps = [];
  for (let inner = /** @type {Element | null} */ (element); inner; inner = inner.parentElement) {
    const id = inner.getAttribute("id");
    if (id && !/\d/.test(id)) return [`#${CSS.escape(id)}`, ...steps].join(" > ");
    const own = CSS.escape(inner.localName) + (inner.classList[0] ? `.${CSS.escape(inner.classList[0])}` : "");
    const alike = [...(inner.parentElement?.querySelectorAll(`:scope > ${own}`) ?? [])];
    steps.unshift(alike.length > 1 ? `${own}:nth-child(${alike.indexOf(inner) + 1} of ${own})` : own);
  }
  return steps.join(" > ");
}

/** @param {Element} element */
function ownSelectorOf(element) {
  const root = /** @type {Document | ShadowRoot} */ (element.getRootNode());
  const short = shortSelectorOf(element, root);
  if (short) return masked(short);
  const steps = pathSelectorOf(element).split(" > ");
  const ends = [2, 3, 4].map((count) => steps.slice(-count).join(" > "));
  return masked(ends.find((css) => root.querySelectorAll(css).length === 1) ?? steps.join(" > "));
}

/**
 * Finds the text from which qz has guessed a field's name, if it is beside the field or beside a box around the field.
 * @param {Element} field
 * @returns {Go.Caption | undefined}
 */
function captionMarkupOf(field) {
  const name = nameOf(field);
  let inner = field;
  for (let level = 0; name && level < MARKUP_CAPTION_DEPTH && inner.parentElement; level++) {
    const text = inner.previousElementSibling ? shortTextOf(inner.previousElementSibling) : "";
    const css = withoutLabelMarks(text) === name ? shortSelectorOf(field, inner.parentElement) : "";
    if (css) return { text, css: masked(css) };
    inner = inner.parentElement;
  }
}

/** @param {Go.Target} request */
export function frameSelector({ ref }) {
  return ownSelectorOf(elementFor(ref));
}

/** @param {Element} element */
function shortTextOf(element) {
  if (element.childElementCount > 20) return "";
  const text = contentTextOf(element);
  const tidied = text.length > 10 * MARKUP_TEXT_CHARS ? "" : tidy(text);
  return tidied.length > MARKUP_TEXT_CHARS ? "" : tidied;
}

/**
 * @param {Element} row
 * @param {Element} element
 * @returns {Go.Container}
 */
function rowMarkupOf(row, element) {
  const role = standardRoleOf(row);
  const css = masked(kindSelectorOf(row));
  const cells = textsIn(row)
    .slice(0, MARKUP_CELLS)
    .filter(({ text, holder, own }) => own && holder !== row && text === shortTextOf(holder));
  return {
    ...(/^(row|listitem|article)$/.test(role) ? { role } : { css }),
    isSelf: row === element,
    nested: Boolean(row.parentElement?.closest(role && !row.hasAttribute("role") ? row.localName : css)),
    cells: cells.map(({ text }) => text),
  };
}

/** @param {Element} element @returns {Go.Container | undefined} */
function dialogMarkupOf(element) {
  const dialog = closest(parentOf(element), isDialog);
  if (dialog) return { role: standardRoleOf(dialog) };
  return element.parentElement?.closest(".modal") ? { css: ".modal" } : undefined;
}

/** @param {Element} element @returns {Go.DurableMarkup} */
export function markupOf(element) {
  const role = standardRoleOf(element);
  const name = role ? accessibleName(element) : "";
  const text = isField(element) || isEditable(element) ? "" : shortTextOf(element);
  const found = rowOf(element);
  // A row of a CSS grid has no element.
  const row = found && !gridRowOf(found) ? found : null;
  const needsSelector = !name && !text;
  const isUnseen = element instanceof HTMLInputElement && styleOf(element).opacity === "0";
  return {
    role,
    name,
    text,
    testId: tidy(element.getAttribute("data-testid")),
    kind: masked(kindSelectorOf(element)),
    css: needsSelector ? ownSelectorOf(element) : "",
    cssInRow: needsSelector && row ? masked(shortSelectorOf(element, row)) : "",
    caption: needsSelector ? captionMarkupOf(element) : undefined,
    hidden: !element.checkVisibility({ visibilityProperty: true }) || element.closest("[aria-hidden=true]") !== null,
    covered: surfaceOf(element) !== element || isUnseen,
    typable: isEditable(element) && !isReadOnly(element),
    hasValue: isEditable(element) && valueOf(element) !== "",
    row: row ? rowMarkupOf(row, element) : undefined,
    dialog: dialogMarkupOf(element),
  };
}
