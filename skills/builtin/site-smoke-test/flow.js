const UNSAFE = /(log|sign)[-_ ]?(out|off)|delete|remove|unsubscribe|destroy/i;
const FILE = /\.(pdf|zip|gz|tgz|dmg|exe|csv|xlsx?|docx?|png|jpe?g|gif|svg|webp|mp[34])$/i;
const WIDEST_PHONE = 430;

let { origin } = new URL(args.site);
/** Maps each known page to the page that linked to it. */
const known = new Map([[new URL(args.site).href, ""]]);
const told = new Set();
const visited = [];

/** Reports a problem, only for the first page that has it. @param {string} path @param {string} text */
function report(path, text) {
  if (!told.has(text)) qz.finding(`${path}: ${text}`);
  told.add(text);
}

/** @param {Qz.Page} page */
async function linksOn(page) {
  const links = await page.find({ role: "link" });
  return links.flatMap(({ href, name }) => {
    const url = href ? new URL(href) : null;
    if (!url || url.origin !== origin || UNSAFE.test(name + url.pathname + url.search) || FILE.test(url.pathname))
      return [];
    // A fragment is a place on the page, unless the app routes by it.
    if (!/^#!?\//.test(url.hash)) url.hash = "";
    return [url.href];
  });
}

/** @param {Qz.Page} page @param {string} path @param {string} file */
async function inspect(page, path, file) {
  await page.screenshot({ file: `${file}-desktop.jpg` });
  const links = await linksOn(page);
  await page.setMode("mobile");
  const { width = 0 } = await page.screenshot({ file: `${file}-phone.jpg` });
  if (width > WIDEST_PHONE) qz.finding(`${path} does not fit a phone: it is ${width} px wide there`);
  const { entries } = await qz.call("logs", { tab: page.tabRef, errorsOnly: true });
  for (const { text } of entries) report(path, text);
  return links;
}

/** @param {string} url @param {string} from @returns {Promise<string[]>} */
async function visit(url, from) {
  const path = url.replace(origin, "");
  const check = `${path} loads${from && ` (linked from ${from})`}`;
  const page = await qz.openTab({ url }).catch((/** @type {Qz.ToolError} */ error) => error);
  if (page instanceof Error) {
    const leadsOut = from && (page.code === "SECURITY_GUARDRAIL_BLOCKED" || page.reason === "isFile");
    if (leadsOut) report(path, page.message);
    else qz.check(check, false, page.message);
    return [];
  }
  // The start page may well redirect to www or https.
  if (!from) ({ origin } = new URL(page.url));
  try {
    if (!qz.check(check, (page.status ?? 0) < 400, `status ${page.status}`)) return [];
    return await inspect(
      page,
      path,
      `${visited.length + 1}${path.replace(/\W+/g, "-").slice(0, 40).replace(/-$/, "")}`,
    );
  } catch (error) {
    qz.check(`${path} can be looked at`, false, error);
    return [];
  } finally {
    await page.close();
  }
}

for (const [url, from] of known) {
  if (visited.length >= args.pages) break;
  const links = await qz.step(`Visit ${url}`, () => visit(url, from));
  visited.push(url);
  for (const link of links ?? []) if (!known.has(link)) known.set(link, url.replace(origin, ""));
}
return { visited, notVisited: known.size - visited.length };
