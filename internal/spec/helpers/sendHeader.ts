import { type BrowserContext } from "@playwright/test";

/** Adds a header to the requests for one origin. It never follows a redirect, which could lead elsewhere. */
async function sendHeader(context: BrowserContext, origin: string, name: string, value: string) {
  await context.route(
    (url) => url.origin === origin,
    async (route) => {
      const headers = { ...route.request().headers(), [name]: value };
      await route.fulfill({ response: await route.fetch({ headers, maxRedirects: 0 }) });
    },
  );
}
