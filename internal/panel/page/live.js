// Shows the tab as it is now. While the session waits, it also sends the person's own input to the tab.

import { byID, get, post, showPicture } from "./api.js";

/** A picture costs the browser about as much as an action, so few are taken while an agent is working. */
const WATCHING_MS = 2000;
const USING_MS = 300;

const screen = /** @type {HTMLImageElement} */ (byID("screen"));
let session = "";
let isHandedOver = false;
let taken = -Infinity;
let isTaking = false;
/** @type {Promise<unknown>} Input must arrive in order. */
let sending = Promise.resolve();
/** @type {(error: Error) => void} */
let complain = () => {};

/** @param {{session: string, tab: string, handover: boolean}} state @param {(error: Error) => void} onTrouble */
export function showTab(state, onTrouble) {
  if (state.session !== session || !state.tab) {
    screen.hidden = true;
    taken = -Infinity;
  }
  [session, isHandedOver, complain] = [state.tab ? state.session : "", state.handover, onTrouble];
  byID("no-tab").hidden = Boolean(state.tab);
  byID("handover").hidden = !isHandedOver;
  if (isHandedOver) screen.tabIndex = 0;
  else screen.removeAttribute("tabindex");
  refresh().catch(() => {});
}

async function refresh() {
  const [asked, isDue] = [session, performance.now() - taken >= (isHandedOver ? USING_MS : WATCHING_MS)];
  if (!session || isTaking || !isDue || document.hidden || !byID("live").checkVisibility()) return;
  [isTaking, taken] = [true, performance.now()];
  try {
    const response = await get("live", { session });
    if (response.status !== 200 || asked !== session) return;
    await showPicture(screen, response);
    screen.hidden = false;
  } finally {
    isTaking = false;
  }
}

/** Waits for the input that is on its way. A session that has resumed would refuse the last keys of a password. */
export async function inputSent() {
  await sending.catch(() => {});
}

/** @param {Event} event @param {object} touch */
function send(event, touch) {
  if (!isHandedOver) return;
  event.preventDefault();
  const order = { session, touch };
  sending = sending.then(() => post("touch", order)).then(refresh, complain);
}

/** @param {MouseEvent} event */
function placeOf({ offsetX, offsetY }) {
  return { x: offsetX / screen.clientWidth, y: offsetY / screen.clientHeight };
}

screen.addEventListener("pointerdown", (event) => {
  screen.focus();
  screen.setPointerCapture(event.pointerId);
  send(event, { kind: "down", ...placeOf(event) });
});
screen.addEventListener("pointerup", (event) => send(event, { kind: "up", ...placeOf(event) }));
screen.addEventListener("wheel", (event) => send(event, { kind: "scroll", scroll: event.deltaY, ...placeOf(event) }), {
  passive: false,
});
screen.addEventListener("keydown", (event) => {
  const isShortcut = (event.ctrlKey && !event.altKey) || event.metaKey;
  if (event.key === "Escape") byID("pause").focus();
  else if (isShortcut && event.key === "a") send(event, { kind: "key", key: "ControlOrMeta+a" });
  else if (isShortcut) return;
  else if ([...event.key].length === 1) send(event, { kind: "text", text: event.key });
  else if (/^(Enter|Tab|Backspace|Delete|Home|End|Arrow\w+|Page\w+)$/.test(event.key)) {
    send(event, { kind: "key", key: (event.shiftKey ? "Shift+" : "") + event.key });
  }
});
addEventListener("paste", (event) => {
  if (document.activeElement === screen) send(event, { kind: "text", text: event.clipboardData?.getData("text") });
});
