// Decides which elements are controls, and names those that the page gives no name.

import { masked } from "../base/masking.js";
import { memoized } from "../base/memo.js";
import { clip, escapeHandles, tidy, withoutLabelMarks } from "../base/strings.js";
import { hasPressListener } from "../base/tracker.js";
import { boxOf, childElementsOf, closest, descend, holdsAny, parentOf, styleOf } from "../dom/flat-tree.js";
import { dataOf } from "../dom/secret-text.js";
import { hidesSubtree, isVisible, textOf } from "../dom/visibility.js";
import { codeEditorOf } from "./editors.js";
import { labelsOf } from "./labels.js";
import { accessibleName } from "./names.js";
import { CELL_ROLES, CHECKABLE_ROLES, isField, isWidget, roleOf, setOf } from "./roles.js";
import { widgetOf } from "./values.js";

const HINT_CHARS = 60;
const LISTENER_TEXT_CHARS = 120;
const CONTAINER_ROLES = setOf("list listbox menu menubar tablist table grid rowgroup tree dialog form main navigation");
const ICON_CLASS = /(?:^|\s)(?:[\w-]*icon|fa|bi|mdi|lucide|ti|ri|pi|octicon)[-_]+([a-z][\w-]*)/gi;
const ICON_NOISE =
  /^(solid|regular|light|fw|lg|sm|xs|md|\dx|btn|button|only|wrapper|root|left|right|size.*|font.*|color.*)$/i;

/** @param {Element} element */
function isTiny(element) {
  const { width, height } = boxOf(element);
  return width <= 2 || height <= 2;
}

/**
 * Returns an element's surface, which is what a person sees and clicks. That is the element itself, or the label or box
 * that stands in for a hidden checkbox, radio button or file input. It returns null if nothing of the element is
 * visible.
 * @type {(element: Element) => Element | null}
 */
export const surfaceOf = memoized((element) => {
  const editor = codeEditorOf(element);
  if (editor) return isVisible(editor) && element.ariaHidden !== "true" ? editor : null;
  if (!(element instanceof HTMLInputElement)) return isVisible(element) ? element : null;
  if (!["checkbox", "radio", "file", "range"].includes(element.type)) {
    const widget = widgetOf(element);
    // Some libraries add a hidden copy of their own control, only so that the form submits its value.
    const isHiddenCopy = element.ariaHidden === "true" && element.tabIndex < 0;
    return !isHiddenCopy && element.checkVisibility() && isVisible(widget) ? widget : null;
  }
  if (isVisible(element) && !isTiny(element)) return element;
  if (element.ariaHidden === "true") return null;
  const parent = parentOf(element);
  const labels = labelsOf(element).filter(isVisible);
  const label = labels.find((candidate) => candidate.contains(element));
  if (label) return label;
  const parentIsSurface = parent && element.checkVisibility() && isVisible(parent) && boxOf(parent).height <= 64;
  if (
    parentIsSurface &&
    !labels.some((candidate) => parent.contains(candidate)) &&
    !holdsOtherWidget(parent, element)
  ) {
    return parent;
  }
  return labels[0] ?? null;
});

/** @param {Element} box @param {Element} element */
function holdsOtherWidget(box, element) {
  return holdsAny(box, (inner) => inner !== element && isWidget(inner));
}

/**
 * Returns the input whose surface is this element, or null.
 * @param {Element} element
 */
export function controlBehind(element) {
  if (element instanceof HTMLLabelElement) {
    return element.control && surfaceOf(element.control) === element ? element.control : null;
  }
  return inputsBySurface(/** @type {Document | ShadowRoot} */ (element.getRootNode())).get(element) ?? null;
}

const inputsBySurface = memoized((/** @type {Document | ShadowRoot} */ root) => {
  /** @type {Map<Element, Element>} */
  const inputs = new Map();
  for (const input of root.querySelectorAll("input[role=combobox], textarea, .native-edit-context")) {
    const surface = surfaceOf(input);
    if (surface && surface !== input) inputs.set(surface, input);
  }
  return inputs;
});

/** @param {Element} element */
function startsPointerCursor(element) {
  if (styleOf(element).cursor !== "pointer") return false;
  const parent = parentOf(element);
  return !parent || styleOf(parent).cursor !== "pointer";
}

/**
 * Returns whether the element's listener is for something other than a click on the element itself.
 * @param {Element} element
 */
function listensForOthers(element) {
  const role = roleOf(element);
  if (holdsAny(element, (inner) => isWidget(inner) || startsPointerCursor(inner))) return true;
  if (role === "row" || role === "listitem") return false;
  // Grid libraries add a listener to every cell as well as to its row.
  if (CELL_ROLES.has(role) && closest(parentOf(element), (outer) => roleOf(outer) === "row" && hasPressListener(outer)))
    return true;
  if (element.localName === "canvas") return false;
  const parts = childElementsOf(element).filter((child) => textOf(child));
  if (parts.length > 3 || textOf(element).length > LISTENER_TEXT_CHARS) return true;
  const box = boxOf(element);
  if (box.width * box.height > (innerWidth * innerHeight) / 2 || holdsAny(element, hasPressListener)) return true;
  // A resize handle has no name, and a label only moves the focus to its field.
  const id = element.getAttribute("id");
  const root = /** @type {Document | ShadowRoot} */ (element.getRootNode());
  return (
    /resize/.test(styleOf(element).cursor) ||
    Boolean(id && root.querySelector(`[aria-labelledby~="${CSS.escape(id)}"]`))
  );
}

/**
 * Returns whether the element is a label or a box that stands in for a control.
 * @param {Element} element
 */
function drawsControl(element) {
  if (element instanceof HTMLLabelElement) return element.control !== null;
  const input = element.childElementCount < 6 && element.querySelector(":scope > input");
  return Boolean(controlBehind(element) || (input && surfaceOf(input) === element));
}

/** Returns whether the element can be clicked or dragged although its role does not say so. */
export const isClickable = memoized((/** @type {Element} */ element) => {
  const draggable = element.getAttribute("draggable") === "true" || /^(grab|move)$/.test(styleOf(element).cursor);
  const pointed = startsPointerCursor(element);
  if (!draggable && !pointed && !hasPressListener(element)) return false;
  if (isWidget(element) || element.matches("html, body") || CONTAINER_ROLES.has(roleOf(element))) return false;
  const parent = parentOf(element);
  if (closest(parent, (outer) => isWidget(outer) && roleOf(outer) !== "treeitem")) return false;
  if (closest(element, drawsControl)) return false;
  if (draggable)
    return element.hasAttribute("draggable") || !parent || styleOf(parent).cursor !== styleOf(element).cursor;
  if (!pointed) return !listensForOthers(element);
  // A wrapper that contains only one control is not a separate control.
  return !holdsAny(element, (inner) => isWidget(inner) && (textOf(inner) === textOf(element) || isField(inner)));
});

/** @param {Element} element */
export function isControl(element) {
  return isWidget(element) || isClickable(element);
}

/**
 * Returns the role that the tree shows and that queries match.
 * @param {Element} element
 */
export function shownRole(element) {
  const role = roleOf(element);
  if (element.localName === "canvas") return role || "canvas";
  return (!role || role === "paragraph") && isClickable(element) ? "clickable" : role;
}

/** @param {Element} element */
function iconOf(element) {
  const classes = [...(element.getAttribute("class") ?? "").matchAll(ICON_CLASS)].map(([, name]) => name);
  const file = element.matches("img, use") && masked(element.getAttribute("src") ?? element.getAttribute("href") ?? "");
  const candidates = [
    element.getAttribute("data-icon"),
    element.matches("svg") && element.getAttribute("data-testid")?.replace(/Icon$/, ""),
    classes.find((name) => !ICON_NOISE.test(name)),
    file && !file.startsWith("data:") && /([\w-]+)(\.\w+)?(\?.*)?$/.exec(file)?.[1].replace(/^icon-/, ""),
  ];
  return candidates.find(Boolean) || "";
}

/** @param {Element} element */
function iconHint(element) {
  let hint = "";
  descend(element, (inner) => {
    if (inner !== element && hidesSubtree(inner) && !hidesSubtree(element)) return false;
    hint ||= (inner !== element && accessibleName(inner)) || iconOf(inner);
    return !hint;
  });
  return hint.replace(/[-_]+/g, " ");
}

/**
 * Returns a description of the icon in a cell that has no text.
 * @param {Element} cell
 */
export function iconText(cell) {
  const hint = textOf(cell) || !cell.firstElementChild || holdsAny(cell, isWidget) ? "" : iconHint(cell);
  return hint && `(${escapeHandles(clip(hint, HINT_CHARS))})`;
}

/**
 * Returns the nearest text on one side of a node. It returns null if another control, its label or a main heading comes
 * first, and "" if there is no text.
 * @param {Node} from
 * @param {"previousSibling" | "nextSibling"} side
 */
function textBeside(from, side) {
  for (let node = from[side]; node; node = node[side]) {
    if (node instanceof Text && tidy(dataOf(node))) return tidy(dataOf(node));
    if (!(node instanceof Element) || hidesSubtree(node)) continue;
    if (isWidget(node) || holdsAny(node, isWidget) || node.matches("h1, h2")) return null;
    if (node instanceof HTMLLabelElement && node.control) return null;
    if (textOf(node)) return textOf(node);
  }
  return "";
}

/** @param {Element} cell */
function columnHeader(cell) {
  if (!(cell instanceof HTMLTableCellElement)) return "";
  const header = cell.closest("table")?.rows[0]?.cells[cell.cellIndex];
  return header && header !== cell && header.localName === "th" ? textOf(header) : "";
}

/** @param {Element} element */
function nearbyLabel(element) {
  /** @type {("previousSibling" | "nextSibling")[]} */
  const sides = CHECKABLE_ROLES.has(roleOf(element)) ? ["nextSibling", "previousSibling"] : ["previousSibling"];
  /** @type {Element | null} */
  let from = surfaceOf(element) ?? element;
  for (let level = 0; from && level < 4; level++, from = parentOf(from)) {
    if (CELL_ROLES.has(roleOf(from)) && columnHeader(from)) return columnHeader(from);
    if (roleOf(from) === "row" || roleOf(from) === "listitem") break;
    const anchor = from;
    const texts = sides.map((side) => textBeside(anchor, side));
    const label = texts.find((text) => text && text.length <= HINT_CHARS);
    if (label) return withoutLabelMarks(label);
    if (texts.some((text) => text !== "")) break;
  }
  return "";
}

/** @param {Element} element */
function hintOf(element) {
  const labelled = isField(element) || CHECKABLE_ROLES.has(roleOf(element)) || element.matches("[type=file]");
  let seen = "";
  if (!labelled) {
    const text = textOf(element).replace(/\p{Co}/gu, "");
    seen = text.trim() || iconHint(element);
  }
  if (!seen && (labelled || !isWidget(element))) seen = nearbyLabel(element);
  const attributes = ["data-placeholder", "data-tooltip", "name", "id", "data-testid", "href"];
  return seen || clip(tidy(attributes.map((name) => element.getAttribute(name)).find(Boolean)), HINT_CHARS);
}

/**
 * Returns the accessible name. For a control that has none, it returns a hint from nearby text, an icon or an
 * attribute.
 */
export const nameOf = memoized((/** @type {Element} */ element) => {
  // Icon fonts use private-use characters, which mean nothing in a name.
  const name = accessibleName(element)
    .replace(/\p{Co}/gu, "")
    .trim();
  const undecorated = isField(element) || CHECKABLE_ROLES.has(roleOf(element)) ? withoutLabelMarks(name) : name;
  return undecorated || (isControl(element) ? hintOf(element) : "");
});
