import { expect, type Locator } from "@playwright/test";

/** Opens or closes a disclosure, unless it is so already. */
async function setExpanded(control: Locator, expanded: boolean) {
  const isExpanded = () =>
    control.evaluate((element) => element.matches("[aria-expanded=true], details[open], details[open] > summary"));
  if ((await isExpanded()) !== expanded) await control.click();
  await expect.poll(isExpanded).toBe(expanded);
}
