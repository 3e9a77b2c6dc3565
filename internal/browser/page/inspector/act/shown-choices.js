// Reads the choices that a dropdown shows, in its own box or beside it.

import { isControl, nameOf } from "../aria/controls.js";
import { isField, roleOf } from "../aria/roles.js";
import { isTextControl, valueOf } from "../aria/values.js";
import { hasWholeWords, tidy, withoutLabelMarks } from "../base/strings.js";
import { allIn, boxOf, closest, descend, floats, holds, parentOf } from "../dom/flat-tree.js";
import { hidesSubtree, isVisible, textOf } from "../dom/visibility.js";
import { choosing, displayBoxOf, isStandingList, OPTION_SELECTOR, surroundingsOf } from "./choosing.js";
import { directText, labelKey } from "./option-labels.js";

/** How far from its control a choice may show, in pixels. */
const BESIDE_GAP = 80;
/** Matches what a control shows in place of the choices that do not fit, such as "+2" or "3 selected". */
const SUMMARY_TEXT = /^\+\s*\d+\W*$|\d+ (\S+ )?(more|selected|chosen|items?|others?)\b|\(\+?\d+\)$|(…|\.\.\.)$/i;
const FAILURE_TEXT = /\b(error|fail(ed|ure)?|not|cannot|invalid|unable|unknown|no)\b|n't\b/i;
const REMOVER_NAME = /remove|delete|close|clear|cancel|deselect|dismiss|^[×✕✖⨯x]$/i;

/**
 * One of the things that a control shows, such as a chip or a part of a list with commas.
 * @typedef {object} ShownItem
 * @property {string} text
 * @property {string} key
 * @property {Element} element
 * @property {string} shape Items of the same kind have the same shape.
 *
 * @typedef {object} Tally
 * @property {string[]} held The labels and other choices that are there.
 * @property {string[]} missing
 * @property {ShownItem[]} extra
 */

/** @param {Element} element @param {Element} root */
function shapeWithin(element, root) {
  const steps = [];
  for (let at = /** @type {Element | null} */ (element); at && at !== root; at = parentOf(at)) steps.push(at.localName);
  return `${steps.join()} ${element.classList[0] ?? ""}`;
}

/**
 * Splits a text such as "Labels: Bug, Docs" into the choices that it names. A label may itself have a comma or colon.
 * @param {string} text
 */
function choicesIn(text) {
  const isKnown = (/** @type {string} */ label) => choosing().known.has(labelKey(label));
  if (isKnown(text)) return [text];
  const [, caption = "", rest = text] = /^([^:：,]+[:：])\s+(.+)$/.exec(text) ?? [];
  const isCaption = !FAILURE_TEXT.test(caption) && !isKnown(text.split(", ")[0]);
  const parts = (isCaption ? rest : text).split(/[,;] |[,;]$|、/).filter(Boolean);
  const choices = [];
  while (parts.length) {
    let count = parts.length;
    while (count > 1 && !isKnown(parts.slice(0, count).join(", "))) count--;
    choices.push(parts.splice(0, count).join(", "));
  }
  return choices;
}

/** @param {string} text @param {Element} element @param {Element} root @returns {ShownItem[]} */
function itemsOfText(text, element, root) {
  if (!/[\p{L}\p{N}]/u.test(text) && !choosing().known.has(labelKey(text))) return [];
  const shape = shapeWithin(element, root);
  return choicesIn(text).map((each) => ({ text: each, key: labelKey(each), element, shape }));
}

/**
 * Returns the items in a part of the page, without those of lists.
 * @param {Element} root
 * @param {(element: Element) => boolean} enters
 */
function itemsWithin(root, enters) {
  /** @type {ShownItem[]} */
  const items = [];
  const { list } = choosing();
  descend(root, (inner) => {
    const isList = (inner === list && !holds(inner, root)) || isStandingList(inner) || inner.matches(OPTION_SELECTOR);
    if (hidesSubtree(inner) || (inner !== root && isList) || !enters(inner)) return false;
    const text = directText(inner);
    if (text) items.push(...itemsOfText(text, inner, root));
    return true;
  });
  return items;
}

/**
 * Returns what a control shows in its own box.
 * @param {Element} control
 * @param {boolean} withTyped Whether the text of an input counts. It does not while it may be a search.
 */
export function itemsInControl(control, withTyped) {
  if (isStandingList(control)) return [];
  const box = displayBoxOf(control);
  const isPopup = (/** @type {Element} */ inner) =>
    inner !== box && floats(inner) && boxOf(inner).height > boxOf(box).height + 2;
  const items = itemsWithin(box, (inner) => !isPopup(inner) && !(inner.matches("label") && !holds(inner, control)));
  const inputs = withTyped ? allIn(box, (inner) => isTextControl(inner) && inner.value && isVisible(inner)) : [];
  return [...inputs.flatMap((input) => itemsOfText(tidy(valueOf(input)), input, box)), ...items];
}

/**
 * Returns the texts close to a control that belong to no other field and are no messages.
 * @param {Element} control
 */
export function itemsBeside(control) {
  const box = displayBoxOf(control);
  const own = boxOf(box);
  const near = surroundingsOf(control);
  const root = near.parentNode === document.body ? document.body : near;
  const row = box.closest("tr, [role=row]");
  const enters = (/** @type {Element} */ inner) => {
    if (inner === box || (row && inner !== row && inner.matches("tr, [role=row]") && !holds(inner, row))) return false;
    if (holds(inner, box)) return true;
    const { top, bottom, left, right, height } = boxOf(inner);
    const isLevel = top < own.bottom && bottom > own.top;
    const across = Math.max(left - own.right, own.left - right);
    const isClose =
      Math.max(top - own.bottom, own.top - bottom) <= BESIDE_GAP && across <= (isLevel ? 4 : 1) * BESIDE_GAP;
    // The later chips of a long row or column are far away, but their box is close.
    const isInCloseBox = !holds(parentOf(inner) ?? inner, box);
    if (height > 0 && !isClose && !isInCloseBox) return false;
    return !isField(inner) && !floats(inner) && !/^(alert|tooltip|log)$/.test(roleOf(inner));
  };
  return itemsWithin(root, enters);
}

/**
 * Returns whether an item is exactly the option with a label, or one of its texts, or its code.
 * @param {ShownItem} item
 * @param {string} label
 */
export function namesOption({ key }, label) {
  const { picks, known } = choosing();
  const pick = picks.get(label);
  if (key === labelKey(label)) return true;
  return !known.has(key) && Boolean(pick && [pick.asked, pick.code, pick.texts[0] ?? ""].map(labelKey).includes(key));
}

/**
 * Returns whether an item is a longer or shorter form of a label, and not that of another option.
 * @param {ShownItem} item
 * @param {string} label
 */
export function resemblesOption({ key }, label) {
  const sought = labelKey(label);
  const { known } = choosing();
  if (known.has(key)) return false;
  if (/(…|\.\.\.)$/.test(key) && key.length > 6 && sought.startsWith(key.replace(/\s*(…|\.\.\.)$/, ""))) return true;
  if (hasWholeWords(sought, key)) return true;
  // "A" is a whole word in "A+", but a control that shows "A+" has not chosen "A".
  if (!hasWholeWords(key, sought) || /^[+#*-]/.test(key.slice(key.indexOf(sought) + sought.length))) return false;
  const isLonger = (/** @type {string} */ other) => other.length > sought.length && other.includes(sought);
  return (
    !FAILURE_TEXT.test(key.replace(sought, "")) && ![...known].some((each) => isLonger(each) && key.includes(each))
  );
}

/**
 * Returns whether an item only says what the control is for.
 * @param {ShownItem} item
 * @param {Element} control
 */
export function isCaptionOf(item, control) {
  const isName = labelKey(withoutLabelMarks(item.text)) === labelKey(nameOf(control));
  return !choosing().known.has(item.key) && (isName || /[:：]$/.test(item.text));
}

/** @param {ShownItem} item */
export function isSummary(item) {
  return SUMMARY_TEXT.test(item.text) && !choosing().known.has(item.key);
}

/**
 * Compares some items with the labels that should be chosen.
 * @param {ShownItem[]} items
 * @param {string[]} labels
 * @param {string[]} atFirst The keys of the items that were there before anything was picked.
 * @returns {Tally}
 */
export function tallyOf(items, labels, atFirst) {
  const { known, picks } = choosing();
  const itemFor = (/** @type {string} */ label) =>
    items.find((item) => namesOption(item, label)) ??
    items.find((item) => !atFirst.includes(item.key) && resemblesOption(item, label));
  const found = labels.map(itemFor);
  const ownTexts = labels.flatMap((label) => picks.get(label)?.texts ?? []).map(labelKey);
  const isOtherChoice = (/** @type {ShownItem} */ item) => {
    if (found.some((each) => each?.key === item.key) || ownTexts.includes(item.key) || isSummary(item)) return false;
    // Many lists no longer offer what is chosen. Such a choice was there at first, and looks like the others.
    return known.has(item.key) || (atFirst.includes(item.key) && found.some((each) => each?.shape === item.shape));
  };
  const extra = items.filter(isOtherChoice);
  const held = items.filter((item) => found.includes(item) || extra.includes(item)).map(({ text }) => text);
  return { held, missing: labels.filter((_, at) => !found[at]), extra };
}

/**
 * Returns the items beside a control that show its choice. A text counts only where a pick has made one appear.
 * @param {Element} control
 * @param {string[]} labels
 */
export function choicesBeside(control, labels) {
  const { besideAtFirst, besideShapes, known } = choosing();
  const items = itemsBeside(control);
  const isNew = (/** @type {ShownItem} */ { key }) =>
    items.filter((item) => item.key === key).length > besideAtFirst.filter((each) => each === key).length;
  const fresh = items.filter((item) => labels.some((label) => namesOption(item, label)) && isNew(item));
  for (const { shape } of fresh) besideShapes.add(shape);
  // A text that lies loose among the control's neighbours may have the same shape by chance.
  const isInOwnBox = (/** @type {ShownItem} */ { element }) =>
    fresh.some((item) => {
      const shared = closest(item.element, (outer) => holds(outer, element));
      return shared && !holds(shared, control);
    });
  return items.filter(
    (item) => besideShapes.has(item.shape) && (fresh.length ? isInOwnBox(item) : known.has(item.key)),
  );
}

/**
 * Returns the button that takes a chip away, or null.
 * @param {ShownItem} item
 * @param {Element} control
 */
export function removerOf({ element, text }, control) {
  const isRemover = (/** @type {Element} */ inner) => {
    if (!isVisible(inner) || directText(inner) === text) return false;
    const hints = [isControl(inner) ? nameOf(inner) : "", textOf(inner), inner.getAttribute("class") ?? ""];
    return !textOf(inner).includes(text) && hints.some((hint) => REMOVER_NAME.test(hint));
  };
  const isChip = (/** @type {Element} */ box) =>
    !holds(box, control) && itemsWithin(box, (inner) => !isRemover(inner)).every((item) => item.element === element);
  for (let chip = /** @type {Element | null} */ (element); chip && isChip(chip); chip = parentOf(chip)) {
    const [remover] = allIn(chip, isRemover);
    if (remover) return remover;
  }
  return null;
}
