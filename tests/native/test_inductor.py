"""Under --time-trace a PyTorch run shows Inductor's C++ compiles, and nothing else changes."""

import hashlib
import os
import shutil
from pathlib import Path

import pytest
from native_rig import Build

PROGRAM = """
import torch
print(torch.compile(lambda x: (x.sin() * 2).sum(0))(torch.arange(64.0).reshape(8, 8)).tolist())
"""


@pytest.mark.skipif("TORCH_PYTHON" not in os.environ, reason="needs ./dev test --suite native")
def test_cache_keys_libraries_and_results_are_the_same(collector, tmp_path):
    python = Path(os.environ["TORCH_PYTHON"])
    build = Build(collector, tmp_path)
    build.write({"program.py": PROGRAM})
    cache = tmp_path / "inductor"

    def code_of(library):
        """Without debugging data, where gcc lists its options, and the id that hashes it."""
        build.run("objcopy", "-g", "-R", ".note.gnu.build-id", library, "stripped")
        return hashlib.sha256((tmp_path / "stripped").read_bytes()).hexdigest()

    def compile_it(*flags):
        env = build.env(
            COMPILOG_RUN=None,
            TORCHINDUCTOR_CACHE_DIR=cache,
            CONDA_PREFIX=python.parents[1],
            TMPDIR=tmp_path,
        )
        argv = ["compilog", "run", "--name", build.next_run(), *flags, "--", python, "program.py"]
        printed = build.run(*argv, env=env, timeout=1800).stdout
        keys = build.rows("SELECT cache, key FROM cache_lookups WHERE run_id = :run ORDER BY 1")
        return printed, keys, {path: code_of(path) for path in cache.rglob("*.so")}

    native = "SELECT * FROM build_steps WHERE run_id = :run"
    plain = compile_it()
    assert all(plain)
    assert build.sql(native) == []

    shutil.rmtree(cache)
    assert compile_it("--time-trace") == plain
    steps = build.sql(native)
    assert {Path(step["output"]) for step in steps} >= set(plain[2])
    compiled = [step for step in steps if (step["action"], step["status"]) == ("compile", "ok")]
    assert [step["command"] for step in compiled if not step["frontend_us"]] == []
    assert len(compiled) >= len(plain[2])
    assert build.rows("SELECT DISTINCT kind FROM findings WHERE run_id = :run") == [("miss",)]
    build.run("compilog", "check", "--max-failures", "0", "--max-compile-seconds", "1800")

    assert compile_it() == plain
    assert build.rows("SELECT DISTINCT state FROM cache_lookups WHERE run_id = :run") == [("hit",)]


@pytest.mark.skipif("TORCH_PYTHON" not in os.environ, reason="needs ./dev test --suite native")
def test_a_cpp_error_counts_once_and_a_build_beside_it_counts_too(collector, tmp_path):
    python = Path(os.environ["TORCH_PYTHON"])
    build = Build(collector, tmp_path)
    broken = """
import torch._inductor.config as config
config.cpp.vec_isa_ok = False
config.cpp_cache_precompile_headers = False
"""
    build.write({"program.py": broken + PROGRAM, "bad.c": "#error no\n"})
    build.write({"bin/g++": '#!/bin/sh\nexec /usr/bin/g++ "$@" -include no_such.h\n'})
    (tmp_path / "bin/g++").chmod(0o755)
    env = build.env(
        COMPILOG_RUN=None,
        TORCHINDUCTOR_CACHE_DIR=tmp_path / "inductor",
        TMPDIR=tmp_path,
        CXX=tmp_path / "bin/g++",
    )
    kinds = "SELECT kind, sum(count) FROM findings WHERE run_id = :run AND urgency = 0 GROUP BY 1"
    script = f"{python} program.py; compilog-cc gcc -c bad.c"
    argv = ["compilog", "run", "--name", build.name, "--time-trace", "--", "sh", "-c", script]
    build.run(*argv, env=env, timeout=1800, status=1)
    counts = dict(build.rows(kinds))
    assert counts["failure"] == 2
    assert counts["inner_failure"] >= 1
    [(text,)] = build.rows("SELECT text FROM gaps WHERE run_id = :run AND hides = 'compile_time'")
    assert "leaves out 1 native compile," in text
