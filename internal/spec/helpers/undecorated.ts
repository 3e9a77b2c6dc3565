/** Matches this name with any marks around it, such as a required field's star or an icon. */
function undecorated(name: string) {
  const escaped = name.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  return new RegExp(`^[\\s*:：\\p{Co}]*${escaped}[\\s*:：\\p{Co}]*$`, "u");
}
