"""report, diff, ranks, check, show and tail, on real traces whose causes are known."""

import json
import os
import pty
import re
import shlex
import subprocess

import pytest
from rig import BIN, FIXTURES, ROOT, corpus
from torch_scenarios import BUNDLED, Process, answer, load, oracles

SCENARIOS = [
    "train_cold",
    "train_warm",
    "cache_miss_config_logs",
    "cache_bypass",
    "compile_failure",
    "killed",
    "graph_breaks",
    "recompiles",
    "ddp_2rank_diverged",
]
BUNDLES = [FIXTURES / "classify" / f"{name}.bundle" for name in ("before", "after")]


@pytest.fixture(scope="module")
def store(module_collector):
    for name in SCENARIOS:
        load(module_collector, name, BUNDLED / "2.13.0" / name)
    return module_collector


def oracle(name):
    return oracles(BUNDLED / "2.13.0" / name)[0]


def breaking(process, line, reason="Data-dependent branching"):
    text = f"Graph break in user code at /src/model.py:{line}\nGraph Break Reason: {reason}\n"
    return process.artifact("dynamo_graph_break_reason", text)


@pytest.mark.parametrize("name", ["train_cold", "graph_breaks", "recompiles"])
def test_the_total_is_pytorchs_own(store, name):
    expected = sum(metrics["duration_us"] for metrics in oracle(name)["compilation_metrics"])
    assert answer(store, "report", name)["summary"]["compile_us"] == expected


def test_a_compile_inside_another_is_not_counted_twice(collector):
    process = Process("a").start("0/0").start("1/0").finish(start_time_us=10, duration_us=20)
    process.context["frame_id"] = 0
    process.finish(start_time_us=0, duration_us=100).send(collector)
    assert answer(collector, "report")["summary"]["compile_us"] == 100


def test_each_finding_has_its_line_and_a_command_that_works(store):
    findings = answer(store, "report", "graph_breaks")["findings"]
    assert findings[0]["title"] == "looping fell back to eager"
    assert sorted(f["line"] for f in findings[1:]) == sorted(
        oracle("graph_breaks")["facts"]["break_lines"].values()
    )
    costs = [finding["cost_us"] or 0 for finding in findings[1:]]
    assert costs == sorted(costs, reverse=True)
    for finding in findings[1:]:
        assert f"graph_breaks.py:{finding['line']}" in store.cli(*finding["command"].split()).stdout
    assert len(store.cli("report", "graph_breaks").stdout.splitlines()) <= 40


@pytest.mark.parametrize(
    ("name", "phrases"),
    [
        (
            "killed",
            [
                "stopped while compiling victim",
                "1 unfinished",
                "killed.py:14",
                "post_grad_custom_post_pass",
            ],
        ),
        (
            "recompiles",
            ["by_shape recompiled 8 times and hit the recompile limit", "expected 9, actual 10"],
        ),
        (
            "compile_failure",
            ["suppressed failed to compile and fell back to eager", "backend refused"],
        ),
        ("cache_bypass", ["Cache bypass in plain", "<function opaque_matmul>"]),
        ("train_warm", ["No failure", "1 hit, 0 miss, 0 bypass; saved 35.4 s"]),
    ],
)
def test_the_report_names_the_cause(store, name, phrases):
    text = store.cli("report", name).stdout
    assert [phrase for phrase in phrases if phrase not in text] == []


def test_a_break_inside_calls_costs_the_functions_that_it_split_and_is_not_crowded_out(collector):
    stack = "".join(
        f'  File "/src/model.py", line 1, in {name}\n' for name in ("top", "middle", "inner")
    )
    process = Process("a")
    for frame, name in enumerate(["top", "middle", "inner", "unrelated"]):
        breaking(process.start(f"{frame}/0", name), 7, f"print\n\nUser code traceback:\n{stack}")
        process.finish(duration_us=10**frame)
    for frame in range(4, 20):
        process.start(f"{frame}/1", f"f{frame}").artifact("recompile_reasons", ["x"]).finish(
            duration_us=5000
        )
    process.send(collector)
    assert answer(collector, "report")["graph_breaks"][0]["cost_us"] == 110
    text = collector.cli("report").stdout
    assert re.search(r"which split 2 functions \(110 us\)\s+(--> )?/src/model.py:7", text)
    assert text.count("recompiled") == 9
    assert (
        "/src/model.py:1 in top\n      /src/model.py:1 in middle"
        in collector.cli("show", "0/0").stdout
    )


def test_a_recompile_has_its_caller_its_whole_path_and_a_remedy(store):
    stack = [
        {"name": "main", "filename": 0, "line": 20, "loc": "f(x)"},
        {"name": "_call_impl", "filename": "/lib/torch/nn/modules/module.py", "line": 1},
        {"name": "f", "filename": 0, "line": 3},
    ]
    process = Process("cut").log("str", ["/src/model.py", 0]).start("0/1")
    process.frames[-1]["data"]["dynamo_start"]["stack"] = stack
    process.artifact("recompile_reasons", ["0/0: 2 <= x.size()[0]  # rc/model.py:6 in f"])
    process.finish().send(store)
    story = store.cli("show", "cut", "0/1").stdout
    assert "Called from\n  /src/model.py:20 in main  f(x)\n\n" in story
    assert "from /src/model.py:6\n  Sizes 0 and 1" in story


def test_each_capture_of_compiled_autograd_but_the_first_is_a_finding(store):
    report = answer(store, "report", load(store, "autograd", BUNDLED / "2.13.0/compiled_autograd"))
    [finding] = [finding for finding in report["findings"] if finding["kind"] == "recapture"]
    assert "new autograd node: SigmoidBackward0" in finding["detail"]
    assert (
        finding["cost_us"] == oracle("compiled_autograd")["compilation_metrics"][-1]["duration_us"]
    )


def test_the_report_says_what_is_missing(collector):
    trace, text = sorted((BUNDLED / "2.5.1/graph_breaks").glob("*log*"))
    assert (
        "TORCH_LOGS=+dynamo"
        in answer(collector, "report", load(collector, "a", trace))["missing"][0]
    )
    assert "holds no times" in answer(collector, "report", load(collector, "b", text))["missing"][0]
    assert answer(collector, "report", load(collector, "a", text))["missing"] == []


@pytest.mark.parametrize(
    "words", ["report", "why-miss", "ranks", "check", "show", "tail", "diff killed"]
)
def test_an_unknown_run_lists_the_near_names(store, words):
    failed = store.cli(*words.split(), "train_clod", status=1)
    assert "train_cold" in failed.stderr
    assert not failed.stdout


def test_colour_is_for_terminals_and_recorded_text_cannot_add_its_own(collector):
    breaking(Process("a").start(name="\x1b[2Jf"), 5, "\x1b]0;title\x07").finish().send(collector)

    def on_terminal(*words, **variables):
        ours, theirs = pty.openpty()
        collector.cli(*words, stdout=theirs, env=collector.env(TERM="xterm", **variables))
        os.close(theirs)
        with open(ours, "rb", buffering=0) as screen:
            return screen.read(65536)

    for words in (["report"], ["show", "0/0"], ["tail", "--compiles", "--no-follow"]):
        coloured = on_terminal(*words)
        assert b"\x1b[" in coloured
        assert b"\x1b" not in re.sub(rb"\x1b\[[\d;]*m", b"", coloured)
        assert b"\x1b" not in on_terminal(*words, NO_COLOR="1")


def test_a_diff_shows_the_setting_and_the_cache_states(store):
    diff = answer(store, "diff", "train_warm", "cache_miss_config_logs", "--graphs")
    assert diff["configs"] == [
        {"scope": "inductor", "name": "max_fusion_size", "old": "64", "new": "32"}
    ]
    assert [(f["name"], f["changes"]) for f in diff["functions"]] == [("loss_of", ["caches"])]
    assert (diff["graphs"], diff["only_time_differs"]) == ([], False)


def test_two_runs_of_one_program_differ_only_in_time(store):
    load(store, "again", corpus("torch", "2.13.0", "train_cold_nologs"))
    assert "differ only in time" in store.cli("diff", "train_cold", "again", "--graphs").stdout


def test_a_diff_matches_by_source_when_frames_and_lines_shift(collector):
    def program(name, shift, graph, extra):
        process = Process(name)
        if extra:
            breaking(process.start("0/0", "setup", line=1), 2, "print").finish()
        breaking(process.start(f"{shift}/0", line=10 + shift), 12 + shift)
        process.log("dynamo_output_graph", {}, f"# line {shift}\nx = 1\n{graph}\nreturn x").finish()
        process.start(
            f"{shift + 1}/0", f"torch_dynamo_resume_in_f_at_{12 + shift}", line=12 + shift
        )
        process.finish().send(collector)

    program("old", 0, "x = sin(x)", extra=False)
    program("moved", 3, "x = sin(x)", extra=False)
    program("new", 3, "x = cos(x)", extra=True)
    assert answer(collector, "diff", "old", "moved")["only_time_differs"]
    diff = answer(collector, "diff", "old", "new", "--graphs")
    assert [(b["change"], b["line"]) for b in diff["graph_breaks"]] == [("came", 2)]
    assert [(f["name"], f["changes"]) for f in diff["functions"] if f["changes"]] == [
        ("setup", ["came"])
    ]
    assert [g["diff"] for g in diff["graphs"]] == [
        "@@ -2,3 +2,3 @@\n x = 1\n-x = sin(x)\n+x = cos(x)\n return x\n"
    ]
    assert "went  /src/model.py:2  print" in collector.cli("diff", "new", "old").stdout
    collector.cli("check", "moved", "--baseline", "old")
    assert (
        "model.py:2 in setup: print"
        in collector.cli("check", "new", "--baseline", "old", status=1).stdout
    )


def test_ranks_part_at_the_recompile_of_the_odd_batch(store):
    ranks = answer(store, "ranks", "ddp_2rank_diverged")
    assert ranks["groups"] == [[0], [1]]
    assert ranks["partings"][0]["ranks"] == [1]
    assert "expected 4, actual 7" in store.cli("ranks", "ddp_2rank_diverged").stdout
    assert answer(store, "ranks", "train_cold")["groups"] == []


@pytest.mark.parametrize(
    ("path", "groups", "aspect"),
    [
        ("torch/2.13.0/ddp_2rank_healthy", [[0, 1]], []),
        ("public/tlparse/multi_rank_schedule", [[0, 2], [1]], ["collective order"]),
        ("public/tlparse/multi_rank_logs", [[0, 2], [1], [3]], ["compiles", "compiles"]),
    ],
)
def test_ranks_of_the_corpus(store, path, groups, aspect):
    ranks = answer(store, "ranks", load(store, path, corpus(path)))
    assert (ranks["groups"], [parting["aspect"] for parting in ranks["partings"]]) == (
        groups,
        aspect,
    )


@pytest.mark.parametrize(
    ("aspect", "odd", "shown"),
    [
        ("cache states", {"state": "hit"}, "rank 1: fx_graph hit"),
        ("collective order", {"schedule": ["a", "c"]}, "rank 1: entry 2 of 2 is c"),
        ("tensor metadata", {"shape": [7]}, '"shape":[7]'),
        ("execution order", {"order": ["1/0", "0/0"]}, "entry 1 of 2 is graph 1/0"),
    ],
)
def test_each_aspect_parts_ranks(store, aspect, odd, shown):
    for rank in range(4):
        own = {"state": "miss", "schedule": ["a", "b"], "shape": [4], "order": ["0/0", "1/0"]}
        own |= odd if rank == 1 else {}
        process = Process(aspect, rank=rank).start().lookup(own["state"], device=str(rank))
        process.artifact("inductor_collective_schedule", own["schedule"])
        operation = {
            "name": "op0",
            "estimated_runtime_ns": rank,
            "outputs": [{"shape": own["shape"]}],
        }
        process.artifact("inductor_runtime_and_tensor_meta", {"ops": [operation]})
        process.finish(duration_us=9_000_000 if rank == 3 else 1_000_000)
        order = [{"compile_id": each} for each in own["order"]]
        process.artifact("graph_execution", {"graph_execution_order": order}).send(store)
    ranks = answer(store, "ranks", aspect)
    assert (ranks["groups"], ranks["partings"][0]["aspect"]) == ([[0, 2, 3], [1]], aspect)
    assert [straggler["rank"] for straggler in ranks["stragglers"]] == [3]
    assert shown in store.cli("ranks", aspect).stdout


def test_a_hung_rank_is_named_while_the_job_runs(collector):
    Process("a", rank=0).start().finish().send(collector)
    with collector.connect() as client:
        client.send(*Process("a", rank=1).start().mark("B", "autotune", 5).frames)
        client.sync()
        assert "rank 1 is still compiling, in autotune" in collector.cli("ranks").stdout
        assert "rank 1 is still compiling f" in collector.cli("report").stdout


@pytest.mark.parametrize(
    ("name", "option", "enough", "too_tight", "offender"),
    [
        ("graph_breaks", "--max-graph-breaks", "6", "5", "graph_breaks.py:16"),
        ("recompiles", "--max-recompiles", "17", "16", "by_shape"),
        ("train_cold", "--max-compile-seconds", "37.2", "37", "loss_of"),
        ("cache_bypass", "--min-cache-hit-rate", "0", "1%", "custom pass"),
        ("cache_miss_config_logs", "--baseline", "train_cold", "train_warm", "loss_of"),
    ],
)
def test_a_check_fails_just_past_its_limit(store, name, option, enough, too_tight, offender):
    assert answer(store, "check", name, option, enough)["passed"]
    assert offender in store.cli("check", name, option, too_tight, status=1).stdout


def test_a_check_does_not_pass_what_it_cannot_judge(store):
    store.cli("check", "train_warm", "--min-cache-hit-rate", "1")
    store.cli("check", "train_warm", "--min-cache-hit-rate", "2", status=2)
    assert (
        "no cache lookup"
        in store.cli("check", "recompiles", "--min-cache-hit-rate", "0.5", status=1).stdout
    )
    assert (
        "never finished"
        in store.cli("check", "killed", "--max-compile-seconds", "99", status=1).stdout
    )
    store.cli("run", "--name", "empty", "--", "true")
    assert "no compile" in store.cli("check", "empty", status=1).stdout
    process = Process("lossy").start().finish()
    process.frames.append({"lost": 3, "reason": "no room"})
    process.send(store)
    assert "3 of this run's records were lost" in store.cli("check", "lossy", status=1).stdout


def test_show_tells_a_story_and_prints_texts_as_they_are(store):
    story = store.cli("show", "graph_breaks", "0/0").stdout
    assert re.search(r"Dynamo had just traced:.*graph_breaks.py:16  print", story, re.DOTALL)
    assert [s["compile"]["phase"] for s in answer(store, "show", "train_cold", "0/0")] == [
        "forward",
        "backward",
    ]
    assert answer(store, "show", "ddp_2rank_diverged", "0/1")[0]["compile"]["rank"] == 1
    [graph] = answer(store, "show", "train_cold", "0/0", "--graph", "aot_joint")
    text = store.value("SELECT payload FROM events WHERE id = :id", id=graph["event_id"])
    for words in (["train_cold", "0/0", "--artifact", "aot_joint_graph"], [graph["event_id"]]):
        assert store.cli("show", *words).stdout.rstrip("\n") == text.rstrip("\n")
    assert "aot_joint" in store.cli("show", "train_cold", "--graph", "joint", status=1).stderr
    assert "no such compile" in store.cli("show", "train_cold", "9/9", status=1).stderr
    assert "no compile or event" in store.cli("show", "99999999", status=1).stderr


def test_tail_follows_with_filters_and_ends_with_its_reader(collector):
    def tail(*words):
        argv = [BIN / "compilog", "tail", "--format", "jsonl", *words]
        return subprocess.Popen(argv, env=collector.env(), stdout=subprocess.PIPE)

    Process("a", rank=1).start(name="before").finish().send(collector)
    with (
        tail("--compiles", "--rank", "1") as compiles,
        tail("-n", "1", "--match", "before|last") as events,
    ):
        assert json.loads(compiles.stdout.readline())["name"] == "before"
        assert json.loads(events.stdout.readline())["kind"] == "dynamo_start"
        Process("a", rank=0).start(name="other").finish().send(collector)
        Process("a", rank=1).start(name="last").finish().send(collector)
        assert json.loads(compiles.stdout.readline())["name"] == "last"
        assert "last" in json.loads(events.stdout.readline())["data"]
    assert (compiles.returncode in (0, -13), events.returncode) == (True, 0)


def test_the_manual_shows_what_the_commands_print(collector):
    def without_ids(text):
        return re.sub(r"(run|show|why-miss|--against|:\d\d) \d+", r"\1 N", text)

    pages = "".join(
        (ROOT / page).read_text()
        for page in ("docs/reference/reports.md", "docs/how-to/ci.md", "README.md")
    )
    examples = re.findall(r"```console\n\$ compilog (.*)\n((?s:.*?))```", pages)
    assert len(examples) == 9
    for name in SCENARIOS:
        load(collector, name, BUNDLED / "2.13.0" / name)
    for bundle in BUNDLES:
        collector.cli("import", bundle)
    for command, shown in examples:
        env = collector.env(TZ="UTC", COLUMNS=100 if command.startswith("report") else None)
        printed = collector.cli(*shlex.split(command), status=None, env=env).stdout
        if shown.endswith("...\n"):
            printed = printed.partition("\nPhases by")[0] + "...\n"
        assert without_ids(printed) == without_ids(shown)


def test_no_report_reads_a_whole_table(store):
    """Its time would then grow with the store, and not with the run."""
    small = store.rows(
        "SELECT rootpage FROM sqlite_schema"
        " WHERE name IN ('raw_derive_failures', 'd_build_caches') OR name GLOB 'd_*sources'"
    )
    folders = ["reports/**", "model/*changes", "**/findings", "**/gaps", "**/report", "**/story"]
    paths = sorted(path for folder in folders for path in ROOT.glob(f"sql/{folder}/*.sql"))
    scans = set()
    for path in (path for path in paths if path.parent.name != "cookbook"):
        query = re.sub(r"(?m)^ *--.*", "", path.read_text())
        steps = store.sql(f"EXPLAIN {query}", **dict.fromkeys(re.findall(r"(?<!\?):(\w+)", query)))
        stored = {s["p1"] for s in steps if s["opcode"] == "OpenRead" and (s["p2"],) not in small}
        if any(s["opcode"] in ("Rewind", "Last") and s["p1"] in stored for s in steps):
            scans.add(path.stem)
    assert scans == {"horizon"}  # It reads only the last row.


def test_both_formats_are_the_json_and_then_the_text(store):
    said = [store.cli("report", "recompiles", "--format", name).stdout for name in ("json", "text")]
    assert store.cli("report", "recompiles", "--format", "both").stdout == "".join(said)
