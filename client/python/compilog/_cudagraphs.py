"""Says why a CUDA graph is recorded, which PyTorch logs only at a cost to every call.

It reads the frames of PyTorch's tree of recordings, and keeps no tensor alive.
"""

from __future__ import annotations

import sys
import weakref
from typing import Any

from . import _stream

_TREES = "torch._inductor.cudagraph_trees"


class _Seen:
    """What one tree has recorded so far."""

    def __init__(self) -> None:
        self.graphs: set[int] = set()
        self.storages: dict[object, dict[int, Any]] = {}  # Of each function's last static inputs.


_trees: weakref.WeakKeyDictionary[Any, _Seen] = weakref.WeakKeyDictionary()


def _variables(function: str) -> dict[str, Any]:
    frame: Any = sys._getframe()
    while frame and (frame.f_code.co_name, frame.f_globals.get("__name__")) != (function, _TREES):
        frame = frame.f_back
    return dict(frame.f_locals) if frame else {}


def running_compile() -> object:
    """The id of the compile whose CUDA graph is being called, or None."""
    return getattr(_variables("_run").get("self"), "compile_id", None)


def _why_again(tree: Any, node: Any, before: dict[int, Any]) -> str:
    function = node.wrapped_function.id
    rivals = (tree.current_node.children if tree.current_node else tree.roots).get(function)
    if not rivals:
        is_held = tree.in_new_torch_compile_invocation() and not tree.can_start_new_generation()
        return "no_backward" if is_held else "place"
    old, new = rivals[-1].static_input_data_ptrs, node.static_input_data_ptrs
    moved = [index for index in before if old[index] != new[index]]
    if not moved:
        return "outputs"
    return "moved" if any(before[index].expired() for index in moved) else "weights"


def tell_of_recording() -> None:
    """Call it as the span CUDAGraphNode.record begins."""
    tree, making = _variables("record_function")["self"], _variables("__init__")
    node, seen = making["self"], _trees.setdefault(tree, _Seen())
    function, graph = node.wrapped_function.id, id(node.wrapped_function.model)
    if function in seen.storages:
        why = _why_again(tree, node, seen.storages[function])
    else:
        why = "size" if graph in seen.graphs else "first"
    seen.graphs.add(graph)
    weak = sys.modules["torch.multiprocessing.reductions"].StorageWeakRef
    inputs = making["recording_inputs"]
    seen.storages[function] = {
        index: weak(inputs[index].untyped_storage())
        for index in node.non_managed_static_input_idxs
        if hasattr(inputs[index], "untyped_storage")
    }
    data = {"compile_id": str(tree.compile_id), "why": why}
    _stream.send("torch", "cudagraph_recording", data, None, "compilog")
