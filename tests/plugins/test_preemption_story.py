"""Who is evicted, why there, and what becomes of them; or why nobody is."""

import pytest

from tests.explain.building import explain, node, pod, taint
from tests.referee.scenarios.objects import build, matching

DB = {"app": "db"}
BUDGET = build("PodDisruptionBudget", "db", "default", spec={"selector": matching(**DB)})


def test_victims_come_with_priority_owner_budget_and_fate(tmp_path):
    objects = [
        node("a"),
        node("small", "2"),
        BUDGET,
        pod("db-0", "2", DB, on="a", owner="StatefulSet/db", priority=5),
        pod("agent", "1", on="a", owner="DaemonSet/agent", priority=3),
        pod("bare", "1", on="a"),
        pod(cpu="4", priority=10),
    ]
    found = explain(tmp_path, objects, "-o", "json").pod
    assert [tuple(victim.values()) for victim in found["victimDetails"]] == [
        ("default/db-0", 5, "StatefulSet/db", ["default/db"], "small"),
        ("default/agent", 3, "DaemonSet/agent", [], None),
        ("default/bare", 0, None, [], None),
    ]
    assert found["preemption"] == "a is the only node where evicting pods makes room."


@pytest.mark.parametrize(
    ("on_a", "reason"),
    [
        ([pod("x", "4", DB, on="a")], "fewest of its victims break a disruption budget"),
        ([pod("x", "4", on="a", priority=5)], "its most important victim has the lowest priority"),
        ([pod("x", "2", on="a"), pod("y", "2", on="a")], "it has the fewest and least important victims"),
    ],
)
def test_the_winning_node_comes_with_the_reason(tmp_path, on_a, reason):
    objects = [node("a"), node("b"), BUDGET, *on_a, pod("z", "4", on="b"), pod(cpu="4", priority=10)]
    assert f"b wins because {reason}." in explain(tmp_path, objects).prose


@pytest.mark.parametrize(
    ("cluster", "reason"),
    [
        ([node("a", taints=[taint("team")])], "evicting pods would not change why any node is ruled out"),
        (
            [node("a"), pod("x", "4", on="a", priority=10)],
            "on 1 node, no pod has a lower priority than this one (10)",
        ),
        (
            [node("a"), pod("x", "3", on="a", priority=10), pod("y", "1", on="a")],
            "evicting every lower-priority pod is not enough on 1 node (Insufficient cpu)",
        ),
    ],
)
def test_it_says_why_preemption_cannot_help(tmp_path, cluster, reason):
    found = explain(tmp_path, [*cluster, pod(cpu="2", priority=10)], "-o", "json").pod
    assert found["preemption"] == f"Preemption cannot help: {reason}."
