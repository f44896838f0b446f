// The tree of the Python stacks at which a run's compiles began.

import { h } from "../../lib/dom.js";
import { count, parsed } from "../../lib/format.js";
import { entryOf } from "../../lib/rows.js";
import {
  badge,
  card,
  compileLink,
  empty,
  line,
  muted,
  notice,
  place,
  snippet,
  toneOf,
} from "../../parts/bits.js";

/** @import { Row } from "../../lib/api.js" */
/** @import { Section } from "../../lib/view.js" */
/**
 * A frame is [file, line, function, source].
 * @typedef {{frame: any[], compiles: Row[], children: Map<string, Branch>}} Branch
 */

const COMPILES_MAX = 5000;
const SHOWN_COMPILES = 24;
/** Every stack passes through these on its way into Dynamo. */
const PLUMBING = /torch\/_dynamo\/(convert_frame|eval_frame)\.py$/;

/**
 * @param {any[]} frame
 * @returns {Branch}
 */
const branchAt = (frame) => ({ frame, compiles: [], children: new Map() });

/** @param {Row[]} compiles */
function treeOf(compiles) {
  const root = branchAt([]);
  for (const compile of compiles) {
    /** @type {any[][]} */
    const frames = parsed(compile.stack) ?? [];
    const own = frames.filter(([file]) => !PLUMBING.test(file));
    let branch = root;
    for (const frame of own.length ? own : [[null, null, "(no stack)"]])
      branch = entryOf(branch.children, frame.slice(0, 3).join(), () => branchAt(frame));
    branch.compiles.push(compile);
  }
  return root;
}

/** @param {Branch} branch */
function frameLine({ frame: [file, number, name, source], compiles }) {
  /** @param {Row} compile */
  const chip = ({ id, compile_id: label, rank, status }) =>
    compileLink(
      id,
      badge(
        rank == null ? label : `${label} · rank ${rank}`,
        status === "ok" ? "info" : toneOf(status),
      ),
    );
  return line(
    h("b", "", name),
    place({ file, line: number }),
    snippet(source && String(source), 100),
    compiles.slice(0, SHOWN_COMPILES).map(chip),
    compiles.length > SHOWN_COMPILES &&
      muted(`and ${count(compiles.length - SHOWN_COMPILES)} more`),
  );
}

/**
 * A stack is indented only where it forks.
 * @param {Branch} first
 * @returns {HTMLElement}
 */
function limb(first) {
  const chain = [first];
  let last = first;
  while (last.children.size === 1) chain.push((last = [...last.children.values()][0]));
  return h(
    "li",
    "",
    chain.map(frameLine),
    last.children.size > 0 && h("ul", "", [...last.children.values()].map(limb)),
  );
}

/** @type {Section} */
export async function stacksSection(source, run) {
  const compiles = await source.rows("producers/torch/queries/stacks", {
    run: run.id,
    limit: COMPILES_MAX,
  });
  if (!compiles.length)
    return empty(
      "No stacks",
      "The records do not say where compiles began. A text log never does.",
    );
  return [
    compiles.length === COMPILES_MAX &&
      notice("info", `These are the first ${count(COMPILES_MAX)} compiles.`),
    card(
      "Where compiles began",
      "outermost frame first, without Dynamo's own",
      h("div", "body", h("ul", "tree", [...treeOf(compiles).children.values()].map(limb))),
    ),
  ];
}
