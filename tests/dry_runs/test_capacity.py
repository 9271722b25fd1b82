"""`capacity`."""

import pytest

from tests.dry_runs.building import apart, deployment, make, nodes, priority_class, quota, running
from tests.explain.building import node, pod


@pytest.mark.parametrize("kind", ["Pod", "Deployment", "StatefulSet", "Job", "CronJob"])
def test_it_counts_by_node_and_says_what_stops_the_next(ask, kind):
    result = ask("capacity", [node("n1"), node("n2", "2999m"), pod("web", on="n1")], [make(kind)])
    assert (result.status, result.json["replicas"], result.json["perNode"]) == (0, 5, {"n1": 3, "n2": 2})
    assert result.json["message"].startswith("0/2 nodes are available: 2 Insufficient cpu.")


@pytest.mark.parametrize("kind", ["Deployment", "StatefulSet"])
def test_it_counts_beside_the_replicas_that_run_and_not_those_that_are_pending(ask, kind):
    manifest = make(kind, pods=apart())
    result = ask("capacity", [*nodes(3), *running(manifest, ["n1", None])], [manifest])
    assert result.json["perNode"] == {"n2": 1, "n3": 1}


def test_it_does_not_preempt(ask):
    cluster = [*nodes(1), pod("low", "4", on="n1"), priority_class("high", 9)]
    result = ask("capacity", cluster, [make("Pod", pods={"priorityClassName": "high"})])
    assert (result.status, result.json["replicas"], result.json["next"]["outcome"]) == (1, 0, "Preempts")


def test_a_quota_stops_it(ask):
    result = ask("capacity", [*nodes(3), quota({"pods": "2"})], [deployment()])
    assert result.json["replicas"] == 2
    assert "exceeded quota: share" in result.json["message"]


def test_max_stops_it(ask):
    result = ask("capacity", nodes(3), [deployment()], "--max", 4)
    assert (result.json["replicas"], result.json["message"], result.json["reachedMax"]) == (4, None, True)
    assert (
        "At least 4 more pods" in ask("capacity", nodes(3), [deployment()], "--max", 4, output="table").prose
    )


def test_for_another_scheduler_it_gives_no_number(ask):
    result = ask("capacity", nodes(1), [deployment(pods={"schedulerName": "volcano"})], output="table")
    assert result.status == 3
    assert result.prose.startswith("How many pods of Deployment/web would fit cannot be judged")


@pytest.mark.parametrize(
    ("manifests", "words"),
    [([deployment("a"), deployment("b")], "takes one workload"), ([make("DaemonSet")], "one pod a node")],
)
def test_what_cannot_be_counted(ask, manifests, words):
    result = ask("capacity", nodes(1), manifests)
    assert (result.status, result.out) == (2, "")
    assert words in result.err
