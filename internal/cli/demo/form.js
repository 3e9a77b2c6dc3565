// A form as frameworks make them: drawn dropdowns that share one name, in rows that every choice replaces.

const CATEGORIES = ["Travel", "Lodging", "Meals", "Supplies"];
const receipts = [
  ["Train to Leipzig", "64.90"],
  ["Hotel, two nights", "238.00"],
  ["Team dinner", "112.40"],
  ["Poster printing", "31.50"],
  ["Taxi to the venue", "18.20"],
  ["Lunch", "14.80"],
].map(([title, amount]) => ({ title, amount, category: "" }));

const [claimForm] = document.forms;
const [rows] = document.getElementsByTagName("tbody");
const [statusLine] = document.querySelectorAll("[role=status]");

/** @param {string} tag @param {Partial<HTMLElement>} properties @param {(Node | string)[]} content */
function make(tag, properties, ...content) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...content);
  return element;
}

/** @param {HTMLElement} box @param {{category: string}} receipt */
function openList(box, receipt) {
  document.querySelector("[role=listbox]")?.remove();
  const choose = (/** @type {string} */ category) => () => {
    receipt.category = category;
    draw();
  };
  const options = CATEGORIES.map((category) => make("div", { role: "option", onclick: choose(category) }, category));
  box.after(make("div", { role: "listbox" }, ...options));
  box.ariaExpanded = "true";
}

function draw() {
  const drawn = receipts.map((receipt) => {
    const looks = { role: "combobox", ariaLabel: "Category", ariaExpanded: "false", tabIndex: 0 };
    const box = make("div", { ...looks, onclick: () => openList(box, receipt) }, receipt.category || "Choose");
    return make("tr", {}, ...[receipt.title, receipt.amount, box].map((cell) => make("td", {}, cell)));
  });
  rows.replaceChildren(...drawn);
  statusLine.textContent = `${receipts.filter(({ category }) => category).length} of ${receipts.length} sorted`;
}

claimForm.onsubmit = async (event) => {
  event.preventDefault();
  const purpose = new FormData(claimForm).get("purpose");
  const claim = { purpose, categories: receipts.map(({ category }) => category) };
  const response = await fetch("/claim", { method: "POST", body: JSON.stringify(claim) });
  statusLine.textContent = await response.text();
};
draw();
