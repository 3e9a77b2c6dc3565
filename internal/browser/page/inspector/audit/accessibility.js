// Runs axe-core on one document. The daemon repeats that in each frame.

import { countWork } from "../base/effort.js";
import { clearMemos } from "../base/memo.js";
import { Refusal } from "../base/refusal.js";
import { clip, escapeHandles, tidy } from "../base/strings.js";
import { allRoots, selectAll } from "../dom/roots.js";
import { culprit } from "./culprits.js";

/**
 * @typedef {{id: string, message: string, data: any}} AxeCheck
 * @typedef {{element: Element, any: AxeCheck[], all: AxeCheck[], none: AxeCheck[]}} AxeNode
 * @typedef {{id: string, impact: string, help: string, nodes: AxeNode[]}} AxeResult
 */

// axe-core first indexes the whole document, in one step that nothing can interrupt.
const MOST_AUDITED_ELEMENTS = 100_000;
const CAUSE_CHARS = 140;
// One slow rule, which is most often that of contrast, must leave time for the others.
const RULE_SHARE = 1 / 3;
/** These rules are about a whole page. The content that meets some of them may be in a frame. */
const PAGE_RULES = {
  "landmark-one-main": "main, [role=main]",
  "page-has-heading-one": "h1, [role=heading][aria-level='1']",
  bypass: "main, [role=main], h1, h2, h3",
  region: "",
  "document-title": "",
  "html-has-lang": "",
  "aria-hidden-body": "",
  "meta-viewport": "",
  "meta-viewport-large": "",
};

/** @type {any} */
let axe = null;
const axeBudget = { ends: 0, forEachRule: 0, unfinished: /** @type {Set<string>} */ (new Set()) };

export function hasAxe() {
  return axe !== null;
}

/**
 * Makes a rule stop when its time is up. axe-core has no way to do that, and holds the page's thread while it runs.
 * @param {any} rule
 */
function limitRule(rule) {
  const [gather, matches] = [rule.gatherAndMatchNodes, rule.matches];
  let ends = 0;
  const hasTime = () => {
    countWork();
    if (performance.now() > ends) axeBudget.unfinished.add(rule.id);
    return performance.now() <= ends;
  };
  const allow = (/** @type {number} */ ms) => (ends = Math.min(axeBudget.ends, performance.now() + ms));
  rule.matches = (/** @type {unknown[]} */ ...given) => hasTime() && matches.apply(rule, given);
  rule.gatherAndMatchNodes = (/** @type {unknown[]} */ ...given) => {
    allow(axeBudget.forEachRule / 2);
    /** @type {unknown[]} */
    const nodes = hasTime() ? gather.apply(rule, given) : [];
    allow(axeBudget.forEachRule / 2);
    return { forEach: (/** @type {Function} */ check) => nodes.every((node) => hasTime() && (check(node), true)) };
  };
}

/** @param {(setTimeout: Function) => void} script */
export function loadAxe(script) {
  // A frame that is sandboxed without scripts runs no timers.
  script((/** @type {() => void} */ work, ms = 0) => (ms ? setTimeout(work, ms) : void Promise.resolve().then(work)));
  axe = /** @type {any} */ (window).axe;
  // Otherwise the page could give axe-core commands through postMessage.
  axe.configure({ allowedOrigins: [], noHtml: true });
  axe._audit.rules.forEach(limitRule);
}

/** @param {AxeCheck} check */
function explainCheck({ id, message, data }) {
  if (id !== "color-contrast" || !data?.fgColor) return message;
  return `${data.fgColor} on ${data.bgColor} is ${data.contrastRatio}:1, and needs ${data.expectedContrastRatio}`;
}

/**
 * The checks in `any` are different ways to meet the rule, of which the first is the usual one.
 * @param {AxeNode} node
 * @param {string} rule
 */
function causeOfViolation({ any, all, none }, rule) {
  // The rule's own words already say this.
  if (rule === "region") return "";
  if (rule === "label" || rule === "select-name") return "It has no <label>, aria-label or aria-labelledby";
  const checks = [...none, ...all, ...any.slice(0, 1)];
  return escapeHandles(clip(tidy(checks.map(explainCheck).join("; ")), CAUSE_CHARS));
}

/** Lets axe-core into closed shadow roots. The page's own world does not see the property. */
function exposeClosedRoots() {
  for (const root of allRoots()) {
    if (root instanceof ShadowRoot && !root.host.shadowRoot) {
      Object.defineProperty(root.host, "shadowRoot", { value: root });
    }
  }
}

/** @param {Go.AccessibilityRequest} request @param {Element[]} scopes @returns {Promise<Go.Accessibility>} */
export async function checkAccessibility({ limit, elements }, scopes) {
  if (location.protocol === "chrome-error:") {
    return { violations: [], undecided: {}, unfinished: [], satisfies: [], isErrorPage: true };
  }
  const size = allRoots().reduce((sum, root) => sum + root.querySelectorAll("*").length, 0);
  if (size > MOST_AUDITED_ELEMENTS) {
    const message = `the document has ${size} elements, and the limit for this audit is ${MOST_AUDITED_ELEMENTS}`;
    throw new Refusal("LIMIT_EXCEEDED", message);
  }
  exposeClosedRoots();
  Object.assign(axeBudget, { ends: performance.now() + limit, forEachRule: limit * RULE_SHARE, unfinished: new Set() });
  const pageRules = self === top ? [] : Object.entries(PAGE_RULES);
  const skipped = ["frame-tested", ...pageRules.map(([rule]) => rule)];
  /** @type {{violations: AxeResult[], incomplete: AxeResult[]}} */
  const { violations, incomplete } = await axe.run(scopes[0] === document.documentElement ? document : scopes, {
    rules: Object.fromEntries(skipped.map((rule) => [rule, { enabled: false }])),
    resultTypes: ["violations", "incomplete"],
    elementRef: true,
    selectors: false,
    iframes: false,
    // Preloading would send requests in the page's name.
    preload: false,
  });
  clearMemos();
  return {
    violations: violations.map(({ id, impact, help, nodes }) => ({
      rule: id,
      impact,
      help,
      count: nodes.length,
      elements: nodes.slice(0, elements).map((node) => culprit(node.element, causeOfViolation(node, id))),
    })),
    undecided: Object.fromEntries(incomplete.map(({ id, nodes }) => [id, nodes.length])),
    unfinished: [...axeBudget.unfinished],
    satisfies: pageRules.filter(([, selector]) => selector && selectAll(selector).length).map(([rule]) => rule),
    isErrorPage: false,
  };
}
