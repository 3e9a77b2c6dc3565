// Replaces the secrets in a text with placeholders. This happens before the text is compared, clipped or escaped.

/**
 * Matches any secret, with one capture group for each.
 * @type {RegExp | null}
 */
let secretPattern = null;
/** @type {string[]} */
let secretNames = [];

/** @param {{pattern: string, names: string[] | null}} secrets */
export function setSecrets({ pattern, names }) {
  secretNames = names ?? [];
  // The pattern also matches existing placeholders, so that a short secret is not found inside one.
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
