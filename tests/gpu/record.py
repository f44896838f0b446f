"""record.py OUT [HOME]: runs the programs on a GPU, in HOME, and saves each run's bundle in OUT.

OUT/truth.json has what each printed. PATH must have `compilog`, and a `python` for the GPU.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

BLOCKING = "CUDA_LAUNCH_BLOCKING=1 python"
TORCHRUN = "torchrun --master-addr 127.0.0.1 --master-port"
CASES = {
    "training": "generate, generate edited, windows, exported",
    "cuda_graphs": "whole, training, new_sizes, new_sizes edited, few_sizes, moved, moved edited, "
    "served_models, trained_layers, layers, mutated, on_cpu, on_cpu_whole, nothing_on_gpu, "
    "unsafe_op, unsafe_op_whole, overwritten, overwritten edited, pending_backward, "
    "pending_backward edited, accumulated, accumulated edited, carried, carried edited, "
    "unrecordable, unrecordable edited",
    "crashes": "out_of_memory, bad_index, bad_index_uncompiled, two_devices, shared_memory, "
    "shared_memory edited, shared_memory_attention, shared_memory_attention edited, dtype, "
    "dtype edited",
    "launches": "tuned, specialized, specialized edited, aligned, aligned edited",
}
# The runs of one job share their caches, in this order.
JOBS = [
    {
        "cold": "TORCHINDUCTOR_COMPILE_THREADS=4 python training.py plain",
        "warm": "python training.py plain",
        "tf32": "python training.py tf32",
    },
    {"jax-cold": "python jax_steps.py", "jax-warm": "python jax_steps.py"},
    {"ddp": f"{TORCHRUN} 29611 --nproc-per-node 2 training.py ranks"},
    {"fsdp": f"{TORCHRUN} 29612 --nproc-per-node 1 training.py ranks sharded"},
    {"bad_index-blocking": f"{BLOCKING} crashes.py bad_index"},
    {"bad_index_uncompiled-blocking": f"{BLOCKING} crashes.py bad_index_uncompiled"},
    *(
        {case.replace(" ", "-"): f"python {program}.py {case}"}
        for program, cases in CASES.items()
        for case in cases.split(", ")
    ),
]


def record(job, out, home):
    own = home / "cache" / next(iter(job))
    variables = {
        "COMPILOG_DIR": f"{own}-collector",
        "TORCHINDUCTOR_CACHE_DIR": str(own),
        "TRITON_CACHE_DIR": f"{own}/triton",
        "JAX_COMPILATION_CACHE_DIR": f"{own}/jax",
        "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0",
        "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
        "TORCHINDUCTOR_COMPILE_THREADS": "1",
        "GLOO_SOCKET_IFNAME": "lo",
        "NCCL_SOCKET_IFNAME": "lo",
    }

    def compilog(*words, check=True):
        options = {"env": os.environ | variables, "cwd": home, "timeout": 900, "text": True}
        return subprocess.run(["compilog", *words], check=check, capture_output=True, **options)

    truths = {}
    for name, command in job.items():
        done = compilog("run", "--name", name, "--", "env", *command.split(), check=False)
        assert done.stdout, f"{name}: {done.stderr}"
        truth, _ = json.JSONDecoder().raw_decode(done.stdout)  # That of the first rank to end.
        truths[name] = {"status": done.returncode, **truth}
        compilog("export", name, "--format", "bundle", "-o", out / f"{name}.bundle")
    compilog("stop")
    return truths


def main():
    out = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(os.cpu_count()) as pool:
        home = Path(sys.argv[2] if sys.argv[2:] else scratch)
        shutil.copytree(Path(__file__).parent / "programs", home, dirs_exist_ok=True)
        (home / "cache").mkdir()
        out.mkdir(exist_ok=True)
        jobs = pool.map(lambda job: record(job, out, home), JOBS)
        lines = (f"{json.dumps(k)}: {json.dumps(v)}" for job in jobs for k, v in job.items())
        (out / "truth.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


main()
