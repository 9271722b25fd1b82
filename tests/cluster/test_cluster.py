"""Whatever was changed and undone, the indexes say what a fresh count says."""

import random

import pytest

from kschedctl.api.meta import Namespace
from kschedctl.api.node import Node
from kschedctl.api.pod import Pod
from kschedctl.cluster.cluster import NOWHERE, Cluster
from kschedctl.cluster.measures import Allocatable, pods_counted
from kschedctl.cluster.nodes import label_column
from tests.cluster.building import CPU, change_something, drawn_cluster, node, pod


def namespaces(cluster):
    return set(cluster.all(Namespace))


def state(cluster):
    zones = label_column(cluster, "zone")
    return {
        "objects": [set(cluster.all(kind)) for kind in (Node, Pod, Namespace)],
        "rows": (list(cluster.nodes.rows), list(cluster.pods)),
        "node rows": [cluster.node_row(f"node-{i}") for i in range(8)],
        "pod rows": {known: cluster.pod_row(known) for known in cluster.all(Pod)},
        "seats": cluster.node_of.tolist(),
        "nominees": cluster.nominees,
        "requested": cluster.total(CPU).tolist(),
        "allocatable": cluster.nodes.weights(Allocatable("cpu")).tolist(),
        "zones": [zones[row] for row in range(len(cluster.nodes))],
        "derived": cluster.cached_index(namespaces),
    }


def assert_matches_a_fresh_count(cluster):
    alive, found = [known for known in cluster.all(Pod) if not known.finished], state(cluster)
    for row, host in enumerate(cluster.nodes.rows):
        guests = {known for known in alive if known.spec.node_name == host.name}
        assert {cluster.pods[guest] for guest in cluster.pods_on(row)} == guests
        assert found["requested"][row] == sum(g.spec.containers[0].resources.requests["cpu"] for g in guests)
        assert found["allocatable"][row] == host.allocatable["cpu"]
        assert found["zones"][row] == host.labels.get("zone")
    assert set(cluster.nodes.rows) == set(cluster.all(Node))
    assert set(cluster.nominees) == {
        p for p in alive if p.status.nominated_node_name and not p.spec.node_name
    }
    assert found["derived"] == namespaces(cluster)


# Totals catch up move by move after a few changes, and start afresh after many.
@pytest.mark.parametrize("changes", [1, 10, 600])
@pytest.mark.parametrize("seed", range(4))
def test_indexes_follow_random_changes(seed, changes):
    rng = random.Random(seed)
    cluster = drawn_cluster(rng)
    for _ in range(2 + 60 // changes):
        for _ in range(changes):
            change_something(cluster, rng)
        assert_matches_a_fresh_count(cluster)


@pytest.mark.parametrize("seed", range(30))
def test_nested_transactions_roll_back(seed):
    rng = random.Random(seed)
    cluster = drawn_cluster(rng)

    def try_out(depth):
        before = state(cluster)
        with cluster.transaction():
            for _ in range(rng.randrange(12)):
                change_something(cluster, rng)
                if depth and rng.random() < 0.2:
                    try_out(depth - 1)
            if rng.random() < 0.5:
                assert_matches_a_fresh_count(cluster)
        assert state(cluster) == before

    for _ in range(3):
        try_out(2)
        change_something(cluster, rng)


def test_indexes_first_built_inside_a_transaction_are_right_after_it():
    cluster = Cluster([node("a"), pod("web", "a", 100)])
    with cluster.transaction():
        cluster.put(node("b"))
        cluster.put(pod("web", "b", 200))
        assert state(cluster)["requested"] == [0, 200]
    assert_matches_a_fresh_count(cluster)


def test_an_exception_rolls_back_too():
    cluster = Cluster([host := node("a"), web := pod("web", "a")])
    before = state(cluster)

    def empty_it():
        with cluster.transaction():
            cluster.delete(web)
            cluster.delete(host)
            cluster.cached_index(lambda cluster: cluster.all(Pod))

    with pytest.raises(TypeError, match="must not read pods"):
        empty_it()
    assert state(cluster) == before


def test_the_later_of_two_namesakes_counts():
    assert Cluster([node("a"), pod("web", "a", 100), pod("web", "a", 200)]).total(CPU).tolist() == [200]


def test_finished_pending_and_stranded_pods_occupy_no_node():
    cluster = Cluster([node("a"), pod("done", "a", phase="Failed"), pod("waiting"), pod("stranded", "gone")])
    assert cluster.node_of.tolist() == [NOWHERE] * 3
    assert (cluster.total(CPU).tolist(), pods_counted(cluster, CPU)) == ([0], [])


def test_a_total_is_the_callers_to_change():
    cluster = Cluster([node("a"), pod("web", "a", 100)])
    cluster.total(CPU)[0] = 0
    assert cluster.total(CPU).tolist() == [100]
