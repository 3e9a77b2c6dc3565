// The built-ins that the tracker uses, captured before the page runs. A page may replace any global, method or getter.
//
// So code that runs after the installation reads no global, and calls no method of an array, a string or a DOM object
// directly. It also avoids for-of, spreading a list and destructuring an array, which call the page's iterators.

export const { apply, construct } = Reflect;
export const { min, max } = Math;
export const now = performance.now.bind(performance);
const { defineProperties, getOwnPropertyDescriptor, getOwnPropertyDescriptors } = Object;

/**
 * Returns a method as a function that takes its object first.
 * @param {Function | undefined} method
 * @returns {(self: any, ...args: any[]) => any}
 */
export function captureMethod(method) {
  return (self, ...args) => apply(/** @type {Function} */ (method), self, args);
}

/** @param {object | undefined} prototype @param {string} name */
export function captureGetter(prototype, name) {
  return captureMethod(prototype && getOwnPropertyDescriptor(prototype, name)?.get);
}

/**
 * Returns a subclass that has its own copy of each method.
 * @template {new (...args: any[]) => any} Class
 * @param {Class} Native
 * @returns {Class}
 */
function captureClass(Native) {
  const Captured = class extends Native {};
  defineProperties(Captured.prototype, getOwnPropertyDescriptors(Native.prototype));
  return Captured;
}

export const SafeMap = captureClass(Map);
export const SafeSet = captureClass(Set);
export const SafeWeakMap = captureClass(WeakMap);
export const SafeWeakSet = captureClass(WeakSet);
export const SafeWeakRef = captureClass(WeakRef);

export const isPrototypeOf = captureMethod(Object.prototype.isPrototypeOf);
export const promiseThen = captureMethod(Promise.prototype.then);
export const startsWith = captureMethod(String.prototype.startsWith);
export const textIncludes = captureMethod(String.prototype.includes);
export const upperCase = captureMethod(String.prototype.toUpperCase);

/**
 * Returns a copy without a prototype. The browser reads missing options from Object.prototype, which a page may extend.
 * @template {object} Options
 * @param {Options} options
 * @returns {Options}
 */
export function bare(options) {
  return { __proto__: null, ...options };
}

/** @template Item @param {Item[]} list @param {Item} item */
export function append(list, item) {
  list[list.length] = item;
}

const dropOldest = captureMethod(Array.prototype.shift);

/** @template Item @param {Item[]} list @param {Item} item @param {number} most */
export function keepLatest(list, item, most) {
  append(list, item);
  if (list.length > most) dropOldest(list);
}
