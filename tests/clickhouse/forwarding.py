"""Drives compilog-forward, and holds a fleet against its nodes."""

import contextlib
import itertools
import subprocess

from clickhouse_rig import query
from rig import BIN, environment, run

DERIVED = "run_id, id, process_id, compile_id"
COLUMNS = {
    "runs": "{run}, key, name, uid, labels, started_us, ended_us, exit_code, event_count",
    "processes": "run_id, {process}, pid, host, rank, state, ended_us, event_count",
    "compiles": DERIVED + ", phase, name, file, line, status, duration_us, fail_type, fail_reason",
    "spans": DERIVED + ", parent_id, depth, name, start_us, duration_us, self_us",
    "cache_lookups": DERIVED
    + ", compile_row_id, cache, state, key, reason, saved_us, nested, tier",
    "graph_breaks": DERIVED + ", compile_row_id, file, line, reason, type, event_id",
    "recompiles": DERIVED + ", compile_row_id, name, line, reason, hit_limit, event_id",
    "errors": DERIVED + ", severity, type, substr(message, 1, 9), file, line, event_id",
    "findings": "run_id, kind, cause, title, subject, user_file, user_line, count, cost_us",
}
ENVIRONMENT = environment(no_proxy="*")
databases = (f"db{n}" for n in itertools.count())


class Fleet:
    def __init__(self, url, database=None):
        self.url = url
        self.database = database or next(databases)

    def argv(self, *flags, url=None):
        flags = ("--url", url or self.url, "--database", self.database, *flags)
        return [str(word) for word in (BIN / "compilog-forward", *flags)]

    def init(self, *flags, url=None, status=0):
        return run(*self.argv("--init", *flags, url=url), env=ENVIRONMENT, status=status).stderr

    def once(self, node, *flags, url=None, status=0, env=ENVIRONMENT):
        argv = self.argv("--once", "--dir", node.dir, *flags, url=url)
        return run(*argv, env=env, status=status).stderr

    @contextlib.contextmanager
    def following(self, node, log, *flags, url=None):
        """A forwarder that is killed at the end of the block."""
        argv = self.argv("--dir", node.dir, "--interval", "100ms", *flags, url=url)
        with log.open("a") as errors, subprocess.Popen(argv, env=ENVIRONMENT, stderr=errors) as one:
            try:
                yield one
            finally:
                one.kill()

    def rows(self, table, node):
        store = node.value("SELECT value FROM raw_meta WHERE name = 'store_id'")
        columns = COLUMNS[table].format(run="run_id", process="process_id")
        sql = f"SELECT {columns} FROM {self.database}.{table} WHERE store = '{store}'"
        return sorted(query(self.url, sql), key=repr)

    def assert_equals(self, *nodes, tables=COLUMNS):
        for table, node in itertools.product(tables, nodes):
            columns = COLUMNS[table].format(run="id", process="id")
            whole = "WHERE parent_id IS NULL" * (table == "compiles")
            expected = sorted(node.rows(f"SELECT {columns} FROM {table} {whole}"), key=repr)
            assert self.rows(table, node) == expected, table
