"""compilog import: TORCH_LOGS text, and every way in which a log comes wrapped."""

import gzip
import json
import re

import pytest
from saved_logs import HEAD, events, load, scenario, text_log, unpacked

UTC = ("--tz", "UTC", "--year", "2026")
ISO = b"2026-12-25T05:21:16.1234567Z "
BOM = b"\xef\xbb\xbf"


def each_line(change):
    return lambda log: b"".join(change(line) + b"\n" for line in log.split(b"\n")[:-1])


def prefixed(prefix):
    return each_line(lambda line: prefix + line)


def kubernetes(line):
    *pieces, last = [line[at : at + 70] for at in range(0, len(line) or 1, 70)]
    between = ISO + b"stdout F step done\n"
    cut = (ISO + b"stderr P " + piece + b"\n" + between for piece in pieces)
    return b"".join(cut) + ISO + b"stderr F " + last


FORMS = {
    "crlf": each_line(lambda line: line + b"\r"),
    "cr": lambda log: log.replace(b"\n", b"\r"),
    "bom": lambda log: BOM + log,
    "no-last-newline": lambda log: log[:-1],
    "utf-16": lambda log: log.decode().replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be-gzip": lambda log: gzip.compress(log.decode().encode("utf-16-be"), 1),
    "utf-16-le-unmarked": lambda log: log.decode().encode("utf-16-le"),
    "utf-32-be": lambda log: (BOM + log).decode().encode("utf-32-be"),
    "utf-16-half-a-pair": lambda log: ("a\ud800b\n" * 9000 + log.decode()).encode(
        "utf-16", "surrogatepass"
    ),
    "two-gzip-members": lambda log: gzip.compress(log[:999], 1) + gzip.compress(log[999:], 1),
    "long-banner": lambda log: b"== welcome to node 7 ==\n" * 9000 + log,
    "output-between": each_line(lambda line: line + b"\nloss 0.31\nI0116 10:00:00.1 7 a.cc:1] x"),
    "empty-lines": each_line(lambda line: line + b"\n\n"),
    "web-page": lambda log: re.sub(rb"(?m)^(V\d{4}) ", b"\\1\xc2\xa0", log),
    "progress-bar": lambda log: re.sub(rb"(?m)^(?=V\d{4} )", b"\r 10%|#  | 1/10\r", log),
    "colour": each_line(lambda line: b"\x1b[1;32m" + line + b"\x1b[0m"),
    "torchrun": prefixed(b"[default3]:"),
    "slurm": prefixed(b" 3: "),
    "ray": prefixed(b"\x1b[36m(RayTrainWorker pid=12, ip=10.0.0.2)\x1b[0m "),
    "vllm": prefixed(b"\x1b[1;36m(Worker_TP1 pid=12)\x1b[0;0m "),
    "github": lambda log: BOM + prefixed(ISO)(log),
    "kubernetes": each_line(kubernetes),
    "compose": prefixed(b"trainer-1  | "),
    "stacked": each_line(lambda line: kubernetes(b"3: [default3]:(Worker pid=12) " + line)),
}
LOGS = {"trace": unpacked, "text": text_log}


@pytest.fixture(scope="module")
def clean(module_collector):
    for name, read in LOGS.items():
        load(module_collector, name, read("2.5.1/graph_breaks"), *UTC)
    return {name: events(module_collector, name) for name in LOGS}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("log", LOGS)
def test_a_wrapped_log_gives_the_records_of_the_clean_one(module_collector, clean, log, form):
    load(module_collector, log + form, FORMS[form](LOGS[log]("2.5.1/graph_breaks")), *UTC)
    assert events(module_collector, log + form) == clean[log]


def test_every_line_is_in_one_message_and_each_step_is_a_message(clean):
    log = text_log("2.5.1/graph_breaks")
    tags = re.compile(rb"(\[[\d/_]+\] )?(\[__\w+\] )?")
    rests = (line[HEAD.match(line).end() :] for line in log.split(b"\n")[:-1])
    lines = [rest[tags.match(rest).end() :].decode() for rest in rests]
    payloads = [row[7] for row in clean["text"]]
    assert "\n".join(payloads).split("\n") == lines
    assert sum(text.startswith("TRACE ") for text in payloads) == log.count(b"] TRACE ")


def test_the_form_of_2023(collector):
    log = (
        "[rank1]:[2024-01-16 10:00:00,123] [2/1_1] torch._dynamo.guards.__guards: [DEBUG] GUARDS:\n"
        "[rank1]:[2024-01-16 10:00:00,123] [2/1_1] torch._dynamo.guards.__guards: [DEBUG]   x\n"
        "[2024-01-16 10:00:01,000] other.library: [INFO] not PyTorch's\n"
    )
    assert "guess" not in load(collector, "t", log.encode(), "--tz", "-01:00")
    [(pid, rank, time_us, *_, data, payload)] = events(collector, "t")
    assert (pid, rank, time_us, payload) == (None, 1, 1705402800123000, "GUARDS:\n  x")
    assert json.loads(data) == {
        "level": "V",
        "artifact": "guards",
        "compile_id": "2/1",
        "attempt": 1,
        "logger": "torch._dynamo.guards.__guards",
        "rank": 1,
    }


@pytest.mark.parametrize(("log", "prefix"), [("text", b"[rank%d]:"), ("trace", b"%d: ")])
def test_ranks_with_one_pid_that_take_turns_are_kept_apart(module_collector, clean, log, prefix):
    both = each_line(lambda line: prefix % 0 + line + b"\n" + prefix % 1 + line)
    load(module_collector, "turns" + log, both(LOGS[log]("2.5.1/graph_breaks")), *UTC)
    stored = module_collector.rows(
        """SELECT payload FROM events WHERE run_id = (SELECT max(id) FROM runs)
           ORDER BY process_id, seq"""
    )
    assert stored == [row[7:] for row in clean[log]] * 2


def test_a_text_log_that_grows_loses_and_repeats_nothing(module_collector, clean):
    log = text_log("2.5.1/graph_breaks")
    for size in [*range(1000, 1400, 17), *range(1400, len(log), 19997), None]:
        load(module_collector, "grown", log[:size], *UTC)

    def text(rows):
        return "".join(row[7] for row in rows).replace("\n", "")

    assert text(events(module_collector, "grown")) == text(clean["text"])


def test_a_text_log_takes_its_zone_from_a_launcher_or_from_its_trace(collector, clean):
    far = {"env": collector.env(TZ="PST8")}
    log = text_log("2.5.1/graph_breaks")
    hour, minute = map(int, log[6:11].split(b":"))
    stamp = b"2019-12-25T%02d:%02d:30.5+02:00 " % (hour, minute)
    assert "guess" not in load(collector, "launched", prefixed(stamp)(log), **far)
    years = collector.value("SELECT unixepoch('2026-12-25') - unixepoch('2019-12-25')")
    assert events(collector, "launched")[0][2] == clean["text"][0][2] - (years + 7200) * 1000000

    assert "guess" not in collector.cli("import", scenario("2.5.1/graph_breaks"), **far).stderr
    logged = [row for row in events(collector, "graph_breaks") if row[3] == "log"]
    assert logged == clean["text"]
