// Suggests elements for a query that matched nothing.

import { isControl, nameOf, surfaceOf } from "../aria/controls.js";
import { roleOf } from "../aria/roles.js";
import { ownTexts, rowOf } from "../aria/rows.js";
import { similarity } from "../base/strings.js";
import { descend } from "../dom/flat-tree.js";
import { textOf } from "../dom/visibility.js";
import { describeBriefly } from "./describe.js";

const NEAREST = 5;
const NEAREST_POOL = 1500;

/**
 * Returns the elements that come closest to a query that matched nothing.
 * @param {Go.Query} query
 * @param {Element[]} scopes
 */
export function nearest(query, scopes) {
  const wanted = query.name || query.text || query.pattern || query.css || "";
  const isText = (/** @type {Element} */ element) => Boolean(query.text) && !element.firstElementChild;
  // The pointer brings out such a control, so it is worth naming to a caller who had only its role wrong.
  const isHiddenRowAction = (/** @type {Element} */ element) =>
    Boolean(query.row && query.name) && rowOf(element) !== null && nameOf(element) === query.name;
  /** @type {{element: Element, score: number}[]} */
  const scored = [];
  for (const scope of scopes) {
    descend(scope, (element) => {
      if (scored.length >= NEAREST_POOL) return false;
      const fitsRole = Boolean(query.role) && roleOf(element) === query.role;
      if (!fitsRole && !isControl(element) && !isText(element)) return true;
      if (!surfaceOf(element) && !isHiddenRowAction(element)) return true;
      const label = nameOf(element) || textOf(element);
      if (!label && !isControl(element)) return true;
      const row = query.row ? rowOf(element) : null;
      const rowScore = row ? Math.max(0, ...ownTexts(row).map((text) => similarity(query.row ?? "", text))) : 0;
      scored.push({ element, score: (wanted ? similarity(wanted, label) : 0) + rowScore + (fitsRole ? 0.2 : 0) });
      return true;
    });
  }
  return scored
    .sort((a, b) => b.score - a.score)
    .slice(0, NEAREST)
    .map(({ element, score }) => ({ score, line: describeBriefly(element).line }));
}
