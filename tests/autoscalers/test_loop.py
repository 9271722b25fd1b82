"""Autoscalers among the controllers, in nested trials, and beside each other."""

import json

import pytest

from kschedctl.api.autoscaling import NodePool
from kschedctl.api.changes import Edit, Patch
from kschedctl.autoscalers.finding import find_autoscalers
from kschedctl.autoscalers.records import Why
from kschedctl.controllers.applying import apply_manifests
from kschedctl.sources.adding import add_file
from kschedctl.sources.inventory import Inventory
from tests.autoscalers.asking import added, ask, pending, reasons, scaled, simulation_of
from tests.autoscalers.building import (
    TYPE,
    daemon_set,
    eks,
    full,
    group,
    member,
    need,
    node_class,
    pool,
    replicas,
    status,
)
from tests.dry_runs.building import make
from tests.explain.building import node, pod

ONE_TYPE = [need(TYPE, "In", "m6i.xlarge")]
KARPENTER = [node_class(), pool(requirements=ONE_TYPE), daemon_set()]
GROUPS = [
    status(group(eks("apps"))),
    *full(member("apps")),
    pod("agent-x", "100m", on="apps-1", owner="DaemonSet/agent"),
]
both = pytest.mark.parametrize("autoscaled", [KARPENTER, GROUPS], ids=["karpenter", "cluster-autoscaler"])


def test_without_an_autoscaler_there_is_no_record():
    assert ask([node("n1"), pod(cpu="8")]) is None


@both
def test_a_stateful_set_gets_its_nodes_one_after_another_each_with_its_daemons(autoscaled):
    simulation, manifests = simulation_of(autoscaled), Inventory("the manifests")
    add_file(manifests, json.dumps(make("StatefulSet", cpu="3", replicas=3)).encode(), "web.json")
    apply_manifests(simulation, manifests)
    result = scaled(simulation, find_autoscalers(simulation))
    assert [node.pods for node in result.nodes] == [(f"default/web-{i}",) for i in range(3)]
    assert [len(simulation.cluster.residents(node.name)) for node in result.nodes] == [2, 2, 2]
    assert simulation.queue.results["default/web-2"].node == result.nodes[2].name


@both
def test_a_placeholder_that_is_preempted_gets_the_new_node(autoscaled):
    placeholder = pod("spare", "3", on="n1", owner="ReplicaSet/spare", priority=-1)
    result = ask([*autoscaled, node("n1"), placeholder, pod(cpu="3", priority=0)])
    assert [node.pods for node in result.nodes] == [("default/spare",)]


def test_an_inner_trial_sees_the_outer_ones_nodes_and_its_own_patch():
    simulation = simulation_of(
        [node_class(), pool(requirements=ONE_TYPE, limits={"cpu": "4"}), *replicas(3, "3")]
    )
    autoscalers = find_autoscalers(simulation)

    def settled():
        for waiting in pending(simulation):
            simulation.queue.add(waiting)
        result = scaled(simulation, autoscalers)
        return len(result.nodes), len(result.refused)

    with simulation.trial():
        assert settled() == (1, 2)
        with simulation.trial():
            general = simulation.cluster.get(NodePool, "general")
            simulation.apply([Patch(general, (Edit("set", ("spec", "limits", "cpu"), "8"),))])
            assert settled() == (2, 1)
        assert settled() == (1, 2)
    assert len(simulation.cluster.nodes) == 0


def test_two_autoscalers_each_take_what_they_can_and_both_say_why_not():
    of_the_group = pod("old", nodeSelector={"eks.amazonaws.com/nodegroup": "apps"})
    of_the_pool = pod("new", nodeSelector={"karpenter.sh/nodepool": "general"})
    result = ask([*KARPENTER, *GROUPS, of_the_group, of_the_pool, pod("huge", "9")])
    assert [title for title, *_ in added(result)] == ["pool general", "group apps"]
    assert {(each.autoscaler, each.why) for each in reasons(result)} == {
        ("karpenter", Why.SIZE),
        ("cluster-autoscaler", Why.SIZE),
    }
