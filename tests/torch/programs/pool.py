"""Gives one of Inductor's compile workers a job that logs, and shuts the pool down."""

from torch._inductor.compile_worker.subproc_pool import SubprocPool

JOB = "import torch; torch._logging.trace_structured('link', lambda: {'name': 'a', 'url': 'b'})"

pool = SubprocPool(1)
pool.submit(exec, JOB, {}).result()
pool.shutdown()
