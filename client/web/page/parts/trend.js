// A small bar chart of one figure across runs. Each bar leads to its run.

import { h } from "../lib/dom.js";
import { clipped, moment } from "../lib/format.js";
import { address } from "../lib/route.js";
import { card } from "./bits.js";

/** @import { Row } from "../lib/api.js" */

/**
 * @param {string} title
 * @param {Row[]} newestFirst
 * @param {string} key
 * @param {(value: number) => string} format
 * @param {number} [top] the value at the top, if it is not the largest
 */
export function trend(title, newestFirst, key, format, top) {
  const runs = newestFirst.filter((run) => run[key] != null).reverse();
  if (runs.length < 2) return null;
  const most = top ?? Math.max(1, ...runs.map((run) => run[key]));
  // The table below has the same links and figures, so the keyboard passes over these.
  const bars = runs.map((run) => {
    const label = `${clipped(run.name, 80)} (run ${run.id}): ${format(run[key])}`;
    return h(
      "a",
      { href: address(`run/${run.id}`), title: label, "aria-label": label, tabindex: -1 },
      h("i", { "--share": `${(100 * run[key]) / most}%` }),
    );
  });
  return card(
    title,
    `${runs.length} runs, oldest first`,
    h(
      "div",
      "body",
      h(
        "div",
        `trend ${top ? "good" : ""}`,
        h("div", "scale", h("span", "", format(most)), h("span", "", "0")),
        h("div", "bars", bars),
        h(
          "div",
          "ends",
          h("span", "", moment(runs[0].started_us)),
          h("span", "", moment(runs[runs.length - 1].started_us)),
        ),
      ),
    ),
  );
}
