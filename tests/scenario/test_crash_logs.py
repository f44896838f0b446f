"""Crashes as text logs have them: the cause, the sentence that holds it, and the user's line."""

import pytest
from rig import FIXTURES
from torch_scenarios import Process, answer

TORCH = "/env/site-packages/torch"
KEY = "cf5" + "z" * 49
SAVED = {
    "cudagraph-overwritten-lost": ("cudagraph_overwritten", "overwritten", "net.py", 21),
    "triton-reason-cut": ("kernel_source", "Both inputs must be either 2D or 3D", "ops.py", 88),
    "shared-memory-called-oom": ("shared_memory", "147,456 bytes of shared memory", "fit.py", 44),
    "caller-named-as-compiled": ("backend_error", "buf12 has no layout", "fit.py", 97),
    "generated-file-as-user-line": ("layout_mismatch", "stride 1==48", "net.py", 12),
    "toolchain-cause-dropped": ("toolchain", "Python.h: No such file", "fit.py", 31),
}


def trace(*frames, raised):
    lines = [f'  File "{file}", line 7, in {name}\n    {code}\n' for file, name, code in frames]
    main = '  File "/srv/a.py", line 3, in <module>\n    f(x)\n'
    return f"Traceback (most recent call last):\n{main}{''.join(lines)}{raised}\n"


def inductor(message, *frames):
    return trace(*frames, raised=f"torch._inductor.exc.InductorError: {message}")


def cpp(output):
    return inductor(
        f"CppCompileError: C++ compile error\n\nCommand:\ng++ k.cpp\n\nOutput:\n{output}"
    )


def worker(raised):
    frame = (
        f'  File "{TORCH}/_inductor/compile_worker/subproc_pool.py", line 3, in do_job\n    job()'
    )
    return inductor(
        "SubprocException: An exception occurred in a subprocess:\n\n"
        f"Traceback (most recent call last):\n{frame}\n{raised}\n\n\nSet TORCHDYNAMO_VERBOSE=1"
    )


def generated(code, raised):
    return trace((f"/scratch/f5/{KEY}.py", "call", code), raised=raised)


FORMS = {
    "clang-header": (cpp("/k/p.h:9:10: fatal error: 'omp.h' file not found"), "toolchain", "omp.h"),
    "old-compiler": (
        cpp("g++: error: unrecognized command line option '-std=c++20'"),
        "toolchain",
        "-std=c++20",
    ),
    "linker": (cpp("/usr/bin/ld: cannot find -lgomp"), "toolchain", "-lgomp"),
    "killed": (cpp("g++: fatal error: Killed signal terminated cc1plus"), "toolchain", "Killed"),
    "crashed": (
        cpp(f"/c/f5/{KEY}.cpp:4:1: internal compiler error: in expand"),
        "toolchain",
        "internal compiler error",
    ),
    "after-warnings": (
        cpp(
            "/k/p.h:9:1: warning: unused\n" * 150 + f"/c/f5/{KEY}.cpp:4:1: error: no match for '&'"
        ),
        "generated_code",
        "no match for '&'",
    ),
    "ptxas-dtype": (
        worker(
            "triton.runtime.errors.PTXASError: PTXAS error: Internal Triton PTX codegen error\n"
            "`ptxas` stderr:\n"
            "ptxas /tmp/a.ptx, line 9; error   : Feature '.bf16' requires .target sm_80 or higher"
        ),
        "gpu_dtype",
        "'.bf16' requires",
    ),
    "ptxas-gpu": (
        worker(
            "RuntimeError: x\nptxas fatal   : Value 'sm_121' is not defined for option 'gpu-name'"
        ),
        "gpu_unsupported",
        "sm_121",
    ),
    "worker": (worker("RuntimeError: PassManager::run failed"), "backend_error", "PassManager"),
    "kernel-of-inductor": (
        worker(
            "triton.compiler.errors.CompilationError: at 5:4:\n"
            "    tmp3 = s9\n    ^\nNameError('s9?')"
        ),
        "generated_code",
        "s9?",
    ),
    "other-triton": (
        inductor("ImportError: cannot import name 'triton_key' from 'triton.compiler.compiler'"),
        "toolchain",
        "do not fit each other",
    ),
    "program-denied": (
        inductor("PermissionError: [Errno 13] Permission denied: 'nvcc'"),
        "toolchain",
        "nvcc",
    ),
    "stale-handle": (
        inductor(
            "OSError: [Errno 116] Stale file handle",
            (f"{TORCH}/_inductor/codecache.py", "write", "x"),
        ),
        "cache_folder",
        "Stale file handle",
    ),
    "own-file": (
        inductor("FileNotFoundError: [Errno 2] No such file or directory: '/data/table.npy'"),
        "backend_error",
        "table.npy",
    ),
    "inner-index": (
        inductor(
            "LoweringException: IndexError: list index out of range\n  target: aten.sum.default"
        ),
        "backend_error",
        "in aten.sum.default",
    ),
    "stride-of-aten": (
        generated(
            "assert_size_stride(b, (4,), (1,), 'torch.ops.aten.convolution.default')",
            "AssertionError: expected size 4==4, stride 2==1 at dim=0",
        ),
        "layout_mismatch",
        "aten.convolution",
    ),
    "not-known-to-be-cached": (
        generated("extern_kernels.mm(a, b)", "RuntimeError: odd"),
        "unknown",
        "odd",
    ),
    "last-line": (
        "RuntimeError: Error: accessing tensor output of CUDAGraphs that has been overwritten by a "
        'subsequent run. Stack trace: File "/srv/a.py", line 3, in f\n    return x\n',
        "cudagraph_overwritten",
        "overwritten",
    ),
}


def findings_of(collector, name, text):
    collector.cli("import", "--name", name, "-", input=text)
    return answer(collector, "report", name)["findings"]


@pytest.mark.parametrize("end", ["\n", " \r\n"], ids=["plain", "padded"])
@pytest.mark.parametrize("name", SAVED)
def test_a_saved_log(module_collector, name, end):
    cause, words, file, line = SAVED[name]
    text = (FIXTURES / f"crashes/{name}.log").read_text().replace("\n", end)
    name += str(len(end))
    [finding] = findings_of(module_collector, name, text)
    assert (finding["cause"], finding["file"], finding["line"]) == (
        cause,
        f"/srv/vole/{file}",
        line,
    )
    assert (words in finding["detail"], finding["stopped"]) == (True, 1)
    assert finding["subject"] in (None, "score", "project")
    assert "torchinductor" not in module_collector.cli("report", name, "--all").stdout


@pytest.mark.parametrize("name", FORMS)
def test_a_form(module_collector, name):
    text, cause, words = FORMS[name]
    [finding] = findings_of(module_collector, name, text)
    assert (finding["cause"], finding["file"], finding["line"]) == (cause, "/srv/a.py", 3)
    assert words in finding["detail"]


def test_an_unreadable_entry_did_not_stop_the_job(collector):
    [finding] = findings_of(
        collector, "a", (FIXTURES / "crashes/cache-entry-unreadable.log").read_text()
    )
    assert (finding["cause"], finding["stopped"]) == ("cache_entry_unreadable", 0)
    assert "pickle data was truncated" in finding["detail"]
    assert collector.value("SELECT count(*) FROM errors") == 0


def test_an_entry_that_could_not_be_written(collector):
    head = "W0304 09:31:07.500000 612 torch/_inductor/codecache.py:9] [0/0] "
    lines = ["fx graph unable to write to cache", "OSError: [Errno 28] No space left on device"]
    [finding] = findings_of(collector, "a", "".join(f"{head}{line}\n" for line in lines))
    assert (finding["cause"], finding["detail"]) == ("cache_entry_unwritten", lines[1])


def test_a_choice_that_autotuning_discards_is_no_failure(collector):
    choice = f"""Traceback (most recent call last):
  File "/usr/lib/python3.12/concurrent/futures/thread.py", line 59, in run
    result = self.fn()
  File "{TORCH}/_inductor/select_algorithm.py", line 9, in precompile_with_captured_stdout
    choice.precompile()
RuntimeError: No valid triton configs. out of resource: triton_mm Required: 9 Hardware limit:8
"""
    [finding] = findings_of(collector, "a", choice + inductor("KeyError: 'later'"))
    assert "later" in finding["detail"]


def test_each_command_gets_its_own_compilers_words(collector):
    def failed(name):
        command = f"['/usr/bin/gcc', '/t/{name}/a.c', '-o', '/t/{name}.so']"
        return inductor(f"CalledProcessError: Command '{command}' returned non-zero exit status 1.")

    said = "".join(f"/t/{n}/a.c:1:2: fatal error: {n}.h: No such file\n" for n in ("one", "two"))
    findings = findings_of(collector, "a", said + failed("two") + failed("one") + failed("three"))
    assert [each["detail"].partition(" building ")[2] for each in findings] == [
        "two: two.h: No such file",
        "one: one.h: No such file",
        "three\nThe reason that gcc wrote to stderr, before the traceback, was not recorded.",
    ]


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        ("too many values to unpack", "cached_code"),
        ("CUDA error: device-side assert triggered", "gpu_fault"),
        ("u0 >= 1", "unknown"),
    ],
)
def test_a_fault_that_data_can_cause_is_not_blamed_on_the_cache(collector, message, cause):
    process = Process("a").start()
    process.log("inductor_output_code", {"filename": f"/scratch/f5/{KEY}.py"}, "def call(): ...")
    data = {"type": "RuntimeError", "message": message, "uncaught": True}
    process.lookup("hit").finish().context = {}
    process.log("exception", 0, generated("run()", message), data=data).send(collector)
    [finding] = answer(collector, "report", "a")["findings"]
    assert (finding["cause"], "loaded from a cache" in finding["detail"]) == (cause, True)
    assert "/scratch/fxgraph/" in finding["detail"] + (finding["remedy"] or {}).get("text", "")
