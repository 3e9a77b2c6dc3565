// Collects the places of which a reading has only a part.

import { surfaceOf } from "../aria/controls.js";
import { drawnLinesOf, editorBoxOf, isTerminal, modelOf } from "../aria/editors.js";
import { allIn, boxOf } from "../dom/flat-tree.js";
import { isVisible } from "../dom/visibility.js";
import { mention } from "../find/describe.js";
import { drawnShareOf, estimatedLines, mayConnect } from "./editors.js";

/** A canvas that takes this share of the viewport may be the page's content. */
const LARGE_CANVAS = 0.25;

export class Shortfalls {
  /** @type {Go.Shortfall[]} */
  found = [];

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
    const model = modelOf(box);
    const given = model ? model.text.split("\n").length : drawnLinesOf(box).length;
    const total = model?.lineCount ?? estimatedLines(box);
    if (!model && mayConnect(box)) this.add(input, "unconnected");
    else if (!model && isTerminal(box)) this.add(input, given ? "screen" : "picture");
    else if (given < total) this.add(input, "lines", given, total);
  }
}
