"""Changes in order and wording between versions. The expected values are from their source."""

import pytest

from tests.config.building import off, profile
from tests.dry_runs.building import budget, deployment, nodes_of
from tests.referee.scenarios.objects import REQUIRED
from tests.running import kschedctl, saved
from tests.versions.asking import explain, listed_plugins, node, pending, running


@pytest.mark.parametrize(("version", "is_first"), [("1.29", False), ("1.30", True)])
def test_scheduling_gates_move_to_the_front(version, is_first):
    assert (next(iter(listed_plugins(version))) == "SchedulingGates") == is_first


@pytest.mark.parametrize(("version", "nodes"), [("1.29", ["a", "a"]), ("1.30", ["a", "b"])])
def test_without_scorers_the_search_stops_at_one_node(tmp_path, version, nodes):
    flags = ["--snapshot", saved(tmp_path, "cluster.json", [node("a"), node("b")]), "--sample"]
    flags += ["--config", saved(tmp_path, "config.json", profile(score=off("*")))]
    flags += ["-f", saved(tmp_path, "web.json", deployment(replicas=2))]
    assert nodes_of(kschedctl("place", *flags, "--kubernetes-version", version, "-o", "json")) == nodes


@pytest.mark.parametrize(
    ("version", "excluded"),
    [
        ("1.30.1", ", 1 node is filtered out by the prefilter result"),
        ("1.30.2", ""),
        ("1.32", ", 1 node(s) didn't satisfy plugin(s) [NodeAffinity]"),
    ],
)
def test_nodes_that_a_pre_filter_excluded_are_worded_by_version(tmp_path, version, excluded):
    term = {"matchFields": [{"key": "metadata.name", "operator": "In", "values": ["a"]}]}
    rules = {REQUIRED: {"nodeSelectorTerms": [term]}}
    result = explain(
        tmp_path, version, [node("a"), node("b"), pending("8", affinity={"nodeAffinity": rules})]
    )
    assert result.pod["message"].startswith(f"0/2 nodes are available: 1 Insufficient cpu{excluded}.")


@pytest.mark.parametrize(("version", "speaks"), [("1.33", False), ("1.36", True), ("1.37", False)])
def test_the_post_filter_for_devices_speaks_for_three_versions(tmp_path, version, speaks):
    message = explain(tmp_path, version, [node("a"), pending("8")]).pod["message"]
    assert ("no new claims to deallocate" in message) == speaks


@pytest.mark.parametrize(("version", "chosen"), [("1.31.2", "a"), ("1.31.3", "b")])
def test_victims_are_sorted_again_after_the_budgets(tmp_path, version, chosen):
    """Unsorted, the victim that a budget protects is taken for the node's most important one."""
    cluster = [node("a", "2"), node("b", "2"), pending("2", priority=9)]
    for on, protected, other in (("a", 1, 5), ("b", 2, 3)):
        cluster += [running(f"protected-{on}", on, "1", priority=protected)]
        cluster += [running(f"other-{on}", on, "1", priority=other)]
        cluster += [budget(f"protected-{on}", maxUnavailable=0) | {"status": {"disruptionsAllowed": 0}}]
    victims = explain(tmp_path, version, cluster).pod["victims"]
    assert sorted(victims) == [f"default/other-{chosen}", f"default/protected-{chosen}"]
