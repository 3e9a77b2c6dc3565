// Reads text line by line, with the white space that the page shows.

import { boxOf, childrenOf, isInline, styleOf } from "../dom/flat-tree.js";
import { hidesSubtree } from "../dom/visibility.js";

/** What an editor draws among its text, and is no part of it. */
const DECORATIONS = "[contenteditable=false][class*=placeholder], [data-slate-placeholder], [aria-hidden=true]";

/**
 * @typedef {object} LineOptions
 * @property {(node: Text) => string} [read] Gives a text node's text.
 * @property {(element: Element) => string} [before] Gives the text that is drawn before an element's own.
 */

class LineReader {
  text = "";
  /** Whether the present line has any content. */
  isOpen = false;
  /** Whether a collapsed space is due, which shows only if more text follows on its line. */
  owesSpace = false;

  /** @param {LineOptions} options */
  constructor({ read = (node) => node.data, before = () => "" }) {
    this.read = read;
    this.before = before;
  }

  breakLine() {
    this.text += "\n";
    this.isOpen = this.owesSpace = false;
  }

  endBlock() {
    if (this.isOpen) this.breakLine();
  }

  /** @param {string} text */
  append(text) {
    if (!text) return;
    this.text += (this.owesSpace ? " " : "") + text;
    this.isOpen = !text.endsWith("\n");
    this.owesSpace = false;
  }

  /** @param {string} text @param {string} collapse The value of the CSS property white-space-collapse. */
  write(text, collapse) {
    if (collapse === "preserve" || collapse === "break-spaces") return this.append(text);
    for (const [index, part] of text.split(/([ \t\r\n]+)/).entries()) {
      const isSpace = index % 2 === 1;
      const breaks = isSpace && collapse === "preserve-breaks" ? part.split("\n").length - 1 : 0;
      for (let count = 0; count < breaks; count++) this.breakLine();
      if (isSpace) this.owesSpace = this.isOpen;
      else this.append(part);
    }
  }

  /** @param {Element} element */
  visitChildren(element) {
    for (const node of childrenOf(element)) {
      if (node instanceof Text) this.write(this.read(node), styleOf(element).whiteSpaceCollapse);
      else if (node instanceof Element && !hidesSubtree(node) && !node.matches(DECORATIONS)) this.visit(node);
    }
  }

  /** @param {Element} element */
  visit(element) {
    if (element.localName === "br") return this.breakLine();
    const isCell = styleOf(element).display === "table-cell";
    if (isCell && this.isOpen) this.append("\t");
    // Some editors move each token of a line into place, which makes it a block.
    const isToken = element.localName === "span" && styleOf(element).position === "absolute";
    const isBlock = !isCell && !isToken && !isInline(element);
    if (isBlock) this.endBlock();
    this.append(this.before(element));
    if (!isBlock) return this.visitChildren(element);
    if (element.matches("p:empty, div:empty") && boxOf(element).height > 1) this.breakLine();
    this.visitChildren(element);
    this.endBlock();
  }
}

/**
 * Returns an element's text with one line break after each block, where innerText has two after a paragraph.
 * @param {Element} element
 * @param {LineOptions} [options]
 */
export function linesIn(element, options = {}) {
  const reader = new LineReader(options);
  reader.visitChildren(element);
  return asTyped(reader.text.replace(/\n$/, ""));
}

/**
 * Undoes what editors do to keep spaces and empty lines from collapsing.
 * @param {string} text
 */
export function asTyped(text) {
  return text.replaceAll("\u00a0", " ").replace(/[\u200b\ufeff]/g, "");
}
