"""The page, the terminal and the JSON give the same rows in the same words."""

import re

import pytest
from answers import assert_alike
from playwright.sync_api import expect
from torch_scenarios import BUNDLED, Process, answer, load

NAMES = ["train_cold", "cache_miss_config_logs", "graph_breaks", "recompiles", "compile_failure"]
NAMES += ["ddp_2rank_diverged", "killed"]


@pytest.fixture(scope="module")
def runs(module_collector):
    return {name: load(module_collector, name, BUNDLED / "2.13.0" / name) for name in NAMES}


@pytest.mark.parametrize("name", NAMES[1:])
def test_a_report_and_a_story(tab, module_collector, runs, name):
    run = runs[name]
    assert_alike(tab, module_collector, f"run/{run}", "report", run)
    last = module_collector.value("SELECT max(id) FROM compiles WHERE run_id = :run", run=run)
    assert_alike(tab, module_collector, f"compile/{last}", "show", last)


def test_misses_ranks_and_differences(tab, module_collector, runs):
    old, new, job = (runs[NAMES[index]] for index in (0, 1, 5))
    assert_alike(tab, module_collector, f"run/{new}/caches", "why-miss", new)
    assert_alike(tab, module_collector, f"run/{job}/ranks", "ranks", job)
    for other in (new, runs["graph_breaks"]):
        address = f"compare?old={old}&new={other}"
        assert_alike(tab, module_collector, address, "diff", old, other, "--graphs")


def test_an_answer_that_is_not_complete_says_so_first(tab, module_collector):
    process = Process("torn").start().finish()
    module_collector.send(*process.frames, b"not a record\n", {"bye": 1})
    run = module_collector.value("SELECT id FROM runs WHERE key = 'torn'")
    given = answer(module_collector, "report", run)
    assert not given["complete"]
    for address in (f"run/{run}", f"run/{run}/caches", f"compare?old={run}&new={run}"):
        gaps = tab.open(address).main.locator(".missing")
        expect(gaps).to_contain_text("This answer is not complete")
        expect(gaps).to_contain_text(given["missing"][0].replace("`", ""))
        expect(gaps).to_be_in_viewport()


def test_a_list_that_the_page_has_never_met_is_drawn_folded_sorted_and_linked(tab, runs):
    def section(title, columns, rows):
        typed = [dict(zip(("key", "type", "label"), each.split(" "))) for each in columns]
        return {"title": title, "columns": typed, "rows": rows}

    figures = ["b bytes Size", "n count Count", "x times Times", "i id Id", "p percent Share"]
    first = {"b": 3_500_000, "n": 2400, "x": 12, "i": 2400, "p": 0.4, "t": "new", "event_id": 7}
    inner = section("Inner", ["f path ", "c link "], [{"f": "a/b.h", "c": "diff 1 2"}])
    sections = [
        section(
            "Flat", [*figures, "t later Text"], [first, {"n": 3000, "t": "big", "folded": True}]
        ),
        section("Deep", ["t text "], [{"t": "outer", "kind": "new_kind", "sections": [inner]}]),
    ]

    def extend(route):
        route.fulfill(json={**route.fetch().json(), "sections": sections})

    tab.page.route("**/api/report", extend)
    flat = tab.open(f"run/{runs['killed']}").card("Flat")
    expect(flat.locator("td")).to_have_text(["3.5 MB", "2,400", "12x", "2400", "40%", "new"])
    expect(flat.get_by_role("link")).to_have_attribute("href", "#/record/7")
    tab.button("Show more").click()
    tab.button("Count").click()
    expect(tab.column("report-flat", "Text")).to_have_text(["big", "new"])
    expect(tab.card("Deep")).to_contain_text("new kindouterInnera/b.h")
    expect(tab.link("compilog diff 1 2")).to_have_attribute("href", "#/compare?old=1&new=2")


def test_a_repeated_compile_id_keeps_its_own_graph_guards_and_stack(tab, module_collector):
    process = Process("reset")
    for name in ("before", "after"):
        process.start(name=name).log("dynamo_output_graph", {}, f"graph_{name}")
        process.log("dynamo_cpp_guards_str", {}, f"+- GUARD: guard_{name}").finish()
    process.send(module_collector)
    run = module_collector.value("SELECT id FROM runs WHERE key = 'reset'")
    compiles = module_collector.rows("SELECT id, name FROM compiles WHERE run_id = :run", run=run)
    assert len(compiles) == 2
    tree = tab.open(f"run/{run}/stacks").main.locator(".tree").inner_html()
    for row_id, name in compiles:
        assert re.search(rf'<b>{name}</b>(?:(?!<b>).)*"#/compile/{row_id}"', tree)
        expect(tab.open(f"compile/{row_id}/graphs").main.locator(".line > span")).to_have_text(
            [f"graph_{name}"]
        )
        expect(tab.open(f"compile/{row_id}/guards").column("guards", "Condition")).to_have_text(
            [f"guard_{name}"]
        )


def test_a_compiler_that_we_know_nothing_about_has_its_own_page(tab, module_collector):
    records = [
        ("compile_begin", {"id": "a", "name": "shade", "file": "/src/sky.glsl", "line": 4}),
        ("cache_lookup", {"compile": "a", "cache": "shaders", "state": "miss", "key": "k"}),
        ("compile_end", {"id": "a", "status": "ok"}),
        ("compile_begin", {"id": "a", "name": "shade", "reason": "the sampler changed"}),
        ("diagnostic", {"compile": "a", "message": "no such uniform"}),
        ("compile_end", {"id": "a", "status": "failed"}),
    ]
    process = Process("shaders")
    for step, (kind, data) in enumerate(records, 1):
        at_us = Process.clock_us + 1000 * step
        process.frames.append({"source": "glsl", "kind": kind, "time_us": at_us, "data": data})
    process.send(module_collector)
    run = module_collector.value("SELECT id FROM runs WHERE key = 'shaders'")
    compiles = module_collector.rows("SELECT id FROM compiles WHERE run_id = :run", run=run)
    assert len(compiles) == 2
    for address in (f"run/{run}", *(f"compile/{row_id}" for [row_id] in compiles)):
        for each in tab.walk(address):
            assert not re.search("(?i)torch|dynamo|inductor|guard", tab.main.inner_text()), each
    assert_alike(tab, module_collector, f"run/{run}", "report", run)
    expect(tab.card("Findings")).to_contain_text("no such uniform")
    expect(tab.card("Findings")).to_contain_text("the sampler changed")
