// The questions that wait for the person.

import { byID, parse } from "./api.js";

/** A card that has just appeared or moved cannot be what a click was aimed at, so its buttons wait this long. */
const SETTLING_MS = 400;

const box = byID("held");
let changed = 0;

/**
 * Shows the cards. It does not redraw those that stay, so that no card replaces another under the pointer or the focus.
 * @param {string} html
 */
export function showHeld(html) {
  const wanted = new Map([...parse(html).children].map((card) => [card.id, card]));
  const before = [...box.children].map(({ id }) => id).join();
  for (const card of [...box.children]) if (!wanted.delete(card.id)) card.remove();
  box.append(...wanted.values());
  if (before !== [...box.children].map(({ id }) => id).join()) {
    const buttons = [...box.querySelectorAll("button")];
    for (const button of buttons) button.disabled = button !== document.activeElement;
    clearTimeout(changed);
    changed = setTimeout(() => buttons.forEach((button) => (button.disabled = false)), SETTLING_MS);
  }
  document.title = box.childElementCount ? `(${box.childElementCount}) qz needs you` : "qz";
}
