"""compilog export, as trace files, a timeline and a database."""

import contextlib
import json
import sqlite3

import pytest
from rig import ROOT, corpus
from saved_logs import load, record, scenario, unpacked

NAMES = ["ddp_2rank_diverged", "killed", "surrogate_filename", "unicode_nan", "aot_assert"]


@pytest.fixture(scope="module")
def loaded(module_collector):
    for name in NAMES:
        module_collector.cli("import", scenario(name))
    return module_collector


def export(collector, name, form, path, **options):
    return collector.cli("export", name, "--format", form, "-o", path, **options)


def files(directory):
    return {path.name: path.read_bytes() for path in directory.glob("dedicated*.log")}


@pytest.mark.parametrize("name", NAMES)
def test_an_imported_trace_comes_out_byte_for_byte(loaded, tmp_path, name):
    export(loaded, name, "torch-trace", tmp_path / "out", env=loaded.env(TZ="PST8"))
    originals = scenario(name).glob("dedicated*")
    assert files(tmp_path / "out") == {path.stem: unpacked(name, path.name) for path in originals}


def test_so_does_each_trace_of_the_corpus(collector, tmp_path):
    for index, directory in enumerate(sorted(corpus("torch").glob("2*/*"))):
        collector.cli("import", "--name", f"r{index}", *directory.glob("dedicated*"))
        export(collector, f"r{index}", "torch-trace", tmp_path / str(index))
        assert files(tmp_path / str(index)) == files(directory)


def test_a_live_record_gets_a_head_an_md5_and_a_harmless_file_name(collector, tmp_path):
    context = {"format": "torch_trace", "file": "../escaped.log"}
    event = {"source": "torch", "time_us": 1737021600000000, "origin": "torch/a.py:1"}
    collector.send(
        {"hello": 1, "run": "live", "pid": 7, "rank": 2, "context": context},
        {**event, "kind": "artifact", "data": {"artifact": {}}, "payload": "a\n\nb\n"},
        {**event, "kind": "log", "data": {"level": "V"}, "payload": "not of the trace"},
    )
    export(collector, "live", "torch-trace", tmp_path / "out", env=collector.env(TZ="UTC"))
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
    name = "dedicated_log_torch_trace_rank_2_process1.log"
    assert files(tmp_path / "out") == {name: record(b"a\n\nb\n")}


def test_nothing_of_value_is_overwritten(loaded, tmp_path):
    export(loaded, "killed", "torch-trace", tmp_path)
    assert "exists already" in export(loaded, "killed", "torch-trace", tmp_path, status=1).stderr
    assert list(files(tmp_path).values()) == [unpacked("killed")]
    assert "own database" in export(loaded, "killed", "sqlite", loaded.database, status=1).stderr


@pytest.mark.parametrize("form", ["chrome", "bundle"])
def test_a_full_disk_is_an_error(loaded, form):
    assert "No space left" in export(loaded, "killed", form, "/dev/full", status=1).stderr


def timeline(collector, name):
    events = json.loads(export(collector, name, "chrome", "-").stdout)["traceEvents"]
    tracks = {e["pid"]: e["args"]["name"] for e in events if e["name"] == "process_name"}
    return [{**event, "track": tracks[event["pid"]]} for event in events if event["ph"] == "X"]


def test_the_timeline_has_each_ranks_spans_on_its_own_track(loaded):
    slices = timeline(loaded, "ddp_2rank_diverged")
    assert {event["track"] for event in slices} == {"rank 0", "rank 1"}
    for rank in (0, 1):
        spans = [e for e in slices if e["track"] == f"rank {rank}" and e["cat"] == "span"]
        assert len(spans) == unpacked("ddp_2rank_diverged", f"*rank_{rank}*").count(b'"ph": "B"')


def test_the_timeline_marks_the_spans_that_a_kill_left_open(loaded):
    assert sum(e["args"].get("unfinished", False) for e in timeline(loaded, "killed")) == 10


def test_overlapping_build_steps_get_rows_of_their_own(collector):
    steps = [(0, 50, "a.o"), (10, 60, "b.o"), (55, 70, "c.o"), (70, 90, "app")]
    lines = [f"{a}\t{b}\t{1700000000000 + b}000000\t{name}\t{b:x}\n" for a, b, name in steps]
    load(collector, "build", ("# ninja log v5\n" + "".join(lines)).encode())
    slices = sorted(timeline(collector, "build"), key=lambda event: event["ts"])
    assert [(e["track"], e["dur"]) for e in slices] == [
        ("build", (b - a) * 1000) for a, b, _ in steps
    ]
    a, b, c, app = (event["tid"] for event in slices)
    assert a == c == app != b


def test_the_database_holds_every_view_of_one_run_whole(loaded, tmp_path):
    export(loaded, "aot_assert", "sqlite", tmp_path / "run.db")
    run_id = loaded.value("SELECT id FROM runs WHERE name = 'aot_assert'")

    def plain(value):
        return bytes.fromhex(value["blob"]) if isinstance(value, dict) else value

    with contextlib.closing(sqlite3.connect(tmp_path / "run.db")) as copy:
        for view in (path.stem for path in ROOT.glob("sql/**/views/*.sql")):
            column = "id" if view == "runs" else "run_id"
            rows = loaded.rows(f"SELECT * FROM {view} WHERE {column} = :run", run=run_id)
            expected = sorted((tuple(map(plain, row)) for row in rows), key=repr)
            assert sorted(copy.execute(f"SELECT * FROM {view}"), key=repr) == expected, view
        assert copy.execute("SELECT max(length(payload)) FROM events").fetchone()[0] > 4096


def test_a_run_of_many_pages_is_whole(collector, tmp_path):
    trace = b"".join(record(b"%d" % n) for n in range(10000))
    load(collector, "long", trace, "--tz", "UTC")
    export(collector, "long", "torch-trace", tmp_path)
    assert list(files(tmp_path).values()) == [trace]
