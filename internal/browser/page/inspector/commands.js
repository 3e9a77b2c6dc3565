// The table of commands. Each has a typed declaration in ../*.go, from which go.d.ts is generated.

import { aim, frameTakes } from "./act/aim.js";
import { changes, dropBaseline, takeBaseline } from "./act/changes.js";
import { durableQueries } from "./act/durable.js";
import {
  checkValue,
  comparedValue,
  describeFocus,
  fieldFor,
  firstChanged,
  focus,
  forgetSecret,
  hasValue,
  readBack,
  setDirectly,
  sliderPosition,
} from "./act/fields.js";
import { intentOf } from "./act/intent.js";
import { beforeOpen, checkChoice, findOption, otherChosen, scrollOptions, selectNative } from "./act/options.js";
import { cancelPress, confirmAim, endPress } from "./act/press.js";
import {
  boxesHold,
  coverSecrets,
  hasSecretAnywhere,
  takeSecret,
  typedPasswords,
  uncoverSecrets,
} from "./act/secrets.js";
import { focusSegment, segmentValues } from "./act/segment-values.js";
import { askTracker } from "./base/tracker.js";
import { nextFrame } from "./base/waiting.js";
import { countItems, selectorFor } from "./extract/items.js";
import { isLastPage, isLoadingMore, previousControl, signsOfMore } from "./extract/pagination.js";
import { advance, readRows, revisitEnd } from "./extract/reading.js";
import { nearest } from "./find/query.js";
import { searchAndPrepare, settleAndFollowUp } from "./lookahead.js";
import { markup } from "./read/markup.js";
import { tree } from "./read/tree.js";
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
} from "./read/view.js";
import { endWatch } from "./watch/mutations.js";
import { arm } from "./watch/settle.js";

/** Ends a call. Later changes count as the page's own. */
function release() {
  endPress();
  endWatch();
  dropBaseline();
  askTracker("disarm");
}

/**
 * The commands that examine a whole document. The daemon repeats them in the document's frames.
 * @type {Go.Surveys}
 */
export const surveys = {
  changes,
  controlBoxes,
  countItems,
  coverSecrets,
  frames: () => {},
  hasSecretAnywhere,
  markup,
  nearest,
  readRows,
  search: searchAndPrepare,
  takeBaseline,
  tree,
  typedPasswords,
  uncoverSecrets,
  wakeFrames,
};

/** @type {Go.Commands} */
export const commands = {
  advance,
  aim,
  arm,
  awaitStill,
  beforeOpen,
  boxesHold,
  cancelPress,
  checkChoice,
  checkValue,
  comparedValue,
  confirmAim,
  describeAt,
  describeFocus,
  deselect: () => getSelection()?.removeAllRanges(),
  drawSkipped,
  durableQueries,
  endPress,
  fieldFor,
  findOption,
  firstChanged,
  focus,
  focusSegment,
  forgetSecret,
  frameTakes,
  geometry,
  hasValue,
  intentOf,
  isLastPage,
  isLoadingMore,
  origin: () => self.origin,
  otherChosen,
  pageFacts,
  paint: () => nextFrame().then(nextFrame),
  previousControl,
  readBack,
  release,
  reveal,
  revisitEnd,
  scrollBy,
  scrollOptions,
  segmentValues,
  selectNative,
  selectorFor,
  setDirectly,
  settle: settleAndFollowUp,
  signsOfMore,
  sliderPosition,
  takeSecret,
};
