// What changed between two runs.

import { h } from "../lib/dom.js";
import { go, setting } from "../lib/route.js";
import { idOf } from "../lib/view.js";
import { answerParts } from "../parts/answer.js";
import { choice, empty, line, muted, runLink, runOptions, stack } from "../parts/bits.js";

/** @import { View } from "../lib/view.js" */

/** @type {View} */
export async function compareView(source) {
  const [old, fresh] = [setting("old"), setting("new")].map((text) => (text ? idOf(text) : null));
  const [runs, diff] = await Promise.all([
    source.rows("web/run_names", { one: old, other: fresh }),
    old && fresh ? source.found("diff", { old, new: fresh }, "such run") : null,
  ]);
  const options = runOptions(runs, "Choose a run");
  const bar = line(
    h("h1", "grow", "Compare"),
    choice("Old run", options, old, (id) => go({ old: id })),
    muted("→"),
    choice("New run", options, fresh, (id) => go({ new: id })),
    h("button", { click: () => go({ old: fresh, new: old }), "data-key": "swap" }, "Swap"),
  );
  const sides = [diff?.old, diff?.new].map((run) => run && runLink(run.id, run.name));
  return {
    title: diff ? `${diff.old.name} → ${diff.new.name}` : "Compare",
    element: stack(
      h("div", "stack tight", bar, diff && h("div", "muted", "From ", sides[0], " to ", sides[1])),
      diff
        ? answerParts("diff", diff)
        : empty(
            "Choose two runs",
            "You will see the settings, graphs, breaks and times that differ between them.",
          ),
    ),
  };
}
