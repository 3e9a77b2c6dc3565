/** Marks a step that qz could not translate. Write the step by hand, in place of the call. */
function notTranslated(why: string) {
  throw new Error(`Not translated: ${why}`);
}
