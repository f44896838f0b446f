"""What needs a GPU at the time of the test. tests/scenario/test_gpu.py judges the recorded jobs."""

import json
import sys
from pathlib import Path

import pytest
from rig import run
from torch_scenarios import answer

sys.path.append(str(Path(__file__).parent.parent / "torch"))
from live import PYTHON, launch, stored, traced

PROGRAMS = Path(__file__).parent / "programs"


def verify(collector, *words, status):
    variables = {
        "TORCHINDUCTOR_CACHE_DIR": collector.dir.parent / "inductor",
        "TORCHINDUCTOR_COMPILE_THREADS": 1,
    }
    argv = ["compilog", "verify", "--format", "json", "--", PYTHON, "-B", *words]
    done = run(*argv, env=collector.env(**variables), cwd=PROGRAMS, status=status, timeout=900)
    return json.loads(done.stdout)


@pytest.mark.parametrize("case", ["plain", "tf32", "half", "dropout", "graphed", "generate"])
def test_verify_finds_no_difference_in_a_sound_job(collector, case):
    assert verify(collector, "training.py", case, status=0)["results"] == "same"


def test_verify_finds_a_few_wrong_elements_in_a_million(collector):
    [entry] = verify(collector, "training.py", "wrong", status=1)["entries"]
    assert (entry["results"], entry["stage"]) == ("differ", "inductor")


def test_every_record_of_the_trace_is_stored(collector, tmp_path):
    variables = {"TORCH_TRACE": tmp_path, "TORCHINDUCTOR_COMPILE_THREADS": 4}
    launch(collector, PROGRAMS / "training.py", "graphed", **variables)
    assert stored(collector) == traced(tmp_path)


@pytest.mark.parametrize("case", ["training", "moved", "trained_layers", "captured_by_hand"])
def test_a_job_prints_and_records_as_it_does_alone(new_collector, case):
    alone, watched = (
        launch(new_collector().start(), PROGRAMS / "cuda_graphs.py", case, collect=collect)
        for collect in (False, True)
    )
    assert (watched.stdout, watched.stderr) == (alone.stdout, alone.stderr)


def test_a_kernel_that_cannot_be_built_is_repeated_by_its_script(collector, tmp_path):
    launch(collector, PROGRAMS / "crashes.py", "dtype", status=1)
    assert answer(collector, "report")["findings"][0]["command"].startswith("repro")
    done = collector.cli("repro", "-o", tmp_path / "bug", "--run", "--python", PYTHON, timeout=900)
    assert "The script fails alike." in done.stdout
