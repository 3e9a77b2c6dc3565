import { expect, type Locator } from "@playwright/test";

/** Checks a select element by the labels of its chosen options, or by its value. */
async function expectChoice(select: Locator, choice: string) {
  const held = () =>
    select.evaluate(({ selectedOptions, value }: HTMLSelectElement) => [
      Array.from(selectedOptions, (option) => option.label).join(", "),
      value,
    ]);
  await expect.poll(held).toContain(choice);
}
