// The agent: qz's eyes in one document, in an isolated world that the page cannot touch.

import { aim, cancelPress, confirmAim, endPress, frameTakes, judgePress } from "./aim.js";
import { askTracker, connectTracker, learnListeners, onPress } from "./bridge.js";
import { changes, dropBaseline, takeBaseline } from "./changes.js";
import { adoptClosedRoot, holds } from "./dom.js";
import { waysTo } from "./durable.js";
import {
  comparedValue,
  describeFocus,
  fieldFor,
  focus,
  forgetSecret,
  hasValue,
  readBack,
  setDirectly,
  sliderPosition,
  vetValue,
} from "./fields.js";
import { advance, harvest, revisitEnd } from "./harvest.js";
import { intentOf } from "./intent.js";
import { countItems, selectorFor } from "./items.js";
import { isLastPage, isLoadingMore, leftovers, wayBack } from "./leftovers.js";
import { markup } from "./markup.js";
import { masked, setSecrets } from "./masking.js";
import { forgetFacts } from "./memo.js";
import { endWatch, observeMutations } from "./mutations.js";
import { beforeOpen, checkChoice, findOption, otherChosen, scrollOptions, selectNative } from "./options.js";
import { nearest, search } from "./query.js";
import { elementFor, elementOrNull, numberOf, setDocumentNumber } from "./refs.js";
import { Refusal } from "./refusal.js";
import { allRoots, invalidateRoots, mayHaveNewClosedRoots, selectAll } from "./roots.js";
import { boxesHold, coverSecrets, hasSecretAnywhere, takeSecret, typedPasswords, uncoverSecrets } from "./secrets.js";
import { focusSegment, segmentValues } from "./segments.js";
import { arm, nextFrame, settle } from "./settle.js";
import { tree } from "./tree.js";
import {
  awaitStill,
  controlBoxes,
  describeAt,
  drawSkipped,
  geometry,
  pageFacts,
  reveal,
  scrollBy,
  wakeFrames,
} from "./view.js";
import { isVisible } from "./visibility.js";

/** @typedef {(argument: any, scopes: Element[]) => unknown} Command */

/** Ends a call: what changes from now on is the page's own doing. */
function release() {
  endPress();
  endWatch();
  dropBaseline();
  askTracker("disarm");
}

/** @param {Element[]} scopes */
function framesIn(scopes) {
  return selectAll("iframe, frame")
    .filter((frame) => isVisible(frame) && scopes.some((scope) => holds(scope, frame)))
    .map(numberOf);
}

/** @param {string} channel @param {number} documentNumber @param {Parameters<typeof setSecrets>[0]} secrets */
export function main(channel, documentNumber, secrets) {
  /** @type {Record<string, Command>} Commands that look at the whole document, frames included. */
  const surveys = {
    search,
    nearest,
    tree,
    markup,
    takeBaseline,
    changes,
    controlBoxes,
    wakeFrames,
    countItems,
    harvest,
    coverSecrets,
    uncoverSecrets,
    hasSecretAnywhere,
    typedPasswords,
    frames: () => null,
  };
  /** @type {Record<string, Command>} */
  const commands = {
    ...surveys,
    ...{ aim, confirmAim, frameTakes, cancelPress, endPress, arm, settle, release },
    ...{ fieldFor, focus, describeFocus, vetValue, setDirectly, readBack, sliderPosition },
    ...{ comparedValue, hasValue, segmentValues, focusSegment },
    ...{ selectNative, beforeOpen, findOption, otherChosen, scrollOptions, checkChoice },
    ...{ pageFacts, geometry, awaitStill, drawSkipped, scrollBy, reveal, describeAt },
    ...{ waysTo, selectorFor, advance, revisitEnd, leftovers, wayBack, isLastPage, isLoadingMore },
    ...{ intentOf, takeSecret, boxesHold, forgetSecret },
    origin: () => self.origin,
    deselect: () => getSelection()?.removeAllRanges(),
    paint: () => nextFrame().then(nextFrame),
  };
  setDocumentNumber(documentNumber);
  setSecrets(secrets);
  connectTracker(channel);
  onPress(judgePress);
  observeMutations();

  /** @param {{command: string, argument: unknown, scope?: number[]}} request */
  async function answer({ command, argument, scope }) {
    forgetFacts();
    if (!Object.hasOwn(surveys, command)) return { value: await commands[command](argument, []) };
    if (!document.documentElement) return { value: null };
    if (mayHaveNewClosedRoots()) return { needsClosedRoots: true };
    learnListeners(allRoots());
    const scopes = scope?.map(elementFor) ?? [document.documentElement];
    return { value: commands[command](argument, scopes), frames: framesIn(scopes) };
  }

  return {
    /** @param {string} request */
    async run(request) {
      try {
        return JSON.stringify(await answer(JSON.parse(request)));
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        return JSON.stringify({
          refusal: { code: error.code, message: masked(error.message), details: error.details },
        });
      }
    },
    /** @param {number} ref */
    node(ref) {
      forgetFacts();
      return ref < 0 ? document : elementOrNull(ref);
    },
    /** @param {ShadowRoot[]} roots */
    adopt(...roots) {
      roots.forEach(adoptClosedRoot);
      invalidateRoots();
    },
  };
}
