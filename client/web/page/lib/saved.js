// The answers in a file that `compilog export --format html` wrote. client/web/saved.c chooses them.

/**
 * @typedef {object} Saved
 * @property {number} run
 * @property {string[]} notes what the file holds, and what it leaves out
 * @property {[name: string, body: object, answer: string][]} answers
 */

/** Undefined in the page that `compilog ui` serves. */
export const saved = /** @type {{compilogSaved?: Saved}} */ (globalThis).compilogSaved;

/**
 * The same for any order of members.
 * @param {string} name
 * @param {object} body
 */
const keyOf = (name, body) =>
  JSON.stringify([name, body], (_, value) =>
    value?.constructor === Object ? Object.fromEntries(Object.entries(value).sort()) : value,
  );

const answers = new Map(saved?.answers.map(([name, body, text]) => [keyOf(name, body), text]));

/**
 * @param {string} name
 * @param {object} body
 */
export const savedAnswer = (name, body) => answers.get(keyOf(name, body));
