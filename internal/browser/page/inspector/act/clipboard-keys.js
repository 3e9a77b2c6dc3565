// The browser answers a real Control+C or Control+V with the real clipboard. So while a tab has a made-up one, those
// chords are events of the inspector's own.

import { askTracker } from "../base/tracker.js";
import { focusedElement } from "../dom/flat-tree.js";
import { LIKE_REAL_INPUT, pasteData } from "./paste.js";

/** @type {Record<string, number>} */
const KEY_CODES = { c: 67, v: 86, x: 88, Insert: 45, Delete: 46 };

/** @param {Go.ClipboardKey} request */
export function pressClipboardKey({ command, key, modifiers }) {
  if (!askTracker("trackedScene")?.madeUp.includes("clipboard")) return false;
  const isHeld = (/** @type {string} */ name) => modifiers.includes(name);
  const isMac = navigator.platform.startsWith("Mac");
  const details = {
    ...LIKE_REAL_INPUT,
    key,
    code: key.length === 1 ? `Key${key.toUpperCase()}` : key,
    keyCode: KEY_CODES[key],
    ctrlKey: isHeld("Control") || (isHeld("ControlOrMeta") && !isMac),
    metaKey: isHeld("Meta") || (isHeld("ControlOrMeta") && isMac),
    shiftKey: isHeld("Shift"),
  };
  const fire = (/** @type {string} */ type) =>
    (focusedElement() ?? document.body).dispatchEvent(new KeyboardEvent(type, details));
  askTracker("openCause");
  if (fire("keydown")) {
    if (command === "paste") pasteMadeUp();
    else askTracker("copySelection", command);
  }
  fire("keyup");
  return true;
}

function pasteMadeUp() {
  const { texts = {}, blobs = {} } = askTracker("clipboardContent") ?? {};
  const data = new DataTransfer();
  for (const [type, text] of Object.entries(texts)) data.setData(type, text);
  for (const [type, blob] of Object.entries(blobs)) data.items.add(new File([blob], type.replace("/", "."), { type }));
  pasteData(data);
}
