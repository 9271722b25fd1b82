"""What keeps each autoscaler from removing a node."""

from datetime import datetime

import pytest

from kschedctl.api.node import Node
from kschedctl.autoscalers.finding import find_autoscalers
from kschedctl.autoscalers.interface import manager_of
from kschedctl.autoscalers.karpenter.schedules import fires_at
from tests.autoscalers.asking import simulation_of
from tests.autoscalers.building import (
    annotated,
    clock,
    cluster_autoscaler,
    created,
    eks,
    group,
    member,
    node_class,
    pool,
    pool_node,
    status,
)
from tests.dry_runs.building import budget
from tests.explain.building import NOW, node, pod

DO_NOT_DISRUPT, SAFE = "karpenter.sh/do-not-disrupt", "cluster-autoscaler.kubernetes.io/safe-to-evict"
SCRATCH = [{"name": "cache", "emptyDir": {}}, {"name": "shm", "emptyDir": {"medium": "Memory"}}]


def holds(*objects):
    simulation = simulation_of([clock(), *objects])
    target = simulation.cluster.get(Node, "apps-1")
    return [hold.summary for hold in manager_of(find_autoscalers(simulation), target).holds(target)]


def web(marks=None, cpu="1", owner="ReplicaSet/web", **fields):
    """A pod that started two hours ago."""
    state = {"phase": "Running", "startTime": "2026-03-01T10:00:00Z"}
    return annotated(
        pod("web", cpu, {"app": "web"}, on="apps-1", owner=owner, status=state, **fields), marks or {}
    )


def test_a_node_outside_the_pools_has_no_manager():
    simulation = simulation_of([pool(), status(group(eks("apps"))), node("fixed")])
    assert manager_of(find_autoscalers(simulation), simulation.cluster.get(Node, "fixed")) is None


@pytest.mark.parametrize("pools", [[], [node_class(), pool()]], ids=["hidden", "shown"])
@pytest.mark.parametrize(
    ("value", "held"),
    [("true", "true"), ("4h", "4h, for another 2h"), ("30m", None), ("-1h", None), ("false", None)],
)
def test_do_not_disrupt_holds_for_its_duration(pools, value, held):
    found = holds(*pools, pool_node("apps-1"), web({DO_NOT_DISRUPT: value}))
    assert found == [f"pod default/web has {DO_NOT_DISRUPT}: {held}"] * bool(held)


@pytest.mark.parametrize(
    ("disruption", "held"),
    [
        ({}, None),
        ({"consolidateAfter": "Never"}, "has consolidateAfter: Never"),
        ({"consolidationPolicy": "WhenEmpty"}, "removes only empty nodes (consolidationPolicy: WhenEmpty)"),
        ({"budgets": [{"nodes": "0"}]}, "has a disruption budget of 0 nodes"),
        ({"budgets": [{"nodes": "0", "reasons": ["Drifted"]}]}, None),
        ({"budgets": [{"nodes": "0", "schedule": "0 9 * * mon-fri", "duration": "8h"}]}, None),
        (
            {"budgets": [{"nodes": "0", "schedule": "0 9 * * sun", "duration": "8h"}]},
            "has a disruption budget of 0 nodes for 8h from 0 9 * * sun",
        ),
        ({"budgets": [{"nodes": "0", "schedule": "0 9 * * *", "duration": "3h"}]}, None),
    ],
)
def test_a_pool_may_forbid_it(disruption, held):
    assert holds(pool(disruption=disruption), pool_node("apps-1"), web()) == [f"pool general {held}"] * bool(
        held
    )


def test_a_node_that_is_leaving_spends_the_budget():
    leaving = pool_node("apps-2")
    leaving["metadata"]["deletionTimestamp"] = NOW
    wanted = "pool general has a disruption budget of 1 node, and 1 is not ready or leaving"
    assert holds(pool(), pool_node("apps-1"), leaving) == [wanted]


def test_a_spent_pod_disruption_budget_holds_both():
    guarded = [web(), budget(minAvailable=1)]
    assert holds(pool(), pool_node("apps-1"), *guarded) == [
        "PodDisruptionBudget default/web allows no eviction of pod default/web"
    ]
    assert "allows no eviction" in holds(status(group(eks("apps"))), member("apps"), *guarded)[0]


@pytest.mark.parametrize(
    ("objects", "held"),
    [
        ([web()], None),
        ([web(cpu="2")], "pods request 50% of the CPU of node apps-1, and a node is removed only below 50%"),
        ([web(cpu="2"), cluster_autoscaler("--scale-down-utilization-threshold=0.6")], None),
        ([web(cpu="3", owner="DaemonSet/d"), cluster_autoscaler("--ignore-daemonsets-utilization")], None),
        ([web(owner=None)], "pod default/web has no controller"),
        ([web({SAFE: "true"}, owner=None)], None),
        ([web(owner=None, priority=-11)], None),
        ([web({SAFE: "false"})], f"pod default/web has {SAFE}: false"),
        ([web(owner="Workflow/w")], "belongs to a Workflow"),
        (
            [web(owner="Workflow/w"), cluster_autoscaler("--skip-nodes-with-custom-controller-pods=false")],
            None,
        ),
        ([web(volumes=SCRATCH)], "has local storage, in volume cache"),
        ([web({f"{SAFE}-local-volumes": "cache"}, volumes=SCRATCH)], None),
        ([created(web(namespace="kube-system"), NOW)], "is in kube-system, and has no PodDisruptionBudget"),
        ([created(web(namespace="kube-system"), "2026-03-01T10:00:00Z")], None),
        ([cluster_autoscaler("--scale-down-enabled=false")], "--scale-down-enabled=false"),
    ],
)
def test_cluster_autoscalers_rules(objects, held):
    assert [held in each for each in holds(status(group(eks("apps"))), member("apps"), *objects)] == [
        True
    ] * bool(held)


def test_a_group_keeps_its_minimum():
    assert holds(status(group(eks("apps"), least=1)), member("apps")) == [
        "group apps is at its minimum of 1 node"
    ]


@pytest.mark.parametrize(
    ("schedule", "fires"),
    [
        ("*/15 12 * * *", True),
        ("5/10 * * * *", True),
        ("@daily", False),
        ("45 12 2 * 0", True),
        ("45 12 2 mar *", False),
    ],
)
def test_cron_schedules(schedule, fires):
    assert fires_at(schedule)(datetime(2026, 3, 1, 12, 45)) is fires
