import { type BrowserContext, type Page } from "@playwright/test";

/** Returns a function that lists the uncaught errors, console errors and 5xx answers of a tab's present page. */
function watchErrors(context: BrowserContext) {
  const errors = new Map<Page, string[]>();
  const watch = (page: Page) => {
    const add = (error: string) => errors.set(page, [...(errors.get(page) ?? []), error]);
    page.on("pageerror", (error) => add(String(error)));
    page.on("console", (message) => {
      if (message.type() === "error" && !message.text().startsWith("Failed to load resource")) add(message.text());
    });
    page.on("response", (response) => {
      if (response.request().isNavigationRequest() && response.frame() === page.mainFrame()) errors.delete(page);
      if (response.status() >= 500) add(`${response.status()} ${response.url()}`);
    });
  };
  context.on("page", watch).pages().forEach(watch);
  return (page: Page) => errors.get(page) ?? [];
}
