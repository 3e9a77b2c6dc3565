// Whether a press or a key is about to write something, which a person may have to approve.

import { isControl, nameOf, surfaceOf } from "./controls.js";
import { roleAndName } from "./describe.js";
import { closest, descend, elementAt, focusedElement, holds, isFrame, parentOf } from "./dom.js";
import { masked } from "./masking.js";
import { numberOf } from "./refs.js";
import { isDialog, isField, roleOf } from "./roles.js";
import { ownTexts, rowOf } from "./rows.js";
import { clip, quoted } from "./strings.js";
import { checkedState, holdsSecret, isEditable, isPassword, isTextControl, rawValueOf, valueOf } from "./values.js";
import { COMMITTING, DRASTIC, SEARCHING, SIGNING_IN, SIGNING_UP, SUBMITTING } from "./verbs.js";

const SHOWN_FIELDS = 40;
const LEVELS_TO_SEND_BUTTON = 4;
const SEARCH_FIELD = /^(q|s|query|search\w*|keywords?|term|filter\w*)$/i;
/** Hidden fields that differ on each load of the same form. */
const PER_LOAD_FIELD = /token|csrf|xsrf|nonce|viewstate|validation|captcha|timestamp/i;
const CHOOSING_ROLES =
  /^(option|combobox|listbox|checkbox|radio|switch|tab|treeitem|slider|menuitemradio|menuitemcheckbox)$/;

/** @param {Element} holder @param {(element: Element) => unknown} passes */
function allIn(holder, passes) {
  /** @type {Element[]} */
  const found = [];
  descend(holder, (inner) => !passes(inner) || found.push(inner) > 0);
  return found;
}

/** @param {Element} holder */
function fieldsIn(holder) {
  const fields = allIn(
    holder,
    (inner) => inner.matches("input, select, textarea") || isField(inner) || checkedState(inner),
  );
  const id = holder.localName === "form" && holder.getAttribute("id");
  const outside = id ? [...document.querySelectorAll(`[form="${CSS.escape(id)}"]`)] : [];
  return [...fields, ...outside].filter(
    (field) => !field.matches("button:not([role]), [type=submit], [type=button], [type=reset]"),
  );
}

/** @param {Element} element */
function formOf(element) {
  const own = "form" in element && element.form instanceof HTMLFormElement ? element.form : null;
  return own ?? closest(element, (outer) => outer.localName === "form");
}

/** @param {Element} element */
function isSubmitter(element) {
  if (element instanceof HTMLButtonElement || element instanceof HTMLInputElement) {
    if (element.form) return element.type === "submit" || element.type === "image";
  }
  // A web component submits the form around it by script.
  return Boolean(closest(element, (outer) => outer.localName.includes("-") && outer.matches("[type=submit]")));
}

/** @param {Element} field */
function isSearchField(field) {
  const label = `${nameOf(field)} ${field.getAttribute("placeholder") ?? ""}`;
  return roleOf(field) === "searchbox" || SEARCH_FIELD.test(field.getAttribute("name") ?? "") || SEARCHING.test(label);
}

/** @param {Element} form @param {Element[]} typed @param {Element | undefined} button */
function isSearch(form, typed, button) {
  const name = button ? nameOf(button) : "";
  if (typed.some(isPassword)) return false;
  if (closest(form, (outer) => outer.matches("search, [role=search]")) || SEARCHING.test(name)) return true;
  if (typed.length && typed.every(isSearchField)) return true;
  if (SEARCHING.test(["aria-label", "id", "class"].map((attribute) => form.getAttribute(attribute)).join(" ")))
    return true;
  // A form that only builds a URL is a filter. One with neither method nor action is sent by script, and may be anything.
  const method =
    button?.getAttribute("formmethod") ?? form.getAttribute("method") ?? (form.hasAttribute("action") ? "get" : "");
  return (
    /^get$/i.test(method) &&
    !SUBMITTING.test(name) &&
    !SIGNING_UP.test(name) &&
    !typed.some((field) => field.matches("textarea"))
  );
}

/** @param {Element[]} typed @param {string} name */
function isSignIn(typed, name) {
  const passwords = typed.filter(isPassword);
  if (typed.length > 3 || passwords.length > 1 || typed.some((field) => field.matches("textarea"))) return false;
  if (SIGNING_IN.test(name)) return true;
  if (SIGNING_UP.test(name) || passwords.some((field) => field.matches("[autocomplete=new-password]"))) return false;
  if (passwords.length && typed.length > 1) return true;
  // One step of a sign-in. A lone password may as well confirm something, so the page must say which.
  const headings = [document.title, ...[...document.querySelectorAll("h1, h2")].map((heading) => heading.textContent)];
  const isStep = (/** @type {Element} */ field) =>
    field.matches("[autocomplete~=username], [autocomplete=one-time-code]");
  return typed.length === 1 && (isStep(typed[0]) || SIGNING_IN.test(headings.join(" ")));
}

/** @param {Element} form @param {Element | undefined} button */
function isHarmless(form, button) {
  const typed = fieldsIn(form).filter((field) => isTextControl(field) && surfaceOf(field));
  return isSearch(form, typed, button) || isSignIn(typed, button ? nameOf(button) : "");
}

/** @param {Element} control @param {RegExp} verbs */
function says(control, verbs) {
  const name = nameOf(control).replace(/^[^\p{L}\p{N}]+/u, "");
  const [at, length] = [name.search(verbs), name.split(" ").length];
  const isButton = /^(button|menuitem)$/.test(roleOf(control));
  // A long name is a title or a message that happens to hold the word.
  return isButton ? at === 0 || (at > 0 && length <= 6) : (at === 0 && length <= 4) || (at > 0 && length <= 2);
}

/** @param {Element} control */
function writes(control) {
  const opensList = control.matches("[aria-haspopup=menu], [aria-haspopup=listbox], [aria-haspopup=true], summary");
  if (opensList || isField(control) || control.matches("input[type=file]") || CHOOSING_ROLES.test(roleOf(control)))
    return false;
  const narrowsSearch =
    SEARCHING.test(nameOf(control)) && /^(remove|delete|save)? ?(all |the )?\S+$/i.test(nameOf(control));
  if (says(control, DRASTIC) && !narrowsSearch) return true;
  if (control.matches("a:is([data-method], [data-turbo-method]):not([data-method=get i], [data-turbo-method=get i])"))
    return true;
  if (control.matches("a[href]:not([href^='#'], [href^='javascript:'], [href=''], [role=button])")) return false;
  if (says(control, COMMITTING) && !narrowsSearch) return true;
  const form = formOf(control);
  const closesDialog = /^dialog$/i.test(control.getAttribute("formmethod") ?? form?.getAttribute("method") ?? "");
  const submits = says(control, SUBMITTING) || (isSubmitter(control) && !closesDialog);
  return submits && !narrowsSearch && !(form && isHarmless(form, control));
}

/** The button that Enter in a field presses, the form where it has none, or nothing.
 * @param {Element} field @param {boolean} modified */
function enteredBy(field, modified) {
  if (field.ariaExpanded === "true" && field.getAttribute("aria-activedescendant")) return null;
  const form = formOf(field);
  if (form && (field instanceof HTMLInputElement || field instanceof HTMLSelectElement || modified)) {
    const [button] = allIn(form, isSubmitter);
    if (button) return writes(button) ? button : null;
    if (!isHarmless(form, undefined)) return form;
  }
  if (!isEditable(field) || isSearchField(field)) return null;
  // A chat's box sends on Enter, as the button beside it does.
  let outer = parentOf(field);
  for (let level = 0; outer && level < LEVELS_TO_SEND_BUTTON; level++, outer = parentOf(outer)) {
    if (fieldsIn(outer).some((other) => !holds(field, other) && isEditable(other) && surfaceOf(other))) break;
    const sends = (/** @type {Element} */ inner) =>
      roleOf(inner) === "button" && !/delete|remove|trash/i.test(nameOf(inner));
    const [button] = allIn(outer, (inner) => sends(inner) && surfaceOf(inner) && writes(inner));
    if (button) return button;
  }
  return null;
}

/** @param {Element} control */
function describeWrite(control) {
  const fields = fieldsIn(formOf(control) ?? closest(control, isDialog) ?? document.documentElement).filter(
    (field) => !field.matches("[type=hidden]") || !PER_LOAD_FIELD.test(field.getAttribute("name") ?? ""),
  );
  const label = (/** @type {Element} */ field) => {
    const row = rowOf(field);
    return quoted(clip([row && ownTexts(row)[0], nameOf(field)].filter(Boolean).join(": "), 60));
  };
  const filled = fields.filter(
    (field) => surfaceOf(field) && (checkedState(field) ? checkedState(field) === "checked" : valueOf(field)),
  );
  const shown = filled
    .slice(0, SHOWN_FIELDS)
    .map((field) => `${label(field)} = ${checkedState(field) || quoted(clip(valueOf(field), 200))}`);
  const row = rowOf(control);
  return {
    what: control.localName === "form" ? "submit the form" : `press ${roleAndName(control)}`,
    row: row ? ownTexts(row).join(" | ") : "",
    shown: filled.length > SHOWN_FIELDS ? [...shown, `… ${filled.length - SHOWN_FIELDS} more`] : shown,
    values: JSON.stringify([
      control.getAttribute("href") ?? control.getAttribute("value"),
      fields.map((field) => [checkedState(field), rawValueOf(field), "value" in field && field.value]),
    ]),
  };
}

/** @param {Element} hit */
function controlAt(hit) {
  const found = closest(hit, (outer) => isControl(outer) || outer instanceof HTMLLabelElement);
  if (found instanceof HTMLLabelElement) return found.control;
  // Without a sign that it takes clicks, a short text still may, through a listener further up.
  return found ?? (hit.childElementCount ? null : hit);
}

/**
 * What input at a point, or a key at the focus, would do. `frame` says that it goes on into that frame.
 * @param {{point?: {x: number, y: number}, key?: string, modified?: boolean}} input
 */
export function intentOf({ point, key, modified = false }) {
  const hit = point ? elementAt(point.x, point.y) : focusedElement();
  if (!hit || isFrame(hit)) return { frame: hit && numberOf(hit) };
  const isTyped = isField(hit) || isEditable(hit) || checkedState(hit) !== "";
  let control = null;
  if (key === "Enter" && isTyped) control = enteredBy(hit, modified);
  else if (point || ((key === "Enter" || key === "Space") && !isTyped && hit !== document.body)) {
    const pressed = controlAt(hit);
    control = pressed && writes(pressed) ? pressed : null;
  }
  return {
    secret: holdsSecret(closest(hit, isField) ?? hit),
    write: control && { ...describeWrite(control), page: masked(location.href) },
  };
}
