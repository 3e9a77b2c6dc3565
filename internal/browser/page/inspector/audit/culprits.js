// Names the elements of an audit's findings.

import { isNameGuessed, nameOf, shownRole } from "../aria/controls.js";
import { isField } from "../aria/roles.js";
import { clip, quoted, tidy } from "../base/strings.js";
import { textOf } from "../dom/visibility.js";
import { mention } from "../find/describe.js";
import { tokenOf } from "../find/refs.js";

const MARK_CHARS = 50;

/** Returns the end of an address's path, which leaves out its password and query. @param {string} address */
function lastPartOf(address) {
  const path = address.startsWith("data:") ? "" : address.replace(/\?.*/, "");
  return path.split(/[/@]/).findLast(Boolean) ?? "";
}

/**
 * Returns the attribute by which a developer would find the element in the source.
 * @param {Element} element
 */
function sourceMarkOf(element) {
  for (const name of ["id", "name", "src", "href", "class", "type"]) {
    let value = tidy(element.getAttribute(name));
    if (name === "src" || name === "href") value = lastPartOf(value);
    if (value) return ` ${name}=${quoted(clip(value, MARK_CHARS))}`;
  }
  return "";
}

/**
 * Names an element as the tree does, or by its tag if the page gives it no name.
 * @param {Element} element
 * @param {string} [cause]
 * @returns {Go.Culprit}
 */
export function culprit(element, cause = "") {
  const token = tokenOf(element);
  const showsText = !isField(element) && !element.matches("html, body") && textOf(element) !== "";
  const isNamed = !isNameGuessed(element) && (nameOf(element) || showsText);
  if (isNamed) return { token, mention: mention(element), cause };
  const role = element.hasAttribute("role") && shownRole(element) ? ` role=${shownRole(element)}` : "";
  return { token, mention: `<${element.localName}${role}${sourceMarkOf(element)}> [${token}]`, cause };
}
