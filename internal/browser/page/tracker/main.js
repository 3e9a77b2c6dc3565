// The tracker is the only script that qz installs in the page's own world. It defines no global variable. The inspector
// reaches it through events whose names the page does not know.

import { arm, disarm, listenForInput, openCause, pressWatchers, report, taskOrigin, watchLastJob } from "./causes.js";
import { announceListeners, shadowCensus, trackMarks } from "./marks.js";
import { trackRequests } from "./requests.js";
import { trackSchedulers } from "./schedulers.js";
import { emit, listen } from "./wrap.js";

/** @param {string} channel */
function install(channel) {
  // Unlike the window, `performance` keeps its listeners through document.open().
  const bus = performance;
  if (!bus.dispatchEvent(new Event(`${channel}:claim`, { cancelable: true }))) return;
  bus.addEventListener(`${channel}:claim`, (event) => event.preventDefault());

  const { stringify } = JSON;
  /** @type {Record<string, () => unknown>} */
  const commands = {
    arm,
    disarm,
    report,
    taskOrigin,
    openCause,
    shadowCensus,
    announceListeners: () => announceListeners(`${channel}:listener`),
  };
  listen(bus, channel, (/** @type {CustomEvent<string>} */ event) => {
    emit(bus, `${channel}:reply`, stringify(commands[event.detail]() ?? null));
  });
  listenForInput();
  // The tracker's listener runs before any of the page's, which might move things.
  pressWatchers.add((/** @type {MouseEvent} */ { clientX, clientY }) =>
    emit(bus, `${channel}:press`, `${clientX} ${clientY}`),
  );
  watchLastJob(() => emit(bus, `${channel}:idle`));
  trackSchedulers();
  trackRequests();
  trackMarks();
}

/**
 * @param {string} channel
 * @param {(target: EventTarget) => Record<string, unknown>} [listenersOf] DevTools' getEventListeners, given if the
 *   document loaded before the tracker was installed.
 */
export function main(channel, listenersOf) {
  install(channel);
  for (const element of listenersOf ? document.querySelectorAll("*") : []) {
    const { click, mousedown, pointerdown } = listenersOf?.(element) ?? {};
    // Adding a null listener has no effect on the page, but the tracker that was installed first records it.
    if (click || mousedown || pointerdown) element.addEventListener("click", /** @type {any} */ (null));
  }
}
