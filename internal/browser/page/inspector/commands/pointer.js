// The commands that aim and guard the pointer, and that scroll.

import { aim, frameTakes } from "../act/aim.js";
import { intentOf } from "../act/intent.js";
import { cancelPress, confirmAim, endPress } from "../act/press.js";
import { awaitStill, describeAt, drawSkipped, geometry, reveal, scrollBy } from "../read/view.js";

export const pointerCommands = {
  aim,
  awaitStill,
  cancelPress,
  confirmAim,
  describeAt,
  deselect: () => getSelection()?.removeAllRanges(),
  drawSkipped,
  endPress,
  frameTakes,
  geometry,
  intentOf,
  reveal,
  scrollBy,
};
