// Keeps the password of the page's own address out of the URLs that are read from the page.

/**
 * Removes user:password@ from a URL that has the document's own, as every relative link does.
 * @param {string} address
 */
export function withoutOwnPassword(address) {
  if (!address.includes("@")) return address;
  const [url, own] = [URL.parse(address), URL.parse(document.baseURI)];
  if (!url || !own || !(own.username || own.password)) return address;
  if (url.username !== own.username || url.password !== own.password) return address;
  url.username = url.password = "";
  return url.href;
}
