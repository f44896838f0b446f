"""Remedies that need no PyTorch to show. tests/torch/test_remedies.py applies each to a program."""

import json
from itertools import takewhile

import pytest
from torch_scenarios import Process, answer

DTYPE = "0/0: tensor 'x' dtype mismatch. expected Float, actual Double"


def remedy_after(collector, guard, graph=None):
    process = Process("a")
    for compile_id in ("0/0", "0/1"):
        process.start(compile_id)
        if compile_id == "0/1":
            process.artifact("recompile_reasons", [guard])
        if graph:
            process.log("dynamo_output_graph", {}, f"# code: x.add_(1)\n{graph}\nreturn (y,)")
        process.finish()
    process.send(collector)
    [finding] = answer(collector, "report")["findings"]
    return finding["remedy"]


def test_a_lazy_attribute_is_to_be_filled_and_every_answer_gives_the_kind(collector):
    remedy = remedy_after(collector, "0/0: self._table is None")
    assert "self._table where it is None, fill it in" in remedy["text"]
    assert (remedy["kind"], remedy["text"].endswith("[keeps results]")) == ("keeps_results", True)
    assert json.loads(collector.value("SELECT remedy FROM findings WHERE run_id = 1")) == remedy
    for words in (["report"], ["show", "a", "0/1"]):
        assert remedy["text"] in collector.cli(*words).stdout


@pytest.mark.parametrize(
    "graph",
    [
        None,
        "y = l_x_.mul_(2)",
        "torch._foreach_add_([l_x_], 1)",
        "l_x_ //= 2",
        "l_x_[0] = 2",
        "y = torch.sin(z, out = l_x_)",
        "y = torch.nn.functional.relu(l_x_, inplace = True)",
        "y = torch.nn.functional.relu(l_x_, True)",
        "y = torch.ops.mine.fill.default(l_x_)",
    ],
)
def test_no_copy_is_offered_where_a_write_may_be_lost(collector, graph):
    assert remedy_after(collector, DTYPE, graph) is None


def test_a_copy_is_offered_where_the_graphs_only_read(collector):
    graph = 'y: "f32[3][1]cpu" = l_x_.sum(0, keepdim = True) >= 0;  l_x_ = None'
    assert remedy_after(collector, DTYPE, graph)["kind"] == "changes_results"


def test_each_run_and_each_statement_gets_its_own_remedies(collector):
    """A worker shares what it has computed among the findings of one run, and no further."""

    def recompile(process, graph):
        for compile_id in ("0/0", "0/1"):
            process.start(compile_id)
            if compile_id == "0/1":
                process.artifact("recompile_reasons", [DTYPE])
            process.log("dynamo_output_graph", {}, f"{graph}\nreturn (y,)").finish()
        process.send(collector)
        collector.sync()

    def offered(client):
        assert "columns" in client.receive()
        return [
            cell
            for [cell] in takewhile(lambda line: type(line) is list, iter(client.receive, None))
        ]

    recompile(Process("writes"), "y = l_x_.mul_(2)")
    recompile(Process("reads"), "y = l_x_.sin()")
    with collector.ask("SELECT remedy IS NOT NULL FROM findings ORDER BY run_id") as client:
        assert offered(client) == [0, 1]
        recompile(Process("reads"), "y = l_x_.mul_(2)")
        client.send({"sql": "SELECT remedy IS NOT NULL FROM findings WHERE run_id = 2"})
        assert offered(client) == [0]
