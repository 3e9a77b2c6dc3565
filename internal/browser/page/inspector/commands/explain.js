// The commands that say why an element looks as it does.

import { layoutFaults } from "../explain/layout.js";
import { overflow } from "../explain/overflow.js";
import { readSight } from "../explain/sight.js";
import { readStyles } from "../explain/styles.js";

export const explainCommands = { overflow, readSight, readStyles };
export const explainSurveys = { layoutFaults };
