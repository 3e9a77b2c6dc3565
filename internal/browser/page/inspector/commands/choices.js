// The commands that work lists, dropdowns and other widgets.

import { beforeOpen, checkChoice, findOption, otherChosen, scrollOptions, selectNative } from "../act/options.js";
import { focusSegment, segmentValues } from "../act/segment-values.js";
import { sliderPosition } from "../act/widgets.js";

export const choiceCommands = {
  beforeOpen,
  checkChoice,
  findOption,
  focusSegment,
  otherChosen,
  scrollOptions,
  segmentValues,
  selectNative,
  sliderPosition,
};
