"""Builds the packages from a copy of the sources, and installs the wheel."""

import os
import shutil
from pathlib import Path

from rig import ROOT, environment, run

BUILD_TIMEOUT = 1800
SYSTEM_PATH = "/usr/sbin:/usr/bin:/sbin:/bin"
TORCH_PYTHON = os.environ["TORCH_PYTHON"]


def outside(**variables):
    """An environment that knows nothing of the build tree."""
    return environment(**{"PATH": SYSTEM_PATH, "TORCH_PYTHON": TORCH_PYTHON, **variables})


def copy_sources(target):
    listed = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in filter(lambda name: (ROOT / name).is_file(), listed.stdout.split("\0")):
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, target / name)
    return target


def make_venv(path, python="/usr/bin/python3"):
    run(python, "-m", "venv", path)
    return path / "bin"


def build_packages(base, *kinds):
    source = copy_sources(base / "source")
    run(source / "dev", "dist", *kinds, env=environment(COMPILOG_DIST=base), timeout=BUILD_TIMEOUT)
    shutil.rmtree(source)
    return base


def venv_with_torch(path, wheel):
    """A Python that has both the wheel and PyTorch."""
    venv = make_venv(path, TORCH_PYTHON)
    run(venv / "pip", "install", "--no-index", wheel, env=outside(PATH="/nowhere"))
    where = "import sysconfig; print(sysconfig.get_path('purelib'))"
    packages = Path(run(venv / "python", "-c", where).stdout.strip())
    (packages / "torch.pth").write_text(run(TORCH_PYTHON, "-c", where).stdout)
    return venv
