// The inspector examines one document. It runs in an isolated world, which the page's scripts cannot reach.

import { holdsBack } from "./act/press.js";
import { loadAxe } from "./audit/accessibility.js";
import { observeSpeed } from "./audit/speed.js";
import { connectEffort, withEffortShown } from "./base/effort.js";
import { masked, setSecrets } from "./base/masking.js";
import { clearMemos } from "./base/memo.js";
import { Refusal } from "./base/refusal.js";
import { askTracker, connectTracker, onPress } from "./base/tracker.js";
import { commands, surveys } from "./commands.js";
import { adoptClosedRoot } from "./dom/flat-tree.js";
import { expectClosedRoots, invalidateRoots } from "./dom/roots.js";
import { prepareSurvey, visibleFramesIn } from "./dom/survey.js";
import { elementFor, elementOrNull, numberOf, setDocumentNumber } from "./find/refs.js";
import { announceHotUpdates } from "./read/hot-updates.js";
import { mayOfferTools } from "./read/page-tools.js";
import { chosenFile, expectFiles } from "./record/fields.js";
import { observeFocus } from "./watch/focus.js";
import { observeLongTasks } from "./watch/long-tasks.js";
import { observeMutations } from "./watch/mutations.js";
import { announceRequests, setAction } from "./watch/requests.js";

/**
 * @typedef {{command: string, request: unknown, scope?: number[], timeLeft: number, action?: number}} Message
 * @typedef {Record<string, (request: any, scopes: Element[]) => unknown>} Table
 */

/** @param {Message} message */
async function answer({ command, request, scope, action = 0 }) {
  setAction(action);
  clearMemos();
  if (Object.hasOwn(commands, command)) return { reply: await /** @type {Table} */ (commands)[command](request, []) };
  if (!document.documentElement) return {};
  if (!prepareSurvey()) {
    expectClosedRoots();
    return { needsClosedRoots: true };
  }
  const scopes = scope?.map(elementFor) ?? [document.documentElement];
  const reply = /** @type {Table} */ (surveys)[command](request, scopes);
  // List the frames before awaiting the reply, so that they match the page as the command saw it.
  const frames = visibleFramesIn(scopes).map(numberOf);
  return { reply: await reply, frames };
}

/** Returns the Notices of ../prompts.go. @param {string} command */
function notices(command) {
  const { prompts = [], sharedWorkerScripts = [] } = askTracker("notices") ?? {};
  const addresses = sharedWorkerScripts.map((address) => URL.parse(address, document.baseURI)?.href ?? "");
  return { prompts, sharedWorkerScripts: addresses, mayOfferTools: command === "tree" && mayOfferTools() };
}

/** @param {string} channel @param {number} documentNumber @param {Parameters<typeof setSecrets>[0]} secrets */
export function main(channel, documentNumber, secrets) {
  setDocumentNumber(documentNumber);
  setSecrets(secrets);
  connectTracker(channel);
  connectEffort(channel);
  onPress(holdsBack);
  announceRequests(channel);
  announceHotUpdates(channel);
  observeMutations();
  observeFocus();
  observeLongTasks();
  observeSpeed();

  // ../inspector.go calls these methods.
  return {
    /** @param {string} message A Message as JSON. */
    async run(message) {
      try {
        /** @type {Message} */
        const sent = JSON.parse(message);
        const answered = await withEffortShown(sent.timeLeft, () => answer(sent));
        return JSON.stringify({ ...answered, notices: notices(sent.command) });
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        return JSON.stringify({
          refusal: { code: error.code, message: masked(error.message), details: error.details },
        });
      } finally {
        // The caches must not keep alive the nodes that the page goes on to remove.
        clearMemos();
      }
    },
    /** @param {number} ref */
    node(ref) {
      clearMemos();
      return ref < 0 ? document : elementOrNull(ref);
    },
    loadAxe,
    chosenFile,
    expectFiles,
    /** @param {string} kind */
    dismissPrompts: (kind) => askTracker("dismissPrompts", kind),
    /** @param {ShadowRoot[]} roots */
    adopt(...roots) {
      roots.forEach(adoptClosedRoot);
      invalidateRoots();
    },
  };
}
