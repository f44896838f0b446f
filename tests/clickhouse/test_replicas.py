"""Two real replicas of one shard give one answer."""

import json

import pytest
from clickhouse_rig import query, replicas
from forwarding import COLUMNS, Fleet
from rig import FIXTURES, wait_until
from saved_logs import scenario


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    with replicas(tmp_path_factory.mktemp("replicas")) as running:
        yield running


def await_agreement(servers, database, *nodes):
    def agrees(server):
        try:
            Fleet(server.url, database).assert_equals(*nodes)
        except AssertionError:
            return False
        return True

    for server in servers:
        wait_until(lambda server=server: agrees(server), f"{server.url} to have all rows")


def test_a_replica_that_was_stopped_catches_up(servers, collector):
    fleet = Fleet(servers[0].url)
    for server in servers:
        fleet.init("--cluster", "fleet", url=server.url)
    collector.cli("import", scenario("recompiles"))
    fleet.once(collector)
    await_agreement(servers, fleet.database, collector)

    servers[1].kill()
    collector.cli("import", scenario("graph_breaks"))
    fleet.once(collector)
    fleet.assert_equals(collector)
    servers[1].start()
    await_agreement(servers, fleet.database, collector)

    servers[0].kill()
    collector.cli("import", scenario("train_cold"))
    fleet.once(collector, url=servers[1].url)
    servers[0].start()
    await_agreement(servers, fleet.database, collector)


def test_a_database_of_the_first_release_is_taken_over_with_each_replicas_rows(
    servers, new_collector
):
    statements = json.loads((FIXTURES / "fleet-1.json").read_text())
    nodes = [new_collector().start() for _ in servers]
    for server, node, name in zip(servers, nodes, ("recompiles", "compile_failure"), strict=True):
        for statement in statements:
            query(server.url, statement)
        node.cli("import", scenario(name))
        old = Fleet(server.url, "first")
        old.once(node)
        old.assert_equals(node, tables=set(COLUMNS) - {"findings"})
    assert Fleet(servers[0].url, "first").rows("compiles", nodes[1]) == []

    # As if an earlier try had been cut off.
    query(servers[0].url, "RENAME TABLE first.spans_rows TO first.spans_plain")
    for server in servers * 2:
        Fleet(server.url, "first").init("--cluster", "fleet")
    for server, node in zip(servers, nodes, strict=True):
        everything = set(COLUMNS) - {"findings"}
        fleet = Fleet(server.url, "first")
        wait_until(lambda fleet=fleet: all(fleet.rows("spans", each) for each in nodes))
        fleet.assert_equals(node, tables=everything)
    for node in nodes:
        node.cli("rebuild")
        Fleet(servers[0].url, "first").once(node)
    await_agreement(servers, "first", *nodes)
    tables = query(servers[1].url, "SELECT name FROM system.tables WHERE engine LIKE 'Replacing%'")
    assert tables == []
