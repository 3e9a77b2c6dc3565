import { type Locator, type Page } from "@playwright/test";

/** Runs an expression, a function or statements in the page, or on one element. */
async function runInPage(subject: Page | Locator, code: string, args?: unknown) {
  const AsyncFunction = (async () => {}).constructor as FunctionConstructor;
  const isPage = "goto" in subject;
  const compile = (body: string) =>
    new AsyncFunction(
      "element, args",
      `const value = await (async () => ${body})();
      if (typeof value === "function") await value(${isPage ? "args" : "element, args"});`,
    ) as () => Promise<void>;
  let compiled;
  try {
    compiled = compile(`(${code.replace(/[;\s]+$/, "")}\n)`);
  } catch {
    compiled = compile(`{${code}\n}`);
  }
  await (isPage ? subject.locator(":root") : subject).evaluate(compiled, args);
}
