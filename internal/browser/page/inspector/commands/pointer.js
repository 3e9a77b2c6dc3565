// The commands that aim and guard the pointer, and that scroll.

import { aftermath } from "../act/aftermath.js";
import { aim, frameTakes } from "../act/aim.js";
import { gripOf } from "../act/drag-items.js";
import { judgeDrag, planAndWatchDrag } from "../act/drag-outcome.js";
import { awaitDrag, dragDirection, steerDrag } from "../act/drag.js";
import { hoverSpot } from "../act/hover.js";
import { intentOf } from "../act/intent.js";
import { ownNewTabs } from "../act/new-tabs.js";
import { cancelPress, confirmAim, endPress } from "../act/press.js";
import { readWheel, watchWheel, wheelSpot } from "../act/wheel.js";
import { choosePane, loadLazy, restorePane, scrollPane } from "../read/full-page.js";
import { awaitStill, describeAt, drawSkipped, geometry, reveal, scrollBy } from "../read/view.js";

export const pointerCommands = {
  aftermath,
  aim,
  awaitDrag,
  awaitStill,
  cancelPress,
  choosePane,
  confirmAim,
  describeAt,
  deselect: () => getSelection()?.removeAllRanges(),
  dragDirection,
  drawSkipped,
  endPress,
  frameTakes,
  geometry,
  gripOf,
  hoverSpot,
  intentOf,
  judgeDrag,
  loadLazy,
  ownNewTabs,
  planDrag: planAndWatchDrag,
  readWheel,
  restorePane,
  reveal,
  scrollBy,
  scrollPane,
  steerDrag,
  watchWheel,
  wheelSpot,
};
