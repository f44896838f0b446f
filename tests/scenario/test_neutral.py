"""A compiler that compilog knows nothing about gets every answer: the example, and raw records."""

import json
import re
import sqlite3

import pytest
from toy import begin, build_toy, compiled, end, record, send

FOREIGN = re.compile("torch|guard|dynamo|inductor", re.IGNORECASE)
VIEWS = ("compiles", "recompiles", "errors", "spans", "cache_lookups", "cache_components")


def answer(collector, *arguments, status=0):
    return json.loads(collector.cli(*arguments, "--format", "json", status=status).stdout)


def lookup(state, key=None, at=None, **more):
    return record(
        "cache_lookup", at, **{"compile": "c", "cache": "k", **more}, state=state, key=key
    )


@pytest.fixture(scope="module")
def builds(module_collector, tmp_path_factory):
    """Four builds by the real example."""
    work = tmp_path_factory.mktemp("toy")
    toy = build_toy(work)
    (work / "a.toy").write_text("one\ntwo\n")
    (work / 'é "b".toy').write_text("warning: untidy\n")
    (work / "bad.toy").write_text("fine\nerror: no <b>semicolon</b>\n")
    for name, status, *words in (
        ("cold", 0, "a.toy", 'é "b".toy'),
        ("warm", 0, "a.toy", 'é "b".toy'),
        ("fast", 0, "-O2", "a.toy", "a.toy", 'é "b".toy'),
        ("broken", 1, "a.toy", "bad.toy"),
    ):
        argv = ("run", "--name", name, "--", toy, "-c", "cache", *words)
        module_collector.cli(*argv, cwd=work, status=status)
    return module_collector


def test_the_report_has_its_failures_recompiles_phases_and_caches(builds):
    report = answer(builds, "report", "broken")
    assert report["complete"] and report["summary"]["compiles"] == 2
    failure = report["findings"][0]
    assert (failure["kind"], failure["file"], failure["line"]) == ("failure", "bad.toy", 2)
    assert "no <b>semicolon</b>" in failure["detail"]
    assert "parse" in [phase["name"] for phase in report["phases"]]
    assert [(c["cache"], c["hits"], c["misses"]) for c in report["caches"]] == [("toy_cache", 1, 1)]
    [again] = [f for f in answer(builds, "report", "fast")["findings"] if f["kind"] == "recompile"]
    assert again["count"] == 1 and "named twice" in again["detail"]


def test_why_miss_names_the_component_with_both_values(builds):
    [cause] = answer(builds, "why-miss", "fast")["causes"]
    assert [(c["label"], c["old"], c["new"]) for c in cause["changes"]] == [("level", "0", "2")]
    assert [each["name"] for each in cause["lookups"]] == ["a.toy", 'é "b".toy']
    assert "level: 0 -> 2" in builds.cli("why-miss", "fast", "--against", "cold").stdout
    assert [c["cause"] for c in answer(builds, "why-miss", "cold")["causes"]] == ["first_compile"]
    assert "Every lookup hit." in builds.cli("why-miss", "warm").stdout


def test_check_diff_show_and_tail(builds):
    builds.cli("check", "warm", "--baseline", "cold", "--min-cache-hit-rate", "1")
    for name, limit in (("broken", "failures"), ("fast", "recompiles")):
        checks = answer(builds, "check", name, "--baseline", "cold", status=1)["checks"]
        assert [c["check"] for c in checks if not c["passed"]] == [limit]
    assert re.search(r"came +bad.toy", builds.cli("diff", "cold", "broken").stdout)
    row = builds.value("SELECT id FROM compiles WHERE status = 'failed'")
    story = builds.cli("show", row).stdout
    assert all(text in story for text in ("bad.toy:2", "semicolon", "toy_cache", "parse"))
    lines = builds.cli("tail", "broken", "--compiles", "--no-follow", "--format", "jsonl").stdout
    assert [json.loads(line)["status"] for line in lines.splitlines()] == ["ok", "failed"]


def test_no_answer_speaks_of_another_compiler(builds):
    questions = [("show", row) for (row,) in builds.rows("SELECT id FROM compiles")[-5:]]
    questions += [
        (c, r) for c in ("report", "why-miss") for r in ("cold", "warm", "fast", "broken")
    ]
    questions += [("diff", "cold", "fast"), ("check", "fast", "--baseline", "warm")]
    for question in questions:
        text = builds.cli(*question, "--all", status=None).stdout
        assert text and not FOREIGN.search(text), text


def test_the_exports_hold_it(builds, new_collector, tmp_path):
    for kind in ("chrome", "sqlite", "bundle"):
        builds.cli("export", "broken", "--format", kind, "-o", tmp_path / kind)
    events = json.loads((tmp_path / "chrome").read_text())["traceEvents"]
    assert {"a.toy [1]", "bad.toy [2]", "parse", "toy_cache miss"} <= {e["name"] for e in events}
    copy = sqlite3.connect(tmp_path / "sqlite")
    assert copy.execute("SELECT file, line FROM errors").fetchall() == [("bad.toy", 2)]
    copy.close()
    other = new_collector()
    other.cli("import", tmp_path / "bundle")
    here, there = answer(builds, "report", "broken"), answer(other, "report")
    assert there["complete"] and there["summary"] == here["summary"]


def span(number, at, thread, name):
    return [
        record("span_begin", at, thread=thread, span=number, name=name),
        record("span_end", at + 1, thread=thread, span=number, duration_us=10**6, self_us=10**6),
    ]


TANGLE = [
    begin("a", "outer", 1, thread=1),
    begin("b", "beside", 2, thread=2),
    *span(1, 3, 1, "in outer"),
    begin("n", "inner", 4, thread=1, parent="a"),
    *span(2, 5, 1, "in inner"),
    *span(3, 5, 3, "in none"),
    end("n", 7, thread=1),
    *span(4, 7, 1, "in outer again"),
    *span(5, 7, 2, "in beside"),
    end("a", 9, "failed", thread=2),
    *span(6, 10, 1, "after"),
    record("diagnostic", 11, compile="a", message="late", type="E1"),
    end("b", 12, "failed"),
    begin("b", "reused", 13, reason=""),
    lookup("miss", "x", compile="b", components={"a] b: c": "1", "n": 2, "long": "v" * 5000}),
    record("diagnostic", 14, compile="b", severity="warning", message="w"),
    end("b", 15),
]


def test_records_pair_alike_wherever_slices_end(collector):
    with collector.connect() as client:
        for frame in TANGLE:
            client.send(frame)
            client.sync()
    assert collector.rows("SELECT name, status, duration_us / 1e6, fail_type FROM compiles") == [
        ("outer", "failed", 8, "E1"),
        ("beside", "failed", 10, None),
        ("inner", "ok", 3, None),
        ("reused", "ok", 2, None),
    ]
    owners = """SELECT {}, c.name AS owner
        FROM {} AS x LEFT JOIN compiles AS c ON c.id = x.compile_row_id ORDER BY x.id"""
    assert dict(collector.rows(owners.format("x.name", "spans"))) == {
        "in outer": "outer",
        "in inner": "inner",
        "in none": None,
        "in outer again": "outer",
        "in beside": "beside",
        "after": None,
    }
    errors = [("error", "outer"), ("error", "beside"), ("warning", "reused")]
    assert collector.rows(owners.format("x.severity", "errors")) == errors
    assert collector.rows("SELECT name FROM recompiles") == [("reused",)]
    components = {"a] b: c": "1", "n": "2", "long": "v" * 5000}
    assert dict(collector.rows("SELECT label, value FROM cache_components")) == components
    report = answer(collector, "report")
    assert report["complete"] and report["summary"]["compiles"] == 3

    before = [collector.sql(f"SELECT * FROM {view} ORDER BY 1") for view in VIEWS]
    collector.request("rebuild")
    collector.sync()
    assert [collector.sql(f"SELECT * FROM {view} ORDER BY 1") for view in VIEWS] == before


MALFORMED = [
    ([record("compile_begin", name="f")], "id is missing"),
    ([{"kind": "compile_begin", "data": [1]}], "id is missing"),
    ([{"kind": "diagnostic"}], "message is missing"),
    ([begin(7, "f")], "id must be text"),
    ([begin("x" * 1025, "f")], "id must be text of 1 to 1,024"),
    ([begin("x", "f", line="3")], "line must be an integer"),
    ([begin("x", "f")], "ended with no compile_end"),
    ([begin("x", "f"), begin("x", "g"), end("x")], "still open"),
    ([begin("x", "f", parent="y"), end("x")], "parent is not open"),
    ([begin("x", "f", 5), end("x", 4)], "does not follow"),
    ([end("x")], "no compile of its id is open"),
    ([end("c")], "no compile of its id is open"),
    ([end("x", status="OK")], "status must be ok or failed"),
    ([lookup("stale")], "state must be hit, miss or bypass"),
    ([lookup("miss", components=["a"])], "components must be an object"),
    ([lookup("hit", compile="x")], "no compile of that id"),
    ([*compiled("g", 3), lookup("hit")], "no compile of that id"),
    ([record("diagnostic", message="m", severity="note")], "severity must be error or warning"),
    ([record("mark", name="")], "name must be text"),
    ([record("span_end", span=1, duration_us=1)], "no span of its number"),
]


def test_a_malformed_record_is_kept_and_counted_and_costs_no_other(collector):
    for number, (frames, reason) in enumerate(MALFORMED, 1):
        send(collector, f"m{number}", *compiled("good", 1), *frames)
        [(found,)] = collector.rows("SELECT reason FROM malformed WHERE run_id = :n", n=number)
        assert reason in found
        kept = collector.value("SELECT count(*) FROM events WHERE run_id = :n", n=number)
        assert kept == 2 + len(frames)
    assert collector.value("SELECT sum(duration_us) FROM compiles WHERE name = 'good'") == 20e6
    assert not collector.rows("SELECT * FROM raw_derive_failures")
    for name in ("m1", "m7", "m11"):
        check = answer(collector, "check", name, "--max-failures", "0", status=1)
        assert (check["outcome"], check["complete"]) == ("cannot_tell", False)
        assert "1 record of this run is malformed or unpaired" in check["missing"][0]


def test_a_builds_diagnostic_is_left_to_its_own_producer(collector):
    collector.send(record("diagnostic", source="native", message="m"))
    assert not collector.rows("SELECT 1 FROM errors UNION ALL SELECT 1 FROM malformed")


def test_why_miss_on_keys_of_every_shape(collector):
    def causes(name, *frames):
        send(collector, name, *frames)
        assert not FOREIGN.search(collector.cli("why-miss", name).stdout)
        found = answer(collector, "why-miss", name)["causes"]
        return [(c["cause"], c["reason"], *(x["summary"] for x in c["changes"])) for c in found]

    def unit(name, at, state, key, file=None, **more):
        return compiled(name, at, 1, lookup(state, key, at + 0.5, **more), file=file)

    first = [("first_compile", None)]
    assert causes("1", *unit("f", 10, "miss", None, components={"x: y": "T(a=1)"})) == first
    assert causes("2", *unit("f", 20, "miss", None, components={"x: y": "T(a=2)", "gm": ""})) == [
        ("changed", None, "T(a=1) -> T(a=2)", "(absent) -> ''")
    ]
    assert causes("3", *unit("g", 30, "miss", "k")) == first
    assert causes("4", *unit("g", 40, "miss", "k")) == [("same_key", None)]
    assert causes("5", *unit("g", 50, "miss", "other")) == [("unknown", None)]
    assert causes("6", *unit("g", 60, "miss", "k", reason="evicted")) == [("same_key", "evicted")]
    assert causes("7", *unit("g", 70, "bypass", None, reason="off")) == [("bypass", "off")]
    # Namesakes in two files are not each other's past.
    twins = [
        unit("u", 80 + n, "miss", d, f"{d}/u", components={"d": d}) for n, d in enumerate("ab")
    ]
    assert causes("8", *twins[0], *twins[1]) == first
    # A cache in front of the compiler names no compile.
    front = {"compile": None, "cache": "front"}
    causes("9", lookup("hit", "p", 90, components={"v": "1"}, **front))
    assert causes("10", lookup("miss", "q", 99, components={"v": "2"}, **front)) == [
        ("changed", None, "1 -> 2")
    ]
    assert causes("11", *compiled("h", 110)) == []
