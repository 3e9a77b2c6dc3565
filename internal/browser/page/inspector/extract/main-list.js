// Finds the main list of a page that has no table: the large group of alike items that is not navigation.

import { isField } from "../aria/roles.js";
import { boxOf, childElementsOf, descend, holdsAny, styleOf } from "../dom/flat-tree.js";
import { selectAll } from "../dom/roots.js";
import { hidesSubtree, isOutOfReach, isVisible, textOf } from "../dom/visibility.js";
import { TABLES } from "../read/tables.js";
import { partKeysOf } from "./parts.js";

const PAGE_FURNITURE = `nav, aside, header:not(main *), footer, select, svg, pre, [contenteditable=true],
  [role=navigation], [role=banner], [role=contentinfo], [role=complementary], [role=menu], [role=menubar],
  [role=tablist], [role=toolbar]`;
const NEVER_ITEMS = "p:not([class]), h1, h2, h3, h4, h5, h6, br, hr, label, button, dt, dd, script, style";
const SAMPLED_ITEMS = 12;
const SELECTOR_STEPS = 4;
const RECORD_CHARS = 400;
const RICH_ITEM_PARTS = 4;

/**
 * Returns the items that a main list's selector finds.
 * @param {string} css
 */
export function mainItems(css) {
  return selectAll(css).filter((item) => !item.closest(PAGE_FURNITURE));
}

/**
 * Returns the classes that are likely to be the same on the list's other pages.
 * @param {Element} element
 */
function lastingClasses(element) {
  return [...element.classList].filter((name) => /^[a-z_][\w-]*$/i.test(name) && !/-\d{2,}$/.test(name));
}

/** @param {Element} list */
function pathTo(list) {
  const steps = [];
  for (let outer = /** @type {Element | null} */ (list); outer; outer = outer.parentElement) {
    const id = outer.getAttribute("id");
    if (id && !/\d/.test(id)) return [`#${CSS.escape(id)}`, ...steps].join(" > ");
    steps.unshift([CSS.escape(outer.localName), ...lastingClasses(outer).slice(0, 1)].join("."));
    if (steps.length === SELECTOR_STEPS - 1 || outer === document.body) break;
  }
  return steps.join(" > ");
}

/**
 * Returns a selector for each kind of child that an element has several of.
 * @param {Element} list
 */
function repeatedKindsIn(list) {
  const children = childElementsOf(list).filter((child) => !child.matches(NEVER_ITEMS));
  return [...Map.groupBy(children, (child) => child.localName)].flatMap(([tag, alike]) => {
    if (alike.length < 2) return [];
    const counts = Map.groupBy(alike.flatMap(lastingClasses), (name) => name);
    const [name, { length: count }] = [...counts].sort(([, a], [, b]) => b.length - a.length)[0] ?? ["", []];
    // Classes such as "odd" and "even" do not tell kinds apart.
    const kind = CSS.escape(tag) + (count > alike.length * 0.6 ? `.${name}` : "");
    return [alike[0].parentElement === list ? `${pathTo(list)} > ${kind}` : kind];
  });
}

/**
 * Returns how much an item shows, by both its area and its text. Text beyond that of a usual record does not count.
 * @param {Element} item
 */
function sizeOfItem(item) {
  return Math.sqrt(boxOf(item).width * boxOf(item).height * Math.min(textOf(item).length, RECORD_CHARS));
}

/**
 * Scores a group of items. A list of records is large, and has many items that each have the same several parts.
 * @param {Element[]} all
 */
function scoreOfItems(all) {
  const sample = all.slice(0, SAMPLED_ITEMS).filter((item) => isVisible(item) && textOf(item));
  if (sample.length < 2 || sample.some((item) => styleOf(item).display === "inline" && !item.firstElementChild))
    return 0;
  const keys = sample.map(partKeysOf);
  const counts = [...Map.groupBy(keys.flat(), (key) => key).values()].map(({ length }) => length);
  const shared = counts.filter((count) => count > sample.length / 2);
  const likeness = shared.reduce((sum, count) => sum + count, 0) / Math.max(keys.flat().length, 1);
  const isOneLine = sample.every((item) => Math.abs(boxOf(item).top - boxOf(sample[0]).top) < 4);
  const isForm = sample.every((item) => holdsAny(item, isField));
  const isThin = shared.length < 2 && (isOneLine || isForm || (sample.length < 3 && !sample[0].matches("li, article")));
  if (isThin || likeness < 0.4 || new Set(sample.map(textOf)).size < 2) return 0;
  const count = (all.length * sample.length) / Math.min(all.length, SAMPLED_ITEMS);
  const size = (sample.reduce((sum, item) => sum + sizeOfItem(item), 0) / sample.length) * count;
  const weight = (sample[0].closest("main, [role=main]") ? 2 : 1) * (isOutOfReach(sample[0]) ? 0.1 : 1);
  return size * Math.sqrt(count) * Math.min(shared.length, RICH_ITEM_PARTS) * likeness ** 2 * weight;
}

/** @returns {Go.MainList} */
export function mainList() {
  // A table that is still empty, or a page that is still loading, is about to show what is wanted.
  if (selectAll(`${TABLES}, [aria-busy=true]`).some(isVisible)) return { css: "", score: 0 };
  /** @type {Set<string>} */
  const selectors = new Set();
  descend(document.body ?? document.documentElement, (element) => {
    if (element.matches(PAGE_FURNITURE) || hidesSubtree(element)) return false;
    for (const css of repeatedKindsIn(element)) selectors.add(css);
    return true;
  });
  const scored = [...selectors].map((css) => ({ css, score: scoreOfItems(mainItems(css)) }));
  return scored.reduce((best, each) => (each.score > best.score ? each : best), { css: "", score: 0 });
}
