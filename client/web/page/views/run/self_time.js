// An icicle of a run's spans, merged by name, and the self time of each name.

import { makeLane } from "../../lib/bars.js";
import { h } from "../../lib/dom.js";
import { counted, duration, percent } from "../../lib/format.js";
import { icicleRows, mergeSpans } from "../../lib/icicle.js";
import { groups, sum } from "../../lib/rows.js";
import { card, empty, line, muted } from "../../parts/bits.js";
import { Flame } from "../../parts/flame.js";
import { longestSpans } from "../../parts/spans.js";
import { figure, table, timeBars } from "../../parts/table.js";

/** @import { Bar } from "../../lib/bars.js" */
/** @import { Section } from "../../lib/view.js" */

/** @type {Section} */
export async function selfTimeSection(source, run) {
  const { spans, warning } = await longestSpans(source, "web/span_tree", { run: run.id });
  const nodes = mergeSpans(spans);
  const whole = nodes[0].total;
  if (!whole) {
    return empty(
      "No phases were timed",
      "They are the spans that a compiler sends. A native build needs ",
      h("code", "", "compilog run --time-trace"),
      ".",
    );
  }

  /** @param {Bar} bar */
  const describe = ({ about: node, id }) =>
    line(
      h("b", "", node.name),
      h("span", "", `${duration(node.total)} (${percent(node.total / whole)})`),
      id > 0 && [muted(`self ${duration(node.self)}`), muted(counted(node.count, "span"))],
    );
  const chart = new Flame(
    { label: "Icicle of self time", lanes: [makeLane("", icicleRows(nodes))], describe },
    source.signal,
  );
  const allSelf = sum(nodes, "self");
  const phases = groups(nodes.slice(1), (node) => node.name).map((same) => ({
    name: same[0].name,
    count: sum(same, "count"),
    self: sum(same, "self"),
    share: sum(same, "self") / allSelf,
  }));
  return [
    warning,
    h(
      "p",
      "muted",
      "Phases with the same names from the top down are merged. ",
      "The part of a bar with nothing under it is its self time.",
    ),
    chart.element,
    card(
      "Self time by phase",
      "",
      table(
        "self",
        [
          { key: "name", label: "Phase", kind: "text" },
          figure("count", "Spans"),
          figure("share", "Share", percent),
          timeBars("self", "Self time", phases),
        ],
        phases,
        { order: "-self", page: 20 },
      ),
    ),
  ];
}
