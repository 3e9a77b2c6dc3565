// The box in which the person corrects an agent, steers a task, or starts one.

import { byID, post } from "./api.js";

const note = /** @type {HTMLInputElement} */ (byID("note"));
const [send, start] = [byID("send"), byID("start")];
/** A message that is sent twice, by a double click or after a lost answer, counts once. */
let messageID = crypto.randomUUID();

export function isWriting() {
  return Boolean(note.value);
}

/** @param {{state: string, canStart: boolean, hasTask: boolean, takesTasks: boolean}} state */
export function showChat({ state, canStart, hasTask, takesTasks }) {
  send.hidden = !state || state === "ended" || (takesTasks && !hasTask);
  start.hidden = !canStart && !takesTasks;
  start.textContent = hasTask ? "Queue" : takesTasks ? "Follow up" : "New task";
  start.classList.toggle("primary", send.hidden);
  note.placeholder = hasTask ? "Steer the task…" : send.hidden ? "Describe a task…" : "Tell the agent something…";
  byID("steer").hidden = send.hidden && start.hidden;
}

/** @param {() => string} current @param {(session: string) => void} onSent @param {(error: Error) => void} complain */
export function listenToChat(current, onSent, complain) {
  /** @param {boolean} isTask */
  async function submit(isTask) {
    const order = { session: current(), note: note.value, id: messageID };
    const response = await post(isTask ? "task" : "steer", order);
    [note.value, messageID] = ["", crypto.randomUUID()];
    onSent(isTask ? await response.json() : order.session);
  }
  byID("steer").addEventListener("submit", (event) => {
    event.preventDefault();
    submit(event.submitter === start || Boolean(send.hidden)).catch(complain);
  });
}
