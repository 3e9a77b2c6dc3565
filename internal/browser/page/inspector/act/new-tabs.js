// Opens the tab of a Control-click or Shift-click on a link. The browser would open it with no sign of the page that it
// came from, so that it would belong to no session.

/** @param {MouseEvent} click */
function asksForNewTab({ ctrlKey, metaKey, shiftKey }) {
  return shiftKey || (navigator.platform.startsWith("Mac") ? metaKey : ctrlKey);
}

/** @param {MouseEvent} click */
function openLinkAfterPage(click) {
  const path = click.composedPath();
  const link = path.find((node) => node instanceof HTMLAnchorElement || node instanceof HTMLAreaElement);
  if (!link || !click.isTrusted || !asksForNewTab(click)) return;
  const listening = new AbortController();
  setTimeout(() => listening.abort());
  // The page may handle the click itself, so this waits until the last of its listeners has run.
  const openIfLast = () => {
    if (click.defaultPrevented || (click.currentTarget !== window && !click.cancelBubble)) return;
    if (!link.protocol.startsWith("http") || link.hasAttribute("download") || link.isContentEditable) return;
    click.preventDefault();
    open(link.href, "_blank", link.relList.contains("noreferrer") ? "noreferrer" : "noopener");
  };
  for (const node of path) node.addEventListener("click", openIfLast, { signal: listening.signal });
}

/** @param {boolean} on */
export function ownNewTabs(on) {
  if (on) addEventListener("click", openLinkAfterPage, true);
  else removeEventListener("click", openLinkAfterPage, true);
}
