// The commands that work lists, dropdowns and other widgets.

import { checkChoice, findChip, showsAfterLoad, takesOneValue } from "../act/chosen.js";
import { selectNative } from "../act/native-select.js";
import { aimToOpen, beforeOpen, findOption, scrollOptions, selectSearch, targetOption } from "../act/options.js";
import { focusSegment, segmentValues } from "../act/segment-values.js";
import { aimAtTrack, rangeControls, rangePosition } from "../act/ranges.js";
import { beforeCalendar, calendarMove, calendarOutcome } from "../act/calendar.js";

export const choiceCommands = {
  aimAtTrack,
  aimToOpen,
  beforeCalendar,
  beforeOpen,
  calendarMove,
  calendarOutcome,
  checkChoice,
  findChip,
  findOption,
  focusSegment,
  rangeControls,
  rangePosition,
  scrollOptions,
  segmentValues,
  selectNative,
  selectSearch,
  showsAfterLoad,
  takesOneValue,
  targetOption,
};
