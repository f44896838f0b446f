"""The page rounds as the terminal does."""

from answers import assert_alike
from toy import compiled, send


def test_a_time_exactly_between_two_figures(tab, module_collector):
    ties_ms = (1.125, 4.375, 4.625, 12.25, 100.5)
    frames = [each for at, ms in enumerate(ties_ms, 1) for each in compiled(f"f{at}", at, ms / 1e3)]
    send(module_collector, "ties", *frames)
    module_collector.sync()
    run = module_collector.value("SELECT id FROM runs WHERE key = 'ties'")
    assert "4.62 ms" in module_collector.cli("report", run).stdout
    assert_alike(tab, module_collector, f"run/{run}", "report", run)
