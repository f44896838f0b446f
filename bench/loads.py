"""The records that the benchmarks send, as files of JSON lines: one file a connection."""

import functools
import json
import os
import random
import subprocess
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from harness import ROOT, output
from servers import collector

CORPUS = Path(os.environ.get("COMPILOG_CORPUS", ROOT.parent / "shared/corpus"))
BUNDLED = {"torch": "torch", "vllm": "paths/vllm_*"}
BYE = '{"bye":1}\n'
START_US = 1_798_000_000_000_000
# Stand in the traces' lines where each copy differs.
SALT = "@salt@"
SALTED_PAYLOAD_BYTES = 1000
SALTED_VALUE_BYTES = 4000


@dataclass
class Load:
    files: list[Path]
    count: int
    width: int


def line_of(record: object) -> str:
    return json.dumps(record, separators=(",", ":")) + "\n"


def load_write(directory: Path, streams: Iterable[Iterable[str]], width: int) -> Load:
    load = Load([], 0, width)
    for number, lines in enumerate(streams):
        text = "".join(lines)
        load.files.append(directory / str(number))
        load.files[-1].write_text(text)
        load.count += text.count("\n") - text.startswith('{"hello"') - text.endswith(BYE)
    return load


def plain(directory: Path, count: int, width: int, size: int = 300) -> Load:
    """Records of `size` bytes, no two alike."""
    luck = random.Random(1)

    def line(number: int) -> str:
        data = {"frame": number, "file": f"models/layer_{number % 97}.py", "line": number % 500}
        data |= {"ok": True, "took_s": luck.random(), "shape": [32, number % 2048, 768]}
        record = {"kind": "step", "source": "bench", "time_us": START_US + number, "data": data}
        room = size - len(line_of({**record, "payload": ""}))
        return line_of({**record, "payload": luck.randbytes(room // 2 + 1).hex()[:room]})

    streams = (map(line, range(first, count, width)) for first in range(width))
    return load_write(directory, streams, width)


def trace_files(directory: Path, family: str = "torch") -> list[Path]:
    """The optional corpus of traces, or else the bundled ones, unpacked into `directory`."""
    if (CORPUS / family).exists():
        return sorted((CORPUS / family).rglob("dedicated_log*"))
    for packed in (ROOT / "tests/fixtures").glob(f"{BUNDLED[family]}/**/dedicated_log*.zst"):
        subprocess.run(["zstd", "-qdf", packed, "-o", directory / packed.stem], check=True)
    return sorted(directory.glob("dedicated_log*"))


def salted(value: object) -> object:
    if isinstance(value, dict):
        return {key: salted(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [salted(inner) for inner in value]
    return value + SALT if isinstance(value, str) and len(value) >= SALTED_VALUE_BYTES else value


@functools.cache
def traces(family: str = "torch") -> list[list[str]]:
    """The lines of each traced process, with a place for salt at the end of every long text."""
    sql = "SELECT process_id, kind, source, time_us, origin, data, payload FROM events ORDER BY id"
    with collector() as server:
        output(*server.cli("import", *trace_files(server.dir, family)))
        rows = json.loads(output(*server.cli("sql", "--format", "json", sql)))
    processes: dict[int, list[str]] = {}
    for row in rows:
        row["data"] = salted(json.loads(row["data"]))
        if len(row["payload"] or "") >= SALTED_PAYLOAD_BYTES:
            row["payload"] += SALT
        processes.setdefault(row.pop("process_id"), []).append(line_of(row))
    return list(processes.values())


def varied(lines: list[str], number: int) -> Iterator[str]:
    """A copy that shares no long text with another. White space leaves JSON as it was."""
    salt = f"{number:b}".replace("0", " ").replace("1", "\\t")
    return (line.replace(SALT, salt) for line in lines)


def real(directory: Path, copies: int, width: int, salt: int = 0, family: str = "torch") -> Load:
    streams = (varied(lines, salt + copy) for copy in range(copies) for lines in traces(family))
    return load_write(directory, streams, width)


def hello(run: str, **more: object) -> str:
    return line_of({"hello": 1, "run": run, **more})
