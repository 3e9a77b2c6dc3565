// Requests to the daemon. Only this tab has the token: it is in no cookie, and is removed from the address at once.

const given = new URLSearchParams(location.search).get("token");
if (given) {
  sessionStorage.setItem("token", given);
  history.replaceState(null, "", "/");
}
const headers = { Authorization: `Bearer ${sessionStorage.getItem("token")}` };

/** @param {string} id */
export function byID(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} path @param {RequestInit} [init] */
async function request(path, init) {
  const response = await fetch(`/api/${path}`, { ...init, headers }).catch(() => {
    document.body.classList.add("unreachable");
    throw new Error("qz is not running. Run “qz panel” again.");
  });
  document.body.classList.remove("unreachable");
  if (!response.ok) throw new Error(await response.text());
  return response;
}

/** @param {string} path It may have a query already. @param {Record<string, string>} [query] */
export function get(path, query = {}) {
  return request(`${path}${path.includes("?") ? "&" : "?"}${new URLSearchParams(query)}`);
}

/** @param {string} path @param {object} order */
export function post(path, order) {
  return request(path, { method: "POST", body: JSON.stringify(order) });
}

/** @param {string} path @param {Record<string, string>} query */
export async function download(path, query) {
  const response = await get(path, query);
  const name = decodeURIComponent(response.headers.get("Content-Disposition")?.split("''")[1] ?? "export");
  const href = URL.createObjectURL(await response.blob());
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** @param {HTMLImageElement} image @param {Response} response */
export async function showPicture(image, response) {
  const earlier = image.src;
  image.src = URL.createObjectURL(await response.blob());
  URL.revokeObjectURL(earlier);
}

const pictures = new IntersectionObserver((seen) => {
  for (const { target, isIntersecting } of seen) {
    if (!isIntersecting || !(target instanceof HTMLImageElement)) continue;
    pictures.unobserve(target);
    get(target.dataset.from ?? "").then(
      (response) => showPicture(target, response),
      () => target.removeAttribute("data-from"),
    );
  }
});

/** The daemon's templates have escaped all that came from a page. @param {string} html */
export function parse(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  const content = document.adoptNode(template.content);
  for (const image of content.querySelectorAll("img[data-from]")) pictures.observe(image);
  return content;
}

/** @type {WeakMap<Element, string>} */
const shown = new WeakMap();

/**
 * Redraws a box if its HTML has changed, and keeps the focus in place.
 * @param {HTMLElement} box @param {string} html
 */
export function fill(box, html) {
  if (shown.get(box) === html) return;
  shown.set(box, html);
  const places = () => [...box.querySelectorAll("button, select, a")];
  const focused = places().indexOf(/** @type {Element} */ (document.activeElement));
  for (const image of box.querySelectorAll("img")) URL.revokeObjectURL(image.src);
  box.replaceChildren(parse(html));
  /** @type {HTMLElement | undefined} */ (places()[focused])?.focus({ preventScroll: true });
}
