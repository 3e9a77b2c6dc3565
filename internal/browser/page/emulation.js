// Runs in an isolated world of each document of a tab that has a scene. It hands the scene to the tracker, and tells
// the daemon what the page does with it. It runs again in the same world whenever the scene changes.

const NEWS_PER_SECOND = 20;

/** Of a flood, which would slow every tab, only the start and the latest get through. @param {string} channel */
function passNewsOn(channel) {
  let count = 0;
  /** @type {unknown} */
  let latest;
  const tell = () => console.debug(`${channel}:scene ${JSON.stringify(latest)}`);
  const endSecond = () => {
    if (count > NEWS_PER_SECOND) tell();
    count = 0;
  };
  performance.addEventListener(`${channel}:scene`, (event) => {
    latest = /** @type {CustomEvent} */ (event).detail;
    if (count === 0) setTimeout(endSecond, 1000);
    if (++count <= NEWS_PER_SECOND) tell();
  });
}

/** @param {string} channel @param {Go.Scene} scene */
export function main(channel, scene) {
  const world = /** @type {{handOver?: () => void}} */ (self);
  if (!world.handOver) {
    // The browser does not promise which of the two scripts runs first.
    performance.addEventListener(`${channel}:installed`, () => world.handOver?.());
    passNewsOn(channel);
  }
  // As in the browser, a frame has the permissions of the page that it is in.
  const site = [...location.ancestorOrigins].at(-1) ?? location.origin;
  const detail = { ...scene, approved: scene.approved?.[site] ?? [] };
  world.handOver = () => performance.dispatchEvent(new CustomEvent(`${channel}:setScene`, { detail }));
  world.handOver();
}
