"""A driver that lets Triton's JIT and autotuner compile for an H100, and launches nothing."""

import types

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget


class Pointer:
    def __init__(self, address=64, dtype=tl.float32):
        self.address, self.dtype = address, dtype

    def data_ptr(self):
        return self.address


def benchmarker():
    """Each configuration is faster than the one before."""
    times = iter(range(1000, 0, -100))

    def time(call, quantiles):
        call()
        return [next(times) / 1000] * 3

    return time


triton.runtime.driver.set_active(
    types.SimpleNamespace(
        get_current_target=lambda: GPUTarget("cuda", 90, 32),
        get_current_device=lambda: 0,
        get_current_stream=lambda device=None: 0,
        launcher_cls=lambda source, metadata: lambda *_, **__: None,
        get_benchmarker=benchmarker,
        utils=types.SimpleNamespace(
            get_device_properties=lambda device: {"max_shared_mem": 200_000},
            load_binary=lambda *_: (1, 1, 0, 0, 1024),
            unload_module=lambda module: None,
        ),
    )
)
