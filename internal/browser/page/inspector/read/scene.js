// Reads back what is emulated.

import { askTracker } from "../base/tracker.js";

/** A zone may have several names, of which the browser gives one. @param {string} [timeZone] */
function zoneName(timeZone) {
  return new Intl.DateTimeFormat("en", { timeZone }).resolvedOptions().timeZone;
}

/** @param {string} timeZone @returns {Promise<Go.SceneSeen>} */
export async function readScene(timeZone) {
  const tracked = askTracker("trackedScene") ?? undefined;
  return {
    hasTimeZone: zoneName(timeZone || undefined) === zoneName(),
    language: navigator.language,
    formatLocale: new Intl.NumberFormat().resolvedOptions().locale,
    latency: /** @type {any} */ (navigator).connection?.rtt ?? 0,
    isSecure: isSecureContext,
    tracked,
    hasAuthenticator:
      !!tracked?.madeUp.includes("passkey") &&
      !!(await self.PublicKeyCredential?.isUserVerifyingPlatformAuthenticatorAvailable()),
  };
}
