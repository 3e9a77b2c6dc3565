// Runs an agent's code in the page's own world, and converts the result to JSON. The page may have replaced JSON or any
// other built-in, so this file writes the JSON itself, and knows a value by its properties and not by its class.

const HEX_DIGITS = "0123456789abcdef";
const CONTROL_CHARACTERS =
  "\x00\x01\x02\x03\x04\x05\x06\x07\b\t\n\v\f\r\x0e\x0f" +
  "\x10\x11\x12\x13\x14\x15\x16\x17\x18\x19\x1a\x1b\x1c\x1d\x1e\x1f";
const ELEMENT_TEXT_CHARS = 100;

/** @type {Record<string, string>} */
const ESCAPES = { '"': '\\"', "\\": "\\\\", "\b": "\\b", "\t": "\\t", "\n": "\\n", "\f": "\\f", "\r": "\\r" };
for (let code = 0; code < CONTROL_CHARACTERS.length; code++) {
  ESCAPES[CONTROL_CHARACTERS[code]] ??= `\\u00${HEX_DIGITS[code >> 4]}${HEX_DIGITS[code & 15]}`;
}

/** @typedef {{value: object, parent: Ancestors} | null} Ancestors The objects that hold the one being written. */

/** @param {string} text */
function quote(text) {
  let quoted = '"';
  for (let i = 0; i < text.length; i++) {
    const character = text[i];
    quoted += character < " " || character === '"' || character === "\\" ? ESCAPES[character] : character;
  }
  return `${quoted}"`;
}

/** @param {Element} element */
function describeElement(element) {
  return `<${element.localName}>${(element.textContent ?? "").trim().slice(0, ELEMENT_TEXT_CHARS)}`;
}

/** @param {any} value */
function isArray(value) {
  return value instanceof [].constructor;
}

/** Returns the text that stands for an object which holds no data, or undefined. @param {any} value */
function describeObject(value) {
  if (typeof value.cloneNode === "function" && value.nodeType === 1) return describeElement(value);
  if (typeof value.cloneNode === "function" || value === window || value instanceof /./.constructor) return `${value}`;
  // An error's message is not enumerable, unless the page assigned it. Its stack never is.
  const isErrorLike = typeof value.name === "string" && typeof value.message === "string";
  const fields = isErrorLike && { ...value };
  const isError = fields && (!("message" in fields) || ("stack" in value && !("stack" in fields)));
  return isError ? `${value.name}: ${value.message}` : undefined;
}

/** Returns the items of a collection, or undefined. @param {any} value @returns {any[] | undefined} */
function itemsOf(value) {
  if (isArray(value) || (typeof value.item === "function" && typeof value.length === "number")) return value;
  const iterator = window.Symbol?.iterator;
  return typeof iterator === "symbol" && iterator in value ? [...value] : undefined;
}

/** @param {any} value @returns {Record<string, unknown> | undefined} */
function entriesOfMap(value) {
  if (typeof value.size !== "number" || typeof value.get !== "function" || typeof value.clear !== "function") return;
  /** @type {any} */
  const entries = { __proto__: null };
  value.forEach((/** @type {unknown} */ item, /** @type {string} */ key) => (entries[key] = item));
  return entries;
}

/** @param {object} value @param {Ancestors} ancestors */
function writeObject(value, ancestors) {
  const entries = entriesOfMap(value);
  const items = entries ? undefined : itemsOf(value);
  let json = "";
  if (items) {
    for (let i = 0; i < items.length; i++) json += `${i ? "," : ""}${writeJSON(items[i], ancestors) ?? "null"}`;
    return `[${json}]`;
  }
  /** @type {any} */
  const fields = entries ?? { __proto__: null, ...value };
  for (const key in fields) {
    const field = writeJSON(fields[key], ancestors);
    if (field !== undefined) json += `${json ? "," : ""}${quote(key)}:${field}`;
  }
  return `{${json}}`;
}

/** Old libraries give every array or object a `toJSON` that returns text. That one is ignored. @param {any} value */
function hasOwnJSONForm(value) {
  const inherited = /** @type {any} */ (isArray(value) ? [] : {}).toJSON;
  return typeof value.toJSON === "function" && value.toJSON !== inherited;
}

/** @param {any} given @param {Ancestors} ancestors @returns {string | undefined} */
function writeJSON(given, ancestors) {
  const value = typeof given === "object" && given !== null && hasOwnJSONForm(given) ? given.toJSON("") : given;
  switch (typeof value) {
    case "undefined":
      return undefined;
    case "boolean":
      return `${value}`;
    case "number":
      return value > -Infinity && value < Infinity ? `${value}` : quote(`${value}`);
    case "bigint":
    case "string":
      return quote(`${value}`);
    case "symbol":
      return quote(value.toString());
    case "function":
      return quote(`(function ${value.name})`);
  }
  if (value === null) return "null";
  const description = describeObject(value);
  if (description !== undefined) return quote(description);
  for (let holder = ancestors; holder; holder = holder.parent) if (holder.value === value) return quote("(circular)");
  return writeObject(value, { value, parent: ancestors });
}

/** @param {Function} code @param {Node} subject @param {any} args */
function callWithArgs(code, subject, args) {
  if (subject === document) return isArray(args) && code.length > 1 ? code(...args) : code(args);
  return isArray(args) && code.length > 2 ? code(subject, ...args) : code(subject, args);
}

/** @param {(element: Node, args: unknown) => unknown} code @param {Node} subject @param {unknown} args */
export async function main(code, subject, args) {
  try {
    let result = await code(subject, args);
    if (typeof result === "function") result = await callWithArgs(result, subject, args);
    const json = writeJSON(result, null);
    return json === undefined ? "{}" : `{"value":${json}}`;
  } catch (error) {
    return `{"thrown":${quote(typeof error === "symbol" ? error.toString() : `${error}`)}}`;
  }
}
