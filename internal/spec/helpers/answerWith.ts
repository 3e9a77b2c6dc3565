import { type Route } from "@playwright/test";

type Mock = { method?: string; times?: number; delay?: number; abort?: boolean } & Parameters<Route["fulfill"]>[0];

/** Returns a route handler that answers in place of the server. */
function answerWith({ method, times = Infinity, delay = 0, abort, ...response }: Mock) {
  const types: Record<string, string> = {
    script: "text/javascript",
    stylesheet: "text/css",
    eventsource: "text/event-stream",
  };
  return async (route: Route) => {
    if ((method && route.request().method() !== method) || times-- <= 0) return route.fallback();
    await new Promise((resolve) => setTimeout(resolve, delay));
    const contentType = types[route.request().resourceType()] ?? response.contentType;
    await (abort ? route.abort() : route.fulfill({ ...response, contentType }));
  };
}
