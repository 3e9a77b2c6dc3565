// A clipboard of the tab's own. The daemon carries its text to the tab's other documents.

import { apply, max } from "./builtins.js";
import { realTime } from "./made-up-clock.js";
import { isMadeUp, policyAllows, scene, tellDaemon } from "./scene.js";
import { wrapMethod } from "./wrap.js";

const MOST_CLIPBOARD_CHARS = 1_000_000;

/** What this document copied last. Its pictures stay here. @type {Go.Clipboard & {blobs: Record<string, Blob>}} */
let ownCopy = { copied: 0, texts: {}, blobs: {} };

export function clipboardContent() {
  const shared = scene?.clipboard;
  return shared && shared.copied > ownCopy.copied ? { ...shared, blobs: {} } : ownCopy;
}

/** @param {Record<string, string>} texts @param {Record<string, Blob>} [blobs] */
function putOnClipboard(texts, blobs = {}) {
  if (Object.values(texts).join("").length > MOST_CLIPBOARD_CHARS) {
    throw new DOMException(`The emulated clipboard holds up to ${MOST_CLIPBOARD_CHARS} characters.`, "DataError");
  }
  const copied = max(realTime(), clipboardContent().copied + 1);
  ownCopy = { copied, texts, blobs };
  tellDaemon({ clipboard: { copied, texts } });
}

/** @param {string} feature */
function requireFeature(feature) {
  if (!policyAllows(feature)) throw new DOMException(`The permissions policy blocks ${feature}.`, "NotAllowedError");
}

/** @param {string} method "read" or "readText". */
export async function readMadeUpClipboard(method) {
  requireFeature("clipboard-read");
  const { texts, blobs } = clipboardContent();
  if (method === "readText") return texts["text/plain"] ?? "";
  // An item takes only the types that the browser would pass on.
  const parts = Object.entries(texts)
    .filter(([type]) => ClipboardItem.supports(type))
    .map(([type, text]) => [type, new Blob([text], { type })]);
  const all = { ...Object.fromEntries(parts), ...blobs };
  return Object.keys(all).length ? [new ClipboardItem(all)] : [];
}

/** @param {string} method "write" or "writeText". @param {any} content */
async function writeMadeUpClipboard(method, content) {
  requireFeature("clipboard-write");
  if (method === "writeText") return putOnClipboard({ "text/plain": String(content) });
  /** @type {Record<string, string>} */
  const texts = {};
  /** @type {Record<string, Blob>} */
  const blobs = {};
  for (const type of content[0]?.types ?? []) {
    const blob = await content[0].getType(type);
    if (type.startsWith("text/")) texts[type] = await blob.text();
    else blobs[type] = blob;
  }
  putOnClipboard(texts, blobs);
}

/** Does what the browser does for a copy or a cut. @param {string} command */
export function copySelection(command) {
  let target = document.activeElement ?? document.documentElement;
  while (target.shadowRoot?.activeElement) target = target.shadowRoot.activeElement;
  const selected = getSelection()?.anchorNode?.parentElement;
  if (selected && target.contains(selected)) target = selected;
  const clipboardData = new DataTransfer();
  const event = new ClipboardEvent(command, { bubbles: true, cancelable: true, composed: true, clipboardData });
  if (!target.dispatchEvent(event)) {
    const texts = clipboardData.types.map((type) => [type, clipboardData.getData(type)]);
    if (texts.length) putOnClipboard(Object.fromEntries(texts));
    return true;
  }
  const text = String(getSelection());
  if (!text || target.matches("input[type=password]")) return true;
  putOnClipboard({ "text/plain": text });
  if (command === "cut") document.execCommand("delete");
  return true;
}

export function makeUpClipboard() {
  for (const method of ["write", "writeText"]) {
    wrapMethod(window.Clipboard?.prototype, method, (native, self, args) =>
      isMadeUp("clipboard") ? writeMadeUpClipboard(method, args[0]) : apply(native, self, args),
    );
  }
  wrapMethod(Document.prototype, "execCommand", (native, self, args) => {
    const command = String(args[0]).toLowerCase();
    if (!isMadeUp("clipboard") || !["copy", "cut", "paste"].includes(command)) return apply(native, self, args);
    return command !== "paste" && copySelection(command);
  });
}
