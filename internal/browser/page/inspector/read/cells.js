// Reads the values of an item's cells and fields, for extraction.

import { iconText } from "../aria/controls.js";
import { isField } from "../aria/roles.js";
import { checkedState, isTextControl, valueOf } from "../aria/values.js";
import { Refusal } from "../base/refusal.js";
import { printable, tidy } from "../base/strings.js";
import { withoutOwnPassword } from "../base/urls.js";
import { descend, shadowOf } from "../dom/flat-tree.js";
import { allRoots } from "../dom/roots.js";
import { contentTextOf } from "../dom/secret-text.js";
import { hidesSubtree, isVisible, textOf } from "../dom/visibility.js";
import { textBesideActions } from "./row-actions.js";

/**
 * @typedef {[column: string, value: string | null]} Cell
 * @typedef {{column: string, css: string, attribute: string}} Field
 */

const URL_ATTRIBUTE = /^(data-)?(href|src)$|^(action|poster|cite)$/;

/**
 * Returns an element's text. If it has none, the result comes from the fields, images or icon in it.
 * It leaves out the row's actions, unless they are all that the element shows.
 * @param {Element} element
 * @param {Element} row
 */
export function contentOf(element, row) {
  if (isField(element)) return valueOf(element);
  if (textOf(element)) return textBesideActions(element, row) || textOf(element);
  /** @type {string[]} */
  const shown = [];
  descend(element, (inner) => {
    if (hidesSubtree(inner)) return false;
    const own = checkedState(inner) || (isField(inner) ? valueOf(inner) : tidy(inner.getAttribute("alt")));
    if (own) shown.push(own);
    return !own;
  });
  return shown.join(" ") || iconText(element).slice(1, -1);
}

/** @param {Element} element @param {string} name */
export function attributeOf(element, name) {
  if (name === "value" && (isTextControl(element) || element instanceof HTMLSelectElement)) return valueOf(element);
  let value = element.getAttribute(name);
  // A lazily loaded image has a placeholder in `src` until it loads.
  if (name === "src" && (!value || value.startsWith("data:"))) value = element.getAttribute("data-src") ?? value;
  if (value === null) return null;
  const address = value && URL_ATTRIBUTE.test(name) && URL.parse(value, element.baseURI)?.href;
  return printable(address ? withoutOwnPassword(address) : value);
}

/** @param {[string, string][]} given @returns {Field[]} */
export function parseFields(given) {
  return given.map(([column, wanted]) => {
    const [, before, attribute = ""] = /^(?:css:)?(.*?)(?:@([\w:-]+))?$/s.exec(wanted.trim()) ?? [];
    const css = before
      .trim()
      .replace(/^(\.|:scope|&)$/, "")
      .replace(/^>/, ":scope >");
    try {
      if (css) document.createDocumentFragment().querySelector(css);
    } catch {
      throw new Refusal(
        "INVALID_ARGUMENTS",
        `field ${JSON.stringify(column)} must be CSS or CSS@attribute, not ${JSON.stringify(wanted)}`,
      );
    }
    return { column, css, attribute };
  });
}

/** @param {Element} item @param {string} css */
export function partsOf(item, css) {
  if (!css) return [item];
  const parts = [...item.querySelectorAll(css)];
  if (allRoots().length > 1) {
    descend(item, (inner) => {
      parts.push(...(shadowOf(inner)?.querySelectorAll(css) ?? []));
      return true;
    });
  }
  return parts.length || !item.matches(css) ? parts : [item];
}

/** @param {Element} item @param {Field} field */
function valueIn(item, { css, attribute }) {
  const parts = partsOf(item, css);
  const visible = parts.find(isVisible);
  if (attribute) return parts.length ? attributeOf(visible ?? parts[0], attribute) : null;
  if (visible) return contentOf(visible, item);
  // Text for screen readers is often the plainest form of a price, so it is used. Text that CSS hides with display,
  // visibility or opacity is not data.
  const screenReaderPart = parts.find(
    (part) => !isField(part) && part.checkVisibility({ visibilityProperty: true, opacityProperty: true }),
  );
  return screenReaderPart ? tidy(contentTextOf(screenReaderPart)) : null;
}

/**
 * Returns an item's cells. If no fields are given, the cells are the item's text and its link.
 * @param {Element} item
 * @param {Field[]} fields
 * @returns {Cell[]}
 */
export function cellsOfItem(item, fields) {
  if (fields.length) return fields.map((field) => [field.column, valueIn(item, field)]);
  const link = valueIn(item, { column: "link", css: "a[href]", attribute: "href" });
  return [["text", contentOf(item, item)], ...(link ? [/** @type {Cell} */ (["link", link])] : [])];
}
