// Commands that also run the commands that usually follow them, to save round trips. See ../lookahead.go.

import { aim } from "./act/aim.js";
import { changes, takeBaseline } from "./act/changes.js";
import { checkChoice } from "./act/chosen.js";
import { firstUniqueQuery } from "./act/durable.js";
import { fieldFor, readBack } from "./act/fields.js";
import { aimToOpen, beforeOpen, findOption } from "./act/options.js";
import { endPress } from "./act/press.js";
import { isWholeTab, prepareSurvey } from "./dom/survey.js";
import { search } from "./find/query.js";
import { documentNumber, elementFor, elementOrNull, refIn } from "./find/refs.js";
import { settle, settleOneFrame } from "./watch/settle.js";

/**
 * Returns whether the `select` action starts with a click that opens the field's list.
 * @param {Go.Field} field
 */
function opensByClick({ kind, expanded, suggests }) {
  return (kind === "" || kind === "text" || kind === "readOnly") && !expanded && !suggests;
}

/** @param {Go.Field} field */
function isNumberInput({ element }) {
  return elementFor(refIn(element.token)).matches("[type=number]");
}

/**
 * Returns the state that a field must be in, if the action will aim at it straight away. It returns undefined if the
 * action might not aim at all, since aiming can scroll the page or close a popup.
 * @param {string} action
 * @param {Go.Field} field
 * @returns {Go.Need | undefined}
 */
function needOf(action, field) {
  const isCheckable = field.kind === "toggle" || field.kind === "radio";
  switch (action) {
    case "fill":
    case "type":
      // A value that is not plain text may be refused first.
      return field.kind === "text" && !isNumberInput(field) ? "editable" : undefined;
    case "select":
      return field.kind === "select" || opensByClick(field) ? "enabled" : undefined;
    case "check":
    case "uncheck":
      return isCheckable && field.element.checked !== `${action}ed` ? "enabled" : undefined;
  }
}

/** @param {Go.Description} element @param {Go.Need} need @returns {Promise<Go.Aimed>} */
async function aimAhead(element, need) {
  const ref = refIn(element.token);
  return { ref, need, spot: await aim({ ref, need, scroll: false }) };
}

/**
 * @param {Go.SearchRequest} request
 * @param {Go.Plan} plan
 * @param {Go.SearchReply} found
 * @returns {Promise<Go.Prepared>}
 */
async function prepare({ query, action }, plan, found) {
  let [element] = found.matches;
  let need = plan.aim;
  const ref = refIn(element.token);
  /** @type {Go.Prepared} */
  const prepared = {};
  if (plan.durable || found.loose) prepared.durable = firstUniqueQuery({ ref, use: action, row: query.row ?? "" });
  if (plan.field) {
    prepared.field = fieldFor({ ref });
    element = prepared.field.element;
    need = needOf(action, prepared.field);
    prepared.beforeOpen = plan.beforeOpen && opensByClick(prepared.field);
  }
  // Without a durable query the daemon looks for one itself, and must do so before the aim scrolls the page.
  if ((plan.durable || found.loose) && !prepared.durable) return { field: prepared.field };
  if (prepared.beforeOpen) beforeOpen({ ref: refIn(element.token), again: false });
  if (!need) return prepared;
  prepared.aimed = await (prepared.beforeOpen ? aimToOpen({ ref: refIn(element.token) }) : aimAhead(element, need));
  // The aim may have waited for a frame, in which the page can gain shadow roots and frames.
  prepared.hasBaseline = plan.baseline && !prepared.aimed.spot.obstacle && prepareSurvey() && isWholeTab();
  if (prepared.hasBaseline) takeBaseline();
  return prepared;
}

/** @param {Go.SearchRequest} request @param {Element[]} scopes @returns {Promise<Go.SearchReply>} */
export async function searchAndPrepare(request, scopes) {
  const found = search(request, scopes);
  const { plan } = request;
  if (plan && found.total === 1 && !(found.loose && plan.exactOnly) && isWholeTab()) {
    found.prepared = await prepare(request, plan, found);
  }
  return found;
}

/** @param {Go.FollowUp} followUp @returns {Promise<Go.Answers>} */
async function answerFollowUp(followUp) {
  if (followUp.choice) return { choice: checkChoice(followUp.choice) };
  if (followUp.readBack) return elementOrNull(followUp.readBack.ref) ? { readBack: readBack(followUp.readBack) } : {};
  if (!followUp.option) return {};
  const option = findOption(followUp.option);
  const willClick = option.matches.length === 1 && !option.loose && !option.chosen;
  return { option, aimed: willClick ? await aimAhead(option.matches[0], "enabled") : null };
}

/**
 * Returns a list with the field that the step has just set, or an empty list if it set none. It returns null if the
 * step may have more to do.
 * @param {Go.FollowUp} followUp
 * @param {Go.Answers} answers
 * @returns {Go.Expected[] | null}
 */
function justSet(followUp, { choice, readBack }) {
  if (followUp.readBack) {
    return readBack?.verdict === "same" || readBack?.verdict === "reformatted" ? [followUp.readBack] : null;
  }
  if (followUp.choice) {
    const value = choice?.verdict === "shown" && !choice.open ? choice.compared : null;
    return typeof value === "string" ? [{ ref: followUp.choice.ref, value }] : null;
  }
  return [];
}

/** @param {Go.SettleRequest} request @returns {Promise<Go.Settled>} */
export async function settleAndFollowUp(request) {
  const press = request.endPress ? endPress() : undefined;
  if (press === "missed" || press === "slipped" || press === "lost") {
    return { press, pending: [], lateTimer: 0, answers: {} };
  }
  const { followUp } = request;
  const settled = await settle(request);
  const answers = await answerFollowUp(followUp);
  const set = justSet(followUp, answers);
  if (!followUp.compare || !set || settled.pending.length) return { press, ...settled, answers };

  const painted = request.paint ? settled : await settleOneFrame();
  if (painted && prepareSurvey() && isWholeTab()) {
    const earlier = (followUp.compare.fields[documentNumber] ?? []).filter(({ ref }) => ref !== set[0]?.ref);
    answers.changes = changes({ fields: { [documentNumber]: [...earlier, ...set] } });
    return { press, ...painted, answers };
  }
  return { press, ...settled, answers };
}
