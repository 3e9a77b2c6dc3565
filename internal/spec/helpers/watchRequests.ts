import { type BrowserContext, type Request } from "@playwright/test";

/** Returns a function that waits, for up to 3 s, until no request has been under way for 250 ms. */
function watchRequests(context: BrowserContext) {
  const pending = new Set<Request>();
  let lastEnd = 0;
  const ended = (request: Request) => pending.delete(request) && (lastEnd = Date.now());
  context.on("request", (request) => /^(eventsource|media)$/.test(request.resourceType()) || pending.add(request));
  context.on("requestfinished", ended).on("requestfailed", ended);
  return async () => {
    const start = Date.now();
    const isBusy = () => pending.size > 0 || Date.now() - Math.max(start, lastEnd) < 250;
    while (isBusy() && Date.now() - start < 3000) await new Promise((resolve) => setTimeout(resolve, 25));
    pending.clear();
  };
}
