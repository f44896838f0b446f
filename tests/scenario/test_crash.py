"""Kills, stops and restarts the daemon and many producers at random. Nothing is lost or doubled.

CRASH_ROUNDS and CRASH_SEED choose the run. The seed fixes the actions; their timing still varies.
"""

import os
import random
import signal
import time

import pytest
from producers import Producer, check_integrity, stored_counts, wait_for_empty_spool
from storm import Blows

ROUNDS = int(os.environ.get("CRASH_ROUNDS", "30"))
SEED = int(os.environ.get("CRASH_SEED", "1"))
ROUNDS_PER_DATABASE = 30
ACTIONS_PER_ROUND = 8


@pytest.fixture(autouse=True)
def no_leak_check(monkeypatch):
    """That check stops the process as it exits, and hangs if a SIGCONT comes just then."""
    monkeypatch.setenv("ASAN_OPTIONS", "detect_leaks=0")


class Storm(Blows):
    def __init__(self, collector, chance):
        super().__init__(collector, chance)
        self.producers, self.running = [], []

    def start_producer(self):
        size = self.chance.choice([2_000, 100_000, 1_000_000, 5_000_000])
        pause_us, count = self.chance.choice([(0, 300), (200, 600), (2000, 600)])
        # A file size limit makes the stream rotate often.
        prefix = ["prlimit", f"--fsize={size + 10_000}"] if self.chance.random() < 0.3 else []
        flags = ("-m", "-b", size, "-n", count, "-p", pause_us)
        run = f"run-{self.chance.randrange(4)}"
        number = len(self.producers)
        self.producers.append(
            Producer(self.collector, number, *flags, prefix=prefix, COMPILOG_RUN=run)
        )
        self.running.append(self.producers[-1])

    def hit_producer(self):
        blow = self.chance.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGSTOP, signal.SIGCONT])
        process = self.chance.choice(self.running).process
        if process.poll() is None:
            self.done[f"producer {blow.name}"] += 1
            process.send_signal(blow)

    def play_round(self):
        self.start_daemon()
        for _ in range(self.chance.randint(3, 8)):
            self.start_producer()
        actions = [self.hit_daemon, self.hit_producer, self.start_producer] + [
            self.start_daemon
        ] * 2
        for _ in range(ACTIONS_PER_ROUND):
            time.sleep(self.chance.expovariate(1 / 0.02))
            self.chance.choice(actions)()
        while self.running:
            process = self.running.pop().process
            process.send_signal(self.chance.choice([signal.SIGKILL, signal.SIGTERM]))
            process.send_signal(signal.SIGCONT)
            assert process.wait() in (0, -signal.SIGKILL, -signal.SIGTERM)

    def check(self):
        collector = self.collector
        collector.kill()
        stored = stored_counts(collector.start())
        states = dict(collector.rows("SELECT pid, state FROM processes"))
        for producer in self.producers:
            spooled, unspooled, dropped = producer.tally()
            assert (unspooled, dropped) == (0, 0)
            # One that is killed inside emit may or may not have written that record.
            clean = producer.process.returncode == 0
            assert stored.get(producer.number, 0) - spooled in ((0,) if clean else (0, 1))
            assert not clean or states[producer.process.pid] == "exited"
        assert "connected" not in states.values()
        holes = "SELECT 1 FROM events GROUP BY process_id HAVING max(seq) != count(*)"
        assert collector.rows(holes) == []
        assert collector.rows("SELECT reason, count FROM losses") == []
        wait_for_empty_spool(collector)
        check_integrity(collector)
        self.done.update(producers=len(self.producers), records=sum(stored.values()))


@pytest.mark.parametrize("first", range(0, ROUNDS, ROUNDS_PER_DATABASE))
def test_each_record_that_emit_accepted_is_stored_once_and_in_order(collector, first):
    storm = Storm(collector, random.Random(f"{SEED}/{first}"))
    try:
        for _ in range(min(ROUNDS_PER_DATABASE, ROUNDS - first)):
            storm.play_round()
        storm.check()
    finally:
        for producer in storm.running:
            producer.close()
    print(dict(storm.done))
    assert storm.done["records"] and storm.done["daemon SIGKILL"]
