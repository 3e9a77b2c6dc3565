import { type FrameLocator, type Locator, type Page } from "@playwright/test";

/** Finds the elements that have a name, whatever their role. */
function anyNamed(scope: Page | FrameLocator | Locator, name: RegExp) {
  const roles = ["button", "link", "heading", "tab", "menuitem", "option", "treeitem", "img"] as const;
  const labelled = scope.getByLabel(name).or(scope.getByPlaceholder(name)).or(scope.getByTitle(name));
  const clickable = scope.getByText(new RegExp(`^\\s*${name.source}\\s*$`, name.flags));
  return roles.reduce((found, role) => found.or(scope.getByRole(role, { name })), labelled.or(clickable));
}
