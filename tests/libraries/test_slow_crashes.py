"""Crashes that GPU users meet, on Triton's real compiler, and those that need a C++ build."""

import json
import sys

import pytest
from crash_rig import Stage, delete_as_told
from rig import ROOT

sys.path.append(str(ROOT / "tests/torch"))
from live import PYTHON, launch

# Triton remembers the compiler that it finds, so that case is the first.
CASES = {
    "compiler": ("toolchain", "Failed to find C compiler", "set CC"),
    "python_header": ("toolchain", "Python.h: No such file", "Python.h to CPATH"),
    "header": ("toolchain", "vendor.h: No such file", "Install vendor.h"),
    "library": ("toolchain", "cannot find -lvendor", "Install libvendor.so"),
    "shared_memory": (
        "shared_memory",
        "196,608 bytes of shared memory, and this GPU allows 101,376",
        "fewer num_stages",
    ),
    "flex_memory": ("shared_memory", "102,400 bytes of shared memory", '"BLOCK_M": 32'),
    "gpu_dtype": ("gpu_dtype", "fp8e4nv not supported", "float16"),
    "generated_code": ("generated_code", "was not declared", 'backend="aot_eager"'),
    "symbolic_float": ("symbolic_float", "Uncompiled code has no such", "specialize_float"),
    "cache_folder": ("cache_folder", "Not a directory", "TRITON_CACHE_DIR"),
    "kernel_too_large": ("kernel_too_large", "threads, Required: 2048", None),
    "kernel_source": ("kernel_source", "must have equal ranks", None),
    "gpu_unsupported": ("gpu_unsupported", "too old", None),
    "cudagraph_overwritten": ("cudagraph_overwritten", "overwritten", "clone()"),
    "cpp_build": ("cpp_build", "expected primary-expression", None),
    "layout_mismatch": ("layout_mismatch", "stride 1==3", None),
}
LATER = ["index_out_of_range", "damaged_library", "damaged_metadata"]


def stage(collector, name, cases):
    triton = collector.dir.parent / "triton"
    return Stage(launch, collector, "slow_crashes.py", name, cases, TRITON_CACHE_DIR=triton)


def matching(findings, words):
    return [each for each in findings if each["kind"] == "failure" and words in each["detail"]]


@pytest.fixture(scope="module")
def first(module_collector):
    return stage(module_collector, "first", [*CASES, *LATER])


@pytest.fixture(scope="module")
def changed(module_collector, first):
    home = module_collector.dir.parent
    for source in home.glob("inductor/*/*.cpp"):
        if ".neg()" in source.read_text() or "(-tmp" in source.read_text():
            source.with_suffix(".so").write_bytes(b"")
    for metadata in home.glob("triton/*/fill.json"):
        metadata.write_text("{")
    return stage(module_collector, "changed", LATER)


@pytest.mark.parametrize("case", CASES)
def test_the_cause_its_sentence_and_the_users_file(first, case):
    cause, words, _ = CASES[case]
    for findings in (first.findings, first.printed):
        [finding] = matching(findings, words)
        assert (finding["cause"], finding["file"]) == (cause, str(first.path))


@pytest.mark.parametrize("case", CASES)
def test_what_to_change(first, case):
    _, words, advice = CASES[case]
    [finding] = matching(first.findings, words)
    assert advice in finding["remedy"]["text"] if advice else finding["remedy"] is None


@pytest.mark.parametrize(
    "case", ["symbolic_float", "gpu_dtype", "generated_code", "cudagraph_overwritten"]
)
def test_the_line_is_the_one_that_the_code_was_made_from(first, case):
    assert [each["line"] for each in first.of(case)] == [first.marked(case)]


def test_bad_data_is_not_blamed_on_the_cache(changed):
    [finding] = changed.of("index_out_of_range")
    assert (finding["cause"], finding["remedy"]) == ("index_out_of_range", None)


def test_each_remedy_works(module_collector, first, changed):
    [library] = matching(changed.findings, "file too short")
    [metadata] = matching(changed.findings, "Expecting")
    assert (library["cause"], metadata["cause"]) == ("cache_damaged", "cache_damaged")
    delete_as_told(library)
    assert "TRITON_CACHE_DIR at new folders" in metadata["remedy"]["text"]
    cases = [case for case, (*_, advice) in CASES.items() if advice] + LATER[1:]
    cases.remove("cudagraph_overwritten")  # Its remedy needs a GPU, and tests/gpu applies it.
    fresh = module_collector.dir.parent / "fresh"
    [float_failure] = first.of("symbolic_float")
    assert float_failure["hint"] is None  # PyTorch's says that the program may be wrong.
    flags = [f"--set={n}={v}" for n, v in float_failure["remedy"]["settings"].items()]
    done = launch(
        module_collector, "slow_crashes.py", "cured", *cases, flags=flags, TRITON_CACHE_DIR=fresh
    )
    results = json.loads(done.stdout)
    assert list(results) == cases, done.stderr
    assert all(results[case] for case in ("generated_code", "damaged_library", "symbolic_float"))


def test_the_minifier_finds_the_one_operator(module_collector, first, tmp_path):
    [finding] = first.of("generated_code")
    words = ["first", "--event", finding["event_id"], "-o", tmp_path, "--python", PYTHON]
    module_collector.cli("repro", *words, "--minify", timeout=900)
    script = (tmp_path / "minified.py").read_text()
    assert [line.split()[0] for line in script.splitlines() if "torch.ops." in line] == ["relu"]
    assert str(tmp_path) not in script
    assert "fails alike" in (tmp_path / "issue.md").read_text()
