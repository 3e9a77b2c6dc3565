import { type Page } from "@playwright/test";

/** Pastes text at the caret, without the clipboard. */
async function paste(page: Page, text: string) {
  const isLeftToBrowser = await page.evaluate((text) => {
    const clipboardData = new DataTransfer();
    clipboardData.setData("text/plain", text);
    const event = new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true, composed: true });
    return document.activeElement?.dispatchEvent(event);
  }, text);
  if (isLeftToBrowser) await page.keyboard.insertText(text);
}
