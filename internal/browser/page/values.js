// Writes out the arguments of a console call, or a thrown value. It runs in the page's own world, and calls no getter
// that the page has defined.

const MOST_DEPTH = 8;
const MOST_ITEMS = 100;
const MOST_VALUES = 1000;
const MOST_CAUSES = 10;
// Far more than is ever shown, so that no secret is cut in two before it is masked.
const MOST_TEXT = 100_000;

/** @param {unknown} value @returns {value is Error} */
function isError(value) {
  return value instanceof Error || Object.prototype.toString.call(value) === "[object Error]";
}

class ValueWriter {
  left = MOST_VALUES;
  /** @type {unknown[]} */
  around = [];

  /** @param {any} value @returns {string} */
  write(value) {
    this.left--;
    if (typeof value === "string") return JSON.stringify(value.slice(0, MOST_TEXT));
    if (typeof value === "bigint") return `${value}n`;
    if (typeof value === "function") return `function ${value.name}`.trim();
    if (typeof value !== "object" || value === null) return String(value);
    if (this.around.includes(value)) return "(circular)";
    if (this.around.length >= MOST_DEPTH) return "…";
    this.around.push(value);
    try {
      return this.writeObject(value);
    } catch {
      return "(unreadable)";
    } finally {
      this.around.pop();
    }
  }

  /** @param {any} value */
  writeObject(value) {
    const kind = Object.getPrototypeOf(value)?.constructor?.name ?? "Object";
    if (value instanceof Element) return `<${value.localName}${value.id && `#${value.id}`}>`;
    if (value instanceof Node || value === window) return kind;
    if (value instanceof Date) return value.toJSON() ?? "Invalid Date";
    if (value instanceof RegExp || value instanceof URL) return String(value);
    if (value instanceof Response) return `Response {status: ${value.status}, url: ${this.write(value.url)}}`;
    if (isError(value)) return this.writeError(value);
    if (Array.isArray(value)) return `[${this.list(value, (item) => this.write(item))}]`;
    if (value instanceof Set || ArrayBuffer.isView(value)) {
      return `${kind} [${this.list(/** @type {any} */ (value), (item) => this.write(item))}]`;
    }
    if (value instanceof Map || value instanceof URLSearchParams) {
      return `${kind} {${this.list([...value], ([key, item]) => `${this.write(key)}: ${this.write(item)}`)}}`;
    }
    return `${kind === "Object" ? "" : `${kind} `}{${this.properties(value, Object.keys(value))}}`;
  }

  /** @param {Error} error */
  writeError(error) {
    const own = Object.keys(error).filter((key) => !["name", "message", "stack", "cause", "errors"].includes(key));
    return `${error.name}: ${error.message}${own.length ? ` {${this.properties(error, own)}}` : ""}`;
  }

  /** @param {object} object @param {string[]} keys */
  properties(object, keys) {
    return this.list(keys, (key) => {
      const isGetter = Object.getOwnPropertyDescriptor(object, key)?.get;
      return `${JSON.stringify(key)}: ${isGetter ? "(getter)" : this.write(/** @type {any} */ (object)[key])}`;
    });
  }

  /**
   * @template Item
   * @param {Iterable<Item> & {length?: number, size?: number}} items
   * @param {(item: Item) => string} writeItem
   */
  list(items, writeItem) {
    const written = [];
    for (const item of items) {
      if (written.length >= MOST_ITEMS || this.left <= 0) {
        written.push(`… ${(items.length ?? items.size ?? 0) - written.length} more`);
        break;
      }
      written.push(writeItem(item));
    }
    return written.join(", ");
  }
}

/** @param {unknown[]} values */
export function main(...values) {
  const writer = new ValueWriter();
  const texts = values.map((value) => (typeof value === "string" ? value : writer.write(value)));
  /** @type {{text: string, stack: string, isCause: boolean}[]} */
  const errors = [];
  const seen = new Set();
  /** @param {any} value @param {boolean} isCause */
  const addError = (value, isCause) => {
    if (seen.has(value) || seen.size >= MOST_CAUSES) return;
    seen.add(value);
    errors.push({ text: new ValueWriter().write(value), stack: String(value?.stack ?? "").slice(-MOST_TEXT), isCause });
    if (!isError(value)) return;
    if (value.cause !== undefined) addError(value.cause, true);
    if (value instanceof AggregateError) for (const inner of value.errors) addError(inner, true);
  };
  for (const value of values.filter(isError)) addError(value, false);
  return { texts, errors };
}
