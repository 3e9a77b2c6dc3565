// Gets the bytes of the PDF that a tab shows. It runs in the frame of the browser's own viewer, or else in the page.

const VIEWER_TIMEOUT = 10_000;
const BLOCK_BYTES = 16_000_000;

/**
 * The viewer's bytes need no second request, which a form's answer or a link that works once would not survive.
 * It returns null if the viewer has not opened the file, or is not the one that qz knows.
 * @param {number} limit
 */
async function fromViewer(limit) {
  const find = () => /** @type {any} */ (document.querySelector("pdf-viewer"));
  const isLoading = () =>
    document.readyState !== "complete" || (find()?.loadState_ === "loading" && !find().showPasswordDialog_);
  const deadline = performance.now() + VIEWER_TIMEOUT;
  while (isLoading() && performance.now() < deadline) await new Promise((wake) => setTimeout(wake, 20));
  const viewer = find();
  if (viewer?.loadState_ !== "success" || !viewer.currentController?.getSaveDataBlock) return null;
  const first = await viewer.currentController.getSaveDataBlock("ORIGINAL", 0, 0);
  if (first.totalFileSize > limit) return { size: Number(first.totalFileSize) };
  const blocks = [first.dataToSave];
  for (let offset = first.dataToSave.byteLength; offset < first.totalFileSize; offset += BLOCK_BYTES) {
    const size = Math.min(BLOCK_BYTES, first.totalFileSize - offset);
    blocks.push((await viewer.currentController.getSaveDataBlock("ORIGINAL", offset, size)).dataToSave);
  }
  return new Blob(blocks);
}

/** @param {number} limit */
async function fromServer(limit) {
  const { body, ok, status } = await fetch(location.href, { cache: "force-cache" });
  if (!ok || !body) throw new Error(`its server now answers ${status}`);
  const reader = body.getReader();
  const pieces = [];
  for (let size = 0; ;) {
    const { value } = await reader.read();
    if (!value) return new Blob(pieces);
    pieces.push(value);
    size += value.length;
    if (size > limit) return reader.cancel().then(() => ({ size }));
  }
}

/**
 * Returns JSON with the file's size and, if that is within the limit, its data in base64.
 * @param {number} limit
 */
export async function main(limit) {
  const file = await (location.protocol === "chrome-extension:" ? fromViewer(limit) : fromServer(limit));
  if (!(file instanceof Blob)) return JSON.stringify(file);
  const reader = new FileReader();
  await new Promise((done) => {
    reader.onloadend = done;
    reader.readAsDataURL(file);
  });
  return JSON.stringify({ size: file.size, data: String(reader.result).split(",")[1] });
}
