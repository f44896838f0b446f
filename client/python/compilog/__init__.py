"""Sends compile events to a compilog collector.

    import compilog
    compilog.attach()  # PyTorch's records, as `compilog run` would collect them
    compilog.emit("step", {"loss": 0.25})

Importing this package connects to nothing: the first record does.
"""

from __future__ import annotations

import errno
import sys

from ._dynamo import never_compiled

__all__ = ["UNSPOOLED", "attach", "emit", "record_exception"]

UNSPOOLED = 1
"""What emit() returns for a record that went to the socket but not to the spool."""


@never_compiled
def emit(
    kind: str,
    data: object = None,
    payload: str | bytes | bytearray | memoryview | None = None,
    *,
    source: str = "python",
) -> int:
    """Sends one record. `data` is stored as JSON, with repr() for what JSON cannot hold.

    Returns 0 once the record would outlive both this process and the collector, UNSPOOLED if it
    was only sent, or a negative errno if it was dropped. Only a wrong argument raises.
    """
    if not isinstance(kind, str) or not isinstance(source, str):
        raise TypeError("kind and source must be strings")
    if not kind or "\0" in kind + source:
        raise ValueError("kind must not be empty, and neither kind nor source may hold a NUL")
    if isinstance(payload, (bytearray, memoryview)):
        payload = bytes(payload)
    if not isinstance(payload, (str, bytes, type(None))):
        raise TypeError(f"payload must be text or bytes, not {type(payload).__name__}")
    from . import _stream

    return _stream.send(source, kind, data, payload)


def attach() -> None:
    """Sends PyTorch's trace records and uncaught exceptions from now on.

    Call it before or after importing torch. Calling it again changes nothing.
    """
    from . import _settings, _torch

    _torch.attach()
    _settings.watch()


@never_compiled
def record_exception(exception: BaseException | None = None) -> int:
    """Records an exception that the program caught, by default the one being handled.

    Returns as emit() does, and -EINVAL if there is no exception.
    """
    from . import _exceptions

    if exception is None:
        exception = sys.exc_info()[1]
    if exception is None:
        return -errno.EINVAL
    return _exceptions.record(exception, uncaught=False)
