// Tells the test where each element with an id is on the screen, so that it can aim real input there.
let origin = null;
let told = "";
addEventListener("message", ({ data }) => (origin = data));

function tellPlaces(places) {
  const seen = JSON.stringify({ time: performance.timeOrigin + performance.now(), places });
  fetch(`$EYES${location.pathname}?seen=${encodeURIComponent(seen)}`, { mode: "no-cors", keepalive: true });
}

const shadowRoots = [];
const marks = {};
setInterval(() => {
  if (self === top) origin = [screenX + (outerWidth - innerWidth) / 2, screenY + outerHeight - innerHeight];
  if (!origin) return;
  const places = { ...marks };
  for (const element of [document, ...shadowRoots].flatMap((root) => [...root.querySelectorAll("[id]")])) {
    const { x, y, width, height } = element.getBoundingClientRect();
    if (width) places[element.id] = [origin[0] + x + width / 2, origin[1] + y + height / 2].map(Math.round);
    element.contentWindow?.postMessage([origin[0] + x, origin[1] + y], "*");
  }
  if (JSON.stringify(places) !== told) tellPlaces(places);
  told = JSON.stringify(places);
}, 40);
addEventListener("pagehide", () => tellPlaces({}));
addEventListener("pageshow", () => (told = ""));
window.mark = (name) => (marks[name] = [0, 0]);
