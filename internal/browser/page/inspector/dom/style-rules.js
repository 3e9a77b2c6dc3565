// Finds out from the style sheets what an element's computed style does not tell, or tells too slowly.

import { memoized } from "../base/memo.js";

/**
 * @typedef {object} Selectors
 * @property {string[]} drawing For the elements whose ::before or ::after may hold words.
 * @property {string[]} fading For the elements whose opacity depends on where the pointer is.
 * @property {string[]} revealed For the elements that the pointer may display or move into view.
 */

const PSEUDO_ELEMENT = /::(before|after)/g;
const HOVER = /:not\(:hover\)|(?<!\\):hover/g;
const MAY_HOLD_WORDS = /"[^"]*[\p{L}\p{N}][^"]*"|attr\(|var\(/u;
const ANY_ELEMENT = ":where(*)";

/**
 * What is assumed of a sheet from another origin, which cannot be read: it draws words only on innermost elements, and
 * fades in only rows of buttons and links.
 * @type {Selectors}
 */
const UNREADABLE_SHEET = {
  drawing: [":not(:has(> *))"],
  fading: [":has(> :is(a, button)):not([role], :has(p, h1, h2, h3, li, input))"],
  revealed: [],
};

/**
 * @param {CSSRuleList} rules
 * @param {string} outer The selector of the rule around them.
 * @param {Selectors} found
 */
function gatherSelectors(rules, outer, found) {
  for (const rule of rules) {
    let selector = outer;
    if (rule instanceof CSSStyleRule) {
      selector = outer ? rule.selectorText.replaceAll("&", `:is(${outer})`) : rule.selectorText;
    }
    const declared = /** @type {Partial<CSSStyleRule>} */ (rule);
    if (selector.includes("::") && MAY_HOLD_WORDS.test(declared.style?.content ?? "")) {
      found.drawing.push(selector.replace(PSEUDO_ELEMENT, ANY_ELEMENT));
    }
    if (selector.includes(":hover") && declared.style) {
      const { opacity, display, visibility, position, left } = declared.style;
      if (opacity) found.fading.push(selector.replace(HOVER, ANY_ELEMENT));
      if (display || visibility || position || left) found.revealed.push(selector.replace(HOVER, ANY_ELEMENT));
    }
    const inner = rule instanceof CSSImportRule ? rule.styleSheet?.cssRules : declared.cssRules;
    if (inner?.length) gatherSelectors(inner, selector, found);
  }
  return found;
}

/** @type {WeakMap<CSSStyleSheet, {size: number, selectors: Selectors}>} */
const scannedSheets = new WeakMap();

/** @param {CSSStyleSheet} sheet */
function selectorsOfSheet(sheet) {
  try {
    let scanned = scannedSheets.get(sheet);
    if (scanned?.size !== sheet.cssRules.length) {
      const selectors = gatherSelectors(sheet.cssRules, "", { drawing: [], fading: [], revealed: [] });
      scanned = { size: sheet.cssRules.length, selectors };
      scannedSheets.set(sheet, scanned);
    }
    return scanned.selectors;
  } catch {
    return UNREADABLE_SHEET;
  }
}

/** Returns one selector of each kind for a root's elements. It is "" if no rule is of that kind. */
export const selectorsIn = memoized((/** @type {Document | ShadowRoot} */ root) => {
  const ofSheets = [...root.styleSheets, ...root.adoptedStyleSheets].map(selectorsOfSheet);
  /** @param {keyof Selectors} kind */
  const joined = (kind) => {
    const selectors = new Set(ofSheets.flatMap((each) => each[kind]));
    return selectors.size ? `:is(${[...selectors].join()})` : "";
  };
  return { drawing: joined("drawing"), fading: joined("fading"), revealed: joined("revealed") };
});
