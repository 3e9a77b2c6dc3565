// A replay that resumes at a step skips all the steps before it.

const AFTER = "after ";

let goal = "";
/** @type {string[]} */
const passed = [];

/** @param {string} step A step's name, or "after " and a step's name. */
export function resumeAt(step) {
  goal = step;
}

export function isSkipping() {
  return goal !== "";
}

/** Returns whether to skip the step that is about to begin. @param {string} name */
export function skips(name) {
  if (name === goal) goal = "";
  if (!goal) return false;
  passed.push(name);
  if (AFTER + name === goal) goal = "";
  return true;
}

/** Returns the error for a flow that ends, or is about to act, before it has reached the step to resume at. */
export function unreached() {
  const message = `the flow has no step ${JSON.stringify(goal)}. Nothing was done.`;
  return { code: "INVALID_ARGUMENTS", message, hint: "resumeAt takes one of these names.", details: passed };
}
