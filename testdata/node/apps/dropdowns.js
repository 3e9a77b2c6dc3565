import jQuery from "jquery";
import installSelect2 from "select2";
import "select2/dist/css/select2.css";
import TomSelect from "tom-select";
import "tom-select/dist/css/tom-select.css";

installSelect2(window, jQuery);

// Select2 calls this method without a receiver for remote results, which fails in a bundle's strict mode.
const adapter = jQuery.fn.select2.amd.require("select2/data/select").prototype;
const normalize = adapter._normalizeItem;
adapter._normalizeItem = function (item) {
  return normalize.call(this ?? {}, item);
};

const FRUITS = ["Apple", "Apple, dried", "Banana", "Cherry", "Damson", "Elderberry", "Fig"];
const TOWNS = ["Bergen", "Berlin", "Bern", "Oslo"];

/** Adds a labelled select element to the page. */
function addSelect(label, { options = FRUITS, multiple = false, chosen = [] } = {}) {
  const row = document.createElement("div");
  const id = label.replaceAll(" ", "-");
  row.innerHTML = `<label for="${id}">${label}</label><select id="${id}" style="width: 260px"></select>`;
  row.style.width = "260px";
  const select = Object.assign(row.lastChild, { multiple });
  if (!multiple) select.add(new Option("", ""));
  for (const text of options) select.add(new Option(text, text, false, chosen.includes(text)));
  document.getElementById("app").append(row);
  return select;
}

function findTowns(term) {
  return fetch("/api?ms=100").then(() => TOWNS.filter((town) => town.startsWith(term)));
}

function select2(select, settings = {}) {
  const widget = jQuery(select).select2({ placeholder: "Choose", ...settings });
  return () => widget.select2("data").map(({ text }) => text);
}

function tomSelect(select, settings = {}) {
  const widget = new TomSelect(select, settings);
  return () => widget.items;
}

const remoteTowns = {
  delay: 100,
  transport: ({ data }, done) => findTowns(data.term).then((towns) => done(towns)),
  processResults: (towns) => ({ results: towns.map((town) => ({ id: town, text: town })) }),
};
const models = {
  snack: select2(addSelect("Snack")),
  basket: select2(addSelect("Basket", { multiple: true, chosen: ["Banana", "Fig"] })),
  town: select2(addSelect("Town", { options: [] }), { minimumInputLength: 2, ajax: remoteTowns }),
  dessert: tomSelect(addSelect("Dessert", { chosen: ["Fig"] })),
  salad: tomSelect(addSelect("Salad", { multiple: true, chosen: ["Banana", "Elderberry", "Fig"] })),
  jam: tomSelect(addSelect("Jam", { multiple: true, chosen: ["Fig"] }), { create: true, plugins: ["remove_button"] }),
};

window.report = (...names) => window.hit(names.map((name) => [...models[name]()].sort().join("|")));
