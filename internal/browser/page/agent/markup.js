// The page as HTML for the reader: one flat document, through shadow roots and slots.

import { isControl, nameOf, surfaceOf } from "./controls.js";
import { childrenOf, isFrame, isInline, styleOf } from "./dom.js";
import { numberOf } from "./refs.js";
import { CELL_ROLES, isField, roleOf, setOf } from "./roles.js";
import { printable } from "./strings.js";
import { checkedState, isPassword, isTextControl, valueOf } from "./values.js";
import { hidesSubtree, isVisible, showsOwnText } from "./visibility.js";

const VOID_TAGS = setOf("area base br col embed hr img input link meta source track wbr");
const READER_ATTRIBUTES = setOf("class id role alt title colspan rowspan start lang");
const UNREADABLE = setOf("svg canvas video audio object embed");
const SOURCE_NOISE = setOf("script style noscript template");

/** @param {string} text */
function escaped(text) {
  return printable(text).replace(/[&<>"]/g, (sign) => ({ "&": "&amp;", "<": "&lt;", ">": "&gt;" })[sign] ?? "&quot;");
}

/** @param {string} tag @param {[string, string][]} attributes @param {string} content */
function wrapped(tag, attributes, content) {
  const opening = tag + attributes.map(([name, value]) => ` ${name}="${escaped(value)}"`).join("");
  return VOID_TAGS.has(tag) ? `<${opening}>` : `<${opening}>${content}</${tag}>`;
}

/** The daemon puts the frame's own markup here. @param {Element} frame */
function frameMark(frame) {
  return isVisible(frame) ? `\u0003${numberOf(frame)}\u0003` : "";
}

/** The tag that says what an element looks like, where its own does not. @param {Element} element */
function readerTag(element) {
  const role = roleOf(element);
  const tag = element.localName;
  if (element.hasAttribute("role")) {
    if (role === "heading") return `h${Math.min(Number(element.ariaLevel) || 2, 6)}`;
    if (/^(table|grid|treegrid)$/.test(role) && !element.querySelector("table")) return "table";
    if (role === "row") return "tr";
    if (CELL_ROLES.has(role)) return role === "columnheader" ? "th" : "td";
  }
  const isGeneric =
    /^(div|span|form|label|button|slot|html|body|fieldset|legend|summary|details|dialog|output)$|-/.test(tag);
  if (isGeneric || (tag === "a" && !element.hasAttribute("href"))) return isInline(element) ? "span" : "div";
  return tag;
}

/** @param {Element} field */
function fieldText(field) {
  if (!surfaceOf(field)) return "";
  const checked = checkedState(field);
  if (checked) return checked === "checked" ? " ☑ " : " ☐ ";
  const shown = isField(field) ? valueOf(field) : nameOf(field);
  return shown ? ` ${escaped(shown)} ` : "";
}

/** What can be seen, and nothing else: Readability would keep text that CSS hides.
 * @param {Element} element @param {boolean} inTable @returns {string} */
function visibleMarkup(element, inTable) {
  if (element.matches("input, select, textarea")) return fieldText(element);
  if (hidesSubtree(element) || UNREADABLE.has(element.localName)) return "";
  if (isFrame(element)) return frameMark(element);
  const tag = readerTag(element);
  const isTablePart = tag === "table" || tag === "tr" || (inTable && tag !== "td" && tag !== "th");
  const keepsBreaks = styleOf(element).whiteSpaceCollapse !== "collapse" && !element.closest("pre");
  let content = "";
  for (const node of childrenOf(element)) {
    if (node instanceof Element) content += visibleMarkup(node, isTablePart);
    else if (node instanceof Text && showsOwnText(element)) {
      content += keepsBreaks ? escaped(node.data).replaceAll("\n", "<br>") : escaped(node.data);
    }
  }
  // An HTML parser throws a wrapper out of a table, so those of an ARIA grid are left out.
  if (inTable && (tag === "div" || tag === "span")) return content;
  const attributes = attributesOf(element).filter(([name]) => READER_ATTRIBUTES.has(name));
  if (element instanceof HTMLAnchorElement && /^(https?|mailto|tel):/.test(element.href))
    attributes.push(["href", element.href]);
  if (element instanceof HTMLImageElement) {
    if (!element.alt || !isVisible(element)) return "";
    if (!element.src.startsWith("http")) return escaped(element.alt);
    attributes.push(["src", element.src]);
  }
  const gap = styleOf(element).display.startsWith("inline-") && isControl(element) ? " " : "";
  return gap + wrapped(tag, attributes, content) + gap;
}

/** @param {Element} element @returns {[string, string][]} */
function attributesOf(element) {
  return element.getAttributeNames().map((name) => [name, element.getAttribute(name) ?? ""]);
}

/** The DOM with its attributes, for writing selectors. @param {Element} element @returns {string} */
function sourceMarkup(element) {
  if (SOURCE_NOISE.has(element.localName)) return "";
  const attributes = attributesOf(element)
    .filter(([name]) => name !== "value" || !isTextControl(element))
    .map(([name, value]) => /** @type {[string, string]} */ ([name, value.replace(/^(data:[^,]*,).{40,}$/s, "$1…")]));
  if (element instanceof HTMLInputElement && isTextControl(element) && element.value && !isPassword(element)) {
    attributes.push(["value", element.value]);
  }
  let content = isFrame(element) ? frameMark(element) : "";
  for (const node of element.localName === "svg" ? [] : childrenOf(element)) {
    if (node instanceof Element) content += sourceMarkup(node);
    else if (node instanceof Text) content += escaped(node.data).replaceAll("&quot;", '"');
  }
  return wrapped(
    element.localName,
    attributes,
    element instanceof HTMLTextAreaElement ? escaped(element.value) : content,
  );
}

/** @param {{source: boolean}} request @param {Element[]} scopes */
export function markup({ source }, scopes) {
  const isPlain = !/html|xml/.test(document.contentType) && document.querySelector("body > pre");
  if (isPlain) return { plain: true, html: printable(isPlain.textContent ?? ""), fields: 0 };
  const html = scopes.map((scope) => {
    const own = source ? sourceMarkup(scope) : visibleMarkup(scope, false);
    return !source && /^<(tr|tbody|thead)\b/.test(own) ? `<table>${own}</table>` : own;
  });
  const fields = scopes.flatMap((scope) => [...scope.querySelectorAll("input, select, textarea, [role=combobox]")]);
  const outsideChrome = fields.filter((field) => !field.closest("nav, header, footer, aside") && surfaceOf(field));
  return { plain: false, html: html.join(""), fields: outsideChrome.length };
}
