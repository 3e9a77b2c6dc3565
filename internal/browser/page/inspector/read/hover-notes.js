// Says in the tree that a list's rows have controls which show only under the pointer.

import { isWidget, roleOf } from "../aria/roles.js";
import { holdsAny, parentOf } from "../dom/flat-tree.js";
import { selectorsIn } from "../dom/style-rules.js";
import { isVisible } from "../dom/visibility.js";

const CHECKED_ROWS = 30;

/** @param {Element} row */
function showsMoreOnHover(row) {
  const { revealed } = selectorsIn(/** @type {Document | ShadowRoot} */ (row.getRootNode()));
  const parts = revealed ? [...row.querySelectorAll(revealed)] : [];
  return parts.some((part) => !isVisible(part) && (isWidget(part) || holdsAny(part, isWidget)));
}

/**
 * Adds a note to the first such row of each list.
 * @param {{text: string, owner: Element, navigation?: number}[]} lines
 */
export function noteHoverControls(lines) {
  const rows = lines.filter(({ owner, navigation }) => !navigation && /^(row|listitem)$/.test(roleOf(owner)));
  const notedLists = new Set();
  for (const line of rows.slice(0, CHECKED_ROWS)) {
    if (notedLists.has(parentOf(line.owner)) || !showsMoreOnHover(line.owner)) continue;
    notedLists.add(parentOf(line.owner));
    line.text += " (such rows show more controls on hover)";
  }
}
