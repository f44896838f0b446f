"""What a query cannot do to the collector."""

import base64
import json
import os
import random
import re
import signal
import uuid
import zlib
from pathlib import Path

import pytest
from rig import wait_until
from torch_scenarios import BUNDLED, answer, load

ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "


def error_of(client):
    with client:
        while "error" not in (line := client.receive()):
            assert "done" not in line
        return line


@pytest.mark.parametrize(
    "sql",
    [
        "DELETE FROM raw_events",
        "UPDATE sqlite_master SET sql = ''",
        "CREATE TEMP TABLE t (a)",
        "DROP VIEW events",
        "WITH t AS (SELECT 1) INSERT INTO raw_meta SELECT 'a', 1 FROM t",
        "ATTACH '{path}' AS other",
        "VACUUM INTO '{path}'",
        "PRAGMA user_version = 9",
        "PRAGMA query_only = OFF",
        "PRAGMA wal_checkpoint",
        "BEGIN",
        "SELECT load_extension('{path}')",
        "SELECT fts3_tokenizer('simple')",
        "SELECT writefile('{path}', 'x')",
        "SELECT 1; SELECT 2",
        "",
    ],
)
def test_only_one_read_only_statement_runs(module_collector, sql):
    path = module_collector.dir / "made"
    assert error_of(module_collector.ask(sql.format(path=path)))["error"]
    assert not path.exists()


@pytest.mark.parametrize(
    ("sql", "value"),
    [
        ("SELECT sum(value) FROM json_each('[1,2]'); -- done", 3),
        ("SELECT count(*) FROM pragma_table_info('losses')", 6),
        ("PRAGMA integrity_check", "ok"),
        ("SELECT 0.1 + 0.2", 0.1 + 0.2),
        ("SELECT -9e999", "-Infinity"),
        ("SELECT x'00ff'", {"blob": "00ff"}),
        ("SELECT 'a' || replace(hex(zeroblob(99999)), '00', '模\"')", "a" + 99999 * '模"'),
    ],
    ids=range(7),
)
def test_ordinary_reads_work_and_values_arrive_exactly(module_collector, sql, value):
    assert module_collector.value(sql) == value


def test_a_fault_is_placed_and_the_session_goes_on(module_collector):
    with module_collector.ask("SELECT kind FORM events") as client:
        assert client.receive()["offset"] == len("SELECT kind FORM ")
        client.send({"sql": "SELECT :missing"}, {"sql": "SELECT :a", "params": {"a": "');--"}})
        assert ":missing" in client.receive()["error"]
        assert [client.receive(), client.receive()][1] == ["');--"]


def test_a_repeated_statement_sees_new_rows_and_only_its_new_parameters(collector):
    sql = "SELECT count(*), :a FROM events"
    with collector.ask(sql, params={"a": "first"}) as client:
        assert [client.receive() for _ in range(3)][1] == [0, "first"]
        collector.send({"kind": "k"})
        client.send({"sql": sql}, {"sql": sql, "params": {"a": 2}})
        assert ":a" in client.receive()["error"]
        assert [client.receive() for _ in range(3)][1] == [1, 2]


@pytest.mark.parametrize(
    "sql",
    [
        ENDLESS + "SELECT count(*) FROM n",
        "SELECT hex(zeroblob(4000000)) LIKE '%' || hex(zeroblob(20000)) || 'x'",
    ],
)
def test_the_deadline_stops_even_one_long_function_call(module_collector, sql):
    assert "deadline" in error_of(module_collector.ask(sql, timeout_ms=100))["error"]


def test_a_reader_that_stalls_is_cut_off_at_the_deadline(collector):
    fills_the_socket = ENDLESS + "SELECT hex(zeroblob(50000)) AS i FROM n"
    # On a slow machine a short deadline passes before the first row, and nobody has stalled.
    for timeout_ms in (200 << doublings for doublings in range(9)):
        with collector.ask(fills_the_socket, timeout_ms=timeout_ms) as client:
            stalled = client.receive() == {"columns": ["i"]} and isinstance(client.receive(), list)
            wait_until(lambda: collector.status()["queries"] == 0, "the worker to end")
        if stalled:
            break
    assert stalled


def test_closing_the_socket_cancels(collector):
    with collector.ask(ENDLESS + "SELECT i FROM n WHERE i = 1", timeout_ms=3_000_000) as client:
        assert [client.receive(), client.receive()][1] == [1]
    wait_until(lambda: collector.status()["queries"] == 0, "the worker to end")


def test_memory_is_capped(new_collector):
    collector = new_collector().start("--set", "query.max_memory=64MiB")
    sql = (
        "WITH RECURSIVE t(s) AS (SELECT 'a' UNION ALL SELECT s || s FROM t) SELECT count(*) FROM t"
    )
    assert "query.max_memory" in error_of(collector.ask(sql))["error"]
    assert collector.value("SELECT 1") == 1


def test_sessions_beyond_the_cap_wait_for_a_worker_and_are_then_refused(new_collector):
    collector = new_collector().start("--set", "query.max_workers=1")
    with collector.ask(ENDLESS + "SELECT i FROM n", timeout_ms=3_000_000) as busy:
        assert "columns" in busy.receive()
        assert "query.max_workers" in error_of(collector.ask("SELECT 1"))["error"]
        waiting = collector.ask("SELECT 1")
    with waiting:
        assert "columns" in waiting.receive()


def test_a_parked_query_cannot_grow_the_wal_without_bound(new_collector):
    collector = new_collector().start("--set", "query.max_wal_size=2MiB")
    collector.send({"kind": "first"})
    rng = random.Random(1)
    sql = ENDLESS + "SELECT (SELECT count(*) FROM events) FROM n WHERE i = 1"
    with collector.ask(sql, timeout_ms=3_000_000) as parked:
        assert [parked.receive(), parked.receive()][1] == [1]
        collector.send(*({"kind": "k", "payload": rng.randbytes(100_000).hex()} for _ in range(40)))
        assert "query.max_wal_size" in parked.receive()["error"]
    wait_until(lambda: collector.status()["wal_bytes"] < 2 << 20, "the WAL to shrink")
    assert collector.value("SELECT count(*) FROM events") == 41


def resting_workers(collector):
    wait_until(lambda: collector.status()["queries"] == 0, "the sessions to end")
    pid = collector.pid()
    return Path(f"/proc/{pid}/task/{pid}/children").read_text().split()


def test_a_worker_serves_the_next_session_too_and_then_ends(collector):
    for count in range(1, 20):
        collector.send({"kind": "k"})
        assert collector.value("SELECT count(*) FROM events") == count
        workers = resting_workers(collector)
        collector.sql("SELECT * FROM findings")
        if workers and resting_workers(collector) == workers:
            break
    else:
        pytest.fail("each session had a new worker")
    wait_until(lambda: not resting_workers(collector), "the worker to end")


def test_a_reloaded_limit_holds_although_a_worker_was_at_rest(new_collector, tmp_path):
    config = tmp_path / "compilogd.conf"
    config.write_text("[query]\ntimeout = 1h\n")
    collector = new_collector().start("--config", config)
    collector.value("SELECT 1")
    resting_workers(collector)
    config.write_text("[query]\ntimeout = 1s\n")
    collector.signal(signal.SIGHUP)
    wait_until(lambda: "reloaded" in collector.log(), "the reload")
    assert "deadline of 1 s" in error_of(collector.ask(ENDLESS + "SELECT count(*) FROM n"))["error"]


def test_a_session_cannot_read_the_statements_of_an_earlier_one(collector):
    collector.value("SELECT 'private'")
    resting_workers(collector)
    assert "no such table" in error_of(collector.ask("SELECT * FROM sqlite_stmt"))["error"]


def test_a_worker_that_died_at_rest_costs_no_answer(collector):
    collector.value("SELECT 1")
    for pid in resting_workers(collector):
        os.kill(int(pid), signal.SIGKILL)
    assert collector.cli("sql", "SELECT 2 AS n").stdout.split() == ["n", "2"]


def test_kept_plans_outlast_a_rebuild_and_hold_no_scope(collector):
    [trace] = (BUNDLED / "2.13.0/recompiles").glob("*.log.zst")
    load(collector, "job", trace)
    wanted = answer(collector, "report")["findings"]
    assert wanted and not answer(collector, "report", "--until-us", "1")["findings"]
    collector.cli("rebuild")
    assert answer(collector, "report")["findings"] == wanted


def test_more_statements_than_a_worker_keeps(collector):
    with collector.ask("SELECT 0") as client:
        for n in range(1200):
            assert [client.receive() for _ in range(3)][1] == [n]
            client.send({"sql": f"SELECT {n + 1} -- {'x' * (n // 600 * 9000)}"})


def saved_answers(collector, path):
    collector.cli("export", "--format", "html", "-o", path)
    [packed] = re.findall(r'<script id="saved" type="text/plain">([^<]*)', path.read_text())
    return sorted(map(json.dumps, json.loads(zlib.decompress(base64.b64decode(packed)))["answers"]))


def test_a_large_report_is_the_same_with_one_worker_as_with_several(new_collector, tmp_path):
    """With several, its slowest queries run beside the others."""
    collector = new_collector().start()
    [trace] = (BUNDLED / "2.13.0/recompiles").glob("*.log.zst")
    load(collector, "job", trace)
    wanted = answer(collector, "report")
    hello = {"hello": 1, "stream": uuid.uuid4().hex, "run": collector.value("SELECT key FROM runs")}
    collector.send(hello, *[{"kind": "filler"}] * 20_000, {"bye": 1})

    reports = [answer(collector, "report")]
    saved = saved_answers(collector, tmp_path / "several.html")
    collector.stop()
    reports.append(answer(collector.start("--set", "query.max_workers=1"), "report"))

    assert len(saved) > 100 and saved_answers(collector, tmp_path / "one.html") == saved
    assert wanted["findings"] and wanted["phases"]
    for report in reports:
        assert report["run"]["event_count"] > 20_000
        assert (report["findings"], report["phases"]) == (wanted["findings"], wanted["phases"])
