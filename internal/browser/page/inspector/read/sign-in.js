// Recognises a sign-in page by its fields, in any language.

import { isField } from "../aria/roles.js";
import { allIn, closest } from "../dom/flat-tree.js";
import { selectAll } from "../dom/roots.js";
import { isVisible } from "../dom/visibility.js";

/** A user's name, a password, a "remember me" box and one more, such as a captcha or a language. */
const MOST_FIELDS = 4;

/** Returns whether the document shows a short form that asks for one password, or for the user of a sign-in. */
export function asksToSignIn() {
  const passwords = selectAll("input[type=password]").filter(isVisible);
  const asking = passwords.length ? passwords : selectAll("input[autocomplete~=username]").filter(isVisible);
  if (asking.length !== 1) return false;
  const form = closest(asking[0], (outer) => outer.matches("form, dialog, [role=dialog], main, body"));
  const fields = form ? allIn(form, (inner) => isField(inner) && isVisible(inner)) : [];
  return fields.length <= (passwords.length ? MOST_FIELDS : 2);
}
