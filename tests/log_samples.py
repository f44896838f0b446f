"""A sample of each form that the importer of text logs reads, with the rows that it must give.

The jobs are invented. The words are those of the PyTorch version that each sample names.
"""

from typing import NamedTuple

TORCH = "/opt/venv/lib/python3.12/site-packages/torch"
TITLE = "Traceback (most recent call last):\n"
CLOSING = (
    "\nSet TORCHDYNAMO_VERBOSE=1 for the internal stack trace (please do this especially if you're"
    ' reporting a bug to PyTorch). For even more developer context, set TORCH_LOGS="+dynamo"\n'
)
OLD_CLOSING = (
    '\nSet TORCH_LOGS="+dynamo" and TORCHDYNAMO_VERBOSE=1 for more information\n\n\n'
    "You can suppress this exception and fall back to eager by setting:\n"
    "    import torch._dynamo\n    torch._dynamo.config.suppress_errors = True\n"
)
CAUSE = "\nThe above exception was the direct cause of the following exception:\n\n"
CONTEXT = "\nDuring handling of the above exception, another exception occurred:\n\n"

COLUMNS = {
    "recompiles": "name, file, line, reason, hit_limit",
    "graph_breaks": "file, line",
    "cudagraph_skips": "reason, file, line",
    "kernels": "name, detail, duration_us, winner",
    "errors": "type, file, line, function, coalesce(uncaught, 0)",
}


class Sample(NamedTuple):
    text: str
    view: str
    rows: list
    # The compile id, logger and artifact with which it is logged; None if it is printed.
    logged: tuple | None = None


def frame(file, line, function, source="pass"):
    return f'  File "{file}", line {line}, in {function}\n    {source}\n'


def user_code(*frames):
    return "\nfrom user code:\n " + "".join(frames)


ENTRY = (
    TITLE
    + frame("/srv/elk/main.py", 90, "<module>", "train()")
    + frame(f"{TORCH}/_dynamo/eval_frame.py", 832, "compile_wrapper", "return fn(*args)")
)
CONVERT = frame(f"{TORCH}/_dynamo/convert_frame.py", 547, "__call__", "return _compile(")
NO_COMPILER = (
    "torch._dynamo.exc.BackendCompilerFailed: backend='inductor' raised:\nOSError: no cc\n"
)
MISMATCH = (
    "torch._dynamo.exc.TorchRuntimeError: Failed running call_function <built-in function mul>:\n"
    "The size of tensor a (3) must match the size of tensor b (5)\n"
    + user_code(frame("/srv/elk/net.py", 8, "forward"), frame("/srv/elk/gate.py", 31, "gate"))
)
MISMATCH_ROW = ("TorchRuntimeError", "/srv/elk/gate.py", 31, "gate", 1)
CRASH = ENTRY + CONVERT + MISMATCH + CLOSING

MESSAGES = {
    "recompile": Sample(
        "Recompiling function mix in /srv/elk/net.py:4\n"
        "    triggered by the following guard failure(s):\n"
        "    - 2/0: tensor 'x' rank mismatch. expected 2, actual 3",
        "recompiles",
        [("mix", "/srv/elk/net.py", 4, "tensor 'x' rank mismatch. expected 2, actual 3", 0)],
        ("2/1", "guards", "recompiles"),
    ),
    "limit": Sample(
        "torch._dynamo hit config.recompile_limit (8)\n"
        "   function: 'norm' (/srv/elk/net.py:20)\n"
        "   last reason: 3/7: self.depth == 7\n"
        'To log all recompilation reasons, use TORCH_LOGS="recompiles".\n'
        "To diagnose recompilation issues, see https://pytorch.org/docs",
        "recompiles",
        [("norm", "/srv/elk/net.py", 20, "self.depth == 7", 1)],
        ("3/8", "convert_frame", None),
    ),
    "break": Sample(
        "Graph break in user code at /srv/elk/net.py:33\n"
        "Graph Break Reason: Encountered graph break when attempting to trace CALL:\n\n"
        "Failed to trace builtin operator\n  Explanation: Dynamo cannot trace print.\n\n"
        "User code traceback:\n" + frame("/srv/elk/net.py", 33, "show", "print(x)"),
        "graph_breaks",
        [("/srv/elk/net.py", 33)],
        ("4/0", "symbolic_convert", "graph_breaks"),
    ),
    "repeated-break": Sample(
        "Graph break (user stack suppressed due to duplicate graph break) in user code at"
        " /srv/elk/net.py:35\nGraph Break Reason: Data-dependent branching\n"
        "  Explanation: Detected data-dependent branching.\n\n"
        " For more details about this graph break, please visit: https://pytorch.org/gb/gb0170.html",
        "graph_breaks",
        [("/srv/elk/net.py", 35)],
        ("5/0", "symbolic_convert", "graph_breaks"),
    ),
    "break-of-2.5": Sample(
        "Graph break: from user code at:\n"
        + frame("/srv/elk/net.py", 37, "peek")
        + TITLE
        + frame(f"{TORCH}/_dynamo/symbolic_convert.py", 582, "wrapper")
        + "torch._dynamo.exc.Unsupported: builtin: print",
        "graph_breaks",
        [("/srv/elk/net.py", 37)],
        ("6/0", "symbolic_convert", "graph_breaks"),
    ),
    "suppressed": Sample(
        "WON'T CONVERT soft /srv/elk/net.py line 50 \ndue to: \n"
        + (TITLE + CONVERT + NO_COMPILER + CLOSING + "\n") * 2,
        "errors",
        [("BackendCompilerFailed", "/srv/elk/net.py", 50, "soft", 0)],
        (None, "convert_frame", None),
    ),
    "skip": Sample(
        "skipping cudagraphs due to cpu device (arg1_1). Found from : \n "
        + frame("/srv/elk/net.py", 61, "scale"),
        "cudagraph_skips",
        [("cpu device (arg1_1)", "/srv/elk/net.py", 61)],
        ("7/0", "utils", None),
    ),
}

# Each of these is read alone. A break's warning gives way to its message under TORCH_LOGS.
WARNED = f"{TORCH}/_dynamo/variables/functions.py:663: UserWarning: "
OTHERS = {
    "start": Sample(
        "torchdynamo start compiling f /srv/elk/net.py:3, stack (elided 4 frames):\n"
        + frame("/srv/elk/main.py", 90, "<module>")
        + CRASH,
        "compiles",
        [("f", "failed")],
    ),
    "item": Sample(
        "Graph break from `Tensor.item()`, consider setting:\n"
        "    torch._dynamo.config.capture_scalar_outputs = True\nor:\n"
        "    env TORCHDYNAMO_CAPTURE_SCALAR_OUTPUTS=1\n"
        "to include these operations in the captured graph.\n\n"
        "Graph break: from user code at:\n" + frame("/srv/elk/net.py", 40, "top"),
        "graph_breaks",
        [("/srv/elk/net.py", 40)],
    ),
    "backend-break-of-2.5": Sample(
        "Backend compiler failed with a fake tensor exception at \n"
        + frame("/srv/elk/net.py", 42, "mask")
        + "Adding a graph break.",
        "graph_breaks",
        [("/srv/elk/net.py", 42)],
    ),
    "backend-break-of-2.7": Sample(
        "Backend compiler exception\n"
        "  Explanation: Backend compiler `inductor` failed with aten.nonzero. "
        "Adding a graph break.\n"
        "\n  Developer debug context: Backend: inductor\n    Exception:aten.nonzero\n"
        "    Traceback:\n    " + frame("/srv/elk/net.py", 44, "mask"),
        "graph_breaks",
        [("/srv/elk/net.py", 44)],
    ),
    **{
        name: Sample(WARNED + words + "\n  warn_once(msg)", "graph_breaks", [(None, None)])
        for name, words in {
            "builtin-of-2.5": "Graph break due to unsupported builtin sys.audit. This function is",
            "builtin": "Dynamo does not know how to trace the builtin `zlib.crc32.` This function"
            " is\nIf it is a Python builtin, please file an issue",
            "optree-of-2.5": "Graph break for an optree C/C++ function optree._C.flatten. Consider",
            "optree": "Dynamo cannot trace optree C/C++ function optree._C.flatten.\n Consider",
        }.items()
    },
    "recompile-of-2.1": Sample(
        """('Recompiling function <resume in f> in /srv/elk/a b.py:9', 'triggered by the"""
        """ following guard failure: L[\\'s\\'] == "a"')""",
        "recompiles",
        [("<resume in f>", "/srv/elk/a b.py", 9, "L['s'] == \"a\"", 0)],
    ),
    "break-of-2.1": Sample(
        "Graph break: call_function BuiltinVariable(print) from user code at "
        + frame("/srv/elk/net.py", 46, "show"),
        "graph_breaks",
        [("/srv/elk/net.py", 46)],
    ),
    "round-of-2.1": Sample(
        "AUTOTUNE addmm(8x16, 8x4, 4x16)\n  addmm 0.0100 ms 100.0%\n"
        "SubProcess AUTOTUNE takes 2.2500 seconds",
        "kernels",
        [("addmm", "8x16, 8x4, 4x16", 2250000, "addmm")],
    ),
    "rounds-of-two-ranks": Sample(
        "AUTOTUNE mm(1x2, 2x3)\nAUTOTUNE bmm(4x5x6, 4x6x7)\n"
        "  mm 0.1000 ms 100.0% \n  bmm 0.3000 ms 100.0% \n  triton_mm_1 0.2000 ms 50.0% \n"
        "SingleProcess AUTOTUNE benchmarking takes 1.0000 seconds and 0.5000 seconds precompiling\n"
        "SingleProcess AUTOTUNE benchmarking takes 2.0000 seconds and 0.2500 seconds precompiling"
        " for 9 choices and 4.0000 seconds prescreening",
        "kernels",
        [("bmm", "4x5x6, 4x6x7", 6250000, "bmm"), ("mm", "1x2, 2x3", 1500000, "mm")],
    ),
}

PRINTED = {
    "round": Sample(
        'Autotune Choices Stats:\n{"num_choices": 3, "best_kernel": "triton_mm_2"}\n'
        "AUTOTUNE mm(64x32, 32x16)\nstrides: [32, 1], [16, 1]\n"
        "  triton_mm_2 0.0100 ms 100.0% BLOCK_K=32\n  mm 0.0100 ms 100.0% \n"
        "SingleProcess AUTOTUNE benchmarking takes 1.5000 seconds and 0.2500 seconds precompiling"
        " for 3 choices",
        "kernels",
        [("mm", "64x32, 32x16", 1750000, "triton_mm_2")],
    ),
    "crash": Sample(CRASH, "errors", [MISMATCH_ROW]),
}

ROOT_ROW = ("/srv/elk/main.py", 90, "<module>")
WORKER = frame(f"{TORCH}/_inductor/compile_worker/subproc_pool.py", 270, "do_job")
HANDLER = TITLE + frame("/srv/elk/main.py", 70, "step") + CONVERT
INDENTED = "".join("  " + line if line.strip() else line for line in CRASH.splitlines(True))
RANKED = "".join("[rank2]: " + line if line.strip() else line for line in CRASH.splitlines(True))


def vllm(text, lead="(EngineCore pid=31) ERROR 06-12 10:00:00 [core.py:515] "):
    return "".join(lead + line + "\n" for line in text.splitlines())


# Tracebacks, the rows of `errors` that they give, and words that the message must have.
TRACEBACKS = {
    "of-2.5": (ENTRY + MISMATCH + OLD_CLOSING + "\nsrun: error: exit 1", [MISMATCH_ROW], "b (5)"),
    "verbose": (ENTRY + MISMATCH + "\nsrun: error: exit 1", [MISMATCH_ROW], "b (5)"),
    "wrapped": (
        CRASH + CAUSE + TITLE + frame("/srv/elk/main.py", 95, "<module>") + "RuntimeError: step 3",
        [MISMATCH_ROW],
        "b (5)",
    ),
    "then-eager-failed": (
        CRASH + CONTEXT + TITLE + frame("/srv/elk/main.py", 95, "<module>") + "MemoryError",
        [(*MISMATCH_ROW[:4], 0)],
        "b (5)",
    ),
    "cause-of-2.0": (
        TITLE
        + frame(f"{TORCH}/_dynamo/utils.py", 1194, "run_node")
        + "RuntimeError: sizes differ\n"
        + CAUSE
        + ENTRY
        + "torch._dynamo.exc.TorchRuntimeError: \n"
        + user_code(frame("/srv/elk/gate.py", 31, "gate")),
        [MISMATCH_ROW],
        "RuntimeError: sizes differ",
    ),
    "fatal-limit": (
        TITLE
        + CONVERT
        + "torch._dynamo.exc.Unsupported: Dynamo recompile limit exceeded\n  Explanation: many\n"
        + CAUSE
        + ENTRY
        + "torch._dynamo.exc.FailOnRecompileLimitHit: Hard failure due to fullgraph=True",
        [("FailOnRecompileLimitHit", *ROOT_ROW, 1)],
        "fullgraph=True",
    ),
    "compilers-output": (
        ENTRY
        + "torch._inductor.exc.InductorError: CppCompileError: C++ compile error\n\nCommand:\n"
        "g++ a.cpp\n\nOutput:\nIn file included\na.cpp:1: fatal error: omp.h\n" + CLOSING,
        [("InductorError", *ROOT_ROW, 1)],
        "fatal error: omp.h",
    ),
    "compile-worker": (
        ENTRY + "torch._inductor.exc.InductorError: SubprocException: An exception occurred in a"
        " subprocess:\n\nName=triton_poi_0\n"
        + TITLE
        + WORKER
        + "triton.compiler.errors.CompilationError: at 8:11: no such dtype\n"
        + CLOSING,
        [("InductorError", *ROOT_ROW, 1)],
        "no such dtype",
    ),
    "backward": (
        ENTRY + frame(f"{TORCH}/_inductor/compile_fx.py", 9, "compile_fx_inner") + "KeyError: 'b3'",
        [("KeyError", *ROOT_ROW, 1)],
        "'b3'",
    ),
    "windows": (
        TITLE
        + frame(r"D:\art\go.py", 5, "<module>")
        + frame(r"D:\py\Lib\site-packages\torch\_dynamo\convert_frame.py", 9, "_compile")
        + frame(r"D:\py\Lib\contextlib.py", 81, "inner")
        + "FileExistsError: [WinError 183]",
        [("FileExistsError", r"D:\art\go.py", 5, "<module>", 1)],
        "183",
    ),
    "spawn": (
        TITLE
        + frame("/srv/elk/main.py", 99, "<module>")
        + "torch.multiprocessing.spawn.ProcessRaisedException: \n\n"
        "-- Process 1 terminated with the following error:\n"
        + TITLE
        + frame(f"{TORCH}/multiprocessing/spawn.py", 90, "_wrap")
        + MISMATCH
        + CLOSING,
        [MISMATCH_ROW],
        "b (5)",
    ),
    "ray-driver": (
        ENTRY
        + "ray.exceptions.RayTaskError(TorchRuntimeError): ray::fit() (pid=4, ip=10.0.0.9)\n"
        + CONVERT
        + MISMATCH
        + CLOSING,
        [MISMATCH_ROW],
        "b (5)",
    ),
    "torchrun-summary": (RANKED + "  traceback : " + INDENTED.lstrip(), [MISMATCH_ROW], "b (5)"),
    "wandb": (CRASH + RANKED, [MISMATCH_ROW], "b (5)"),
    "vllm": (
        vllm("EngineCore failed to start.\n" + CRASH) + vllm(CRASH, "(EngineCore pid=31) "),
        [MISMATCH_ROW],
        "b (5)",
    ),
    "vllm-of-2024": (
        vllm("Exception in worker\n" + CRASH, "ERROR 06-12 10:00:00 worker.py:240] "),
        [MISMATCH_ROW],
        "b (5)",
    ),
    "top-cut-off": (CONVERT + MISMATCH + CLOSING, [MISMATCH_ROW], "b (5)"),
    "middle-cut-out": (TITLE + CONVERT + MISMATCH + CLOSING, [MISMATCH_ROW], "b (5)"),
    "ipython": (
        "Unsupported                    Traceback (most recent call last)\n"
        "Cell In[3], line 2\n----> 2 f(x)\n\n"
        f"File {TORCH}/_dynamo/convert_frame.py:547, in ConvertFrame.__call__(self)\n"
        "--> 547 go()\n\n"
        "Unsupported: Data-dependent branching\n" + CLOSING,
        [("Unsupported", "In[3]", 2, None, 1)],
        "branching",
    ),
    **{
        f"rich-{name}": (
            "\u256d\u2500 Traceback (most recent call last) \u2500\u256e\n"
            "\u2502 a.py:3 in f \u2502\n"
            f"{name}: no cc\n" + CLOSING,
            [(name, None, None, None, 1)],
            "no cc",
        )
        for name in ("BackendCompilerFailed", "InductorError", "TorchRuntimeError")
    },
    "pytest": (
        "".join(f"E   {line}".rstrip() + "\n" for line in (MISMATCH + CLOSING).splitlines())
        + "FAILED test_a.py::test_b - torch._dynamo.exc.TorchRuntimeError: Failed running",
        [(*MISMATCH_ROW[:4], 0)],
        "b (5)",
    ),
    "printed-by-a-handler": (
        HANDLER + MISMATCH + CLOSING + "running without compile\n",
        [(*MISMATCH_ROW[:4], 0)],
        "b (5)",
    ),
    "logged-by-a-handler": (
        "ERROR:root:cannot compile\n" + CRASH + "step 1\n",
        [(*MISMATCH_ROW[:4], 0)],
        "b (5)",
    ),
    "changed-strides": (
        ENTRY
        + frame("/tmp/torchinductor_a/c1.py", 40, "call", "assert_size_stride(b, (4,), (1,))")
        + "AssertionError: expected size 4==4, stride 2==1 at dim=0",
        [("AssertionError", *ROOT_ROW, 1)],
        "stride 2==1",
    ),
}

UNRELATED = {
    "exception": TITLE + frame("/srv/elk/main.py", 3, "<module>") + "FileNotFoundError: data.bin\n",
    "out-of-memory": ENTRY
    + frame(f"{TORCH}/_inductor/output_code.py", 613, "__call__", "return self.current_callable(x)")
    + frame("/tmp/torchinductor_a/c1.py", 40, "call", "buf0 = empty_strided_cuda((9,), (1,))")
    + "torch.OutOfMemoryError: CUDA out of memory.\n",
    "ctrl-c": ENTRY + CONVERT + "KeyboardInterrupt\n",
    "stack-dump": "Thread 0x7f (most recent call first):\n"
    + CONVERT
    + "Epoch: 3\n" * 5
    + "OSError: x",
    "source": 'log.warning("skipping cudagraphs due to %s")\n'
    'raise torch._dynamo.exc.Unsupported("x")\n',
    "prose": "You may see skipping cudagraphs due to mutation. AUTOTUNE is on.\n",
    "build": "[1/20] Building a.o\n[2026-06-12 10:00:00,123][__main__][INFO] - step 1\n",
    "vllm": vllm(
        "Chat template warmup failed\n" + TITLE + frame("/v/base.py", 3, "f") + "ValueError: x"
    ),
}
