// Finds the app's own handlers of an event. React and Vue add listeners of their own, and keep the app's functions on
// the elements.

import { append, bare, captureGetter, captureMethod, isPrototypeOf, SafeMap, startsWith } from "./builtins.js";

/** @typedef {{return: Fiber | null, child: Fiber | null, sibling: Fiber | null} & Record<string, any>} Fiber */

const { ownKeys, getOwnPropertyDescriptor: ownProperty } = Reflect;
const symbolText = captureMethod(Symbol.prototype.toString);
const inputPrototype = HTMLInputElement.prototype;
const inputType = captureGetter(inputPrototype, "type");
const isArray = Array.isArray;
// A component of a library passes the event on to a property of the same name, through a few layers.
const COMPONENT_LEVELS = 16;
const MOST_FIBERS = 100_000;

/** The events that may have a slow handler, and the properties by which React and Vue take such a handler. */
export const HANDLER_PROPERTIES = bare({
  pointerdown: ["onPointerDown", "onPointerdown"],
  mousedown: ["onMouseDown", "onMousedown"],
  pointerup: ["onPointerUp", "onPointerup"],
  mouseup: ["onMouseUp", "onMouseup"],
  click: ["onClick", "onChange"],
  dblclick: ["onDoubleClick", "onDblclick"],
  contextmenu: ["onContextMenu", "onContextmenu"],
  keydown: ["onKeyDown", "onKeydown"],
  keyup: ["onKeyUp", "onKeyup"],
  input: ["onInput", "onChange"],
  change: ["onChange"],
  submit: ["onSubmit"],
  drop: ["onDrop"],
});

/** Reads a property without running a getter of the page's. @param {unknown} owner @param {PropertyKey} key */
export function plainValue(owner, key) {
  const isObject = typeof owner === "function" || (typeof owner === "object" && owner !== null);
  return isObject ? ownProperty(owner, key)?.value : undefined;
}

/** @param {object} node @param {string} prefix */
function valueByPrefix(node, prefix) {
  const keys = ownKeys(node);
  for (let at = 0; at < keys.length; at++) {
    const key = keys[at];
    if (startsWith(typeof key === "symbol" ? symbolText(key) : key, prefix)) return plainValue(node, key);
  }
}

/** @param {Function[]} found @param {unknown} handler A function, or Vue's list of them. */
function addHandler(found, handler) {
  if (typeof handler === "function") append(found, handler);
  else if (isArray(handler)) for (let at = 0; at < handler.length; at++) addHandler(found, handler[at]);
}

/** @param {Function[]} found @param {object} node @param {string} name @param {boolean} isReactOnly */
function addHandlersOf(found, node, name, isReactOnly) {
  const reactHandler = plainValue(valueByPrefix(node, "__reactProps$"), name);
  const vueHandler = isReactOnly ? null : plainValue(plainValue(valueByPrefix(node, "Symbol(_vei)"), name), "value");
  addHandler(found, reactHandler ?? vueHandler);
  // The components around the element may have handed the function down, unless an element further out took it.
  let fiber = reactHandler && valueByPrefix(node, "__reactFiber$")?.return;
  for (let level = 0; fiber && level < COMPONENT_LEVELS; level++) {
    const handler = plainValue(fiber.memoizedProps, name);
    if (handler && typeof fiber.type === "string") break;
    addHandler(found, handler);
    fiber = fiber.return;
  }
  if (vueHandler) addHandler(found, plainValue(plainValue(node, "__vueParentComponent")?.vnode?.props, name));
}

/** @param {object} node */
function isToggle(node) {
  return isPrototypeOf(inputPrototype, node) && (inputType(node) === "checkbox" || inputType(node) === "radio");
}

/**
 * Returns the functions that a framework holds for an event at one node, innermost first.
 * @param {object} node
 * @param {keyof typeof HANDLER_PROPERTIES} type
 */
export function frameworkHandlers(node, type) {
  /** @type {Function[]} */
  const found = [];
  const names = HANDLER_PROPERTIES[type];
  for (let at = 0; at < names.length; at++) {
    // Only React calls onChange for each input, and for a click on a checkbox or a radio button.
    const isReactOnly = names[at] === "onChange" && type !== "change";
    if (!isReactOnly || type === "input" || isToggle(node)) addHandlersOf(found, node, names[at], isReactOnly);
  }
  return found;
}

/** Returns React's root if the node is its container. @param {object} node @returns {{current: Fiber} | undefined} */
export function reactRootAt(node) {
  return valueByPrefix(node, "__reactContainer$")?.stateNode;
}

/**
 * Returns the component that spent the most time rendering in a period, not counting its children. Only a development
 * build of React keeps those times.
 * @param {{current: Fiber}} root
 * @param {number} from
 * @param {number} to
 */
export function slowestComponent(root, from, to) {
  const renderedThen = (/** @type {Fiber} */ fiber) => fiber.actualStartTime >= from && fiber.actualStartTime <= to;
  /** @type {Map<Function, number>} */
  const totals = new SafeMap();
  /** @type {{component: Function | null, ms: number}} */
  let slowest = { component: null, ms: 0 };
  const fibers = [root.current];
  for (let at = 0; at < fibers.length && at < MOST_FIBERS; at++) {
    const fiber = fibers[at];
    let own = fiber.actualDuration;
    for (let child = fiber.child; child; child = child.sibling) {
      if (!renderedThen(child)) continue;
      own -= child.actualDuration;
      append(fibers, child);
    }
    const component = plainValue(fiber.type, "render") ?? fiber.type;
    if (typeof component !== "function" || !renderedThen(fiber)) continue;
    const ms = (totals.get(component) ?? 0) + own;
    totals.set(component, ms);
    if (ms > slowest.ms) slowest = { component, ms };
  }
  return slowest;
}
