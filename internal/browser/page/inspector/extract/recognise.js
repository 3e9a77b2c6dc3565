// Tells the items of a list that were seen before from new ones, though the list reuses its
// nodes, redraws them, changes their text and has rows that are equal.

/**
 * @typedef {object} Sighting
 * @property {Element} node
 * @property {import("../read/cells.js").Cell[]} cells
 * @property {string} text Its cells as one string.
 * @property {string | null} number The place in the list that the page itself gives it.
 * @property {number} top Within all that scrolls.
 * @property {number} left
 * @property {number} height
 * @property {number} index Its row in the result, or -1 while it has none.
 */

/** @param {Sighting} sighting */
export function isBlank({ cells }) {
  return cells.every(([, value]) => !value);
}

/** @param {Sighting[]} sightings */
function byText(sightings) {
  return Map.groupBy(sightings, ({ text }) => text);
}

/** Whether one is the other with a value that ticked or was filled in. @param {Sighting} old @param {Sighting} now */
function resembles(old, now) {
  const kept = old.cells.filter(([, value], at) => !value || value === now.cells[at]?.[1]);
  return (
    kept.length === old.cells.length || (old.cells[0][1] === now.cells[0]?.[1] && 2 * kept.length >= old.cells.length)
  );
}

/** How far the list has moved as a whole, by the items that are alone with their text in both looks.
 * @param {Sighting[]} before @param {Sighting[]} now */
function shiftBetween(before, now) {
  const old = byText(before);
  const anchors = [...byText(now)].filter(
    ([text, same]) => same.length === 1 && old.get(text)?.length === 1 && !isBlank(same[0]),
  );
  const shifts = anchors.map(([text, [anchor]]) => anchor.top - (old.get(text)?.[0].top ?? 0));
  // Equal rows far apart also look like an anchor, but then their distance is the only one of its kind.
  const stayed = now.some((each) =>
    old.get(each.text)?.some((other) => !isBlank(each) && Math.abs(other.top - each.top) < 1),
  );
  return stayed || !shifts.length ? 0 : shifts.sort((a, b) => a - b)[shifts.length >> 1];
}

/** Gives the items in `now` that were in `before` their index. @param {Sighting[]} before @param {Sighting[]} now */
export function recognise(before, now) {
  const free = new Set(before);
  /** @param {(sighting: Sighting) => unknown} keyOf @param {(old: Sighting, each: Sighting) => boolean} agrees */
  const pair = (keyOf, agrees) => {
    const candidates = Map.groupBy(free, keyOf);
    for (const each of now.filter(({ index }) => index < 0)) {
      const old = candidates.get(keyOf(each))?.find((other) => free.has(other) && agrees(other, each));
      if (old && free.delete(old)) each.index = old.index;
    }
  };
  const shift = shiftBetween(before, now);
  /** @param {Sighting} old @param {Sighting} each */
  const inPlace = (old, each) =>
    Math.abs(old.top + shift - each.top) <= Math.min(old.height, each.height) / 2 && Math.abs(old.left - each.left) < 8;
  const isNumbered =
    now.every(({ number }) => number !== null) && new Set(now.map(({ number }) => number)).size === now.length;
  if (isNumbered)
    pair(
      ({ number }) => number,
      (old, each) => inPlace(old, each) || resembles(old, each),
    );
  pair(
    ({ node }) => node,
    (old, each) => inPlace(old, each) && old.text === each.text,
  );
  pair(({ text }) => text, inPlace);
  // A row that has moved is known by its text. Where the page numbers its rows, another number is another row.
  const [old, present] = [byText(before), byText(now)];
  const isOnly = (/** @type {Sighting} */ { text }) => old.get(text)?.length === 1 && present.get(text)?.length === 1;
  if (!isNumbered)
    pair(
      ({ text }) => text,
      (_, each) => isOnly(each) && !isBlank(each),
    );
  const allStay = before.every(({ node }) => node.isConnected) && now.length >= before.length;
  pair(
    ({ node }) => node,
    (other, each) => (inPlace(other, each) || (allStay && now.length > before.length)) && resembles(other, each),
  );
  const anchored = now.some(({ index }) => index >= 0);
  pair(
    () => "",
    (other, each) => inPlace(other, each) && (anchored || resembles(other, each)),
  );
}

/**
 * What pressing "next" did to the list: nothing yet, more items after the same ones, or other items.
 * @param {Sighting[]} before @param {Sighting[]} now @returns {"same" | "grew" | "replaced"}
 */
export function turnBetween(before, now) {
  const [old, present] = [before, now].map((sightings) => sightings.filter((each) => !isBlank(each)));
  const texts = new Set(old.map(({ text }) => text));
  if (present.length <= old.length && present.every(({ text }) => texts.has(text))) return "same";
  const kept = old.filter(
    (each, at) =>
      present[at] &&
      (each.text === present[at].text || (each.node === present[at].node && resembles(each, present[at]))),
  );
  if (present.length > old.length && kept.length === old.length) return "grew";
  // A list may drop its first items as it adds more.
  const overlap = old.length - old.findLastIndex(({ text }) => text === present[0].text);
  const slid =
    overlap > 1 && overlap <= old.length && old.slice(-overlap).every(({ text }, at) => text === present[at]?.text);
  return slid ? "grew" : "replaced";
}
