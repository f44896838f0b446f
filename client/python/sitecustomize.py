"""Attaches compilog to PyTorch, Triton and JAX in every Python that `compilog run` starts.

It imports nothing until one of them is imported. It also runs the sitecustomize module that it
hides, if there is one. Any Python 3 may load it, so it keeps to old syntax.
"""

import os
import sys

# The public names for these would import importlib, which costs more than all the rest.
from _frozen_importlib import module_from_spec
from _frozen_importlib_external import PathFinder


class _Watcher:
    """An import finder that finds nothing."""

    def __init__(self) -> None:
        self.compilog_visited: set[str] = set()

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        # Not the packages themselves, which programs look up just to learn what is installed.
        if name in ("torch._logging", "triton.runtime", "jax._src") and sys.version_info >= (3, 9):
            try:
                from compilog._autoload import attach_quietly
            except Exception:
                return
            attach_quietly()


def _watch() -> "set[str]":
    """Returns the directories whose sitecustomize has run. Chains may lead back here."""
    for finder in sys.meta_path:
        visited = getattr(finder, "compilog_visited", None)
        if isinstance(visited, set):
            return visited
    watcher = _Watcher()
    sys.meta_path.insert(0, watcher)
    return watcher.compilog_visited


def _run_hidden(visited: "set[str]") -> None:
    visited.add(os.path.dirname(os.path.abspath(__file__)))
    for entry in list(sys.path):
        directory = os.path.abspath(entry)
        spec = None if directory in visited else PathFinder.find_spec("sitecustomize", [entry])
        if spec and spec.loader:
            visited.add(directory)
            module = sys.modules["sitecustomize"] = module_from_spec(spec)
            spec.loader.exec_module(module)
            return


_run_hidden(_watch())
