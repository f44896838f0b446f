// What Dynamo traced in a compile, and the guards that it installed.

import { h } from "../../lib/dom.js";
import { clipped, count } from "../../lib/format.js";
import { highlight } from "../../lib/highlight.js";
import { badge, empty, notice, place, snippet } from "../../parts/bits.js";
import { table } from "../../parts/table.js";

/** @import { Row } from "../../lib/api.js" */
/** @import { Section } from "../../lib/view.js" */

const TRACED_MAX = 50_000;
const INDENT_MAX = 20;

/** @param {string | null} text */
const coloured = (text) => h("code", "", highlight(clipped(text ?? "", 2000)));

/** @type {Section} */
export async function guardsSection(source, compile) {
  const guards = await source.rows("web/guards", { run: compile.run_id, kin: compile.kin });
  if (!guards.length)
    return empty("No guards", "This compile installed none, or did not log them.");
  return h(
    "div",
    "card",
    table(
      "guards",
      [
        { key: "type", label: "Type", optional: true },
        { key: "code", label: "Condition", kind: "text", show: ({ code }) => coloured(code) },
        {
          key: "origin",
          label: "Arose from",
          kind: "text",
          optional: true,
          show: ({ origin }) => h("span", "muted", snippet(origin, 200)),
        },
      ],
      guards,
      { search: "Filter guards", page: 200 },
    ),
  );
}

/** @type {Section} */
export async function tracedSection(source, compile) {
  const { run_id: run, process_id: process, compile_id: id, kin } = compile;
  const params = { run, process, compile_id: id, kin, limit: TRACED_MAX };
  const lines = await source.rows("web/traced", params);
  if (!lines.length) {
    return empty(
      "No traced source",
      "Record the program with ",
      h("code", "", "compilog run --verbose-trace"),
      ", or import its TORCH_LOGS=trace_source text with the trace.",
    );
  }
  /** @param {Row} row */
  const text = (row) =>
    h(
      "div",
      { class: "inlined", "--depth": Math.min(row.depth ?? 0, INDENT_MAX) },
      coloured(row.source),
      row.break_reason && [" ", badge(clipped(`break: ${row.break_reason}`, 70), "warn")],
    );
  const attempts = lines.some((row) => row.attempt > 0);
  return [
    lines.length === TRACED_MAX &&
      notice(
        "info",
        `These are the first ${count(TRACED_MAX)} lines. The view traced_lines has all.`,
      ),
    attempts &&
      h("p", "muted", "After a graph break, Dynamo traces the frame again up to that line."),
    h(
      "div",
      "card",
      table(
        "traced",
        [
          { key: "id", label: "Attempt", show: (row) => row.attempt },
          { key: "file", label: "Line", show: place },
          { key: "function", label: "Function" },
          { key: "source", label: "Source, indented by inlining", kind: "text", show: text },
        ],
        lines,
        { search: "Filter lines", page: 300 },
      ),
    ),
  ];
}
