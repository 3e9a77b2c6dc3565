// The commands that set fields and edit text.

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
} from "../act/fields.js";
import { boxesHold, takeSecret } from "../act/secrets.js";

export const fieldCommands = {
  boxesHold,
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
  takeSecret,
};
