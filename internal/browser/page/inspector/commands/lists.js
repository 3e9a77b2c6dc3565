// The commands that read lists into tables.

import { countItems, selectorFor } from "../extract/items.js";
import { isLastPage, isLoadingMore, previousControl, signsOfMore } from "../extract/pagination.js";
import { advance, readRows, revisitEnd } from "../extract/reading.js";

export const listSurveys = { countItems, readRows };

export const listCommands = {
  advance,
  isLastPage,
  isLoadingMore,
  previousControl,
  revisitEnd,
  selectorFor,
  signsOfMore,
};
