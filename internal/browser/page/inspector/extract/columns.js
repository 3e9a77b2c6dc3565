// Turns the parts of a list's items into named columns.

import { nameOf } from "../aria/controls.js";
import { isField, setOf } from "../aria/roles.js";
import { tidy } from "../base/strings.js";
import { closest, parentOf, styleOf } from "../dom/flat-tree.js";
import { dataOf } from "../dom/secret-text.js";
import { isVisible, textOf } from "../dom/visibility.js";
import { attributeOf } from "../read/cells.js";
import { partsOfItem, splittingFor } from "./parts.js";

/** @typedef {import("./parts.js").Part} Part */

const LEARNED_ITEMS = 40;
const LINK_KEY = "link";
const NAMING_ATTRIBUTES = ["itemprop", "data-label", "data-field"];
/** Matches the classes that say how something looks, and not what it is. */
const LOOKS_CLASS =
  /[\d:]|^(tw|d|text|font|bg|border|flex|items|justify|self|whitespace|overflow|rounded|is|has|js|css|sc)(-|$)/i;
const LOOKS_WORDS = setOf(`item items list row col cell box block inline body content inner main meta wrap wrapper
  container root left right top bottom center leading trailing small mini tiny large basic bold light dark muted
  primary secondary grey gray red green blue link value truncate ellipsis hidden nowrap underline card
  grid typography`);
const PRICE_TEXT = /^\p{Sc}\s?[\d.,\s]+$|^[\d.,\s]+\p{Sc}$/u;

/** @param {Element} element */
function isCaption(element) {
  return element.localName === "dt" || /^[^\d]{1,30}:$/.test(textOf(element));
}

/**
 * Returns the few words that introduce a value, as in "Price:" or "opened", or "".
 * @param {Element} element
 */
function wordsIntroducing(element) {
  let node = element.previousSibling;
  while (node && !tidy(node.textContent)) node = node.previousSibling;
  const text = node instanceof Text ? dataOf(node) : node instanceof Element && isCaption(node) ? textOf(node) : "";
  const words = text.toLowerCase().match(/\p{L}+/gu) ?? [];
  if (words.at(-1) === "by") return "author";
  return words.length <= 3 ? words.join(" ") : "";
}

/** @param {Element} element */
function wordFromClasses(element) {
  const words = [...element.classList]
    .filter((name) => !LOOKS_CLASS.test(name))
    .flatMap(
      (name) =>
        name
          .toLowerCase()
          .match(/[a-z]+/g)
          ?.findLast((word) => !LOOKS_WORDS.has(word)) ?? [],
    );
  return words.find((word) => word.length > 2) ?? "";
}

/** @param {Part} part @param {Element} item @param {boolean} isTitle */
function nameOfPart({ element, value }, item, isTitle) {
  // The boxes that show nothing but the part may say what it is.
  const boxes = [element];
  for (let outer = parentOf(element); outer && outer !== item; outer = parentOf(outer)) {
    const isWrapper = textOf(outer) === textOf(element) || outer.matches("ul, ol");
    if (!isWrapper) break;
    boxes.push(outer);
  }
  const fromBoxes = (/** @type {(box: Element) => string | null | undefined} */ read) => boxes.map(read).find(Boolean);
  const declared = fromBoxes((box) => NAMING_ATTRIBUTES.map((name) => tidy(box.getAttribute(name))).find(Boolean));
  const [caption, word] = [fromBoxes(wordsIntroducing), fromBoxes(wordFromClasses)];
  if (declared || caption) return declared || caption;
  if (isTitle) return word === "name" ? word : "title";
  if (element.localName === "img") return "image";
  if (element.hasAttribute("datetime")) return "date";
  if (isField(element)) return nameOf(element) || "value";
  return word || (PRICE_TEXT.test(value) ? "price" : /^#?[\d.,]+$/.test(value) ? "number" : "text");
}

/**
 * Returns the key of the most prominent text that tells the items apart.
 * @param {Part[][]} rows
 */
function titleKeyOf(rows) {
  const candidates = [...Map.groupBy(rows.flat(), ({ key }) => key).values()].filter(
    (parts) =>
      new Set(parts.map(({ value }) => value)).size > rows.length / 2 &&
      parts.some(({ element, value }) => /\p{L}/u.test(value) && !element.matches("img, [datetime]")),
  );
  const prominenceOf = (/** @type {Part[]} */ [{ element }]) =>
    parseFloat(styleOf(element).fontSize) + Number(styleOf(element).fontWeight) / 100 + (element.closest("a") ? 1 : 0);
  return candidates.sort((a, b) => prominenceOf(b) - prominenceOf(a))[0]?.[0].key ?? "";
}

/**
 * Returns an item's parts without captions, and with its link after its title.
 * @param {Element} item
 * @param {Go.ListShape} shape
 * @returns {Part[]}
 */
function valuesOfItem(item, shape) {
  const parts = partsOfItem(item, shape).filter(({ element }) => !isCaption(element));
  const at = parts.findIndex(({ key }) => key === shape.titleKey);
  const title = parts[at]?.element ?? item;
  const link = closest(title, (outer) => outer.matches("a[href]")) ?? title.querySelector("a[href]");
  const value = link && attributeOf(link, "href");
  return value ? parts.toSpliced(at < 0 ? parts.length : at + 1, 0, { key: LINK_KEY, element: link, value }) : parts;
}

/**
 * Returns the shape of a list. It keeps all that earlier reads found, and adds a column for each new part.
 * @param {Element[]} all
 * @param {Go.ListShape | null | undefined} known
 * @returns {Go.ListShape | null}
 */
export function shapeOfList(all, known) {
  const items = all.filter(isVisible);
  const shape = known ?? newShape(items.slice(0, LEARNED_ITEMS));
  if (!shape) return null;
  const { columns } = shape;
  for (const item of items) {
    for (const part of valuesOfItem(item, shape)) {
      if (columns.some(({ key }) => key === part.key)) continue;
      const wanted = part.key === LINK_KEY ? "link" : (nameOfPart(part, item, part.key === shape.titleKey) ?? "");
      let name = wanted.slice(0, 60).toWellFormed();
      for (let copies = 2; columns.some((other) => other.name === name); copies++) name = `${wanted} ${copies}`;
      columns.push({ key: part.key, name });
    }
  }
  return shape;
}

/** @param {Element[]} items @returns {Go.ListShape | null} */
function newShape(items) {
  if (!items.length) return null;
  const splitting = splittingFor(items);
  return { ...splitting, titleKey: titleKeyOf(items.map((item) => partsOfItem(item, splitting))), columns: [] };
}

/**
 * @param {Element} item
 * @param {Go.ListShape} shape
 * @returns {import("../read/cells.js").Cell[]}
 */
export function cellsByShape(item, shape) {
  const byKey = Map.groupBy(valuesOfItem(item, shape), ({ key }) => key);
  const joinedValue = (/** @type {Part[] | undefined} */ parts) => parts?.map(({ value }) => value).join(", ") ?? null;
  return shape.columns.map(({ key, name }) => [name, joinedValue(byKey.get(key))]);
}
