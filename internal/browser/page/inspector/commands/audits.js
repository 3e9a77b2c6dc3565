// The commands of the audits, and those that trace long tasks and the focus.

import { checkAccessibility, hasAxe } from "../audit/accessibility.js";
import { measureSpeed } from "../audit/speed.js";
import { askTracker } from "../base/tracker.js";
import { mention } from "../find/describe.js";
import { focusChange } from "../watch/focus.js";
import { longTasksOfAction } from "../watch/long-tasks.js";

function whereIsFocus() {
  const { holder } = focusChange();
  return holder ? mention(holder) : "";
}

export const auditSurveys = { checkAccessibility, longTasksOfAction, measureSpeed, whereIsFocus };

export const auditCommands = {
  hasAxe,
  markSuspects: (/** @type {Go.ScriptRun[]} */ scripts) => scripts.map((script) => askTracker("markSuspects", script)),
  unmarkSuspects: () => void askTracker("unmarkSuspects"),
};
