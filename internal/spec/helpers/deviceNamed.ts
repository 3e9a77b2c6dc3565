import { devices } from "@playwright/test";

/** Returns a device's options, and leaves the choice of browser to the project. */
function deviceNamed(name: string) {
  const found = Object.keys(devices).find((known) => known.toLowerCase() === name.toLowerCase());
  if (!found) throw new Error(`Playwright has no device ${name}.`);
  const { viewport, userAgent, deviceScaleFactor, isMobile, hasTouch } = devices[found];
  return { viewport, userAgent, deviceScaleFactor, isMobile, hasTouch };
}
