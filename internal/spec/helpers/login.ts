/** Turns "user:password" into credentials for one origin. */
function login(origin: string, pair: string) {
  const [username, ...rest] = pair.split(":");
  return { origin, username, password: rest.join(":") };
}
