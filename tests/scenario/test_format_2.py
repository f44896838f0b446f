"""A database of the second format gives the same answers, and keeps its counters."""

import json

from rig import FIXTURES, run

FORMAT = FIXTURES / "format-2"


def test_the_database_opens_whole_and_derives_the_same_again(new_collector):
    collector = new_collector()
    collector.spool.mkdir(parents=True)
    run("zstd", "-qd", FORMAT / "events.db.zst", "-o", collector.database)
    collector.start("--config", FIXTURES / "format-1/compilogd.conf")
    for command in ("sync", "rebuild"):
        collector.cli(command)
        collector.sync()
        for sql, rows in json.loads((FORMAT / "answers.json").read_text()).items():
            assert rows and collector.rows(sql) == [tuple(row) for row in rows], sql
