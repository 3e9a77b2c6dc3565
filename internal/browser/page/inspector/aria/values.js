// Reads the current value and states of a control.

import { hasSecrets, markOf, secretsIn } from "../base/masking.js";
import { memoized } from "../base/memo.js";
import { printable, tidy } from "../base/strings.js";
import { boxOf, closest, holdsAny, parentOf, styleOf } from "../dom/flat-tree.js";
import { isVisible, textOf } from "../dom/visibility.js";
import { linesIn } from "./editors-lines.js";
import { codeEditorOf, editorValueOf } from "./editors.js";
import { labelsOf } from "./labels.js";
import { CHECKABLE_ROLES, isField, isWidget, roleOf, setOf } from "./roles.js";
import { segmentsOf, shownSegments } from "./segments.js";

export const HIDDEN_VALUE = "••••";
const PLAIN_INPUTS = setOf("text search number range checkbox radio button submit reset image");
const WIDGET_LEVELS = 5;

/**
 * The password fields seen so far. A field stays here after a "show password" button makes it a text field.
 * @type {WeakSet<Element>}
 */
const passwords = new WeakSet();

/** @param {Element} element */
export function markPassword(element) {
  passwords.add(element);
}

/**
 * The name of the secret that was typed into each field.
 * @type {WeakMap<Element, string>}
 */
const secretFields = new WeakMap();

/**
 * @param {Element} field
 * @param {string} name The secret's name, or "" once another value has replaced the secret.
 */
export function markSecret(field, name) {
  secretFields.set(field, name);
}

/** @param {Element} element */
export function holdsSecret(element) {
  const value = hasSecrets() && isEditable(element) ? rawValueOf(element) : "";
  return value !== "" && (Boolean(secretFields.get(element)) || secretsIn(value).length > 0);
}

/** @param {Element} element */
export function isPassword(element) {
  if (!(element instanceof HTMLInputElement)) return false;
  const dotted = /disc|circle|square/.test(styleOf(element).getPropertyValue("-webkit-text-security"));
  // Many pages put "new-password" on any field, only to turn autofill off.
  const declared =
    element.autocomplete.endsWith("-password") &&
    /current|pass|pwd/i.test(element.autocomplete.replace("-password", "") + element.name + element.id);
  if (dotted || declared || element.type === "password") passwords.add(element);
  return passwords.has(element);
}

/** @param {Element} element @returns {element is HTMLInputElement | HTMLTextAreaElement} */
export function isTextControl(element) {
  return element instanceof HTMLTextAreaElement || (element instanceof HTMLInputElement && isField(element));
}

/** @param {Element} element */
export function isEditable(element) {
  return (
    isTextControl(element) ||
    codeEditorOf(element) !== null ||
    (element instanceof HTMLElement && element.isContentEditable)
  );
}

/**
 * Returns the box that a person sees as the control. Libraries render a dropdown as a box that contains an unstyled
 * input, the chosen value, a placeholder and an arrow.
 */
export const widgetOf = memoized((/** @type {Element} */ element) => {
  let widget = codeEditorOf(element) ?? element;
  if (!(element instanceof HTMLInputElement) || roleOf(element) !== "combobox" || element.list) return widget;
  const labels = labelsOf(element);
  const belongsToOtherField = (/** @type {Element} */ inner) =>
    inner !== element && (inner.localName === "label" || (isField(inner) && isVisible(inner)));
  const hasBorder = (/** @type {Element} */ box) => {
    const style = styleOf(box);
    return style.borderBottomWidth !== "0px" || style.boxShadow !== "none";
  };
  for (let level = 0; level < WIDGET_LEVELS && !hasBorder(widget); level++) {
    const parent = parentOf(widget);
    if (!parent || parent.matches("body, form, td, li") || labels.some((label) => label === parent)) break;
    if (holdsAny(parent, belongsToOtherField) || boxOf(parent).height > 4 * Math.max(boxOf(element).height, 24)) break;
    widget = parent;
  }
  return hasBorder(widget) ? widget : element;
});

/**
 * Returns the real value, even of a password. Use it only for comparing, and never show it.
 * @param {Element} element
 */
export function rawValueOf(element) {
  const code = editorValueOf(element);
  if (code !== null) return code;
  if (segmentsOf(element).length) return shownSegments(element);
  if (element instanceof HTMLSelectElement) return [...element.selectedOptions].map((o) => tidy(o.label)).join(", ");
  if (element instanceof HTMLInputElement && element.files) return [...element.files].map((f) => f.name).join(", ");
  if (isTextControl(element)) return element.value || (widgetOf(element) === element ? "" : textOf(widgetOf(element)));
  if (element instanceof HTMLProgressElement || element instanceof HTMLMeterElement) return String(element.value);
  if (/^(slider|spinbutton|progressbar|meter)$/.test(roleOf(element))) {
    return element.ariaValueText ?? element.ariaValueNow ?? textOf(element);
  }
  if (!isField(element)) return "";
  return element instanceof HTMLElement && element.isContentEditable ? linesIn(element) : textOf(element);
}

/** @param {Element} element */
export function valueOf(element) {
  const value = printable(rawValueOf(element));
  const secret = secretFields.get(element);
  if (value && secret) return markOf(secret);
  return value && isPassword(element) ? HIDDEN_VALUE : value;
}

/** @param {Element} element @returns {"checked" | "unchecked" | "mixed" | ""} */
export function checkedState(element) {
  if (element instanceof HTMLInputElement && (element.type === "checkbox" || element.type === "radio")) {
    if (element.indeterminate && element.type === "checkbox") return "mixed";
    return element.checked ? "checked" : "unchecked";
  }
  const declared = [element.ariaChecked, element.ariaPressed].find((state) => state && state !== "undefined") ?? null;
  if (declared === "mixed") return "mixed";
  if (declared === "true") return "checked";
  return declared !== null || CHECKABLE_ROLES.has(roleOf(element)) ? "unchecked" : "";
}

/** @param {Element} element */
export function isDisabled(element) {
  // A disabled fieldset does not disable its links and text, and its fields match :disabled themselves.
  const disables = (/** @type {Element} */ outer) =>
    outer.ariaDisabled === "true" || (outer.matches(":disabled") && outer.localName !== "fieldset");
  return closest(element, disables) !== null;
}

/** @param {Element} element */
export function isReadOnly(element) {
  return element.ariaReadOnly === "true" || (isTextControl(element) && element.readOnly);
}

/** @param {Element} element */
export function isExpanded(element) {
  if (element.localName === "summary") return element.parentElement?.hasAttribute("open") ?? false;
  return element.ariaExpanded === "true";
}

/**
 * Returns the state that a class such as "active" indicates. Some pages show a control's state in no other way.
 * @param {Element} element
 */
function stateByClass(element) {
  return /(?:^|\s|is-|--)(active|selected|checked|on)(?:\s|$)/.exec(element.getAttribute("class") ?? "")?.[1];
}

/**
 * Returns how a column is sorted, for its header or for the button in its header. Otherwise it returns "".
 * @param {Element} element
 */
export function sortOrderOf(element) {
  const header = element.closest("[aria-sort$=cending]");
  const sorts = header === element || (/^(button|link)$/.test(roleOf(element)) && textOf(element) !== "");
  return (sorts && header?.ariaSort) || "";
}

/** Returns how deep an item or row is in its tree, from 1. It returns 0 for other elements. @param {Element} element */
function levelOf(element) {
  const role = roleOf(element);
  if (role !== "treeitem" && role !== "row") return 0;
  if (role === "row" || element.ariaLevel) return Number(element.ariaLevel) || 0;
  let level = 1;
  for (let outer = parentOf(element); outer && roleOf(outer) !== "tree"; outer = parentOf(outer)) {
    if (roleOf(outer) === "group") level++;
  }
  return level;
}

/** @param {Element} element */
export function statesOf(element) {
  const checked = checkedState(element);
  const isToggleButton = element.ariaPressed !== null && element.ariaChecked === null;
  const dropsDown = roleOf(element) === "combobox";
  const type = element instanceof HTMLInputElement ? element.type : "text";
  return [
    !PLAIN_INPUTS.has(type) && `type=${type}`,
    isToggleButton ? checked === "checked" && "pressed" : checked,
    element.ariaSelected === "true" && "selected",
    element.ariaCurrent && element.ariaCurrent !== "false" && "current",
    !checked &&
      !element.matches("[aria-selected], [aria-current], [aria-expanded]") &&
      !isField(element) &&
      stateByClass(element),
    sortOrderOf(element),
    isExpanded(element) && "expanded",
    !isExpanded(element) && !dropsDown && element.matches("summary, [aria-expanded]") && "collapsed",
    levelOf(element) > 1 && `level ${levelOf(element)}`,
    element.matches("select[multiple], input[multiple]") && "multiple",
    segmentsOf(element).length > 0 && "fillable",
    element.matches(":required, [aria-required=true]") && "required",
    element.matches(":user-invalid, [aria-invalid=true]") && "invalid",
    isWidget(element) && isDisabled(element) && "disabled",
    !dropsDown && isReadOnly(element) && "readonly",
    element.getAttribute("draggable") === "true" && "draggable",
  ]
    .filter((state) => typeof state === "string" && state !== "")
    .map(String);
}
