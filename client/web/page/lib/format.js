// Numbers, times and paths as people read them. The units are those of the command line.

export const NONE = "–";

/** @typedef {number | null | undefined} Figure */

/**
 * As C's printf, which rounds an exact tie to even where toFixed rounds it up.
 * @param {number} value
 * @param {number} digits
 */
function fixed(value, digits) {
  const isTie = (value * 2 ** (digits + 1)) % 2 === 1;
  const step = 2 / 10 ** digits;
  return (isTie ? Math.round(value / step) * step : value).toFixed(digits);
}

/** @param {number} value */
const threeDigits = (value) => fixed(value, value < 9.995 ? 2 : value < 99.95 ? 1 : 0);

/** @param {number} value */
const twoDigits = (value) => String(value).padStart(2, "0");

/**
 * @param {Figure} us
 * @returns {string}
 */
export function duration(us) {
  if (us == null) return NONE;
  if (us < 0) return `−${duration(-us)}`;
  if (us < 999.5) return `${Math.round(us)} µs`;
  if (us < 999_500) return `${threeDigits(us / 1e3)} ms`;
  if (us < 59_950_000) return `${threeDigits(us / 1e6)} s`;
  const seconds = Math.round(us / 1e6);
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m ${twoDigits(seconds % 60)}s`;
  const minutes = Math.round(seconds / 60);
  if (minutes >= 100 * 60) return `${Math.round(minutes / (24 * 60))}d`;
  return `${Math.floor(minutes / 60)}h ${twoDigits(minutes % 60)}m`;
}

/** @param {Figure} bytes */
export function size(bytes) {
  if (bytes == null) return NONE;
  const units = ["B", "kB", "MB", "GB", "TB"];
  let value = bytes;
  let unit = 0;
  for (; value >= 999.5 && unit < units.length - 1; unit++) value /= 1000;
  return `${fixed(value, unit && value < 9.95 ? 1 : 0)} ${units[unit]}`;
}

/** @param {Figure} value */
export function count(value) {
  return value == null ? NONE : String(value).replace(/\B(?=(\d{3})+$)/g, ",");
}

/**
 * @param {number} value
 * @param {string} noun
 * @param {string} [plural]
 */
export function counted(value, noun, plural = `${noun}s`) {
  return `${count(value)} ${value === 1 ? noun : plural}`;
}

/** @param {number} value */
export const times = (value) => (value === 1 ? "once" : `${count(value)} times`);

/**
 * Never rounds to none or to all.
 * @param {Figure} share
 */
export function percent(share) {
  if (share == null || !Number.isFinite(share)) return NONE;
  if (share > 0 && share < 0.005) return "<1%";
  return share < 1 && share >= 0.995 ? ">99%" : `${Math.round(share * 100)}%`;
}

/**
 * In local time.
 * @param {Figure} us
 */
export function moment(us) {
  if (us == null) return NONE;
  const date = new Date(us / 1000);
  const day = [date.getFullYear(), date.getMonth() + 1, date.getDate()];
  const time = [date.getHours(), date.getMinutes(), date.getSeconds()];
  return `${day.map(twoDigits).join("-")} ${time.map(twoDigits).join(":")}`;
}

/**
 * @param {string} text
 * @param {number} length
 */
export function clipped(text, length) {
  return text.length > length ? `${text.slice(0, length - 1)}…` : text;
}

/**
 * A library's path within its package, or else the last two parts.
 * @param {string} path
 */
export function shortPath(path) {
  return /-packages\/(.+)/.exec(path)?.[1] ?? path.split("/").slice(-2).join("/");
}

/**
 * The value of a JSON text, or null.
 * @param {string | null} text
 * @returns {any}
 */
export function parsed(text) {
  try {
    return JSON.parse(text ?? "null");
  } catch {
    return null;
  }
}
