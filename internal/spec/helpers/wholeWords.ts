/** Matches a text that has these words, in any case: "1 item" is not in "11 items", nor "saved" in "not saved". */
function wholeWords(words: string) {
  const escaped = words.trim().replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  const start = /^\w/.test(words) ? "(?<!\\w|\\d[.,]|not |n't |never )" : "";
  const end = /\w$/.test(words) ? "(?!\\w|[.,]\\d)" : "";
  return new RegExp(start + escaped.replace(/\s+/g, "\\s*") + end, "i");
}
