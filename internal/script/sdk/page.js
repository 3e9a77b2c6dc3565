// A Page is a script's object for a tab.

import { task, ToolError } from "./calls.js";
import { findAll, Locator, queryOf, sourceOf, takeScreenshot } from "./locator.js";
import { defineField } from "./shortfalls.js";
import { afterOthers, poll, WAIT_SECONDS } from "./waiting.js";

/**
 * @typedef {import("./calls.js").Call} Call
 * @typedef {import("./locator.js").Options} Options
 */

const LONGEST_READ = 48_000;
// A tree that is over its limit is folded, not cut, unless the limit is too small to fold into.
const UNFOLDABLE = 500;

/** @param {Call} call @param {string} ref */
async function pageOf(call, ref) {
  const { tabs } = await call("tabs", { action: "list" });
  const listed = tabs.find((/** @type {Options} */ tab) => tab.tabRef === ref || tab.alias === ref);
  if (!listed) throw new ToolError({ code: "TAB_CLOSED", message: `this session has no tab "${ref}".` });
  return new Page(listed);
}

export class Page {
  /** @param {Options} seen The tab's tabRef, and the url, title and status of its latest known navigation. */
  constructor(seen) {
    /** @type {string} */
    this.tabRef = seen.tabRef;
    this.#arrived(seen);
  }

  /** @param {string} tool @param {Options} [args] */
  #call(tool, args) {
    return task((call) => call(tool, { ...args, tab: this.tabRef }));
  }

  /** @param {Options} seen */
  #arrived(seen) {
    this.url = seen.url;
    this.title = seen.title;
    // The status is read only when the script asks for it, because a read tells that it has noticed an error page.
    defineField(this, "status", () => seen.status);
    return this;
  }

  /** @param {unknown} url @param {Options} [options] */
  goto(url, options) {
    return task(async (call) =>
      this.#arrived(await call("tabs", { ...options, action: "goto", url, tab: this.tabRef })),
    );
  }

  close() {
    return task(async (call) => void (await call("tabs", { action: "close", tab: this.tabRef })));
  }

  /** @param {string} device */
  setMode(device) {
    return this.#call("emulate", { device });
  }

  /** @param {Options} settings */
  emulate(settings) {
    return this.#call("emulate", settings);
  }

  tools() {
    return task(async (call) => (await call("page_tool", { tab: this.tabRef })).tools);
  }

  /** @param {string} name @param {unknown} [args] @param {Options} [options] */
  callTool(name, args, options) {
    return this.#call("page_tool", { ...options, name, args });
  }

  /** @param {Options} [options] */
  read(options) {
    return this.#call("read", options);
  }

  /** @param {unknown} query */
  find(query) {
    return task((call) => findAll(call, { ...queryOf(query), tab: this.tabRef }));
  }

  /** @param {{scope?: string}} [options] */
  axTree({ scope } = {}) {
    return task(async (call) => {
      const target = /^(page|full|all|document|viewport)$/.test(scope ?? "") ? undefined : scope;
      /** @param {number} offset @param {number} limit */
      const read = (offset, limit) => call("read", { tab: this.tabRef, mode: "tree", target, offset, limit });
      let part = await read(0, UNFOLDABLE);
      let tree = part.text;
      while (part.hasMore) tree += (part = await read(part.nextOffset, LONGEST_READ)).text;
      return tree;
    });
  }

  /** @param {Options} [options] */
  screenshot(options) {
    return task((call) => takeScreenshot(call, { ...options, tab: this.tabRef }));
  }

  /** @param {Options} [options] */
  extract(options) {
    return this.#call("extract", options);
  }

  /** @param {Options} options */
  audit(options) {
    return this.#call("audit", options);
  }

  /** @param {unknown} code @param {unknown} [args] */
  evaluate(code, args) {
    return task((call) => call("evaluate", { tab: this.tabRef, code: sourceOf(code), args }));
  }

  /** @param {string | RegExp | ((url: string) => unknown)} wanted @param {Options} [options] */
  waitForURL(wanted, { timeout = WAIT_SECONDS } = {}) {
    return task(async (call) => {
      if (wanted instanceof RegExp || typeof wanted === "function") {
        const holds = async () => {
          const { url } = this.#arrived(await pageOf(call, this.tabRef));
          return wanted instanceof RegExp ? url.search(wanted) >= 0 : wanted(url);
        };
        await poll(holds, timeout, () => `the URL is still ${JSON.stringify(this.url)}.`);
      } else {
        await afterOthers();
        await call("expect", { tab: this.tabRef, url: wanted, timeout });
      }
      return this.#loaded(call, timeout);
    });
  }

  /** Waits for the page to load, as any query does. @param {Call} call @param {number} timeout */
  async #loaded(call, timeout) {
    await call("find", { tab: this.tabRef, target: "css::root", limit: 1, timeout });
    return this.#arrived(await pageOf(call, this.tabRef));
  }

  /** @param {Options} [options] */
  waitForLoad({ timeout = WAIT_SECONDS } = {}) {
    return task(async (call) => {
      await afterOthers();
      return this.#loaded(call, timeout);
    });
  }

  /** @param {unknown} code @param {unknown} [args] @param {Options} [options] */
  waitForFunction(code, args, options) {
    // A lone {timeout} in the place of args is meant as the options.
    const given = options ?? (Object.keys(args ?? {}).join() === "timeout" ? /** @type {Options} */ (args) : {});
    const { timeout = WAIT_SECONDS } = given;
    return task((call) => {
      const look = () =>
        call("evaluate", { tab: this.tabRef, code: sourceOf(code), args }).catch((error) => {
          if (error.reason !== "pageNavigated") throw error;
        });
      return poll(look, timeout, () => `the function gave nothing true within ${timeout} s.`);
    });
  }

  /** @param {unknown} query */
  locator(query) {
    return new Locator(this.tabRef, queryOf(query), pageOf);
  }
}
