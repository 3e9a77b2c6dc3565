// The scene that the daemon has set for the tab: see Scene in ../scene.go.
//
// The modules named made-up-*.js do nothing until a scene asks for them. So, unlike the rest of the tracker, they use
// the page's built-ins as they then are, and a page without a scene does not pay for capturing them.

import { emit } from "./wrap.js";

/** @typedef {Omit<Go.Scene, "approved"> & {approved: string[]}} DocumentScene */

/** The features by which a page keeps a permission from its frames. @type {Record<string, string>} */
const POLICY_FEATURES = { location: "geolocation", camera: "camera", microphone: "microphone" };

/** @type {DocumentScene | null} */
export let scene = null;
let sceneChannel = "";

/** @param {string} channel @param {DocumentScene} given */
export function keepScene(channel, given) {
  sceneChannel = channel;
  scene = given;
}

/** @param {string} feature */
export function policyAllows(feature) {
  return /** @type {any} */ (document).featurePolicy?.allowsFeature(feature) ?? true;
}

/**
 * Is false where the browser would refuse whatever the person said.
 * @param {string} kind A kind of prompt.
 * @returns {boolean}
 */
export function isMadeUp(kind) {
  if (!scene?.madeUp) return false;
  if (kind === "cameraAndMicrophone") return isMadeUp("camera") && isMadeUp("microphone");
  if (!scene.madeUp.includes(/** @type {Go.PromptKind} */ (kind))) return false;
  // An insecure page can still copy with execCommand, which must not reach the real clipboard.
  if (kind === "clipboard") return true;
  return isSecureContext && (!POLICY_FEATURES[kind] || policyAllows(POLICY_FEATURES[kind]));
}

/** @param {string} kind */
export function isApproved(kind) {
  return scene?.approved.includes(kind) ?? false;
}

/** @param {{clipboard?: Go.Clipboard, notification?: string}} news */
export function tellDaemon(news) {
  emit(performance, `${sceneChannel}:scene`, news);
}
