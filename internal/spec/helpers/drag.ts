import { type Locator } from "@playwright/test";

/** Drags in small moves, which sortable lists need, to a target's middle or to one side of it. */
async function drag(item: Locator, target: Locator, place?: "before" | "after") {
  const { mouse } = item.page();
  await item.hover();
  const [from, to] = [await item.boundingBox(), await target.boundingBox()];
  if (!from || !to) throw new Error("The item or its target is not visible.");
  const share = place ? { before: 0.2, after: 0.8 }[place] : 0.5;
  const isAcross = Math.abs(to.x - from.x) > Math.abs(to.y - from.y) && to.height < 2 * from.height;
  await mouse.down();
  await mouse.move(to.x + to.width * (isAcross ? share : 0.5), to.y + to.height * (isAcross ? 0.5 : share), {
    steps: 20,
  });
  await mouse.up();
}
