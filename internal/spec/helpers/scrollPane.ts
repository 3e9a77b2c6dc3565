import { type Locator } from "@playwright/test";

/** Scrolls the pane that holds an element: down, up, left, right, to the top or bottom, or by pixels. */
async function scrollPane(inside: Locator, amount: string | number) {
  await inside.evaluate((element: Element, amount) => {
    const scrolls = (box: Element) =>
      /auto|scroll/.test(getComputedStyle(box).overflow) &&
      (box.scrollHeight > box.clientHeight || box.scrollWidth > box.clientWidth);
    while (element.parentElement && !scrolls(element)) element = element.parentElement;
    const [width, height, whole] = [element.clientWidth * 0.8, element.clientHeight * 0.8, element.scrollHeight];
    const across: Record<string, number> = { left: -width, right: width };
    const down: Record<string, number> = { up: -height, down: height, top: -whole, bottom: whole };
    const top = typeof amount === "number" ? amount : down[amount];
    element.scrollBy({ left: across[amount], top, behavior: "instant" });
  }, amount);
}
