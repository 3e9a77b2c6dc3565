// The global `qz`.

import { request, sites, stages, task, ToolError } from "./calls.js";
import { Page } from "./page.js";

/** @typedef {import("./locator.js").Options} Options */

export const qz = Object.freeze({
  /** @param {string | Options} wanted */
  openTab(wanted) {
    return task(async (call) => {
      const { tabAlias, ...rest } =
        typeof wanted === "string" || "href" in wanted ? { url: wanted, tabAlias: "" } : wanted;
      const opened = await call("tabs", { action: "open", alias: tabAlias, ...rest });
      if (!opened.download) return new Page(opened);
      throw new ToolError({
        code: "NAVIGATION_FAILED",
        message: "that URL is a file, not a page.",
        details: opened.events,
      });
    });
  },

  /** @param {string | Options} tab */
  tab(tab) {
    if (tab instanceof Page) return tab;
    if (tab instanceof Promise) throw new TypeError("qz.tab was given a promise; await it");
    const seen = typeof tab === "string" ? { tabRef: tab } : tab;
    if (!seen?.tabRef) throw new TypeError("qz.tab takes what openTab gave, an id or an alias");
    return new Page(seen);
  },

  listTabs() {
    return task(async (call) => (await call("tabs", { action: "list" })).tabs);
  },

  /** @param {string} name @param {Options} [args] */
  call(name, args) {
    return task((call) => call(name, args));
  },

  listTools() {
    return task((_, site) => request("tools", site));
  },

  /** @param {string} name @param {() => unknown} work */
  step(name, work) {
    return task(async (_, site) => {
      if (typeof name !== "string" || typeof work !== "function")
        throw new TypeError("qz.step takes a name and a function");
      const stage = { name };
      stages.push(stage);
      try {
        return await work();
      } catch (error) {
        if (error instanceof Object && !sites.has(error)) sites.set(error, { line: site.line, stage: name });
        throw error;
      } finally {
        stages.splice(stages.indexOf(stage), 1);
      }
    }, true);
  },
});
