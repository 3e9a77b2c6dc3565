// Finds where the pointer must be for a control to show, such as a row's buttons.

import { isControl, surfaceOf } from "../aria/controls.js";
import { rowOf } from "../aria/rows.js";
import { clearMemos } from "../base/memo.js";
import { boxOf, closest, elementAt, holds, parentOf } from "../dom/flat-tree.js";
import { isVisible } from "../dom/visibility.js";
import { bestMatches } from "../find/query.js";
import { elementFor } from "../find/refs.js";
import { spotsOn } from "./aim.js";

/**
 * Returns the boxes around a control that may bring it out under the pointer, from the inside outwards.
 * @param {Element} control
 */
function holdersOf(control) {
  const row = rowOf(control);
  const holders = [];
  for (let outer = parentOf(control); outer && outer !== document.body; outer = parentOf(outer)) {
    const { width, height } = boxOf(outer);
    if (outer !== row && width * height > (innerWidth * innerHeight) / 2) break;
    if (isVisible(outer)) holders.push(outer);
    if (outer === row && holders.length) break;
  }
  return holders;
}

/**
 * A hidden element may have another name than when it shows, such as its title. So where to hover is decided loosely.
 * @param {Go.Query} query
 * @param {Element[]} scopes
 */
function hiddenMatches(query, scopes) {
  const { hidden } = bestMatches(query, scopes, "");
  return hidden.length || !query.exact ? hidden : bestMatches({ ...query, exact: false }, scopes, "").hidden;
}

/**
 * Returns the boxes that may bring out a query's match. If the page adds the match only on hover, that is the row or
 * the scope that the query names.
 * @param {Go.Query} query
 * @param {Element[]} scopes
 */
function boxesToHover(query, scopes) {
  if (query.ref !== undefined) return holdersOf(elementFor(query.ref));
  const named = query.row ? bestMatches({ row: query.row }, scopes, "").matches : [];
  const rows = new Set(named.flatMap(({ element }) => rowOf(element) ?? []));
  const hidden = hiddenMatches(query, scopes)
    .map(({ element }) => closest(element, isControl) ?? element)
    .filter((element) => !rows.size || rows.has(rowOf(element) ?? element));
  if (new Set(hidden.map((element) => rowOf(element) ?? element)).size === 1) return holdersOf(hidden[0]);
  if (rows.size === 1) return [...rows].filter(surfaceOf);
  return scopes.length === 1 && scopes[0] !== document.documentElement ? scopes : [];
}

/** @param {Go.HoverRequest} request */
export function hoverSpot({ query, within }) {
  const boxes = boxesToHover(query, within?.map(elementFor) ?? [document.documentElement]);
  const firstSpot = () =>
    boxes.flatMap((box) => spotsOn(box).find(({ x, y }) => holds(box, elementAt(x, y))) ?? []).at(0);
  const inView = firstSpot();
  if (inView || !boxes.length) return inView ?? null;
  boxes.at(-1)?.scrollIntoView({ block: "center", behavior: "instant" });
  clearMemos();
  return firstSpot() ?? null;
}
