// Graph breaks and recompiles, by source line.

import { h } from "../../lib/dom.js";
import { counted, duration, times } from "../../lib/format.js";
import { groups } from "../../lib/rows.js";
import {
  badge,
  card,
  compileLink,
  disclosure,
  entry,
  line,
  muted,
  place,
  prose,
  snippet,
} from "../../parts/bits.js";
import { entries } from "../../parts/entries.js";

/** @import { Row, Source } from "../../lib/api.js" */
/** @import { Section } from "../../lib/view.js" */

const SHOWN_GUARDS = 20;

/** @param {Row} row */
const lead = (row) => [
  row.cost_us ? h("b", "", duration(row.cost_us)) : null,
  h("div", "muted small", times(row.count)),
];

/**
 * @param {Source} source
 * @param {Row} row
 */
function breakEntry(source, row) {
  return entry(
    lead(row),
    line(
      h("h3", "", place(row) ?? "Unknown line"),
      compileLink(row.compile_row_id, row.name ?? "its compile"),
      row.type && badge(row.type, "plain"),
    ),
    h("p", "", row.reason),
    snippet(row.context),
    disclosure(`break ${row.event_id}`, "PyTorch's explanation", async () =>
      prose(await source.payload(row.event_id)),
    ),
  );
}

/**
 * @param {Row} row
 * @param {Row[]} guards
 */
function recompileEntry(row, guards) {
  return entry(
    lead(row),
    line(
      h("h3", "", place(row) ?? "Unknown line"),
      compileLink(row.compile_row_id, row.name ?? "its compile"),
      row.limit_hits > 0 && badge("hit the recompile limit", "warn"),
    ),
    h(
      "div",
      "guard-list",
      guards
        .slice(0, SHOWN_GUARDS)
        .map((guard) => [
          compileLink(guard.compile_row_id, guard.compile_id),
          h(
            "div",
            "",
            snippet(guard.reason),
            guard.count > 1 && muted(` ×${guard.count}`),
            guard.guard_source && muted(" from ", place({ file: guard.guard_source })),
          ),
        ]),
    ),
    guards.length > SHOWN_GUARDS &&
      muted(`and ${counted(guards.length - SHOWN_GUARDS, "other guard")}`),
  );
}

/** @param {Row} row */
const functionOf = (row) => JSON.stringify([row.name, row.file, row.line]);

/** @type {Section} */
export async function breaksSection(source, run) {
  const [breaks, recompiles, reasons] = await Promise.all(
    ["producers/torch/findings/60_graph_breaks", "model/findings/40_recompiles", "web/recompile_reasons"].map(
      (name) => source.rows(name, { run: run.id }),
    ),
  );
  const guards = new Map(groups(reasons, functionOf).map((same) => [functionOf(same[0]), same]));
  const none = () => h("div", "body", muted("None were logged."));
  return [
    card(
      "Graph breaks",
      breaks.length > 0 && "with the time to compile the code that resumes there",
      breaks.length ? entries("breaks", breaks, (row) => breakEntry(source, row)) : none(),
    ),
    card(
      "Recompiles",
      recompiles.length > 0 && "with the guard that failed each time",
      recompiles.length
        ? entries("recompiles", recompiles, (row) =>
            recompileEntry(row, guards.get(functionOf(row)) ?? []),
          )
        : none(),
    ),
  ];
}
