"""mark and expect, on the real PyTorch."""

import pytest
from live import VERSION, column, launch, marked_lines


@pytest.mark.skipif(VERSION < (2, 6), reason="older traces cannot show that no graph broke")
def test_each_block_is_judged_alone_and_a_mark_breaks_no_graph(collector):
    recompiled, broke, _ = launch(collector, "expecting.py").stdout.split("\f")
    assert "step recompiled 1 time" in recompiled
    assert "FAIL  graph breaks" not in recompiled
    [line] = marked_lines("expecting.py", "BREAK")
    assert f"expecting.py:{line}" in broke
    assert "recompiled" not in broke
    assert column(collector, "SELECT DISTINCT line FROM graph_breaks") == [line]
    assert column(collector, "SELECT DISTINCT name FROM marks ORDER BY 1") == ["inside", "resumed"]
