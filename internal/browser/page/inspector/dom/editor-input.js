// Makes the events with which an editor's own handlers scroll it, select in it and give up its selection. Being made
// here, they never reach the person's clipboard.

const FROM_INPUT = { bubbles: true, cancelable: true, composed: true };
/** Editors that scroll by script go by the older wheelDeltaY, and take 120 of it for 50 pixels. */
const WHEEL_DELTA_PER_PIXEL = -120 / 50;

/** @param {Element} target @param {number} pixels */
export function turnWheelOn(target, pixels) {
  const turn = { ...FROM_INPUT, deltaY: pixels, wheelDeltaY: Math.round(pixels * WHEEL_DELTA_PER_PIXEL) };
  target.dispatchEvent(new WheelEvent("wheel", turn));
}

/** @param {Element} target @param {Go.Point} point @param {boolean} shiftKey */
export function clickOn(target, { x, y }, shiftKey) {
  const at = { ...FROM_INPUT, clientX: x, clientY: y, shiftKey, detail: 1, pointerId: 1, view: window };
  target.dispatchEvent(new PointerEvent("pointerdown", { ...at, buttons: 1 }));
  target.dispatchEvent(new MouseEvent("mousedown", { ...at, buttons: 1 }));
  target.dispatchEvent(new PointerEvent("pointerup", at));
  target.dispatchEvent(new MouseEvent("mouseup", at));
}

/** @param {Element} target @param {KeyboardEventInit} key */
export function keyOn(target, key) {
  for (const type of ["keydown", "keyup"]) target.dispatchEvent(new KeyboardEvent(type, { ...FROM_INPUT, ...key }));
}

/** @param {Element} target */
export function selectAllIn(target) {
  const isMac = navigator.userAgent.includes("Macintosh");
  keyOn(target, { key: "a", code: "KeyA", keyCode: 65, ctrlKey: !isMac, metaKey: isMac });
}

/**
 * Returns what an editor would put on the clipboard, or null if it leaves copying to the browser.
 * @param {Element} target
 */
export function copyFrom(target) {
  const clipboardData = new DataTransfer();
  target.dispatchEvent(new ClipboardEvent("copy", { ...FROM_INPUT, clipboardData }));
  return clipboardData.types.includes("text/plain")
    ? clipboardData.getData("text/plain").replace(/\r\n?/g, "\n")
    : null;
}
