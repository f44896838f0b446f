// Fetches spans for the charts, and describes the bar that is selected.

import { h } from "../lib/dom.js";
import { count, duration } from "../lib/format.js";
import { saved } from "../lib/saved.js";
import { badge, compileLink, compileName, line, muted, notice, place, snippet } from "./bits.js";

/** @import { Row, Source } from "../lib/api.js" */
/** @import { Bar } from "../lib/bars.js" */

const SPANS_MAX = 200_000;

/**
 * The columns of a query about a run's spans, and a warning if the shortest were left out.
 * @param {Source} source
 * @param {string} query
 * @param {Row} params
 */
export async function longestSpans(source, query, params) {
  const { shortest } = await source.row(
    "web/span_cutoff",
    { run: params.run, limit: SPANS_MAX },
    "run",
  );
  const spans = await source.columns(query, { ...params, shortest });
  const warning =
    shortest >= 0 &&
    notice(
      "info",
      `This run has over ${count(SPANS_MAX)} spans. `,
      `Those of ${duration(shortest)} or less are left out; a compile's own page has them all.`,
    );
  return { spans, warning };
}

/**
 * @param {Source} source
 * @param {Bar} bar a task or a period if it has `about`, else a span
 */
export async function describeBar(source, { id, about: task, name, detail, start, end }) {
  const begins = muted(`begins at ${duration(start)}`);
  if (task?.period || (saved && !task))
    return [line(h("b", "", name), duration(end - start), begins), snippet(detail ?? "", 1000)];
  if (task) {
    return line(
      h("b", "", compileLink(task.compile_row_id, compileName(task))),
      badge(task.status),
      task.duration_us != null && duration(task.duration_us),
      begins,
      place(task),
    );
  }
  try {
    const span = await source.row("web/span", { id }, "such span");
    const times =
      span.duration_us == null
        ? badge("unfinished")
        : [h("span", "", duration(span.duration_us)), muted(`self ${duration(span.self_us)}`)];
    return [
      line(
        h("b", "", span.span_name),
        times,
        begins,
        span.id && h("span", "", "in ", compileLink(span.id, compileName(span))),
      ),
      snippet(span.detail, 1000),
    ];
  } catch (error) {
    return muted(/** @type {Error} */ (error).message);
  }
}
