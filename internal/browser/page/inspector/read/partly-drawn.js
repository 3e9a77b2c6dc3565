// Says how much of a text is not drawn, in editors and panes that draw only what is in view.

import { drawnLinesOf, editorBoxOf, isTerminal, wholeTextOf } from "../aria/editors.js";
import { boxOf, childrenOf, descend, styleOf } from "../dom/flat-tree.js";
import { hidesSubtree } from "../dom/visibility.js";

/** A pane counts as partly drawn if its content spans less than this share of its height. */
const DRAWN_SHARE = 0.6;

/**
 * Monaco also gives its class to the boxes of its popups.
 * @param {Element} box
 */
export function drawsText(box) {
  return isTerminal(box) || drawnLinesOf(box).length > 0;
}

/**
 * Returns the top and bottom of the text and pictures in a pane, or null if it has none.
 * @param {Element} pane
 */
function drawnExtent(pane) {
  let [top, bottom] = [Infinity, -Infinity];
  descend(pane, (inner) => {
    if (hidesSubtree(inner)) return false;
    const hasText = childrenOf(inner).some((node) => node instanceof Text && node.data.trim());
    const isContent = hasText || inner.matches("img, svg, canvas, video, iframe, input, textarea, select");
    // A header that sticks to the top says nothing about the rows.
    if (inner !== pane && styleOf(inner).position === "sticky") return false;
    if (!isContent) return true;
    top = Math.min(top, boxOf(inner).top);
    bottom = Math.max(bottom, boxOf(inner).bottom);
    return inner === pane;
  });
  return top < bottom ? { top, bottom } : null;
}

/**
 * Returns the share of a scrolling pane's content that is drawn, if the page draws only what is in view. Otherwise it
 * returns 1.
 * @param {Element} pane
 */
export function drawnShareOf(pane) {
  if (!/auto|scroll/.test(styleOf(pane).overflowY)) return 1;
  const { scrollHeight, clientHeight } = pane;
  if (scrollHeight < 3 * clientHeight) return 1;
  const extent = drawnExtent(pane);
  const height = extent ? extent.bottom - extent.top : 0;
  // Less than a screenful is a short text in a tall box.
  return height >= clientHeight * DRAWN_SHARE && height < scrollHeight * DRAWN_SHARE ? height / scrollHeight : 1;
}

/**
 * Estimates how many lines an editor holds from the height that it keeps for them. It returns 0 for a terminal, whose
 * earlier lines leave no such trace.
 * @param {Element} box
 */
export function estimatedLines(box) {
  const drawn = drawnLinesOf(box);
  if (isTerminal(box) || !drawn.length) return 0;
  const whole = box.querySelector(".view-lines, .cm-content, .CodeMirror-sizer, .ace_scrollbar-v > div");
  const spanned = boxOf(drawn[drawn.length - 1]).bottom - boxOf(drawn[0]).top;
  const isAllInView = spanned < boxOf(box).height - 2 * boxOf(drawn[0]).height;
  const kept = whole && !isAllInView ? Math.max(whole.scrollHeight, boxOf(whole).height) : spanned;
  return kept < spanned + 2 * boxOf(drawn[0]).height ? drawn.length : Math.round((drawn.length * kept) / spanned);
}

/**
 * Returns whether an editable element holds more text than can be read.
 * @param {Element} element
 */
export function isPartlyDrawn(element) {
  const box = editorBoxOf(element);
  const whole = box && wholeTextOf(box);
  if (whole) return whole.text.split("\n").length < whole.lineCount;
  if (box) return estimatedLines(box) > drawnLinesOf(box).length;
  return [element, element.parentElement].some((pane) => pane && drawnShareOf(pane) < 1);
}
