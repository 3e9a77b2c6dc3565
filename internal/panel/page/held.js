// The questions that wait for the person, and the actions that they have denied and may still approve.

import { byID, parse } from "./api.js";

/** A card that has just appeared or moved cannot be what a click was aimed at, so its buttons wait this long. */
const SETTLING_MS = 400;

const box = byID("held");
let changed = 0;

/** A question that is denied keeps its id, and gets another card. @param {Element} card */
function keyOf(card) {
  return `${card.id} ${card.className}`;
}

/**
 * Shows the cards. It does not redraw those that stay, so that no card replaces another under the pointer or the focus.
 * @param {string} html
 */
export function showHeld(html) {
  const wanted = new Map([...parse(html).children].map((card) => [keyOf(card), card]));
  const before = [...box.children].map(keyOf).join();
  for (const card of [...box.children]) if (!wanted.delete(keyOf(card))) card.remove();
  box.append(...wanted.values());
  if (before !== [...box.children].map(keyOf).join()) {
    const buttons = [...box.querySelectorAll("button")];
    for (const button of buttons) button.disabled = button !== document.activeElement;
    clearTimeout(changed);
    changed = setTimeout(() => buttons.forEach((button) => (button.disabled = false)), SETTLING_MS);
  }
  const questions = box.querySelectorAll(".ask").length;
  document.title = questions ? `(${questions}) qz needs you` : "qz";
}
