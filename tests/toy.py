"""The example compiler, and the same records as lines for the socket."""

from rig import BUILD, ROOT, run, sanitizers


def build_toy(directory):
    flags = [f"-fsanitize={sanitizers()}"] if sanitizers() else []
    [library] = BUILD.glob("lib*/**/libcompilog.a")
    source = ROOT / "examples/toy_compiler.c"
    run("gcc", *flags, source, f"-I{ROOT}/include", library, "-o", directory / "toy")
    return directory / "toy"


def record(kind, at=None, *, thread=None, source="mine", **data):
    """`at` is in seconds."""
    time_us = None if at is None else round(at * 1e6)
    return {"source": source, "kind": kind, "time_us": time_us, "thread": thread, "data": data}


def begin(identity, name, at=None, **more):
    return record("compile_begin", at, id=identity, name=name, **more)


def end(identity, at=None, status="ok", **more):
    return record("compile_end", at, id=identity, status=status, **more)


def compiled(name, at, seconds=1, *inner, **more):
    return [begin("c", name, at, **more), *inner, end("c", at + seconds)]


def send(collector, run_key, *frames, **hello):
    """Sends one process of a run, from its hello to its goodbye."""
    assert collector.send({"hello": 1, "run": run_key, **hello}, *frames, {"bye": 1}) == [
        {"hello": 1, "seq": 0}
    ]
