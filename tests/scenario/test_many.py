"""Answers stay right where a run has more than is read or looked at in one go."""

from torch_scenarios import answer
from toy import compiled, record, send

KEYS = 300


def misses(level, first_s, sizes=range(KEYS)):
    for n in sizes:
        parts = {"size": str(n), "level": level}
        at = first_s + 2 * n
        miss = {"compile": "c", "cache": "k", "state": "miss", "key": f"{level} {n}"}
        yield from compiled("f", at, 1, record("cache_lookup", at, **miss, components=parts))


def changes(collector, *words):
    return {
        lookup["key"]: [change["summary"] for change in cause["changes"]]
        for cause in answer(collector, "why-miss", *words)["causes"]
        for lookup in cause["lookups"]
    }


def test_each_of_a_functions_many_keys_is_compared_with_the_one_before(collector):
    send(collector, "first", *misses("O1", 1_800_000_000))
    send(collector, "second", *misses("O2", 1_800_001_000))
    later = {f"O2 {n}": [f"{n - 1} -> {n}"] for n in range(1, KEYS)}
    assert changes(collector, "second") == {"O2 0": [f"{KEYS - 1} -> 0", "O1 -> O2"], **later}
    assert changes(collector, "first")["O1 0"] == []
    against = changes(collector, "second", "--against", "first")
    assert against[f"O2 {KEYS - 20}"] == ["O1 -> O2"]


def test_each_miss_has_the_history_of_its_own_time(collector):
    send(collector, "first", *misses("O1", 1_800_000_000, range(3 * KEYS)))
    sizes = (5, KEYS, KEYS + 1, 3 * KEYS - 1)
    for size in sizes:
        send(collector, "beside", *misses("O2", 1_800_000_001, [size]))
    assert changes(collector, "beside") == {f"O2 {size}": ["O1 -> O2"] for size in sizes}


def traced(edited):
    for frame in range(100):
        ids = {"frame_id": frame, "frame_compile_id": 0, "attempt": 0}
        stack = [{"name": f"f{frame}", "filename": "model.py", "line": frame + 1}]
        names = {"co_name": f"f{frame}", "co_filename": "model.py", "co_firstlineno": frame + 1}
        graph = f"def forward(x):\n    return x {'-' if frame in edited else '+'} {frame}\n"
        yield record("dynamo_start", source="torch", dynamo_start={"stack": stack}, **ids)
        head = record("dynamo_output_graph", source="torch", dynamo_output_graph={}, **ids)
        yield {**head, "payload": graph}
        yield record("compilation_metrics", source="torch", compilation_metrics=names, **ids)


def test_diff_finds_the_few_graphs_that_changed_among_many(collector):
    send(collector, "old", *traced(edited=()))
    send(collector, "new", *traced(edited=(0, 37, 70, 99)))
    graphs = answer(collector, "diff", "old", "new")["graphs"]
    assert sorted(graph["name"] for graph in graphs) == ["f0", "f37", "f70", "f99"]
