// The commands that set fields and edit text.

import { disclosureOf } from "../act/disclosures.js";
import { captureFilled, selectForFill } from "../act/editing.js";
import {
  checkValue,
  comparedValue,
  describeFocus,
  fieldFor,
  firstChanged,
  focus,
  forgetSecret,
  hasValue,
  madeBlocks,
  readBack,
  setDirectly,
} from "../act/fields.js";
import { afterPaste, beforePaste, paste } from "../act/paste.js";
import { boxesHold, takeSecret } from "../act/secrets.js";
import { selectText } from "../act/select-text.js";
import { terminalOutput, watchTerminal } from "../act/terminals.js";
import { captureEditors, modelEvent } from "../read/captures.js";

export const fieldCommands = {
  afterPaste,
  beforePaste,
  boxesHold,
  captureEditors,
  captureFilled,
  checkValue,
  comparedValue,
  describeFocus,
  disclosureOf,
  fieldFor,
  firstChanged,
  focus,
  forgetSecret,
  hasValue,
  madeBlocks,
  modelEvent,
  paste,
  readBack,
  selectForFill,
  selectText,
  setDirectly,
  takeSecret,
  terminalOutput,
  watchTerminal,
};
