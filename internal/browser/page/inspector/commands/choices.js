// The commands that work lists, dropdowns and other widgets.

import { checkChoice, findChip, showsAfterLoad, takesOneValue } from "../act/chosen.js";
import { selectNative } from "../act/native-select.js";
import { aimToOpen, beforeOpen, findOption, scrollOptions, selectSearch, targetOption } from "../act/options.js";
import { focusSegment, segmentValues } from "../act/segment-values.js";
import { sliderPosition } from "../act/widgets.js";

export const choiceCommands = {
  aimToOpen,
  beforeOpen,
  checkChoice,
  findChip,
  findOption,
  focusSegment,
  scrollOptions,
  segmentValues,
  selectNative,
  selectSearch,
  showsAfterLoad,
  sliderPosition,
  takesOneValue,
  targetOption,
};
