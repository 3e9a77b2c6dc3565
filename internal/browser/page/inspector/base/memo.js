// The DOM stands still while a command runs, so facts about an element are worked out once in each.

let epoch = 0;

export function forgetFacts() {
  epoch++;
}

/**
 * @template {object} K @template V
 * @param {(key: K) => V} compute @returns {(key: K) => V}
 */
export function memoized(compute) {
  /** @type {WeakMap<K, V>} */
  let known = new WeakMap();
  let knownIn = -1;
  return (key) => {
    if (knownIn !== epoch) {
      known = new WeakMap();
      knownIn = epoch;
    }
    let value = known.get(key);
    if (value === undefined) known.set(key, (value = compute(key)));
    return value;
  };
}
