"""Deriving's work stays in proportion to the records, whatever is done to real ones.

Work is the writer's count of SQLite's steps, so no clock is read. WORK_SEED picks other
mutations, and WORK_MUTANTS says how many to make of each shape of record.
"""

import itertools
import json
import os
import random
import re

import pytest
from rig import BIN, run
from torch_scenarios import BUNDLED, PATHS, load

SEED = os.environ.get("WORK_SEED", "1")
MUTANTS = int(os.environ.get("WORK_MUTANTS", "2"))
# Reading this takes milliseconds, and reading it once for each of its bytes takes so long that the
# extractor sets the record aside.
RUN_BYTES = 400_000
WORK_PER_BYTE = 20
FILLERS = [*" \n\ta0.:,([{\"'\\/#-|é", ", ", ": ", "a ", "\n  ", "0/0: ", "+- ", "_id("]

COLUMNS = "source, kind, time_us, thread, origin, data, payload"
SCENARIOS = [
    *(f"2.13.0/{name}" for name in ("graph_breaks", "recompiles", "compile_failure", "train_cold")),
    *(f"2.13.0/{name}" for name in ("cache_miss_config_logs", "cache_bypass", "dynamic_shapes")),
    "2.5.1/recompiles",
]
NEUTRAL = [
    (
        "compile_begin",
        {"id": "1", "name": "f", "file": "a/b.toy", "line": 3, "reason": "x: 1 to 2"},
    ),
    ("span_begin", {"span": 1, "name": "parse", "detail": "b.toy", "depth": 0}),
    ("cache_lookup", {"compile": "1", "cache": "c", "state": "miss", "components": {"k": "v"}}),
    ("diagnostic", {"compile": "1", "type": "Syntax", "message": "no such name", "file": "b.toy"}),
    ("span_end", {"span": 1, "duration_us": 5, "self_us": 5}),
    ("compile_end", {"id": "1", "status": "failed"}),
    ("mark", {"name": "warm"}),
]


@pytest.fixture(scope="module")
def processes(module_collector, tmp_path_factory):
    """The hello and the records of each real process, and of a compiler with no producer."""
    collector = module_collector
    collector.cli("import", *(BUNDLED / name for name in SCENARIOS))
    folder = tmp_path_factory.mktemp("native")
    (folder / "a.cc").write_text("#include <new>\ntemplate <int N> int f() {}\nint a = f<1>();\n")
    command = ("clang++", "-ftime-trace", "-c", "a.cc")
    run(BIN / "compilog-cc", *command, cwd=folder, env=collector.env())
    collector.sync()
    found = [({}, [{"source": "toy", "kind": kind, "data": data} for kind, data in NEUTRAL])]
    for row in collector.sql("SELECT id, context FROM processes ORDER BY id"):
        sql = f"SELECT {COLUMNS} FROM events WHERE process_id = :id ORDER BY id"
        records = [{**r, "data": json.loads(r["data"])} for r in collector.sql(sql, id=row["id"])]
        found.append(({"context": json.loads(row["context"] or "{}")}, records))
    assert {records[0]["source"] for _, records in found} == {"toy", "torch", "native"}
    return found


class Meter:
    """A stream of its own run, and the work that what it sends takes."""

    names = itertools.count()

    def __init__(self, collector, hello):
        self.collector = collector
        self.client = collector.connect()
        self.client.send({"hello": 1, "run": f"work {next(self.names)}", **hello})

    def total(self):
        self.client.sync()
        # What was set aside for its work has no count, and stands for more than any bound here.
        return self.collector.value(
            "SELECT value + 1e9 * (SELECT count(*) FROM raw_derive_failures "
            "WHERE message REGEXP ' work | time ') FROM raw_meta WHERE name = 'derive_work'"
        )

    def work(self, *records):
        before = self.total()
        self.client.send(*records)
        return self.total() - before

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.client.close()


def parsed(payload):
    try:
        return json.loads(payload) if payload and payload[0] in "[{" else None
    except ValueError:
        return None


def shape_of(record):
    """Records of one shape go through the same steps and patterns."""
    data = record["data"] or {}
    artifact = data.get("artifact")
    name = artifact.get("name") if isinstance(artifact, dict) else artifact
    words = re.findall(r"[A-Za-z]+", record.get("payload") or "")[:2]
    return record["source"], record["kind"], name, *(words if record["kind"] == "log" else ())


def text_mutated(text, luck):
    """With a long run, of some filler or of the text's own words, at the edge of a word."""
    edges = [0, len(text), *(found.start() for found in re.finditer(r"\b|$", text[:3000], re.M))]
    at = luck.choice(edges)
    filler = luck.choice([luck.choice(FILLERS), text[at : at + luck.choice([1, 3, 12, 80])] or "a"])
    change = filler * (RUN_BYTES // len(filler)) + luck.choice(["", "b"])
    return text[:at] + change + text[at:], f"{filler!r} after {text[max(at - 40, 0) : at]!r}"


def value_mutated(value, luck):
    """With one part of it longer, repeated or deeply nested. Also says what was done."""
    if isinstance(value, dict | list) and value and luck.random() < 0.9:
        key = luck.choice(list(value) if isinstance(value, dict) else range(len(value)))
        copy = value.copy()
        copy[key], what = value_mutated(value[key], luck)
        return copy, f"{key}: {what}"
    if isinstance(value, str):
        return text_mutated(value, luck)
    if isinstance(value, list) and value:
        return value * (RUN_BYTES // len(json.dumps(value)) + 2), "repeated"
    if isinstance(value, dict):
        return {**value, **{f"k{i}": "v" for i in range(RUN_BYTES // 12)}}, "many members"
    for _ in range(400):
        value = [value]
    return value, "nested"


def mutated(record, luck):
    payload = record.get("payload")
    if not payload or luck.random() < 0.2:
        data = record["data"] or {"a": 1}
        key = record["kind"] if data.get(record["kind"]) else luck.choice(list(data))
        value, what = value_mutated(data[key], luck)
        return {**record, "data": {**data, key: value}}, f"data {key}: {what}"
    if (value := parsed(payload)) is None:
        payload, what = text_mutated(payload, luck)
        return {**record, "payload": payload}, what
    value, what = value_mutated(value, luck)
    return {**record, "payload": json.dumps(value)}, what


def test_a_longer_record_costs_in_proportion(module_collector, processes):
    seen, costly = set(), []
    for hello, records in processes:
        with Meter(module_collector, hello) as meter:
            for record in records:
                meter.client.send(record)
                if (shape := shape_of(record)) in seen:
                    continue
                seen.add(shape)
                luck = random.Random(f"{SEED} {shape}")
                for mutant, what in (mutated(record, luck) for _ in range(MUTANTS)):
                    size = max(len(json.dumps(mutant)), RUN_BYTES)
                    if (work := meter.work(mutant)) > size * WORK_PER_BYTE:
                        costly.append(f"{shape}: {work / size:.0f} a byte with {what}")
    assert len(seen) > 80
    assert not costly, "\n".join(costly)


def edge_of(record):
    """B for a record that begins something, E for one that ends it."""
    if record["kind"] == "chromium_event":
        return (parsed(record["payload"]) or {}).get("ph")
    if record["kind"].endswith(("_begin", "_start")):
        return "B"
    return "E" if record["kind"].endswith(("_end", "_metrics")) else None


def repeated(records, times):
    return records * times


def without_ends(records, times):
    return [record for record in records if edge_of(record) != "E"] * times


def without_begins(records, times):
    return [record for record in records if edge_of(record) != "B"] * times


def nested(records, times):
    """All the begins, and then the ends in the order that suits a stack least."""
    return sorted(records * times, key=lambda record: "BXE".find(edge_of(record) or "X"))


def stray_ends(records, times):
    """Many stay open, and then come ends of things that never began."""
    ends = [record for record in records if edge_of(record) == "E"]
    text = re.sub(r'((?:name|id)\\?": \\?")', r"\1other ", json.dumps(ends))
    return without_ends(records, times) + json.loads(text) * times


def sample_of(records):
    """A few short ones, of many shapes, with the first begins and the last ends."""
    small = [record for record in records if len(json.dumps(record)) < 1500]
    edges = [record for record in small if edge_of(record)]
    picked = [*edges[:4], *{shape_of(r): r for r in small if not edge_of(r)}.values()]
    return [record for record in small if record in [*picked[:24], *edges[-4:]]][:40]


@pytest.mark.parametrize("pattern", [repeated, without_ends, without_begins, nested, stray_ends])
def test_eight_times_the_records_cost_eight_times_the_work(module_collector, processes, pattern):
    costly, seen = [], set()
    for hello, records in processes:
        if (form := (records[0]["source"], hello.get("context", {}).get("format"))) in seen:
            continue
        seen.add(form)
        sample = sample_of(records)
        works = []
        for times in (20, 160):
            with Meter(module_collector, hello) as meter:
                works.append(meter.work(*pattern(sample, times)))
        # A slow machine cuts more slices, and each has work at its end. A square would be 64.
        if works[1] > 20 * works[0]:
            costly.append(f"{form}: {works[1] / works[0]:.1f} times")
    assert len(seen) >= 4
    assert not costly, "\n".join(costly)


def test_a_record_costs_the_same_in_a_full_store(collector, processes):
    def works():
        for hello, records in processes:
            with Meter(collector, hello) as meter:
                yield sum(meter.work(record) for record in sample_of(records)[:8])

    def settled_works():
        """A first round stores what later ones share, and any may meet the writer's upkeep."""
        return list(map(min, *(list(works()) for _ in range(3))))

    before = settled_works()
    with Meter(collector, {}) as meter:
        meter.work(*(record for _, records in processes for record in sample_of(records) * 200))
    assert collector.value("SELECT count(*) FROM compiles") > 2000
    # Each statement's steps are counted in hundreds. A scan would add several for each compile.
    assert settled_works() == pytest.approx(before, rel=0.2, abs=2000)


def test_a_start_of_vllm_costs_the_same_after_many_in_its_run(collector):
    load(collector, "sample", "--tz=UTC", "--year=2026", PATHS / "vllm_cold")
    sql = f"""SELECT {COLUMNS} FROM events
        WHERE kind GLOB '*_metrics' OR kind = 'dynamo_start' OR kind = 'log' OR data GLOB '*"vllm_*'
            OR kind = 'chromium_event' AND instr(payload, '"fullgraph_capture"')
        ORDER BY id"""
    sample = [{**record, "data": json.loads(record["data"])} for record in collector.sql(sql)]
    works = []
    for number in range(60):
        later = [{**record, "time_us": record["time_us"] + number * 10**9} for record in sample]
        with Meter(collector, {"run": "all"}) as meter:
            works.append(meter.work(*later))
    assert collector.value("SELECT count(*) FROM vllm_starts WHERE run_id > 1") >= 60
    # Where the slices happen to end adds to the work, so the least of a few is compared.
    assert min(works[-10:]) < 1.3 * min(works[1:11])
