// Reads code editors and terminals. They draw only the lines that are in view, and keep the whole text in a model.

import { memoized } from "../base/memo.js";
import { boxOf } from "../dom/flat-tree.js";
import { linesIn } from "./editors-lines.js";

export const EDITOR_BOXES = ".monaco-editor, .cm-editor, .CodeMirror, .ace_editor, .xterm";
const DRAWN_LINES = ".view-line, .cm-line, .CodeMirror-code .CodeMirror-line, .ace_line, .xterm-rows > div";
/** Monaco draws here, between its lines, what is no part of its text, such as the lines that a diff removes. */
const INSERTED_ZONES = ".view-zones";
/** The parts of an editor that have ordinary fields, such as its search box. */
const EDITOR_PANELS = ".overlayWidgets, .CodeMirror-dialog, .CodeMirror-linewidget, .cm-editor, .ace_search";

/** The name of the events between this file and ../../models.js. A page cannot guess it. */
export const MODEL_EVENT = crypto.getRandomValues(new Uint32Array(4)).join("-");

/**
 * Returns the code editor or terminal for which the element is the hidden input, or null. Such an editor renders its
 * text itself, and receives keystrokes through that input.
 * @param {Element} element
 */
export function codeEditorOf(element) {
  if (!element.matches("textarea, .native-edit-context")) return null;
  const around = element.closest(`${EDITOR_BOXES}, ${EDITOR_PANELS}`);
  return around && !around.matches(EDITOR_PANELS) ? around : null;
}

/**
 * Is codeEditorOf, but also for the editors whose input is the element that shows their lines.
 * @param {Element} element
 */
export function editorBoxOf(element) {
  return element.matches(".cm-content, .CodeMirror-code") ? element.closest(EDITOR_BOXES) : codeEditorOf(element);
}

/** @param {Element | null} box */
export function isTerminal(box) {
  return box !== null && box.matches(".xterm");
}

/**
 * Sends a request to an editor's model. It returns null if the model is not connected.
 * @param {Element} box
 * @param {string} request
 * @returns {string | null}
 */
export function askModel(box, request) {
  let reply = null;
  const listener = (/** @type {Event} */ event) => (reply = /** @type {CustomEvent<string>} */ (event).detail);
  performance.addEventListener(MODEL_EVENT, listener);
  box.dispatchEvent(new CustomEvent(MODEL_EVENT, { detail: request, composed: true }));
  performance.removeEventListener(MODEL_EVENT, listener);
  return reply;
}

/** Returns the text in an editor's model, or null. The text of a huge file has fewer lines than `lineCount`. */
export const modelOf = memoized((/** @type {Element} */ box) => {
  const reply = askModel(box, "text");
  if (reply === null) return null;
  const split = reply.indexOf("\n");
  return { lineCount: Number(reply.slice(0, split)), text: reply.slice(split + 1).replace(/\r\n?/g, "\n") };
});

/**
 * Returns the elements of the lines that an editor has drawn, from the top down.
 * @param {Element} box
 */
export function drawnLinesOf(box) {
  const isOwn = (/** @type {Element} */ line) => line.closest(`${EDITOR_BOXES}, ${INSERTED_ZONES}`) === box;
  const own = [...box.querySelectorAll(DRAWN_LINES)].filter(isOwn);
  return own.sort((a, b) => boxOf(a).top - boxOf(b).top);
}

/**
 * Returns an editor's whole text if its model is connected, and else the lines that it has drawn.
 * @param {Element} box
 * @param {(node: Text) => string} [read]
 */
export function codeIn(box, read) {
  const model = modelOf(box);
  if (model) return model.text;
  const drawn = drawnLinesOf(box).map((line) => linesIn(line, { read }).replaceAll("\n", ""));
  return isTerminal(box) ? drawn.join("\n").trimEnd() : drawn.join("\n");
}

/** @type {WeakMap<Element, {text: string, lineCount: number, isExact: boolean, drawn: string}>} */
const captures = new WeakMap();

/**
 * Keeps the text that was copied or read from an editor with no model, for as long as it draws the same lines.
 * @param {Element} box
 * @param {{text: string, lineCount: number, isExact: boolean}} capture What is drawn is not exact: tabs are spaces.
 */
export function keepCapture(box, capture) {
  captures.set(box, { ...capture, drawn: codeIn(box) });
}

/**
 * Returns an editor's text from its model or from a capture, or null if only its drawn lines are known.
 * @param {Element} box
 */
export function wholeTextOf(box) {
  const model = modelOf(box);
  if (model) return { ...model, isExact: true };
  const capture = captures.get(box);
  return capture?.drawn === codeIn(box) ? capture : null;
}

/**
 * Returns the value of an editor's input, or null if the element is no editor's. A terminal's value is its last line.
 * @param {Element} element
 */
export function editorValueOf(element) {
  const box = editorBoxOf(element);
  if (!box) return null;
  const text = codeIn(box);
  return isTerminal(box) ? text.slice(text.lastIndexOf("\n") + 1).trimEnd() : text;
}
