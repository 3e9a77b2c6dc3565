// Collects the places of which a reading has only a part.

import { surfaceOf } from "../aria/controls.js";
import { drawnLinesOf, editorBoxOf, isTerminal, modelOf, wholeTextOf } from "../aria/editors.js";
import { allIn, boxOf } from "../dom/flat-tree.js";
import { isVisible } from "../dom/visibility.js";
import { mention } from "../find/describe.js";
import { drawnShareOf, estimatedLines } from "./partly-drawn.js";

/** A canvas that takes this share of the viewport may be the page's content. */
const LARGE_CANVAS = 0.25;

export class Shortfalls {
  /** @type {Go.Shortfall[]} */
  found = [];

  /** @param {boolean} isCaptured Whether the editors have just been captured. */
  constructor(isCaptured) {
    this.isCaptured = isCaptured;
  }

  /** @param {Element} element @param {Go.ShortfallKind} kind */
  add(element, kind, given = 0, total = 0) {
    this.found.push({ mention: mention(element), kind, given, total });
  }

  /** @param {Element} element One that is no editor. */
  note(element) {
    if (element.localName === "canvas") {
      const { width, height } = boxOf(element);
      const isLarge = width * height > innerWidth * innerHeight * LARGE_CANVAS;
      if (isLarge && isVisible(element)) this.add(element, "picture");
    } else if (drawnShareOf(element) < 1) {
      this.add(element, "pane", Math.ceil(drawnShareOf(element) * 100), 100);
    }
  }

  /** @param {Element} box */
  noteEditor(box) {
    const input = allIn(box, (inner) => editorBoxOf(inner) === box && surfaceOf(inner))[0] ?? box;
    const whole = wholeTextOf(box);
    const given = whole ? whole.text.split("\n").length : drawnLinesOf(box).length;
    const total = whole?.lineCount ?? estimatedLines(box);
    if (!modelOf(box) && !this.isCaptured) this.add(input, "uncaptured");
    else if (!whole && isTerminal(box)) this.add(input, given ? "screen" : "picture");
    else if (given < total) this.add(input, "lines", given, total);
  }
}
