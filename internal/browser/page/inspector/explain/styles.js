// Reads an element's values, and tells which longhands each property sets. Package cascade ranks the rules.

import { clip, hyphenated, quoted, similarity, tidy } from "../base/strings.js";
import { animatedProperties } from "../dom/animations.js";
import { displayOf, floats, parentOf, styleOf } from "../dom/flat-tree.js";
import { elementFor, numberOf } from "../find/refs.js";
import { boxMention, computedValue } from "./clues.js";
import { layoutParentOf, takesZIndex } from "./stacking.js";

const CSS_VALUE_CHARS = 2000;
const VARIABLE_USE = /var\(\s*(--[^\s,)]+)\s*(,?)/;
const MOST_NAMED_ANCESTORS = 200;

/** Returns the physical longhand that a logical one stands for in an element. */
function physicalName(/** @type {string} */ name, /** @type {CSSStyleDeclaration} */ { writingMode, direction }) {
  if (name.startsWith("--")) return name;
  const isHorizontal = writingMode === "horizontal-tb";
  const inline = isHorizontal ? ["left", "right"] : ["top", "bottom"];
  if ((direction === "rtl") !== (writingMode === "sideways-lr")) inline.reverse();
  const block = isHorizontal ? ["top", "bottom"] : writingMode.endsWith("rl") ? ["right", "left"] : ["left", "right"];
  const sideOf = (/** @type {string} */ axis, /** @type {string} */ end) =>
    (axis === "inline" ? inline : block)[end === "start" ? 0 : 1];
  const isAcross = (/** @type {string} */ axis) => (axis === "inline") === isHorizontal;
  return name
    .replace(/(?:^inset-)?(inline|block)-(start|end)/, (_, axis, end) => sideOf(axis, end))
    .replace(/(inline|block)-size$/, (_, axis) => (isAcross(axis) ? "width" : "height"))
    .replace(
      /^(overflow|overscroll-behavior)-(inline|block)$/,
      (_, stem, axis) => `${stem}-${isAcross(axis) ? "x" : "y"}`,
    )
    .replace(/(start|end)-(start|end)(?=-radius)/, (_, first, second) => {
      const sides = [sideOf("block", first), sideOf("inline", second)];
      return (isHorizontal ? sides : sides.reverse()).join("-");
    });
}

/** @param {Element} element @param {string} name */
function longhandsOf(element, name) {
  const { style } = /** @type {HTMLElement} */ (document.createElementNS("http://www.w3.org/1999/xhtml", "div"));
  style.setProperty(name, "initial");
  return [...style].map((longhand) => physicalName(longhand, styleOf(element)));
}

/** Says why a declaration of a property may not have its plain effect. @param {Element} element */
function caveatOf(element, /** @type {string} */ property) {
  const [style, parent] = [styleOf(element), layoutParentOf(element)];
  const layout = parent && !floats(element) ? (/flex|grid/.exec(displayOf(parent))?.[0] ?? "") : "";
  const isInline = style.display === "inline" && element.clientWidth === 0 && element instanceof HTMLElement;
  if (property === "z-index" && !takesZIndex(element)) return "it has no effect with position: static";
  if (/^(top|right|bottom|left)$/.test(property) && style.position === "static") {
    return "it has no effect with position: static";
  }
  if (isInline && /^((min-|max-)?(width|height)|margin-(top|bottom)|transform)$/.test(property)) {
    return "it has no effect with display: inline";
  }
  if (/^(flex-(direction|wrap)|grid-template-\w+)$/.test(property) && !style.display.includes(property.slice(0, 4))) {
    return `it has no effect with display: ${style.display}`;
  }
  if (property !== "width" && property !== "height") return "";
  const [asked, used] = [computedValue(element, property), style.getPropertyValue(property)];
  const limit = [`max-${property}`, `min-${property}`].find((each) => style.getPropertyValue(each) === used);
  if (limit && asked !== used && used !== "auto" && used !== "0px") return `${limit} decides the size`;
  if (!asked.endsWith("px") || Math.abs(parseFloat(asked) - parseFloat(used)) < 1) return "";
  const max = style.getPropertyValue(`max-${property}`);
  if (max !== "none" && parseFloat(used) < parseFloat(asked) && layout !== "flex")
    return `max-${property} decides the size`;
  return `the ${layout || (style.display.includes("table") ? "table" : "page's")} layout changes the size`;
}

/** Says when the browser computes another value for a property than the declared one. @param {string} property */
function adjustmentOf(property) {
  if (property === "display") return "a flex or grid item, a float and a positioned element are always blocks";
  if (property === "float") return "a positioned element does not float";
  if (/^overflow-[xy]$/.test(property)) return "if one axis scrolls or hides, the other cannot stay visible";
  return /^(border|outline).*-width$/.test(property) ? "a line has whole pixels, and none without a style" : "";
}

/** @param {Animation} animation */
function animationName(animation) {
  if (animation instanceof CSSTransition) return "a transition";
  return animation instanceof CSSAnimation ? `@keyframes ${tidy(animation.animationName)}` : "a script's animation";
}

/** @param {Element} element @param {Element[]} ancestors @param {string} property @returns {Go.StyleValue} */
function styleValue(element, ancestors, property) {
  const computed = computedValue(element, property);
  const differing = ancestors.findIndex((outer) => computedValue(outer, property) !== computed);
  const animations = element
    .getAnimations()
    .filter(({ effect }) => effect?.getComputedTiming().progress !== null)
    .filter((each) => animatedProperties(each).some((name) => longhandsOf(element, name).includes(property)));
  const animation = animations.find((each) => each instanceof CSSTransition) ?? animations.at(-1);
  return {
    resolved: clip(tidy(styleOf(element).getPropertyValue(property)), CSS_VALUE_CHARS),
    computed: clip(tidy(computed), CSS_VALUE_CHARS),
    sharedWith: differing < 0 ? ancestors.length : differing,
    animation: animation ? animationName(animation) : "",
    isTransition: animation instanceof CSSTransition,
    caveat: caveatOf(element, property),
    adjustment: adjustmentOf(property),
  };
}

/** @param {Element} element @param {string} name */
function propertyLike(element, name) {
  if (CSS.supports(hyphenated(name), "initial")) return hyphenated(name);
  const stems = [...styleOf(element)].flatMap((longhand) => [longhand, longhand.split("-")[0]]);
  const [best] = stems
    .filter((known) => CSS.supports(known, "initial") && similarity(known, name) > 0.5)
    .sort((a, b) => similarity(b, name) - similarity(a, name));
  return best ?? "";
}

/** @param {Go.StylesRequest} request @returns {Go.Styles} */
export function readStyles({ ref, properties, declared }) {
  const element = elementFor(ref);
  const ancestors = [];
  for (let outer = parentOf(element); outer; outer = parentOf(outer)) ancestors.push(outer);
  const longhands = Object.fromEntries([...properties, ...declared].map((name) => [name, longhandsOf(element, name)]));
  /** @type {Go.Styles} */
  const styles = { longhands, values: {}, similar: {}, ancestors: [] };
  for (const property of properties) {
    if (!longhands[property].length) styles.similar[property] = propertyLike(element, property);
    else
      for (const name of [property, ...longhands[property]]) styles.values[name] = styleValue(element, ancestors, name);
  }
  styles.ancestors = ancestors
    .slice(0, MOST_NAMED_ANCESTORS)
    .map((outer) => ({ ref: numberOf(outer), mention: boxMention(outer) }));
  return styles;
}

/** Returns where the bracket that is open at `from` closes. @param {string} text @param {number} from */
function closingBracket(text, from) {
  let at = from;
  for (let depth = 1; at < text.length; at++) {
    depth += Number(text[at] === "(") - Number(text[at] === ")");
    if (depth === 0) break;
  }
  return at;
}

/** @param {Go.DeclarationRequest} request */
export function variableFault({ ref, name, value }) {
  const element = elementFor(ref);
  let [done, rest] = ["", value];
  for (let use; (use = VARIABLE_USE.exec(rest));) {
    const [start, variable, comma] = use;
    const end = closingBracket(rest, use.index + start.length);
    const isSet = element.computedStyleMap().has(variable);
    if (!isSet && !comma) return `${clip(tidy(variable), CSS_VALUE_CHARS)} has no value`;
    done += `${rest.slice(0, use.index)} ${isSet ? styleOf(element).getPropertyValue(variable) : ""} `;
    rest = `${isSet ? "" : rest.slice(use.index + start.length, end)} ${rest.slice(end + 1)}`;
  }
  return CSS.supports(name, done + rest) ? "" : `it comes to ${quoted(clip(tidy(done + rest), 60))}, which is invalid`;
}
