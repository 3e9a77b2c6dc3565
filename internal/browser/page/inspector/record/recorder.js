// Listens to the person's input while the daemon records. Only trusted events count, and of those only the kinds that
// no script can cause.

import { isEditable } from "../aria/values.js";
import { clearMemos } from "../base/memo.js";
import { askTracker, onTravel } from "../base/tracker.js";
import { elementAt, focusedElement, holds, shadowOf } from "../dom/flat-tree.js";
import { allRoots } from "../dom/roots.js";
import { prepareSurvey } from "../dom/survey.js";
import { noteOpenList } from "./dropdowns.js";
import { expectFiles, isNativePicker, recordNativeValue, recordUpload } from "./fields.js";
import { concludeKey, onPersonsKey } from "./keys.js";
import {
  concludeClick,
  onPersonsClick,
  onPersonsContextMenu,
  onPersonsDoubleClick,
  onPersonsDrop,
  onPersonsPress,
  onPersonsRelease,
} from "./pointer.js";
import { latestChangeTime, notePointerOver, noteWheelTurn, observeReveals, stopObservingReveals } from "./reveals.js";
import { currentCues, seekValues } from "./cues.js";
import { connectReports, forgetSteps, reportLoss, sendReport } from "./steps.js";
import { expectEdit, finishTyping, noteFieldInput, readTyped } from "./typing.js";

/** An animation can show a text with no change to the document, so the cues are not kept for longer. */
const CUES_MS = 1000;

/** @type {AbortController | null} */
let recorderLife = null;
/** @type {Set<number>} The time stamps of the presses that have been recorded, or reported as missed. */
const knownPresses = new Set();
let lastCues = { time: -Infinity, cues: /** @type {Go.Cue[]} */ ([]) };

/** Returns an event's target, also inside a closed shadow root. @param {Event} event */
function innermostTarget(event) {
  const [target] = event.composedPath();
  if (!(target instanceof Element)) return document.documentElement;
  if (!shadowOf(target)) return target;
  const inner = event instanceof MouseEvent ? elementAt(event.clientX, event.clientY) : focusedElement();
  return inner && holds(target, inner) ? inner : target;
}

/** @param {Event} event */
function beginInput(event) {
  knownPresses.add(event.timeStamp);
  concludeKey();
  concludeClick();
  prepareSurvey();
  noteOpenList();
}

/** @param {Event} _ @param {Element} target */
function onPersonsEdit(_, target) {
  const field = focusedElement() ?? target;
  if (!isEditable(field) || isNativePicker(field) || field.closest(".xterm")) return;
  expectEdit(field);
}

/** @param {Event} _ @param {Element} field */
function onTrustedInput(_, field) {
  if (field instanceof HTMLInputElement && field.files) recordUpload(field, [...field.files]);
  else if (isNativePicker(field)) recordNativeValue(field);
  else if (isEditable(field)) noteFieldInput(field);
}

/** @type {Record<string, (event: any, target: Element) => void>} */
const INPUT_HANDLERS = {
  pointerdown(event, target) {
    beginInput(event);
    onPersonsPress(event, target);
  },
  keydown(event) {
    beginInput(event);
    onPersonsKey(event);
  },
  paste(event, target) {
    onPersonsEdit(event, target);
    setTimeout(readTyped);
  },
  pointerup: onPersonsRelease,
  pointerover: (_, target) => notePointerOver(target),
  click: onPersonsClick,
  dblclick: onPersonsDoubleClick,
  contextmenu: onPersonsContextMenu,
  drop: onPersonsDrop,
  dragend: onPersonsDrop,
  wheel: noteWheelTurn,
  keyup: concludeKey,
  beforeinput: onPersonsEdit,
  input: onTrustedInput,
};

/** @param {Event} event */
function onAnyInput(event) {
  if (!event.isTrusted) return;
  try {
    clearMemos();
    INPUT_HANDLERS[event.type](event, innermostTarget(event));
  } catch {
    // An error of qz's own must not show among the page's.
    reportLoss("missed");
  } finally {
    clearMemos();
  }
}

/** A page often clicks a hidden file field for the person. @param {Event} event */
function onAnyClick(event) {
  const [field] = event.composedPath();
  if (field instanceof HTMLInputElement && field.files && navigator.userActivation.isActive) expectFiles(field);
}

/** The daemon cannot tell a script's history.back() from the browser's Back button. */
function reportTravel() {
  sendReport({ travels: true });
}

/** Reports a press that came before the listeners, or that the page kept from them. @param {number} since */
function reportMissedPresses(since) {
  for (const time of askTracker("pressTimes") ?? []) {
    if (!knownPresses.has(time) && performance.timeOrigin + time > since) reportLoss("missed");
    knownPresses.add(time);
  }
}

/**
 * Starts to record, or goes on. The daemon repeats it often, to reach new frames and shadow roots. The listeners are
 * added each time, because document.open() removes them.
 * @param {Go.RecordRequest} request
 * @returns {Go.RecordReply}
 */
export function recordInput({ prefix, since, values }) {
  recorderLife ??= new AbortController();
  connectReports(prefix);
  const options = { capture: true, passive: true, signal: recorderLife.signal };
  for (const type of Object.keys(INPUT_HANDLERS)) addEventListener(type, onAnyInput, options);
  addEventListener("click", onAnyClick, options);
  onTravel(reportTravel, options);
  allRoots().forEach(observeReveals);
  reportMissedPresses(since);
  seekValues(values);
  const time = performance.now();
  if (latestChangeTime() >= lastCues.time || time - lastCues.time > CUES_MS) {
    lastCues = { time, cues: currentCues() };
  }
  return { cues: lastCues.cues, loaded: document.readyState === "complete" };
}

export function stopRecording() {
  concludeKey();
  concludeClick();
  finishTyping();
  recorderLife?.abort();
  recorderLife = null;
  stopObservingReveals();
  forgetSteps();
}
