/** Matches a URL, with or without its query, against a pattern in which * is any text. */
function urlLike(pattern: string) {
  const isWhole = /^(\*|[a-z]+:\/\/)/i.test(pattern);
  const start = isWhole ? "" : pattern.startsWith("/") ? "[a-z]+://[^/]*" : ".*/";
  const encoded = pattern.replace(/[^!-~]+/g, encodeURIComponent);
  return new RegExp(`^${start}${encoded.replace(/[\\^$.+?()[\]{}|]/g, "\\$&").replace(/\*/g, ".*")}/?(\\?.*)?$`);
}
