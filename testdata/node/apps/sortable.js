// A board of three SortableJS lists. With ?fallback it follows the pointer, and else it uses the browser's own drags.
import Sortable from "sortablejs";

const board = {
  Backlog: ["Plough", "Sow", "Water", "Weed", "Reap"],
  Doing: ["Mend", "Paint"],
  Done: [],
  Someday: Array.from({ length: 30 }, (_, at) => `Idea ${at + 1}`),
};
const lists = [];

for (const [title, cards] of Object.entries(board)) {
  const column = document.querySelector("#app").appendChild(document.createElement("section"));
  const items = cards.map((card) => `<div class="entry" data-id="${card}"><span>${card}</span></div>`);
  column.innerHTML = `<h2>${title}</h2><div class="cards">${items.join("")}</div>`;
  const list = Sortable.create(column.lastChild, {
    group: "board",
    animation: 150,
    forceFallback: location.search === "?fallback",
    onEnd: () => window.hit(lists.map((each) => each.toArray().slice(-6).join(" ")).join(" | ")),
  });
  lists.push(list);
}
