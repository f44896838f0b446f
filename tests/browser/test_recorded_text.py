"""Recorded text stays text, whatever it holds and however large it is."""

import re

from playwright.sync_api import expect
from torch_scenarios import Process

MARKUP = "<img src=x onerror=alert(1)>"


def run_id(collector, name):
    return collector.value("SELECT id FROM runs WHERE key = :name", name=name)


def first(collector, column, view, name):
    return collector.value(
        f"SELECT min({column}) FROM {view} WHERE run_id = :run", run=run_id(collector, name)
    )


def send_markup(collector, name, rank, graph):
    process = Process(name, rank=rank, host=MARKUP, labels={MARKUP: MARKUP})
    process.start(name="<module>" if rank else MARKUP, file=f"/src/{MARKUP}")
    process.mark("B", MARKUP, Process.clock_us).log("dynamo_output_graph", {}, graph)
    process.artifact(MARKUP, MARKUP).lookup(gm=graph)
    process.log("dynamo_cpp_guards_str", {}, f"+- GUARD: {MARKUP}  # {MARKUP}")
    for url in (
        "javascript:alert(1)",
        "data:text/html,x",
        " javascript:alert(1)//https://",
        "https://site.invalid/a",
    ):
        process.log("link", {"name": MARKUP, "url": url})
    process.mark("E", MARKUP, Process.clock_us + 5000)
    process.finish(
        fail_type=MARKUP, fail_reason=f"{MARKUP} javascript:alert(1) http://site.invalid/b"
    )
    process.send(collector)


def test_markup_is_shown_as_text_in_every_view_and_only_web_links_are_links(tab, module_collector):
    old, new = f"{MARKUP} old", f"{MARKUP} new"
    send_markup(module_collector, old, 0, MARKUP)
    for rank in (0, 1):
        send_markup(module_collector, new, rank, f"</span>{MARKUP}")
    graphs = [first(module_collector, "event_id", "graphs", name) for name in (old, new)]
    runs = [run_id(module_collector, name) for name in (old, new)]
    compile_id = first(module_collector, "id", "compiles", new)
    addresses = ["", f"run/{runs[1]}", f"compile/{compile_id}", f"record/{graphs[0]}"]
    addresses += ["compare?old={}&new={}".format(*runs), "diff/{}/{}".format(*graphs)]
    outside = set()
    for address in addresses:
        for _ in tab.walk(address):
            expect(tab.main).to_contain_text(MARKUP)
            expect(tab.main.locator("img, module")).to_have_count(0)
            links = tab.main.locator("a:not([href^='#/'])")
            outside |= set(links.evaluate_all("all => all.map((a) => a.getAttribute('href'))"))
    assert outside == {"https://site.invalid/a", "http://site.invalid/b"}

    tab.open(f"run/{runs[1]}/compiles")
    expect(tab.column("compiles", "Function")).to_have_text([MARKUP, "<module>"])
    tab.open(f"run/{runs[1]}/timeline?levels=3").page.get_by_label("Find a phase").fill("onerror")
    tab.page.keyboard.press("Enter")
    expect(tab.main.locator(".inspector b")).to_contain_text(MARKUP)
    tab.open("sql?q=SELECT name FROM runs WHERE name GLOB '<* old'")
    expect(tab.page.locator("#result td")).to_have_text([old])


def test_a_comparison_leads_to_the_diff_of_two_graphs(tab, module_collector):
    lines = [f"    x{n} = relu(x{n - 1})" for n in range(1, 21)]
    edited = [*lines[:9], "    x10 = gelu(x9)", *lines[10:]]
    for name, graph in (("relu", lines), ("gelu", edited)):
        text = "\n".join([f"    # File: {name}.py", *graph])
        Process(name).start().log("dynamo_output_graph", {}, text).finish().send(module_collector)
    tab.open(
        "compare?old={}&new={}".format(
            *(run_id(module_collector, name) for name in ("relu", "gelu"))
        )
    )
    expect(tab.card("Changed graphs").locator("summary")).to_have_text(["+1 \N{MINUS SIGN}1"])
    tab.link("dynamo").click()
    expect(tab.main.locator(".removed .grow")).to_have_text([lines[9]])
    expect(tab.main.locator(".added .grow")).to_have_text([edited[9]])
    expect(tab.main.locator("mark")).to_have_text(["r", "g"])
    tab.page.get_by_label("Keep comments").check()
    expect(tab.main.locator(".added .grow")).to_have_text(["    # File: gelu.py", edited[9]])


def test_a_20_mb_artifact_is_all_within_reach_and_only_a_screenful_is_drawn(tab, module_collector):
    count = 500_000
    text = "".join(
        f"node_{number:07} = add(node, 1) # {'模' * 3}\n" for number in range(1, count + 1)
    ).encode()
    assert len(text) == 20_000_000
    module_collector.send({"kind": "large", "payload_bytes": len(text)}, text + b"\n")
    tab.open(f"record/{module_collector.value('SELECT max(id) FROM events')}")
    expect(tab.main.locator(".facts")).to_contain_text("500,000 lines")
    tab.main.locator(".code").evaluate("(code) => { code.scrollTop = code.scrollHeight; }")
    expect(tab.main.locator(f'[data-line="{count}"]')).to_be_in_viewport()
    assert tab.main.locator(".line").count() < 100

    tab.page.get_by_label("Find", exact=True).fill("node_0314159")
    tab.page.keyboard.press("Enter")
    tab.expect_address("line=314159$")
    current = tab.reload().main.locator(".line.current")
    expect(current).to_be_in_viewport()
    expect(current).to_have_text(re.compile("node_0314159"))
    assert tab.download(tab.button("Download")) == text


def test_64_ranks_each_have_a_lane_and_a_group(tab, module_collector):
    for rank in range(64):
        process = Process("many", rank=rank, pid=rank + 1).start().finish()
        (process.start("0/1").finish() if rank == 41 else process).send(module_collector)
    run = run_id(module_collector, "many")
    groups = tab.open(f"run/{run}/ranks").main.locator("#ranks-0 h3")
    expect(groups).to_have_text(["ranks 0-40, 42-63", "rank 41"])
    timeline = tab.open(f"run/{run}/timeline").main.locator(".flame")
    expect(timeline).to_have_attribute(
        "aria-label", "Timeline of " + ", ".join(f"rank {n}" for n in range(64))
    )
    for _ in range(64):
        timeline.press("ArrowDown")
    tab.main.locator(".inspector a").click()
    expect(tab.main.locator(".facts")).to_contain_text("rank 63")
