// The commands that say why an element looks as it does.

import { layoutFaults } from "../explain/layout.js";
import { overflow } from "../explain/overflow.js";
import { readSight } from "../explain/sight.js";
import { readStyles, variableFault } from "../explain/styles.js";

export const explainCommands = { overflow, readSight, readStyles, variableFault };
export const explainSurveys = { layoutFaults };
