// A locator is a query on a tab. Each action resolves it again.

import { task } from "./calls.js";
import { afterOthers } from "./waiting.js";

/**
 * @typedef {import("./calls.js").Call} Call
 * @typedef {Record<string, any>} Options
 */

const MOST_MATCHES = 1000;

/** @param {unknown} query @returns {Options} */
export function queryOf(query) {
  if (typeof query === "string") return { target: query };
  if (!(query instanceof Object)) throw new TypeError("a query is a target, or an object such as {role, name}");
  const { target, rect } = /** @type {Options} */ (query);
  const { exact, ...fields } = /** @type {Options} */ (query);
  // If an empty field were ignored, the query could match an element that was not meant.
  const empty = exact && ["row", "name", "text"].find((key) => key in fields && !String(fields[key] ?? "").trim());
  if (empty) throw new TypeError(`${empty} is empty in an exact query`);
  // A match that `find` returned is used by its handle.
  return rect ? { target } : { ...query };
}

/** @param {Call} call @param {Options} args @returns {Promise<any[]>} */
export async function findAll(call, args) {
  const matches = [];
  for (let offset = args.offset ?? 0; ; offset += MOST_MATCHES) {
    const found = await call("find", { limit: MOST_MATCHES, ...args, offset });
    matches.push(...found.matches);
    if (args.limit || args.position || offset + MOST_MATCHES >= found.total) return matches;
  }
}

/** @param {Call} call @param {Options} args */
export async function takeScreenshot(call, args) {
  const shot = await call("screenshot", args);
  return { ...shot.files[0], ...(shot.tiles > 1 && shot), ...(shot.comparison && { comparison: shot.comparison }) };
}

/** Returns code as text. @param {unknown} code */
export function sourceOf(code) {
  if (typeof code !== "string" && typeof code !== "function") throw new TypeError("code is a function or a string");
  return String(code);
}

export class Locator {
  #tab;
  #query;
  #outer;
  #pageOf;

  /**
   * @param {string} tab @param {Options} query @param {(call: Call, tab: string) => Promise<object>} pageOf
   * @param {Locator} [outer]
   */
  constructor(tab, query, pageOf, outer) {
    this.#tab = tab;
    this.#query = query;
    this.#pageOf = pageOf;
    this.#outer = outer;
  }

  /**
   * Calls a tool with this query. With no outer locator to resolve, it calls at once, which keeps calls in order.
   * @param {Call} call @param {string} tool @param {Options} [more] @returns {Promise<any>}
   */
  async #ask(call, tool, more) {
    return call(tool, { ...(this.#outer ? await this.#resolved(call) : this.#query), tab: this.#tab, ...more });
  }

  /** @param {Call} call @returns {Promise<Options>} */
  async #resolved(call) {
    return this.#outer ? { ...this.#query, within: await this.#outer.#target(call) } : this.#query;
  }

  /** @param {Call} call @returns {Promise<string>} */
  async #target(call) {
    const isTarget = !this.#outer && Object.keys(this.#query).join() === "target";
    return isTarget ? this.#query.target : (await this.#ask(call, "locate")).element.target;
  }

  /** @param {Call} call @returns {Promise<boolean>} */
  async #isOuterAbsent(call) {
    const outer = this.#outer;
    if (!outer) return false;
    return (await outer.#isOuterAbsent(call)) || "skipped" in (await outer.#ask(call, "locate", { optional: true }));
  }

  /** @param {Call} call @param {string} action @param {Options} more */
  async #perform(call, action, { tabAlias, ...more }) {
    if (more.optional && this.#outer && (await this.#isOuterAbsent(call))) return { tabRef: this.#tab, skipped: [1] };
    const receipt = await this.#ask(call, "locate", { action, ...more });
    if (receipt.skipped) return receipt;
    if (tabAlias && receipt.popups)
      await call("tabs", { action: "alias", tab: receipt.popups.at(-1), alias: tabAlias });
    return more.waitFor === "popup" ? this.#pageOf(call, receipt.popups.at(-1)) : receipt;
  }

  /** @param {string} action @param {Options} [options] @param {unknown} [value] */
  #act(action, options, value) {
    const isSecret = value instanceof Object && "secret" in value;
    return task((call) => this.#perform(call, action, { ...options, ...(isSecret ? value : { value }) }));
  }

  /** @param {Options} [options] */
  click(options) {
    return this.#act("click", options);
  }

  /** @param {Options} [options] */
  doubleClick(options) {
    return this.#act("doubleClick", options);
  }

  /** @param {Options} [options] */
  rightClick(options) {
    return this.#act("rightClick", options);
  }

  /** @param {Options} [options] */
  hover(options) {
    return this.#act("hover", options);
  }

  /** @param {unknown} value @param {Options} [options] */
  fill(value, options) {
    return this.#act("fill", options, value);
  }

  /** @param {unknown} value @param {Options} [options] */
  type(value, options) {
    return this.#act("type", options, value);
  }

  /** @param {string} keys @param {Options} [options] */
  press(keys, options) {
    return this.#act("press", options, keys);
  }

  /** @param {unknown} value @param {Options} [options] */
  paste(value, options) {
    return this.#act("paste", options, value);
  }

  /** @param {string} [words] @param {Options} [options] */
  selectText(words, options) {
    return this.#act("selectText", options, words);
  }

  /** @param {Options} [options] */
  expand(options) {
    return this.#act("expand", options);
  }

  /** @param {Options} [options] */
  collapse(options) {
    return this.#act("collapse", options);
  }

  /** @param {string | string[]} choice @param {Options} [options] */
  select(choice, options) {
    return this.#act("select", options, choice);
  }

  /** @param {Options} [options] */
  check(options) {
    return this.#act("check", options);
  }

  /** @param {Options} [options] */
  uncheck(options) {
    return this.#act("uncheck", options);
  }

  /** @param {Options} [options] */
  scrollIntoView(options) {
    return this.#act("scroll", options);
  }

  /** @param {string | string[]} files @param {Options} [options] */
  upload(files, options) {
    return this.#act("upload", { ...options, files });
  }

  /** @param {unknown} destination @param {Options} [options] */
  dragTo(destination, options) {
    return task(async (call) => {
      const to =
        destination instanceof Locator ? destination : new Locator(this.#tab, queryOf(destination), this.#pageOf);
      return this.#perform(call, "drag", { ...options, to: await to.#target(call) });
    });
  }

  /** @param {number} index */
  nth(index) {
    if (!Number.isInteger(index) || index < 0) throw new RangeError(`nth counts from 0, so it cannot take ${index}`);
    return new Locator(this.#tab, { ...this.#query, position: index + 1 }, this.#pageOf, this.#outer);
  }

  /** @param {unknown} query */
  locator(query) {
    return new Locator(this.#tab, queryOf(query), this.#pageOf, this);
  }

  count() {
    return task(async (call) => {
      const { total, matches } = await this.#ask(call, "find", { limit: 1 });
      return this.#query.position ? matches.length : total;
    });
  }

  /** @param {Options} [options] */
  inspect(options) {
    // Flows inspect just to get a handle, which must not cost hit tests or scroll the page.
    const { explain, ...others } = options ?? {};
    const args = explain ? { action: "inspect", ...others } : others;
    return task(async (call) => {
      if (others.optional && (await this.#isOuterAbsent(call))) return undefined;
      return (await this.#ask(call, "locate", args)).element;
    });
  }

  /** @param {Options} [options] */
  read(options) {
    return task(async (call) => call("read", { ...options, tab: this.#tab, target: await this.#target(call) }));
  }

  /** @param {Options} [options] */
  screenshot(options) {
    return task(async (call) => takeScreenshot(call, { ...options, tab: this.#tab, target: await this.#target(call) }));
  }

  /** @param {Options} options */
  audit(options) {
    return task(async (call) => call("audit", { ...options, tab: this.#tab, target: await this.#target(call) }));
  }

  /** @param {unknown} code @param {unknown} [args] */
  evaluate(code, args) {
    return task(async (call) =>
      call("evaluate", { tab: this.#tab, code: sourceOf(code), args, target: await this.#target(call) }),
    );
  }

  /** @param {Options} [options] */
  wait(options) {
    return task(async (call) => {
      await afterOthers();
      return this.#ask(call, "expect", options);
    });
  }

  toJSON() {
    return { tabRef: this.#tab, ...this.#query };
  }
}
