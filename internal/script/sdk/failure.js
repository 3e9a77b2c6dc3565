// Puts what a script threw into words.

import { lineOf, requestIDs, sites, ToolError } from "./calls.js";
import { shown } from "./json.js";

const QUOTED_CHARS = 300;
const DETAIL_CHARS = 4000;

/** @type {[RegExp, string][]} */
const HINTS = [
  [
    /'?(document|window|location|localStorage)'? is not defined/,
    "A script has no DOM; page.evaluate(() => …) runs in the page.",
  ],
  [
    /'?(fetch|require|process|Buffer|XMLHttpRequest)'? is not defined|could not load module/,
    "A script has no network, files or modules; it has the tools.",
  ],
  [/'?page'? is not defined/, "Get one with: const page = await qz.openTab({url}), or qz.tab(id) for an open tab."],
  [/not a function/, "Check for a missing await. `qz script --types` lists the SDK's methods."],
];

/** @param {unknown} thrown @returns {{failure: object, stage?: string, id?: number}} */
export function describeFailure(thrown) {
  const site = thrown instanceof Object ? sites.get(thrown) : undefined;
  if (thrown instanceof ToolError) {
    const { code, message, hint, details } = thrown;
    const reason = typeof thrown.reason === "string" ? thrown.reason : undefined;
    return {
      id: requestIDs.get(thrown),
      stage: site?.stage,
      failure: { code: String(code), message: String(message), hint, details, reason, line: site?.line },
    };
  }
  const text = String(shown(thrown));
  const line = (thrown instanceof Error && lineOf(thrown.stack)) || site?.line;
  // With no memory left, the engine cannot make an error and throws null.
  if (thrown === null || text === "InternalError: out of memory") {
    const hint = "Put rows into data_store as you go.";
    return {
      stage: site?.stage,
      failure: { code: "LIMIT_EXCEEDED", message: "the script ran out of its 128 MB of memory.", hint, line },
    };
  }
  // What was thrown may hold text from a page, so it is quoted.
  const quoted = JSON.stringify(text.length > QUOTED_CHARS ? text.slice(0, QUOTED_CHARS) + "…" : text);
  const failure = {
    code: "SCRIPT_EVALUATION_FAILED",
    message: `the script threw ${quoted}.`,
    hint: HINTS.find(([pattern]) => thrown instanceof Error && pattern.test(text))?.[1],
    details: text.length > QUOTED_CHARS ? [text.slice(0, DETAIL_CHARS)] : undefined,
    line,
  };
  return { stage: site?.stage, failure };
}
