// Sums and groups of rows.

/** @import { Row } from "./api.js" */

/**
 * @param {Row[]} rows
 * @param {string} key
 * @returns {number}
 */
export const sum = (rows, key) => rows.reduce((total, row) => total + (row[key] ?? 0), 0);

/**
 * The value under `key`, which is made if there is none.
 * @template K, V
 * @param {Map<K, V>} map
 * @param {K} key
 * @param {() => V} make
 */
export function entryOf(map, key, make) {
  let value = map.get(key);
  if (value === undefined) map.set(key, (value = make()));
  return value;
}

/**
 * In the order of first appearance.
 * @template T
 * @param {T[]} items
 * @param {(item: T) => unknown} keyOf
 */
export function groups(items, keyOf) {
  /** @type {Map<unknown, T[]>} */
  const found = new Map();
  for (const item of items) entryOf(found, keyOf(item), () => /** @type {T[]} */ ([])).push(item);
  return [...found.values()];
}

/**
 * Over the rows of a report's caches. The rate is NaN with no lookups.
 * @param {Row[]} caches
 */
export function cacheRecord(caches) {
  const hits = sum(caches, "hits");
  const lookups = hits + sum(caches, "misses") + sum(caches, "bypasses");
  return { hits, lookups, rate: hits / lookups };
}
