// A replay that goes on from a step skips all those before it.

const AFTER = "after ";

let goal = "";
/** @type {string[]} */
const passed = [];

/** @param {string} step A step's name, or "after " and one. */
export function resumeAt(step) {
  goal = step;
}

export function isSkipping() {
  return goal !== "";
}

/** Whether to leave out the step that is about to begin. @param {string} name */
export function skips(name) {
  if (name === goal) goal = "";
  if (!goal) return false;
  passed.push(name);
  if (AFTER + name === goal) goal = "";
  return true;
}

/** The failure of a flow that has ended, or is about to act, and has not come to its step. */
export function unreached() {
  const message = `the flow has no step ${JSON.stringify(goal)}. Nothing was done.`;
  return { code: "INVALID_ARGUMENTS", message, hint: "resumeAt takes one of these names.", details: passed };
}
