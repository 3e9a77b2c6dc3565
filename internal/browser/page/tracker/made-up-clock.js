// Moves the page's calendar clock. Timers and performance.now() stay as they are, so nothing waits longer or shorter.

import { apply, bare, construct } from "./builtins.js";
import { scene } from "./scene.js";
import { wrapGetter, wrapMethod } from "./wrap.js";

const NativeDate = Date;
export const realTime = Date.now;

const clockOffset = () => scene?.clockOffset ?? 0;
const pageTime = () => realTime() + clockOffset();

/** Returns how far the page's own Date is ahead. */
export function measuredClockOffset() {
  return new window.Date().getTime() - realTime();
}

function moveDate() {
  // The page may have wrapped Date by now, or kept it in a variable. A kept one still gets the moved `now`.
  wrapMethod(NativeDate, "now", pageTime);
  /** @type {ProxyHandler<DateConstructor>} */
  const handler = {
    construct: (target, args, newTarget) => construct(target, args.length ? args : [pageTime()], newTarget),
    apply: () => new NativeDate(pageTime()).toString(),
  };
  window.Date = NativeDate.prototype.constructor = new Proxy(window.Date, bare(handler));
}

/** Without a date, a formatter formats the present. */
function moveFormatters() {
  const { prototype } = Intl.DateTimeFormat;
  const orNow = (/** @type {unknown} */ date) => (date === undefined ? pageTime() : date);
  wrapMethod(prototype, "formatToParts", (native, self, args) => apply(native, self, [orNow(args[0])]));
  wrapGetter(prototype, "format", (format) => (/** @type {unknown} */ date) => format(orNow(date)));
}

function moveTemporal() {
  const { Now, Instant } = /** @type {any} */ (window).Temporal ?? {};
  if (!Now) return;
  const instant = () => Instant.fromEpochMilliseconds(pageTime());
  const zoned = (/** @type {unknown} */ zone) => instant().toZonedDateTimeISO(zone ?? Now.timeZoneId());
  wrapMethod(Now, "instant", instant);
  wrapMethod(Now, "zonedDateTimeISO", (_, __, args) => zoned(args[0]));
  for (const part of ["DateTime", "Date", "Time"]) {
    wrapMethod(Now, `plain${part}ISO`, (_, __, args) => zoned(args[0])[`toPlain${part}`]());
  }
}

export function moveClock() {
  moveDate();
  moveFormatters();
  moveTemporal();
  wrapGetter(Performance.prototype, "timeOrigin", (origin) => origin + clockOffset());
}
