import { expect, type Locator } from "@playwright/test";

/** Sets a toggle button, or a checkbox or radio button that the page hides behind its own drawing. */
async function setChecked(control: Locator, checked: boolean) {
  const isChecked = () => control.evaluate((element) => element.matches(":checked, [aria-pressed=true]"));
  if ((await isChecked()) !== checked) await control.dispatchEvent("click");
  await expect.poll(isChecked).toBe(checked);
}
