// Replaces secrets in text, before it is compared, clipped or escaped.

/** @type {RegExp | null} It has a group for each secret. */
let secretPattern = null;
/** @type {string[]} */
let secretNames = [];

/** @param {{pattern: string, names: string[] | null}} secrets */
export function setSecrets({ pattern, names }) {
  secretNames = names ?? [];
  // An earlier mark matches too, so that a short secret is not found inside it.
  secretPattern = pattern ? new RegExp(`<secret>(?:${secretNames.join("|")})</secret>|${pattern}`, "giu") : null;
}

export function hasSecrets() {
  return secretPattern !== null;
}

/** @param {string} name */
export function markOf(name) {
  return `<secret>${name}</secret>`;
}

/** @param {string} text @returns {{start: number, end: number, name: string}[]} */
export function secretsIn(text) {
  return [...(secretPattern ? text.matchAll(secretPattern) : [])].flatMap((match) => {
    const name = secretNames[match.slice(1).findIndex((group) => group !== undefined)];
    return name ? { start: match.index, end: match.index + match[0].length, name } : [];
  });
}

/** @param {string} text */
export function masked(text) {
  if (!secretPattern) return text;
  return secretsIn(text).reduceRight(
    (rest, at) => rest.slice(0, at.start) + markOf(at.name) + rest.slice(at.end),
    text,
  );
}
