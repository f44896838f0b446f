"""A collector keeps to its own files, and ends when they are taken away."""

import shutil
import signal

import pytest
from rig import TIMEOUT, wait_until

WAYS = {
    "removed": shutil.rmtree,
    "moved": lambda path: path.rename(path.with_name("elsewhere")),
    "emptied": lambda path: [file.unlink() for file in path.iterdir() if not file.is_dir()],
}
LONGEST_BYTES = 494


@pytest.mark.parametrize("way", WAYS)
def test_a_displaced_collector_ends_and_leaves_its_successors_files(new_collector, way):
    collector = new_collector().start()
    collector.send({"kind": "old"})
    old = collector.process
    old.send_signal(signal.SIGSTOP)  # So that the successor is there before it notices.
    try:
        WAYS[way](collector.dir)
        collector.start().send({"kind": "new"})
    finally:
        old.send_signal(signal.SIGCONT)
    assert old.wait(TIMEOUT) == 0
    assert "removed, moved or replaced" in collector.log()
    collector.send({"kind": "later"})
    collector.kill()
    assert collector.start().rows("SELECT kind FROM events") == [("new",), ("later",)]


@pytest.mark.parametrize("name", ["query.sock", "ingest.sock", "compilogd.lock", "spool"])
def test_a_collector_that_loses_one_file_makes_way_for_a_sound_one(collector, name):
    collector.send({"kind": "k"})
    path = collector.dir / name
    path.rmdir() if path.is_dir() else path.unlink()
    wait_until(lambda: collector.process.poll() == 0, "the collector to end")
    assert collector.cli("sql", "--format", "csv", "SELECT kind FROM events").stdout.split() == [
        "kind",
        "k",
    ]


def directory_of(base, length):
    path = base.resolve()
    while length - len(str(path)) > 250:
        path /= "e" * 200
    return path / ("e" * (length - len(str(path)) - 1))


@pytest.mark.parametrize("length", [LONGEST_BYTES + 1, 1500, 4000])
def test_a_directory_with_too_long_a_path_is_refused_with_the_limit(collector, tmp_path, length):
    directory = directory_of(tmp_path, length)
    directory.mkdir(parents=True)
    (tmp_path / "link").symlink_to(directory)
    for path in directory, tmp_path / "link":
        said = collector.cli("sync", env=collector.env(COMPILOG_DIR=path), status=1).stderr
        assert f"it has {length} bytes" in said
        assert f"limit leaves {LONGEST_BYTES}" in said


def test_the_longest_directory_works(collector, tmp_path):
    env = collector.env(COMPILOG_DIR=directory_of(tmp_path, LONGEST_BYTES))
    try:
        collector.cli("send", input='{"kind":"k"}\n', env=env)
        assert "1" in collector.cli("sql", "SELECT count(*) FROM events", env=env).stdout
    finally:
        collector.cli("stop", env=env)
