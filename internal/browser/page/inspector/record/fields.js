// Records the fields that the browser itself works: lists, dates, colours, sliders and files. No script can cause a
// trusted input event in those.

import { tidy } from "../base/strings.js";
import { leaveDropdown } from "./dropdowns.js";
import { recordWhatRevealed } from "./reveals.js";
import { amendStep, beginStep, pinElement, standingSteps } from "./steps.js";
import { finishTyping } from "./typing.js";

const PICKER_FIELDS = ["date", "time", "datetime-local", "month", "week", "color", "range"];

/** @type {Map<number, File[]>} By the number of their step. */
const chosenFiles = new Map();
/** @type {WeakMap<EventTarget, Go.Input>} The click that opened each file field's dialog. */
const chooserClicks = new WeakMap();

/** @param {Element} element */
export function isNativePicker(element) {
  if (element instanceof HTMLInputElement) return PICKER_FIELDS.includes(element.type);
  return element.closest("select") !== null;
}

/** Must be called before a step on an element that is not typing. @param {Element} element */
export function prepareStep(element) {
  finishTyping();
  recordWhatRevealed(element);
}

/** @param {Element} field */
export function recordNativeValue(field) {
  leaveDropdown();
  prepareStep(field);
  if (field instanceof HTMLSelectElement) {
    const labels = [...field.selectedOptions].map((option) => tidy(option.label));
    const value = field.multiple ? JSON.stringify(labels) : labels[0];
    beginStep({ action: "select", value, target: pinElement(field, "select"), replaces: true });
  } else if (field instanceof HTMLInputElement) {
    beginStep({ action: "fill", value: field.value, target: pinElement(field, "fill"), replaces: true });
  }
}

/**
 * @param {Element} element The file field, or where the files were dropped.
 * @param {File[]} files
 */
export function recordUpload(element, files) {
  const upload = { action: "upload", files: files.map((file) => file.name), tentative: false };
  let step = chooserClicks.get(element);
  chooserClicks.delete(element);
  if (!files.length) return;
  if (step) {
    amendStep(step, upload);
  } else {
    prepareStep(element);
    step = beginStep({ ...upload, target: pinElement(element, "upload") });
  }
  chosenFiles.set(step.number, files);
}

/** @param {Event} event */
function onFilesChosen({ isTrusted, currentTarget: field }) {
  if (isTrusted && field instanceof HTMLInputElement && chooserClicks.has(field)) {
    recordUpload(field, [...(field.files ?? [])]);
  }
}

/**
 * Notes that the latest click has opened a field's file dialog. The click is a step only if files are chosen.
 * @param {HTMLInputElement} field It need not be in the document.
 */
export function expectFiles(field) {
  const click = standingSteps().at(-1);
  if (click?.action !== "click") return;
  chooserClicks.set(field, click);
  amendStep(click, { tentative: true });
  field.addEventListener("input", onFilesChosen, true);
}

/** Only the daemon can find a file's path. @param {number} step @param {number} index */
export function chosenFile(step, index) {
  return chosenFiles.get(step)?.[index];
}
