// URL and URLSearchParams. The host parses, as a browser does.

import { hostURL } from "./host.js";

/** @typedef {Record<string, string>} Parts */

/** @param {string} text */
function encode(text) {
  return encodeURIComponent(text.toWellFormed())
    .replace(/[!'()~]/g, (sign) => `%${sign.charCodeAt(0).toString(16).toUpperCase()}`)
    .replaceAll("%20", "+");
}

/** @param {string} text */
function decode(text) {
  return text.replaceAll("+", " ").replace(/(%[\da-f]{2})+/gi, (run) => {
    try {
      return decodeURIComponent(run);
    } catch {
      return run.replace(/%(..)/g, (_, hex) => (hex < "8" ? String.fromCharCode(parseInt(hex, 16)) : "\ufffd"));
    }
  });
}

/** @param {string} query @returns {string[][]} */
function pairsOf(query) {
  return query
    .replace(/^\?/, "")
    .split("&")
    .filter(Boolean)
    .map((pair) => {
      const [name, ...value] = pair.split("=");
      return [decode(name), decode(value.join("="))];
    });
}

/** @type {WeakMap<URLSearchParams, URL>} The parameters of a URL are kept in its `search`. */
const owners = new WeakMap();

export class URLSearchParams {
  /** @type {string[][]} */
  #own;

  /** @param {string | Iterable<unknown[]> | Record<string, unknown>} [given] */
  constructor(given = "") {
    if (!(given instanceof Object)) this.#own = pairsOf(String(given));
    else this.#own = (Symbol.iterator in given ? [...given] : Object.entries(given)).map((pair) => pair.map(String));
  }

  get #pairs() {
    const owner = owners.get(this);
    return owner ? pairsOf(Reflect.get(owner, "search")) : this.#own;
  }

  set #pairs(pairs) {
    this.#own = pairs;
    const owner = owners.get(this);
    if (owner) Reflect.set(owner, "search", pairs.map((pair) => pair.map(encode).join("=")).join("&"));
  }

  get size() {
    return this.#pairs.length;
  }

  /** @param {unknown} name @param {unknown} value */
  append(name, value) {
    this.#pairs = [...this.#pairs, [String(name), String(value)]];
  }

  /** @param {unknown} name @param {unknown} [value] */
  delete(name, value) {
    this.#pairs = this.#pairs.filter(
      (pair) => pair[0] !== String(name) || (value !== undefined && pair[1] !== String(value)),
    );
  }

  /** @param {unknown} name */
  get(name) {
    return this.getAll(name)[0] ?? null;
  }

  /** @param {unknown} name */
  getAll(name) {
    return this.#pairs.filter((pair) => pair[0] === String(name)).map((pair) => pair[1]);
  }

  /** @param {unknown} name @param {unknown} [value] */
  has(name, value) {
    return this.getAll(name).some((found) => value === undefined || found === String(value));
  }

  /** @param {unknown} name @param {unknown} value */
  set(name, value) {
    const first = this.#pairs.findIndex((pair) => pair[0] === String(name));
    const others = this.#pairs.filter((pair) => pair[0] !== String(name));
    this.#pairs = others.toSpliced(first < 0 ? others.length : first, 0, [String(name), String(value)]);
  }

  sort() {
    this.#pairs = this.#pairs.toSorted(([a], [b]) => Number(a > b) - Number(a < b));
  }

  /** @param {(value: string, name: string, all: URLSearchParams) => void} visit */
  forEach(visit) {
    for (const [name, value] of this) visit(value, name, this);
  }

  keys() {
    return this.#pairs.map(([name]) => name).values();
  }

  values() {
    return this.#pairs.map(([, value]) => value).values();
  }

  entries() {
    return this.#pairs.map((pair) => [...pair]).values();
  }

  [Symbol.iterator]() {
    return this.entries();
  }

  toString() {
    return this.#pairs.map((pair) => pair.map(encode).join("=")).join("&");
  }
}

/** @param {unknown} address @param {unknown} [base] @returns {Parts | null} */
function partsOf(address, base) {
  return JSON.parse(
    base === undefined ? hostURL(String(address), "", "") : hostURL(String(base), "reference", String(address)),
  );
}

export class URL {
  /** @type {Parts} */
  #parts = {};
  #parameters = new URLSearchParams();

  /** @param {unknown} address @param {unknown} [base] */
  constructor(address, base) {
    this.#load(address, base);
    owners.set(this.#parameters, this);
  }

  /** @param {unknown} address @param {unknown} [base] */
  #load(address, base) {
    const parts = partsOf(address, base);
    if (!parts) throw new TypeError(`Invalid URL: ${address}`);
    this.#parts = parts;
  }

  /** @param {unknown} address @param {unknown} [base] */
  static canParse(address, base) {
    return partsOf(address, base) !== null;
  }

  /** @param {unknown} address @param {unknown} [base] */
  static parse(address, base) {
    return URL.canParse(address, base) ? new URL(address, base) : null;
  }

  static {
    for (const part of "href origin protocol username password host hostname port pathname search hash".split(" ")) {
      Object.defineProperty(URL.prototype, part, {
        /** @this {URL} */
        get() {
          return this.#parts[part];
        },
        /** @this {URL} */
        set(value) {
          if (part === "href") this.#load(value);
          else this.#parts = JSON.parse(hostURL(this.#parts.href, part, String(value)));
        },
      });
    }
  }

  get searchParams() {
    return this.#parameters;
  }

  toString() {
    return this.#parts.href;
  }

  toJSON() {
    return this.#parts.href;
  }
}
