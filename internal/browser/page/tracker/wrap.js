// Wraps the browser's built-ins. Each wrapper is a proxy, so the built-in keeps its name and length and still looks
// native.

export const { apply, construct } = Reflect;
const nativeListen = EventTarget.prototype.addEventListener;
const nativeDispatch = EventTarget.prototype.dispatchEvent;
const NativeCustomEvent = CustomEvent;

/** @typedef {(native: Function, self: any, args: any[]) => any} Trap */

/** @param {any} owner @param {string} name @param {Trap} trap */
export function wrapMethod(owner, name, trap) {
  if (typeof owner?.[name] === "function") owner[name] = new Proxy(owner[name], { apply: trap });
}

/** @param {object} owner @param {string} name @param {Trap} trap */
export function wrapSetter(owner, name, trap) {
  const property = Object.getOwnPropertyDescriptor(owner, name);
  if (!property) return;
  wrapMethod(property, "set", trap);
  Object.defineProperty(owner, name, property);
}

/**
 * Wraps a global class so that `created` is called with each new instance, before the page can add a listener to it.
 * @param {string} name
 * @param {(instance: any) => void} created
 */
export function wrapClass(name, created) {
  const globals = /** @type {any} */ (window);
  const Native = globals[name];
  if (!Native) return;
  globals[name] = Native.prototype.constructor = new Proxy(Native, {
    construct(target, args, newTarget) {
      const instance = construct(target, args, newTarget);
      created(instance);
      return instance;
    },
  });
}

/** @param {EventTarget} target @param {string} type @param {(event: any) => void} listener */
export function listen(target, type, listener) {
  apply(nativeListen, target, [type, listener, { capture: true, passive: true }]);
}

/** @param {EventTarget} target @param {string} type @param {string} [detail] */
export function emit(target, type, detail) {
  apply(nativeDispatch, target, [new NativeCustomEvent(type, { detail, composed: true })]);
}
