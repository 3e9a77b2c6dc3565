// What the process around the engine offers. It is taken off the global object before a script runs.

/** @param {string} name */
function take(name) {
  const found = Reflect.get(globalThis, name);
  Reflect.deleteProperty(globalThis, name);
  return found;
}

/** @type {(start: (body: () => Promise<unknown>, args: string, resumption: string) => void, onEvent: (line: string) => void) => void} */
export const connect = take("hostConnect");
/** @type {(line: string) => void} */
export const sendLine = take("hostSend");
/** @type {(id: number, ms: number) => void} Below zero, it cancels. */
export const hostTimer = take("hostTimer");
/** @type {(address: string, part: string, value: string) => string} */
export const hostURL = take("hostURL");
