"""Records each round of Triton's autotuner."""

from __future__ import annotations

import sys
from typing import Any

from . import _stream
from ._neutral import harmless

_TIMINGS = "configs_timings"


def hear(*, fn: Any, key: object, best_config: object, **facts: Any) -> None:
    """Takes what Triton gives to its listener."""

    def median_ms(timings: Any) -> float | None:
        first = float(timings[0] if isinstance(timings, (list, tuple)) else timings)
        return first if first < float("inf") else None

    tried = facts[_TIMINGS].items()
    data = {
        "name": fn.__name__,
        "key": str(key),
        "winner": str(best_config),
        "duration_us": int((facts["duration"] or 0) * 1e6),
        "cache": "hit" if facts["cache_hit"] else "miss",
        "configs": [{"config": str(config), "ms": median_ms(each)} for config, each in tried],
    }
    _stream.send("triton", "autotune", data, None)


def _get_timings(tuner: Any) -> object:
    if _TIMINGS not in vars(tuner):
        raise AttributeError(_TIMINGS)
    return vars(tuner)[_TIMINGS]


def _set_timings(tuner: Any, timings: object) -> None:
    vars(tuner)[_TIMINGS] = timings
    with harmless():
        is_hit = sys._getframe(1).f_code.co_name == "check_disk_cache"
        key, winner = next(reversed(tuner.cache.items()))
        seconds = 0 if is_hit else tuner.bench_time
        facts = {_TIMINGS: timings, "cache_hit": is_hit, "duration": seconds}
        hear(fn=tuner.base_fn, key=key, best_config=winner, **facts)


def watch_without_listener(autotuner: Any) -> None:
    """In an older Triton, a round shows by its last step, which is to store its timings."""
    if not hasattr(getattr(sys.modules.get("triton.knobs"), "autotuning", None), "listener"):
        setattr(autotuner.Autotuner, _TIMINGS, property(_get_timings, _set_timings))
