// Collects a list's items, look by look, as it is scrolled through or its pages are turned.

import { clip } from "../base/strings.js";
import { askTracker } from "../base/tracker.js";
import { boxOf, closest, holds, parentOf, styleOf } from "../dom/flat-tree.js";
import { isVisible, scrolls } from "../dom/visibility.js";
import { parseFields } from "../read/cells.js";
import { sourceMarkup } from "../read/markup.js";
import { arm } from "../watch/settle.js";
import { itemsOf, readItem } from "./items.js";
import { isBlank, recognise, turnBetween } from "./recognise.js";

/** @typedef {import("./recognise.js").Sighting} Sighting */

const SAMPLE_CHARS = 1200;
const NUMBERS = ["aria-rowindex", "aria-posinset", "data-index", "data-item-index", "data-rowindex"];

/** @param {number} extraction */
function newWalk(extraction) {
  const scroller = document.scrollingElement ?? document.documentElement;
  return { extraction, scroller, seen: /** @type {Sighting[]} */ ([]), rewound: false };
}

let walk = newWalk(0);

export function latestLook() {
  return walk;
}

/** What scrolls the items up and down. Some lists hide their overflow and draw a bar of their own. @param {Element[]} items */
function listScrollerOf(items) {
  const scrollsDown = (/** @type {Element} */ box) =>
    box !== document.documentElement &&
    box.scrollHeight > box.clientHeight + (scrolls(box) ? 1 : 100) &&
    /auto|scroll|hidden/.test(styleOf(box).overflowY) &&
    // A body's overflow is the page's, unless the root has one too.
    (box !== document.body || styleOf(document.documentElement).overflowY !== "visible") &&
    holds(box, items[items.length - 1]);
  return closest(parentOf(items[0]), scrollsDown) ?? document.scrollingElement ?? document.documentElement;
}

/** @param {Element} scroller */
function windowOf(scroller) {
  const isPage = scroller === document.scrollingElement;
  const { top, left } = isPage ? { top: 0, left: 0 } : boxOf(scroller);
  return {
    top: top - scroller.scrollTop,
    left: left - scroller.scrollLeft,
    height: isPage ? innerHeight : scroller.clientHeight,
  };
}

/** @param {Element[]} items @param {import("../read/cells.js").Field[]} fields @param {boolean} anew Read those far from view again too. */
function sight(items, fields, anew) {
  const view = windowOf(walk.scroller);
  const known = new Map(anew ? [] : walk.seen.map((each) => [each.node, each]));
  const sightings = items.flatMap((node) => {
    const box = boxOf(styleOf(node).display === "contents" ? (node.firstElementChild ?? node) : node);
    const place = { node, top: box.top - view.top, left: box.left - view.left, height: box.height, index: -1 };
    const old = known.get(node);
    const isFar = Math.abs(place.top - walk.scroller.scrollTop) > 2 * view.height + box.height;
    if (old && isFar && Math.abs(old.top - place.top) < 1 && !isBlank(old)) return [{ ...old, ...place }];
    if (!isVisible(node)) return [];
    const cells = readItem(node, fields);
    const number = NUMBERS.map((name) => node.getAttribute(name)).find((value) => value !== null) ?? null;
    return [{ ...place, cells, number, text: JSON.stringify(cells) }];
  });
  // A list that reuses its nodes keeps them in no order.
  const isPlaced = (/** @type {Element | null} */ node) =>
    node && (styleOf(node).position === "absolute" || styleOf(node).transform !== "none");
  const placed =
    items.length > 0 &&
    (isPlaced(items[0]) || (parentOf(items[0]) !== parentOf(items[items.length - 1]) && isPlaced(parentOf(items[0]))));
  return placed ? sightings.sort((a, b) => a.top - b.top || a.left - b.left) : sightings;
}

/** @param {number} top */
function scrollList(top) {
  arm();
  askTracker("openCause");
  // A list in a pane or frame may load more only while that is in view itself.
  if (walk.scroller !== document.scrollingElement)
    walk.scroller.scrollIntoView({ block: "nearest", behavior: "instant" });
  walk.scroller.scrollTo({ top, behavior: "instant" });
}

/**
 * One look at the list. It gives the rows that are new or have changed, by their index in the result.
 * @param {Go.RowsRequest} request @returns {Go.Rows}
 */
export function readRows({ extraction, source, fields: given, count, scroll, turned }) {
  if (walk.extraction !== extraction) walk = newWalk(extraction);
  const fields = parseFields(given);
  const { items, notes, holds: holdsItems } = itemsOf(source, fields);
  if (items.length) walk.scroller = listScrollerOf(items);
  const now = sight(items, fields, turned);
  /** @type {Go.Rows} */
  const reply = {
    items: now.length,
    notes,
    holds: holdsItems,
    state: "read",
    rows: [],
    sample: "",
  };
  if (now.every(isBlank)) {
    return { ...reply, state: "blank", sample: now.length ? clip(sourceMarkup(now[0].node), SAMPLE_CHARS) : "" };
  }
  if (turned && walk.seen.length) {
    const turn = turnBetween(walk.seen, now);
    if (turn === "same") return { ...reply, state: "same" };
    if (turn === "replaced") Object.assign(walk, { seen: [], rewound: false });
  }
  if (!walk.seen.length) {
    reply.state = "page";
    if (scroll && !walk.rewound && walk.scroller.scrollTop > 0) {
      walk.rewound = true;
      scrollList(0);
      return { ...reply, state: "rewound" };
    }
  }
  recognise(walk.seen, now);
  const texts = new Map(walk.seen.map(({ index, text }) => [index, text]));
  for (const each of now) {
    if (each.index < 0) each.index = count++;
    // An item that is blanked as it leaves the view keeps what it held.
    if (texts.get(each.index) !== each.text && !(texts.has(each.index) && isBlank(each)))
      reply.rows.push({ index: each.index, cells: each.cells });
  }
  walk.seen = now;
  return reply;
}

/** Scrolls on until the last item that is drawn leads the view, so that the next look overlaps this one. */
export function advance() {
  const { scroller, seen } = walk;
  const [from, { height }] = [scroller.scrollTop, windowOf(scroller)];
  if (from >= scroller.scrollHeight - height - 1) return false;
  const below = seen.filter((each) => each.top > from).sort((a, b) => a.top - b.top);
  // An item that is blank is filled in as it comes into view; one after a gap is pinned, and not the last.
  const stopsAt = below.find(
    (each, at) =>
      (isBlank(each) && each.top > from + height) || !(below[at + 1]?.top - each.top - each.height < height),
  );
  scrollList(stopsAt && stopsAt.top > from + 2 ? stopsAt.top - 1 : from + height * 0.8);
  return scroller.scrollTop !== from;
}

let revisit = { from: 0, length: 0, end: 0, blanksFollow: false };

/**
 * Shows the last row afresh, from the bottom of the page: a list may load more only as its end comes back into
 * view, or have missed it going by. Where that brings nothing, the view goes back to where the last look was.
 * @param {Go.RevisitStage} stage @returns {boolean} Whether it scrolled.
 */
export function revisitEnd(stage) {
  const { scroller, seen } = walk;
  const [from, { height }] = [scroller.scrollTop, windowOf(scroller)];
  if (stage === "leave") {
    const last = seen.findLast((each) => !isBlank(each));
    const end = last ? Math.min(from, last.top + Math.max(0, last.height - height / 2)) : from;
    revisit = { from, length: scroller.scrollHeight, end, blanksFollow: last !== seen.at(-1) };
  }
  const hasMore = revisit.blanksFollow || scroller.scrollHeight > revisit.length;
  const wanted = { leave: revisit.end - height, enter: revisit.end, return: hasMore ? from : revisit.from }[stage];
  if (Math.max(wanted, 0) === from) return false;
  scrollList(wanted);
  return true;
}
