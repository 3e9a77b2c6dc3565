// The functions that the process offers to the SDK. They are taken off the global object before a script runs.

/** @param {string} name */
function take(name) {
  const found = Reflect.get(globalThis, name);
  Reflect.deleteProperty(globalThis, name);
  return found;
}

/** @typedef {(body: () => Promise<unknown>, args: string, resumption: string) => void} Start */

/** @type {(start: Start, onEvent: (line: string) => void) => void} */
export const connect = take("hostConnect");
/** @type {(line: string) => void} */
export const sendLine = take("hostSend");
/** @type {(id: number, ms: number) => void} It cancels the timer if ms is below zero. */
export const hostTimer = take("hostTimer");
/** @type {(address: string, part: string, value: string) => string} */
export const hostURL = take("hostURL");
