// Numbers for elements. A number follows its node, moves to the node that a repaint put in its
// place, and never passes to another row.

import { nameOf, shownRole, surfaceOf } from "../aria/controls.js";
import { roleOf, setOf } from "../aria/roles.js";
import { isInList, isRepeated, isTrueRow, keyText, ownTexts, rowOf } from "../aria/rows.js";
import { memoized } from "../base/memo.js";
import { Refusal } from "../base/refusal.js";
import { descend } from "../dom/flat-tree.js";
import { rowMayShow } from "../dom/prefilter.js";
import { textOf } from "../dom/visibility.js";

/**
 * @typedef {object} Identity
 * @property {string} role
 * @property {string} name
 * @property {string[]} row
 *
 * @typedef {object} Ref
 * @property {WeakRef<Element>} node
 * @property {Identity} identity
 * @property {string} key The text that set its row apart.
 * @property {boolean} listed Its row is one of many, so the node may be given to another.
 * @property {boolean} inTable Its row is a table's, so all the texts of its identity are inside that row.
 * @property {boolean} twin Another element had the same identity, so a repaint cannot be followed.
 */

const ITEM_ROLES = setOf("option treeitem menuitem link clickable checkbox radio gridcell");

export let documentNumber = 0;
/** @type {Ref[]} */
const refs = [];
/** @type {WeakMap<Element, number>} */
const numbers = new WeakMap();
/** @type {Map<string, Ref>} */
const latestByIdentity = new Map();

/** @param {number} number */
export function setDocumentNumber(number) {
  documentNumber = number;
}

/** @param {Element} element */
function labelOf(element) {
  return nameOf(element) || (shownRole(element) && !isTrueRow(element) ? "" : textOf(element).slice(0, 200));
}

/** @type {(element: Element) => Identity} */
const identityOf = memoized((element) => {
  const row = rowOf(element);
  return { role: shownRole(element) || element.localName, name: labelOf(element), row: row ? ownTexts(row) : [] };
});

/** @type {(element: Element) => Ref} */
const newRef = memoized((element) => {
  const row = rowOf(element);
  const key = row ? keyText(row) : "";
  const ref = {
    node: new WeakRef(element),
    identity: identityOf(element),
    key,
    listed: isInList(element),
    inTable: row !== null && roleOf(row) === "row",
    twin: false,
  };
  const signature = JSON.stringify(ref.identity);
  const earlier = latestByIdentity.get(signature);
  const other = earlier?.node.deref();
  if (earlier && other?.isConnected && other !== element && JSON.stringify(identityOf(other)) === signature) {
    earlier.twin = ref.twin = true;
  }
  latestByIdentity.set(signature, ref);
  return ref;
});

/** Whether the node now stands for another item than when it was numbered.
 * @param {Ref} ref @param {Element} element */
function isReused(ref, element) {
  const [before, after] = [ref.identity, identityOf(element)];
  const renamed = before.name !== after.name;
  // An option or link that is one of many is known by its name alone.
  if (renamed && !ref.listed && ITEM_ROLES.has(before.role) && isRepeated(element)) return true;
  if (!ref.listed && !renamed) return false;
  const kept = before.row.filter((text) => after.row.includes(text));
  if (kept.length === before.row.length) return false;
  return !kept.includes(ref.key) || kept.length * 3 < before.row.length;
}

/**
 * Gives an element its number, and records what it is now.
 * @param {Element} element
 */
export function numberOf(element) {
  let number = numbers.get(element);
  if (number === undefined || isReused(refs[number], element)) number = refs.length;
  refs[number] = newRef(element);
  numbers.set(element, number);
  return number;
}

/** What the daemon turns into a handle when it shows it. @param {Element} element */
export function tokenOf(element) {
  return `\u0001${documentNumber}:${numberOf(element)}\u0002`;
}

/** The element's number in a token that this document wrote. @param {string} token */
export function refIn(token) {
  return Number(token.slice(token.indexOf(":") + 1, -1));
}

/** The visible elements that have the identity of a ref. @param {Ref} ref */
function elementsLike({ identity, inTable }) {
  const row = identity.row.join("\n");
  // Most rows are ruled out by their first or last text, which is much quicker than looking at their elements.
  const texts = inTable ? [identity.row[0], identity.row.at(-1)] : [identity.row.at(-1)];
  const filters = texts.map((text) => rowMayShow(text ?? ""));
  const isOtherRow = (/** @type {Element} */ tr) => roleOf(tr) === "row" && !filters.every((mayHold) => mayHold(tr));
  /** @type {Element[]} */
  const found = [];
  descend(document.documentElement, (element) => {
    if (element.localName === "tr" && isOtherRow(element)) return false;
    const alike = (shownRole(element) || element.localName) === identity.role && labelOf(element) === identity.name;
    if (alike && identityOf(element).row.join("\n") === row && surfaceOf(element)) found.push(element);
    return true;
  });
  return found;
}

/** @param {number} number @returns {{element: Element, moved: boolean}} */
export function follow(number) {
  const ref = refs[number];
  const node = ref.node.deref();
  if (node?.isConnected) {
    if (!isReused(ref, node)) return { element: node, moved: false };
    throw new Refusal("STALE_ELEMENT_UID", "its node now shows another row");
  }
  const heirs = elementsLike(ref);
  if (heirs.length === 0) throw new Refusal("STALE_ELEMENT_UID", "its element is no longer on the page");
  if (heirs.length > 1 || ref.twin) {
    throw new Refusal("STALE_ELEMENT_UID", "its element was replaced, and it cannot be told from others like it");
  }
  ref.node = new WeakRef(heirs[0]);
  numbers.set(heirs[0], number);
  return { element: heirs[0], moved: true };
}

/** @param {number} number */
export function elementFor(number) {
  return follow(number).element;
}

/** The element for a number, or null where it is stale. @param {number} number */
export function elementOrNull(number) {
  try {
    return elementFor(number);
  } catch (error) {
    if (error instanceof Refusal) return null;
    throw error;
  }
}
