// Reads the text that style sheets draw with ::before and ::after, which is in no text node.

import { memoized } from "../base/memo.js";
import { printable } from "../base/strings.js";
import { styleOf } from "./flat-tree.js";
import { allRoots } from "./roots.js";

/** @typedef {"::before" | "::after"} Pseudo */

const PSEUDO_SELECTOR = /::(before|after)/g;
const MAY_HOLD_WORDS = /"[^"]*[\p{L}\p{N}][^"]*"|attr\(|var\(/u;
const ICON_FONT = /^[^,]*(icon|symbol|awesome|glyph|fontello|icomoon)/i;

/**
 * Returns the text in a computed `content`: what is drawn, and what a screen reader says in its place, if that is given.
 * @param {string} content
 */
export function textsInContent(content) {
  const [drawn, spoken] = content
    .replace(/(url|counters)\((?:"(?:[^"\\]|\\.)*"|[^")])*\)/g, "")
    .split(/ \/ (?=")/)
    .map((part) => [...part.matchAll(/"((?:[^"\\]|\\.)*)"/g)].map(([, text]) => withoutEscapes(text)).join(""));
  return { drawn, spoken: /** @type {string | undefined} */ (spoken) };
}

/** @param {string} text */
function withoutEscapes(text) {
  return text.replace(/\\(?:([\da-f]{1,6}) ?|(.))/g, (_, hex, sign) => sign ?? String.fromCodePoint(parseInt(hex, 16)));
}

/** @param {CSSStyleDeclaration} style A pseudo-element's. */
export function isPseudoRendered(style) {
  return style.display !== "none" && style.visibility === "visible";
}

/**
 * Adds the selectors of the elements on which some rules may draw words.
 * @param {CSSRuleList} rules
 * @param {string} outer The selector of the rule around them.
 * @param {string[]} selectors
 */
function gatherDrawingSelectors(rules, outer, selectors) {
  for (const rule of rules) {
    let selector = outer;
    if (rule instanceof CSSStyleRule) {
      selector = outer ? rule.selectorText.replaceAll("&", `:is(${outer})`) : rule.selectorText;
      if (/::(before|after)/.test(selector) && MAY_HOLD_WORDS.test(rule.style.content)) {
        selectors.push(selector.replace(PSEUDO_SELECTOR, ":where(*)"));
      }
    }
    const holder = rule instanceof CSSImportRule ? rule.styleSheet : rule;
    const inner = /** @type {Partial<CSSGroupingRule> | null} */ (holder)?.cssRules;
    if (inner?.length) gatherDrawingSelectors(inner, selector, selectors);
  }
  return selectors;
}

/** @type {WeakMap<CSSStyleSheet, {size: number, selectors: string[]}>} */
const scannedSheets = new WeakMap();

/** @param {CSSStyleSheet} sheet */
function drawingSelectorsOf(sheet) {
  try {
    let scanned = scannedSheets.get(sheet);
    if (scanned?.size !== sheet.cssRules.length) {
      scanned = { size: sheet.cssRules.length, selectors: gatherDrawingSelectors(sheet.cssRules, "", []) };
      scannedSheets.set(sheet, scanned);
    }
    return scanned.selectors;
  } catch {
    // A sheet from another origin cannot be read. Words are nearly always drawn on innermost elements.
    return [":not(:has(> *))"];
  }
}

/** Returns a selector for the elements of a root that may draw words. Asking every element would be slow. */
const drawingSelectorIn = memoized((/** @type {Document | ShadowRoot} */ root) => {
  const selectors = new Set([...root.styleSheets, ...root.adoptedStyleSheets].flatMap(drawingSelectorsOf));
  return selectors.size ? `:is(${[...selectors].join()})` : "";
});

const mayDrawWords = memoized((/** @type {(Document | ShadowRoot)[]} */ roots) => {
  const inRoot = (/** @type {Document | ShadowRoot} */ root) => {
    const selector = drawingSelectorIn(root);
    if (!selector) return [];
    const host = root instanceof ShadowRoot && selector.includes(":host") ? [root.host] : [];
    return [...host, ...root.querySelectorAll(selector)];
  };
  return new Set(roots.flatMap(inRoot));
});

/**
 * Returns the visible text of a pseudo-element if it has words or numbers, and else "".
 * @param {Element} element
 * @param {Pseudo} pseudo
 */
export function drawnText(element, pseudo) {
  if (!mayDrawWords(allRoots()).has(element)) return "";
  const style = getComputedStyle(element, pseudo);
  const { content } = style;
  if (!content.includes('"')) return "";
  const { drawn } = textsInContent(content);
  if (!/[\p{L}\p{N}]/u.test(drawn) || !isPseudoRendered(style) || ICON_FONT.test(style.fontFamily)) return "";
  const isCollapsed = style.overflow !== "visible" && (parseFloat(style.height) <= 1 || parseFloat(style.width) <= 1);
  const isFaded = style.opacity === "0" || styleOf(element).opacity === "0";
  if (isCollapsed || isFaded || style.fontSize === "0px" || style.transform.startsWith("matrix(0, 0,")) return "";
  return printable(style.display === "inline" ? drawn : ` ${drawn} `);
}

/** Returns the elements whose ::before or ::after draws words. */
export function elementsThatDraw() {
  return [...mayDrawWords(allRoots())].filter((each) => drawnText(each, "::before") || drawnText(each, "::after"));
}
