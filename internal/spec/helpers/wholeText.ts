/** Matches exactly this text, with any white space. */
function wholeText(text: string) {
  const escaped = text.trim().replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  return new RegExp(`^\\s*${escaped.replace(/\s+/g, "\\s*")}\\s*$`);
}
