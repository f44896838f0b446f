"""Runs the programs beside this file on the PyTorch that TORCH_PYTHON names."""

import hashlib
import json
import os
import re
from collections import Counter
from pathlib import Path

import pytest
from rig import run

if "TORCH_PYTHON" not in os.environ:
    pytest.skip("run these with ./dev test --suite torch", allow_module_level=True)

PYTHON = Path(os.environ["TORCH_PYTHON"])
PROGRAMS = Path(__file__).parent / "programs"
VERSION_TEXT = run(PYTHON, "-c", "import torch; print(torch.__version__)").stdout.strip()
VERSION = tuple(int(number) for number in VERSION_TEXT.split(".")[:2])
OWN_KINDS = ("log", "exception", "str_table", "callable")


def launch(collector, *words, flags=(), collect=True, status=0, **variables):
    """Runs Python under `compilog run`, or with `collect` false by itself."""
    variables = {
        "TORCHINDUCTOR_CACHE_DIR": collector.dir.parent / "inductor",
        "TORCHINDUCTOR_COMPILE_THREADS": 1,
        "CONDA_PREFIX": PYTHON.parent.parent,  # Conda's 2.5 finds its headers by this.
        "GLOO_SOCKET_IFNAME": "lo",
        "PYTHONDONTWRITEBYTECODE": 1,
        "TORCH_LOGS": None,
        **variables,
    }
    # The program's stderr is kept apart from what `compilog run` itself says.
    stderr = collector.dir.parent / "stderr"
    argv = ["sh", "-c", 'exec "$@" 2>"$0"', stderr, PYTHON, *words]
    argv = ["compilog", "run", *flags, "--", *argv] if collect else argv
    done = run(*argv, env=collector.env(**variables), status=None, timeout=900, cwd=PROGRAMS)
    done.stderr = stderr.read_text(errors="replace")
    assert done.returncode == status, done.stderr
    if collector.process:
        collector.sync()
    return done


def marked_lines(program, mark):
    lines = (PROGRAMS / program).read_text().splitlines()
    return [number for number, line in enumerate(lines, 1) if line.endswith(f"# {mark}")]


def traced(directory):
    """Counts the records of TORCH_TRACE's files by pid, kind and payload checksum."""
    records = Counter()
    for path in Path(directory).iterdir():
        for pid, text in re.findall(rb"^V\d+ \S+ +(\d+) \S+\] (.*)", path.read_bytes(), re.M):
            data = json.loads(text)
            records[int(pid), next(iter(data)), data.get("has_payload")] += 1
    assert records
    return records


def stored(collector, run_name=None):
    """The same for the stored records, with each checksum made from the stored payload."""
    rows = collector.rows(
        """SELECT p.pid, e.kind, e.payload, e.original_payload
           FROM events e JOIN processes p ON p.id = e.process_id JOIN runs r ON r.id = e.run_id
           WHERE e.source = 'torch' AND e.origin IS NOT 'compilog'
               AND r.name = coalesce(:name, r.name)""",
        name=run_name,
    )

    def checksum(payload, original):
        if original:
            return hashlib.md5(bytes.fromhex(original["blob"])).hexdigest()
        return None if payload is None else hashlib.md5(payload.encode()).hexdigest()

    return Counter(
        (pid, kind, checksum(*rest)) for pid, kind, *rest in rows if kind not in OWN_KINDS
    )


def by_kind(records):
    return Counter(kind for _, kind, _ in records.elements())


def column(collector, statement):
    return [value for (value,) in collector.rows(statement)]
