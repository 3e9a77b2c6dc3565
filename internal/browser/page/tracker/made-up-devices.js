// A position, a camera, a microphone and notifications that are made up, and the permissions that go with them.

import { apply, bare, construct } from "./builtins.js";
import { isMadeUp, scene, tellDaemon } from "./scene.js";
import { wrapGetter, wrapMethod } from "./wrap.js";

const ACCURACY_METRES = 10;
const CAMERA_FRAME_MS = 100;
const MOST_NOTIFICATION_CHARS = 300;

/** The kind of prompt for each name that the Permissions API has. @type {Record<string, string>} */
const KINDS_OF_PERMISSIONS = {
  geolocation: "location",
  "clipboard-read": "clipboard",
  "clipboard-write": "clipboard",
  notifications: "notifications",
  camera: "camera",
  microphone: "microphone",
};

/**
 * Gives an object fields of its own, and makes it an instance of one of the browser's classes.
 * @param {{prototype: object}} Class
 * @param {object} fields
 */
function posingAs(Class, fields, object = {}) {
  return Object.setPrototypeOf(Object.assign(object, fields), Class.prototype);
}

/** @param {{prototype: object}} Class @param {object} fields */
function recordOf(Class, fields) {
  return posingAs(Class, { ...fields, toJSON: () => fields });
}

export function madeUpPosition() {
  const unknown = { altitude: null, altitudeAccuracy: null, heading: null, speed: null };
  const coords = recordOf(GeolocationCoordinates, { ...scene?.position, accuracy: ACCURACY_METRES, ...unknown });
  return recordOf(GeolocationPosition, { coords, timestamp: Date.now() });
}

/** A canvas gives a frame only when it is drawn on, so a bar keeps moving across it. */
function madeUpVideo() {
  const canvas = Object.assign(document.createElement("canvas"), { width: 640, height: 480 });
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  const [track] = canvas.captureStream().getTracks();
  const draw = () => {
    pen.fillStyle = "seagreen";
    pen.fillRect(0, 0, canvas.width, canvas.height);
    pen.fillStyle = "white";
    pen.fillRect((performance.now() / 10) % canvas.width, 0, 20, canvas.height);
  };
  const drawing = startInterval(
    () => (track.readyState === "ended" ? clearInterval(drawing) : draw()),
    CAMERA_FRAME_MS,
  );
  draw();
  return track;
}

// Captured before the tracker wraps it, so that no action waits for the camera's frames.
const startInterval = setInterval.bind(window);

function madeUpAudio() {
  const audio = new AudioContext();
  const [tone, destination] = [audio.createOscillator(), audio.createMediaStreamDestination()];
  tone.connect(destination);
  tone.start();
  return destination.stream.getTracks()[0];
}

/** @param {MediaStreamConstraints} wanted */
export async function madeUpStream({ video, audio }) {
  return new MediaStream([...(video ? [madeUpVideo()] : []), ...(audio ? [madeUpAudio()] : [])]);
}

/** @param {MediaDeviceInfo[]} devices */
function withMadeUpDevices(devices) {
  for (const [name, kind] of Object.entries({ camera: "videoinput", microphone: "audioinput" })) {
    if (!isMadeUp(name)) continue;
    const device = recordOf(MediaDeviceInfo, { deviceId: name, groupId: name, kind, label: `Emulated ${name}` });
    devices = [...devices.filter((real) => real.kind !== kind), device];
  }
  return devices;
}

/** @param {unknown} title @param {NotificationOptions} [options] */
function tellOfNotification(title, options) {
  tellDaemon({ notification: [title, options?.body].filter(Boolean).join(": ").slice(0, MOST_NOTIFICATION_CHARS) });
}

/** @param {{prototype: object}} Class @param {unknown} title @param {NotificationOptions} [options] */
function madeUpNotification(Class, title, options) {
  const notification = new EventTarget();
  const fire = (/** @type {string} */ type) => void setTimeout(() => notification.dispatchEvent(new Event(type)));
  for (const type of ["show", "close"]) {
    notification.addEventListener(type, (event) => /** @type {any} */ (notification)[`on${type}`]?.(event));
  }
  tellOfNotification(title, options);
  fire("show");
  const handlers = { onshow: null, onclose: null, onclick: null, onerror: null };
  const fields = { body: "", tag: "", icon: "", data: null, ...options, title: String(title), ...handlers };
  return posingAs(Class, { ...fields, close: () => fire("close") }, notification);
}

/** They reach the agent, and not the person's screen. */
function makeUpNotifications() {
  if (!window.Notification) return;
  wrapGetter(Notification, "permission", (real) => (isMadeUp("notifications") ? "granted" : real));
  /** @type {ProxyHandler<typeof Notification>} */
  const handler = {
    construct: (target, args, newTarget) =>
      isMadeUp("notifications") ? madeUpNotification(newTarget, args[0], args[1]) : construct(target, args, newTarget),
  };
  window.Notification = new Proxy(Notification, bare(handler));
  wrapMethod(window.ServiceWorkerRegistration?.prototype, "showNotification", (native, self, args) =>
    isMadeUp("notifications") ? Promise.resolve(tellOfNotification(args[0], args[1])) : apply(native, self, args),
  );
}

export function makeUpDevices() {
  makeUpNotifications();
  wrapMethod(window.MediaDevices?.prototype, "enumerateDevices", async (native, self, args) =>
    withMadeUpDevices(await apply(native, self, args)),
  );
  wrapMethod(window.Permissions?.prototype, "query", async (native, self, args) => {
    const status = await apply(native, self, args);
    const kind = KINDS_OF_PERMISSIONS[args[0].name];
    const get = () => (isMadeUp(kind) ? "granted" : Reflect.get(PermissionStatus.prototype, "state", status));
    return Object.defineProperty(status, "state", { get });
  });
}
