// Converts to and from JSON without silently losing big numbers, maps, sets or errors.

const { parse, stringify } = JSON;
/** @type {(digits: string) => unknown} */
const rawJSON = Reflect.get(JSON, "rawJSON");

/** A whole number that a float would change becomes a BigInt. @param {string} text @returns {any} */
export function fromJSON(text) {
  if (!/[:[,]\s*-?\d{16}/.test(text)) return parse(text);
  /** @param {string} _ @param {unknown} value @param {{source: string}} [context] */
  const revive = (_, value, context) =>
    typeof value === "number" && !Number.isSafeInteger(value) && /^-?\d+$/.test(context?.source ?? "")
      ? BigInt(context?.source ?? 0)
      : value;
  return parse(text, revive);
}

/** @param {string} key @param {unknown} value */
function replace(key, value) {
  if (typeof value === "bigint") return rawJSON(String(value));
  if (typeof value !== "object" || value === null) return value;
  if (value instanceof Promise) throw new TypeError(`${key ? `"${key}"` : "the value"} is a promise; await it`);
  if (value instanceof Error) return { ...value, message: value.message };
  if (value instanceof Map) return Object.fromEntries(value);
  if (value instanceof RegExp) return String(value);
  return value instanceof Set ? [...value] : value;
}

/** @param {unknown} value @returns {string | undefined} */
export function toJSON(value) {
  return stringify(value, replace);
}

/** Returns a value as console.log shows it. @param {unknown} value */
export function shown(value) {
  if (typeof value !== "object" || value instanceof Error) return String(value);
  try {
    return toJSON(value);
  } catch {
    return Object.prototype.toString.call(value);
  }
}
