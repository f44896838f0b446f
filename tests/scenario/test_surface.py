"""The names that a release has promised are all still there.

fixtures/surface.txt lists them. It only ever grows: SURFACE_ADD=1 adds the new names to it.
"""

import json
import os
import re
import textwrap

import pytest
from rig import BIN, BUILD, FIXTURES, ROOT, commands, environment, run
from torch_scenarios import BUNDLED, load

PINNED = FIXTURES / "surface.txt"
PROGRAMS = ("compilogd", "compilog-forward")

# Between them, these runs fill every part of each answer.
TRACES = [
    "train_cold",
    "train_warm",
    "cache_miss_config_logs",
    "cache_bypass",
    "recompiles",
    "graph_breaks",
    "compile_failure",
    "killed",
    "ddp_2rank_diverged",
]
BUILDS = ["before", "after"]
QUESTIONS = [
    *(f"{command} {name}" for command in ("report", "why-miss") for name in TRACES + BUILDS),
    *(f"show {name} {compile_id}" for name in TRACES for compile_id in ("", "0/0")),
    "show recompiles 0/1",
    "show --event 1",
    "show train_cold 0/0 --graph dynamo",
    "diff train_cold train_warm",
    "diff train_cold cache_miss_config_logs --graphs",
    "diff train_cold older --graphs",
    "diff recompiles graph_breaks",
    "diff clang14 clang19",
    "report clang19",
    "diff before after",
    "ranks ddp_2rank_diverged",
    "check recompiles --max-recompiles 0 --max-compile-seconds 0",
    "check graph_breaks --max-graph-breaks 0 --baseline train_cold",
    "check train_cold --min-cache-hit-rate 1",
    "tail --no-follow",
    "tail --no-follow --compiles",
    "prune --dry-run --older-than 0",
    "runs",
    "schema",
    "status",
]
# The keys inside these are the user's or the producer's.
FREE_FORM = {"data", "labels", "context"}


def library():
    [shared] = BUILD.glob("lib*/**/libcompilog.so")
    exported = run("nm", "--dynamic", "--defined-only", "--just-symbols", shared).stdout
    yield "symbols", re.findall(r"^compilog_\w+", exported, re.MULTILINE)
    yield "soname", re.findall(r"SONAME +(\S+)", run("objdump", "-p", shared).stdout)
    header = (ROOT / "include/compilog.h").read_text()
    for name, body in re.findall(r"^struct (\w+) \{(.*?)^\}", header, re.MULTILINE | re.DOTALL):
        members = re.findall(r"^ +[\w *]+?(\w+);", body, re.MULTILINE)
        yield f"struct {name}", [f"{place}:{member}" for place, member in enumerate(members)]


PYTHON_API = """
import compilog, inspect
for name in compilog.__all__:
    print(name)
    if inspect.isfunction(value := getattr(compilog, name)):
        for place, parameter in enumerate(inspect.signature(value).parameters.values()):
            by_place = parameter.kind != parameter.KEYWORD_ONLY
            print(f"{name}({place}:{parameter.name})" if by_place else f"{name}({parameter.name})")
"""


def python():
    env = environment(PYTHONPATH=BUILD / "lib/compilog/python")
    yield "python", run("/usr/bin/python3", "-c", PYTHON_API, env=env).stdout.split()


def options_of(*program):
    shown = run(BIN / program[0], *program[1:], "--help").stdout.partition("\nExample")[0]
    for names, rest in re.findall(r"^  ((?:-[\w-]+,? ?)+)(.*)", shown, re.MULTILINE):
        yield from re.findall(r"-[\w-]+", names)
        if names.strip() == "--format":
            choices = re.sub(r"\(.*?\)|[,:;] an? .*|^[A-Z]+| or ", " ", rest)
            yield from (f"--format={choice}" for choice in re.findall(r"[\w-]+", choices))


def programs():
    yield "commands", commands()
    for command in commands():
        yield f"options of {command}", options_of("compilog", command)
    for program in PROGRAMS:
        yield f"options of {program}", options_of(program)
    yield "settings", re.findall(r'\{"(\w+\.\w+)", &', (ROOT / "daemon/base/config.c").read_text())


def paths_in(value, prefix=""):
    """Such as findings[].line."""
    if isinstance(value, list):
        for item in value:
            yield from paths_in(item, prefix + "[]")
    elif isinstance(value, dict):
        for key, item in value.items():
            path = f"{prefix}.{key}".lstrip(".")
            yield path
            yield from () if key in FREE_FORM else paths_in(item, path)


def answers(collector):
    for (view,) in collector.rows("SELECT name FROM sqlite_schema WHERE type = 'view'"):
        [row] = collector.sql(f"SELECT v.* FROM (SELECT 1) LEFT JOIN {view} AS v ON 0")
        yield f"view {view}", row
    for question in QUESTIONS:
        words = question.split()
        shown = collector.cli(*words, "--format", "json", status=int(words[0] == "check")).stdout
        for document in shown.splitlines() if words[0] == "tail" else [shown]:
            yield f"json of {words[0]}", paths_in(json.loads(document))
    metrics = collector.cli("status", "--format", "prometheus").stdout
    yield "metrics", re.findall(r"^# TYPE (\w+)", metrics, re.MULTILINE)


def build_twice(collector, directory):
    """A header and a flag change between the builds, and each has a warning and an error."""
    (directory / "unit.cc").write_text('#include "unit.h"\nint f() { int unused; return N; }\n')
    (directory / "broken.c").write_text("broken\n")
    script = "compilog-cc ccache g++ -Wall -c unit.cc; ! compilog-cc gcc -c broken.c -D$0"
    env = collector.env(CCACHE_DIR=directory / "ccache")
    for number, name in enumerate(BUILDS):
        (directory / "unit.h").write_text(f"#define N {number}\n")
        collector.cli("run", "--name", name, "sh", "-ec", script, name, cwd=directory, env=env)


def read_pinned():
    pinned = {}
    for group, names in re.findall(r"^(\S.*):\n((?: .*\n)*)", PINNED.read_text(), re.MULTILINE):
        pinned.setdefault(group, set()).update(names.split())
    return pinned


def pin(groups):
    """At the end, so that no released line changes. A group may therefore stand more than once."""
    layout = {"initial_indent": "  ", "subsequent_indent": "  ", "break_on_hyphens": False}
    pinned = read_pinned()
    with PINNED.open("a") as file:
        for group, names in sorted(groups.items()):
            if new := sorted(names - pinned.get(group, set())):
                file.write(f"{group}:\n{textwrap.fill(' '.join(new), 100, **layout)}\n")


@pytest.fixture
def present(collector, tmp_path):
    for name in TRACES:
        load(collector, name, BUNDLED / "2.13.0" / name)
    load(collector, "older", BUNDLED / "2.8.0/train_cold")
    for trace in (ROOT / "tests/fuzz/seeds/time_trace").glob("clang1[49]"):
        load(collector, trace.name, trace)
    build_twice(collector, tmp_path)
    groups = {}
    for group, names in (*library(), *python(), *programs(), *answers(collector)):
        groups.setdefault(group, set()).update(names)
    return groups


def test_no_promised_name_has_gone(present):
    if os.environ.get("SURFACE_ADD"):
        pin(present)
    pinned = read_pinned()
    assert pinned
    gone = {group: names - present.get(group, set()) for group, names in pinned.items()}
    assert {group: sorted(names) for group, names in gone.items() if names} == {}
