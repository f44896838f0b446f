// The headers, templates and functions in a build's time traces.

import { h } from "../../lib/dom.js";
import { duration, parsed, shortPath, times } from "../../lib/format.js";
import { card, disclosure, empty, muted, snippet } from "../../parts/bits.js";
import { codeColumn, figure, table, timeBars } from "../../parts/table.js";

/** @import { Row, Source } from "../../lib/api.js" */
/** @import { Section } from "../../lib/view.js" */

const ROWS_MAX = 1000;
const CHAINS_MAX = 10;
const PAGE_ROWS = 15;

/** @param {string} what */
const unprofiled = (what) =>
  empty(
    `No ${what} were timed`,
    "They come from clang's time traces: build under ",
    h("code", "", "compilog run --time-trace"),
    ".",
  );

/**
 * @param {Source} source
 * @param {number} run
 * @param {string} file
 */
async function chainsOf(source, run, file) {
  const chains = await source.rows("producers/native/queries/chains", {
    run,
    files: JSON.stringify([file]),
    limit: CHAINS_MAX,
  });
  return h(
    "div",
    "guard-list",
    chains.map(({ chain_json: chain, count, duration_us: us }) => {
      const headers = parsed(chain).map(shortPath);
      return [
        muted(`${times(count)}, ${duration(us)}`),
        headers.length
          ? snippet(`through ${headers.join(" → ")}`, 2000)
          : muted("included directly"),
      ];
    }),
  );
}

/** @type {Section} */
export async function headersSection(source, run) {
  const params = { run: run.id, limit: ROWS_MAX };
  const [outer, all] = await Promise.all([
    source.rows("producers/native/queries/headers", params),
    source.rows("producers/native/profile_lists/10_own_headers", params),
  ]);
  if (!all.length) return unprofiled("headers");
  /**
   * @param {string} id
   * @param {Row[]} rows
   * @param {string} label
   */
  const list = (id, rows, label) =>
    table(
      id,
      [
        {
          key: "file",
          label: "Header",
          kind: "text",
          show: ({ file }) =>
            disclosure(`${id} ${file}`, snippet(file), () => chainsOf(source, run.id, file)),
        },
        figure("count", "Included"),
        timeBars("duration_us", label, rows),
      ],
      rows,
      { page: PAGE_ROWS, search: id === "headers" ? "Filter headers" : "Filter all headers" },
    );
  return [
    card(
      "Costliest headers",
      "included by a source, with all that they include; open one to see how it is reached",
      list("headers", outer, "Time"),
    ),
    card(
      "By their own text",
      "at any depth, without what they include",
      list("own", all, "Self time"),
    ),
  ];
}

/** The query, the title, and a note. */
const LISTS = [
  ["30_template_sets", "Template sets", "all instances of a template together"],
  ["20_templates", "Template instances", "each with the instantiations that it caused"],
  ["50_function_sets", "Function sets", "the back end's time on all instances"],
  ["40_functions", "Functions", "the back end's time on one function"],
];

/** @type {Section} */
export async function templatesSection(source, run) {
  const lists = await Promise.all(
    LISTS.map(([name]) =>
      source.rows(`producers/native/profile_lists/${name}`, { run: run.id, limit: ROWS_MAX }),
    ),
  );
  if (!lists.flat().length) return unprofiled("templates");
  return LISTS.map(
    ([name, title, note], index) =>
      lists[index].length > 0 &&
      card(
        title,
        note,
        table(
          name.replace(/^\d+_/, ""),
          [
            codeColumn("name", "Name"),
            figure("count", "Times"),
            timeBars("duration_us", "Time", lists[index]),
          ],
          lists[index],
          { page: PAGE_ROWS, search: `Filter ${title.toLowerCase()}` },
        ),
      ),
  );
}
