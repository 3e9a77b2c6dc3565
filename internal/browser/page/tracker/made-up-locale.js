// Makes the scene's locale the default of every formatter. The browser's own override is for a whole process: it lapses
// for a moment when a page takes over the process of one of its frames, and is not set where the person's tabs may run.

import { apply, bare, construct } from "./builtins.js";
import { scene } from "./scene.js";
import { wrapMethod } from "./wrap.js";

/** @param {unknown[]} args @param {number} at The place of the locales among them. */
function withLocale(args, at = 0) {
  if (scene?.locale && (args[at] === undefined || (Array.isArray(args[at]) && !args[at].length)))
    args[at] = scene.locale;
  return args;
}

export function defaultToLocale() {
  const formatters = /** @type {any} */ (Intl);
  /** @type {ProxyHandler<any>} */
  const handler = {
    construct: (target, args, newTarget) => construct(target, withLocale(args), newTarget),
    apply: (target, self, args) => apply(target, self, withLocale(args)),
  };
  for (const name of Object.getOwnPropertyNames(Intl)) {
    const Native = formatters[name];
    if (Native.supportedLocalesOf) formatters[name] = Native.prototype.constructor = new Proxy(Native, bare(handler));
  }
  for (const { prototype } of [Number, BigInt, Date]) {
    for (const method of ["toLocaleString", "toLocaleDateString", "toLocaleTimeString"]) {
      wrapMethod(prototype, method, (native, self, args) => apply(native, self, withLocale(args)));
    }
  }
  wrapMethod(String.prototype, "localeCompare", (native, self, args) => apply(native, self, withLocale(args, 1)));
}
