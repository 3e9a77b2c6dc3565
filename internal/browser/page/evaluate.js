// Runs an agent's code in the page's own world, and converts the result to JSON.

/** @returns {(this: unknown, key: string, value: unknown) => unknown} */
function replacer() {
  /** @type {unknown[]} */
  const ancestors = [];
  return function (_, value) {
    if (typeof value === "bigint" || typeof value === "symbol" || value instanceof RegExp) return value.toString();
    if (typeof value === "number" && !Number.isFinite(value)) return String(value);
    if (typeof value === "string") return value.toWellFormed();
    if (typeof value === "function") return `(function ${value.name})`;
    if (typeof value !== "object" || value === null) return value;
    if (value instanceof Element)
      return `<${value.localName}>${(value.textContent ?? "").trim().slice(0, 100)}`.toWellFormed();
    if (value instanceof Node || value === window) return String(value);
    if (value instanceof Error) return `${value.name}: ${value.message}`;
    while (ancestors.length && ancestors.at(-1) !== this) ancestors.pop();
    if (ancestors.includes(value)) return "(circular)";
    let plain = value;
    if (value instanceof Map) plain = Object.fromEntries(value);
    else if (!Array.isArray(value) && Symbol.iterator in value) plain = [.../** @type {Iterable<unknown>} */ (value)];
    ancestors.push(value, plain);
    return plain;
  };
}

/** @param {(element: Node, args: unknown) => unknown} code @param {Node} subject @param {string} argsJSON */
export async function main(code, subject, argsJSON) {
  const args = argsJSON ? JSON.parse(argsJSON) : undefined;
  try {
    let result = await code(subject, args);
    if (typeof result === "function") {
      const leading = subject === document ? [] : [subject];
      const spreads = Array.isArray(args) && result.length > leading.length + 1;
      result = await result(...leading, ...(spreads ? args : [args]));
    }
    return JSON.stringify({ json: JSON.stringify(result, replacer()) });
  } catch (error) {
    return JSON.stringify({ thrown: String(error).toWellFormed() });
  }
}
