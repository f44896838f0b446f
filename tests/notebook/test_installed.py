"""The wheel as the only set-up: no variable, no `compilog run` and no collector beforehand."""

import json
import os

import pytest
from rig import Collector, environment, run

if "NOTEBOOK_PYTHON" not in os.environ:
    pytest.skip("run these with ./dev test --suite notebook", allow_module_level=True)

PYTHON = os.environ["NOTEBOOK_PYTHON"]
CELLS = [
    "import compilog, pandas, torch\ncompilog.attach()",
    "@torch.compile(backend='eager')\ndef f(x):\n    return x * 2\nf(torch.ones(4)); None",
    "with compilog.expect(recompiles=0):\n    f(torch.ones(4).int())",
    "compilog.report()",
    "len(pandas.DataFrame(compilog.sql('SELECT * FROM compiles')).query('status == \"ok\"'))",
]
EXECUTE = """
import json, sys, nbclient, nbformat.v4 as v4
book = v4.new_notebook(cells=[v4.new_code_cell(cell) for cell in json.load(sys.stdin)])
nbclient.NotebookClient(book, allow_errors=True, timeout=600).execute()
print(json.dumps([cell.outputs for cell in book.cells]))
"""
TESTS = """
import pytest, torch
def f(x): return x * 2
@pytest.fixture(autouse=True)
def fresh(): torch._dynamo.reset()
@pytest.mark.compilog(recompiles=0)
def test_steady():
    g = torch.compile(f, backend="eager"); g(torch.ones(4)); g(torch.ones(4))
@pytest.mark.compilog(recompiles=0)
def test_dtype():
    g = torch.compile(f, backend="eager"); g(torch.ones(4)); g(torch.ones(4).int())
def test_size():
    g = torch.compile(f, backend="eager"); g(torch.ones(5)); g(torch.ones(6))
"""


@pytest.fixture
def own(tmp_path):
    collector = Collector(tmp_path / "compilog")
    yield collector
    collector.close()


def python(own, *words, **options):
    home = own.dir.parent
    env = environment(XDG_STATE_HOME=home, HOME=home, PATH=f"{os.path.dirname(PYTHON)}:/bin")
    return run(PYTHON, *words, env=env, cwd=home, timeout=900, **options).stdout


def test_a_notebook(own):
    outputs = json.loads(python(own, "-c", EXECUTE, input=json.dumps(CELLS)))
    assert outputs[2][-1]["ename"] == "AssertionError"
    assert "f recompiled 1 time" in outputs[2][-1]["evalue"]
    shown = outputs[3][-1]["data"]
    assert shown["text/plain"].startswith("Report on run 1 (notebook")
    assert "f recompiled 1 time" in shown["text/html"]
    assert outputs[4][-1]["data"]["text/plain"] == "2"


@pytest.mark.parametrize("workers", ["0", "2"])
def test_compiles_belong_to_their_test(own, workers):
    (own.dir.parent / "test_two.py").write_text(TESTS)
    shown = python(own, "-m", "pytest", "--compilog", "-n", workers, "-rf", status=1)
    assert "FAILED test_two.py::test_dtype" in shown
    assert "1 failed, 2 passed" in shown
    assert "test_two.py::test_size (2 compiles, 1 recompile)" in shown
    assert own.rows("SELECT run_id, test, count FROM findings ORDER BY test") == [
        (1, "test_two.py::test_dtype", 1),
        (1, "test_two.py::test_size", 1),
    ]
