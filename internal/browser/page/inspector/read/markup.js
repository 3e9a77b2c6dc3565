// Serialises the page as HTML for the `read` tool. Shadow roots and slots are flattened into one document.

import { iconText, isControl, nameOf, surfaceOf } from "../aria/controls.js";
import { CELL_ROLES, isField, roleOf, setOf } from "../aria/roles.js";
import { segmentsOf } from "../aria/segments.js";
import { checkedState, holdsSecret, isPassword, isTextControl, valueOf } from "../aria/values.js";
import { printable } from "../base/strings.js";
import { childrenOf, isFrame, isInline, styleOf } from "../dom/flat-tree.js";
import { dataOf } from "../dom/secret-text.js";
import { hidesSubtree, isVisible, showsOwnText, textOf } from "../dom/visibility.js";
import { numberOf } from "../find/refs.js";
import { formulaOf, marksAround } from "./notation.js";

const VOID_TAGS = setOf("area base br col embed hr img input link meta source track wbr");
const READER_ATTRIBUTES = setOf("class id role alt title colspan rowspan start lang");
const UNREADABLE = setOf("svg canvas video audio object embed");
const OMITTED_SOURCE_TAGS = setOf("script style noscript template");

/** @param {string} text */
function escaped(text) {
  return printable(text).replace(/[&<>"]/g, (sign) => ({ "&": "&amp;", "<": "&lt;", ">": "&gt;" })[sign] ?? "&quot;");
}

/** @param {string} tag @param {[string, string][]} attributes @param {string} content */
function wrapped(tag, attributes, content) {
  const opening = tag + attributes.map(([name, value]) => ` ${name}="${escaped(value)}"`).join("");
  return VOID_TAGS.has(tag) ? `<${opening}>` : `<${opening}>${content}</${tag}>`;
}

/**
 * Returns a placeholder, which the daemon replaces with the frame's own markup.
 * @param {Element} frame
 */
function frameMark(frame) {
  return isVisible(frame) ? `\u0003${numberOf(frame)}\u0003` : "";
}

/**
 * Returns the HTML tag that matches an element's role and layout, which may differ from its own tag.
 * @param {Element} element
 */
function readerTag(element) {
  const role = roleOf(element);
  const tag = element.localName;
  if (element.hasAttribute("role")) {
    if (role === "heading") return `h${Math.min(Number(element.ariaLevel) || 2, 6)}`;
    if (/^(table|grid|treegrid)$/.test(role) && !element.querySelector("table")) return "table";
    if (role === "row") return "tr";
    if (CELL_ROLES.has(role)) return role === "columnheader" ? "th" : "td";
  }
  const isGeneric = /^(div|span|form|label|slot|html|body|fieldset|legend|summary|details|dialog|output)$|-/.test(tag);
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

/**
 * Returns a code block with only its text and language, without the wrappers that syntax highlighters add to each line
 * and token.
 * @param {HTMLPreElement} block
 */
function codeBlock(block) {
  const code = block.querySelector("code") ?? block;
  const language = /\blang(?:uage)?-([\w+#-]+)/.exec(`${code.className} ${block.className}`)?.[1];
  const text = block.querySelectorAll("code").length > 1 ? block.innerText : code.innerText;
  return showsOwnText(block)
    ? `<pre>${wrapped("code", language ? [["class", `language-${language}`]] : [], escaped(text))}</pre>`
    : "";
}

/**
 * Returns the markup of the visible content only, because Readability would keep text that CSS hides.
 * @param {Element} element
 * @param {boolean} inTable
 * @returns {string}
 */
function visibleMarkup(element, inTable) {
  if (element.matches("input, select, textarea")) return fieldText(element);
  if (segmentsOf(element).length) return `<div>${fieldText(element)}</div>`;
  if (hidesSubtree(element) || UNREADABLE.has(element.localName)) return "";
  if (isFrame(element)) return frameMark(element);
  if (element.localName === "math") return escaped(formulaOf(element));
  if (element instanceof HTMLPreElement) return codeBlock(element);
  if (element.matches("a[href*='#']") && /^[¶#§🔗]?$/u.test(textOf(element)) && !element.querySelector("img"))
    return "";
  const tag = readerTag(element);
  const isTablePart = tag === "table" || tag === "tr" || (inTable && tag !== "td" && tag !== "th");
  const keepsBreaks = styleOf(element).whiteSpaceCollapse !== "collapse";
  let content = "";
  for (const node of childrenOf(element)) {
    if (node instanceof Element) content += visibleMarkup(node, isTablePart);
    else if (node instanceof Text && showsOwnText(element)) {
      content += keepsBreaks ? escaped(dataOf(node)).replaceAll("\n", "<br>") : escaped(dataOf(node));
    }
  }
  // An HTML parser moves a div or span out of a table, so the wrappers in an ARIA grid are left out.
  if (inTable && (tag === "div" || tag === "span")) return content;
  if (tag === "td") content = escaped(iconText(element)) || content;
  if (/^su[bp]$/.test(tag) && !element.querySelector("a")) return (marksAround(element)?.[0] ?? "") + content;
  // Readability drops a heading or note whose class has a word such as "header" or "related", so these get no
  // attributes.
  const isContent = /^h\d$/.test(tag) || (element.matches("aside, header") && element.closest("article") !== null);
  const attributes = isContent ? [] : attributesOf(element).filter(([name]) => READER_ATTRIBUTES.has(name));
  if (element instanceof HTMLAnchorElement && /^(https?|mailto|tel):/.test(element.href))
    attributes.push(["href", element.href]);
  if (element instanceof HTMLImageElement) {
    if (!element.alt || !isVisible(element)) return "";
    if (!element.src.startsWith("http")) return escaped(element.alt);
    attributes.push(["src", element.src]);
  }
  const gap = tag === "button" || (styleOf(element).display.startsWith("inline-") && isControl(element)) ? " " : "";
  return gap + wrapped(isContent && tag === "aside" ? "blockquote" : tag, attributes, content) + gap;
}

/** @param {Element} element @returns {[string, string][]} */
function attributesOf(element) {
  return element.getAttributeNames().map((name) => [name, element.getAttribute(name) ?? ""]);
}

/**
 * Returns the DOM with its attributes, from which an agent can write selectors.
 * @param {Element} element
 * @returns {string}
 */
export function sourceMarkup(element) {
  if (OMITTED_SOURCE_TAGS.has(element.localName)) return "";
  const attributes = attributesOf(element)
    .filter(([name]) => name !== "value" || !isTextControl(element))
    .map(([name, value]) => /** @type {[string, string]} */ ([name, value.replace(/^(data:[^,]*,).{40,}$/s, "$1…")]));
  if (element instanceof HTMLInputElement && isTextControl(element) && element.value && !isPassword(element)) {
    attributes.push(["value", holdsSecret(element) ? valueOf(element) : element.value]);
  }
  let content = isFrame(element) ? frameMark(element) : "";
  for (const node of element.localName === "svg" ? [] : childrenOf(element)) {
    if (node instanceof Element) content += sourceMarkup(node);
    else if (node instanceof Text) content += escaped(dataOf(node)).replaceAll("&quot;", '"');
  }
  return wrapped(
    element.localName,
    attributes,
    element instanceof HTMLTextAreaElement ? escaped(valueOf(element)) : content,
  );
}

/** @param {Go.MarkupRequest} request @param {Element[]} scopes */
export function markup({ source }, scopes) {
  const isPlain = !/html|xml/.test(document.contentType) && document.querySelector("body > pre");
  if (isPlain) return { plain: true, html: printable(isPlain.textContent ?? ""), fields: 0 };
  const html = scopes.map((scope) => {
    const own = source ? sourceMarkup(scope) : visibleMarkup(scope, false);
    return !source && /^<(tr|tbody|thead)\b/.test(own) ? `<table>${own}</table>` : own;
  });
  const fields = scopes.flatMap((scope) => [...scope.querySelectorAll("input, select, textarea, [role=combobox]")]);
  const contentFields = fields.filter((field) => !field.closest("nav, header, footer, aside") && surfaceOf(field));
  return { plain: false, html: html.join(""), fields: contentFields.length };
}
