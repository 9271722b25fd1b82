"""Karpenter with the built-in table: what it launches, and why it refuses."""

import pytest

from kschedctl.autoscalers.growth import additions
from kschedctl.autoscalers.records import Why
from tests.autoscalers.asking import added, after, ask, reasons
from tests.autoscalers.building import (
    AWS,
    CAPACITY_TYPE,
    M6I,
    TYPE,
    ZONES,
    custom,
    daemon_set,
    full,
    karpenter,
    need,
    node_class,
    pool,
    pool_node,
    replicas,
    sized,
)
from tests.explain.building import node, node_affinity, pod, spread, taint, unschedulable
from tests.referee.scenarios.objects import HOST, PREFERRED, ZONE

SMALL = need(TYPE, "In", "m6i.large", "m6i.xlarge")
AUTO_MODE = {"group": "eks.amazonaws.com", "kind": "NodeClass", "name": "default"}
AZURE = {"group": "karpenter.azure.com", "kind": "AKSNodeClass", "name": "default"}


def aws(*objects):
    return [node_class(), *objects]


def test_the_smallest_type_is_launched_and_that_is_said():
    result = ask(aws(pool(), daemon_set(cpu="500m"), pod(cpu="1500m")))
    assert additions(result.nodes) == ["pool general would add 1 node, such as m6i.xlarge in us-east-1a"]
    (new,) = result.nodes
    assert (new.name, new.pods, new.zones, new.price) == ("general-new-1", ("default/web",), ZONES, None)
    assert "m6i.32xlarge" in new.instance_types
    assert "smallest type" in result.notes[0]
    assert (result.refused, result.unknown, result.caveats) == ([], [], [])


def test_a_limit_is_raised_to_what_is_enough_for_all_the_pods():
    objects = aws(pool(requirements=[SMALL], limits={"cpu": "8"}), *full(pool_node("n1")), *replicas(4, "3"))
    result = ask(objects)
    assert (len(result.nodes), len(result.refused)) == (1, 3)
    (limit,) = reasons(result)
    assert (limit.why, limit.subject, limit.needed, limit.available) == (Why.LIMIT, "cpu", 12000, 8000)
    assert limit.summary == "pool general reaches its limit of 8 CPU, with 8 in use"
    assert limit.remedies[0].summary == "raise the limit of pool general from 8 to 20 CPU"
    assert after(limit.remedies[0], objects).refused == []


def test_a_limit_is_no_reason_where_the_pod_would_not_fit_anyway():
    (refusal,) = reasons(ask(aws(pool(limits={"cpu": "0"}, taints=[taint("team", "ml")]), pod())))
    assert refusal.why is Why.TAINT


@pytest.mark.parametrize(
    ("requirements", "web", "summary", "remedy"),
    [
        (
            [M6I],
            pod(nodeSelector={"team": "data"}),
            "does not declare the label team, and the pod needs data",
            "give pool general the label team=data",
        ),
        (
            [M6I, need(ZONE, "In", ZONES[0])],
            pod(nodeSelector={ZONE: ZONES[1]}),
            f"makes nodes with {ZONE}=us-east-1a, and the pod needs us-east-1b",
            f"allow {ZONE}=us-east-1b in pool general",
        ),
        (
            [M6I, need(CAPACITY_TYPE, "NotIn", "spot")],
            pod(nodeSelector={CAPACITY_TYPE: "spot"}),
            f"makes nodes with {CAPACITY_TYPE} other than spot, and the pod needs spot",
            f"allow {CAPACITY_TYPE}=spot in pool general",
        ),
        (
            [SMALL],
            pod(cpu="4"),
            "has no instance type with room for 4 CPU: the largest, m6i.xlarge, "
            "has 3820m after 100m for DaemonSet pods (180m short)",
            f"allow {TYPE}=m6i.2xlarge in pool general",
        ),
        (
            [M6I, need(f"{AWS}/instance-cpu", "Lt", "9")],
            pod(cpu="20"),
            "has no instance type with room for 20 CPU",
            f"allow {AWS}/instance-cpu=32 in pool general",
        ),
        (
            [M6I, need("team", "DoesNotExist")],
            pod(nodeSelector={"team": "data"}),
            "makes nodes with no label team, and the pod needs data",
            "allow team=data in pool general",
        ),
    ],
    ids=["label", "zone", "capacity type", "listed types", "bounded types", "forbidden label"],
)
def test_a_pool_is_given_what_it_lacks(requirements, web, summary, remedy):
    objects = aws(pool(requirements=requirements), daemon_set(), web)
    (refusal,) = reasons(ask(objects))
    assert refusal.summary.startswith(f"pool general {summary}")
    assert refusal.remedies[0].summary == remedy
    assert len(after(refusal.remedies[0], objects).nodes) == 1


def test_a_zone_without_a_subnet_is_the_node_classes_to_give():
    (refusal,) = reasons(ask([node_class(ZONES[:2]), pool(), pod(nodeSelector={ZONE: ZONES[2]})]))
    assert (refusal.remedies, refusal.advice) == ((), "Give EC2NodeClass default a subnet in us-east-1c.")


def test_a_label_that_others_set_is_advised_and_not_offered():
    (refusal,) = reasons(ask(aws(pool(), pod(nodeSelector={"nvidia.com/gpu.product": "T4"}))))
    assert (refusal.remedies, "spec.template.metadata.labels" in refusal.advice) == ((), True)


def test_a_pool_is_given_the_zone_that_a_spread_calls_for():
    web = replicas(2, topologySpreadConstraints=spread(ZONE, {"app": "web"}))
    objects = aws(
        pool(requirements=[M6I, need(ZONE, "In", ZONES[0])]), *full(node("b", labels={ZONE: ZONES[1]})), *web
    )
    (refusal,) = reasons(ask(objects))
    assert "1 in us-east-1a and 0 in us-east-1b, with maxSkew 1" in refusal.summary
    assert [zone for *_, zone in added(after(refusal.remedies[0], objects))] == list(ZONES[:2])


def test_a_preference_can_lose_the_only_term_that_works():
    affinity = node_affinity(need(ZONE, "In", ZONES[0]))
    rules = affinity["nodeAffinity"]
    next(iter(rules.values()))["nodeSelectorTerms"].append({"matchExpressions": [need("gone", "Exists")]})
    rules[PREFERRED] = [{"weight": 1, "preference": {"matchExpressions": [need("disk", "In", "ssd")]}}]
    objects = aws(pool(), pod(affinity=affinity))
    (refusal,) = reasons(ask(objects))
    assert refusal.why is Why.PREFERENCE
    assert len(after(refusal.remedies[0], objects).nodes) == 1
    assert len(ask([*objects, karpenter(PREFERENCE_POLICY="Ignore")]).nodes) == 1


def test_min_values_may_be_a_wish():
    objects = aws(
        pool(requirements=[need(f"{AWS}/instance-family", "In", "m6i", "c6i", minValues=2)]),
        pod(nodeSelector={TYPE: "m6i.large"}),
    )
    assert reasons(ask(objects))[0].why is Why.MIN_VALUES
    assert len(ask([*objects, karpenter(MIN_VALUES_POLICY="BestEffort")]).nodes) == 1


def test_a_karpenter_without_replicas_adds_nothing():
    assert "has 0 replicas" in reasons(ask(aws(pool(), pod(), karpenter(replicas=0))))[0].summary


def test_a_node_that_is_of_no_use_is_launched_once():
    """An empty intersection reads as DoesNotExist, so Karpenter believes that the pod fits."""
    web = pod(nodeSelector={"team": "a"}, affinity=node_affinity(need("team", "In", "b")))
    result = ask(aws(pool(), web))
    assert ([node.pods for node in result.nodes], reasons(result)[0].why) == ([()], Why.DISAGREES)


def test_a_pod_of_higher_priority_is_first_on_the_new_node():
    small = pool(requirements=[need(TYPE, "In", "m6i.xlarge")], limits={"cpu": "4"})
    result = ask(
        aws(small, pod("large", "3", priority=0), pod("urgent", "2", priority=9, preemptionPolicy="Never"))
    )
    assert [node.pods for node in result.nodes] == [("default/urgent",)]


def test_another_schedulers_pod_counts_once_that_has_refused_it():
    assert ask(aws(pool(), pod(schedulerName="volcano"))) is None
    result = ask(aws(pool(), pod(schedulerName="volcano", status=unschedulable("no room"))))
    assert [node.pods for node in result.nodes] == [("default/web",)]


def test_what_a_real_node_reports_overrides_the_table():
    web, one = sized(requests={"memory": "15Gi"}), pool(requirements=[need(TYPE, "In", "m6i.xlarge")])
    assert reasons(ask(aws(one, web)))[0].why is Why.SIZE
    real = pool_node(
        "n1", labels={TYPE: "m6i.xlarge"}, allocatable={"example.com/fuse": "9"}, unschedulable=True
    )
    assert len(ask(aws(one, real, web)).nodes) == 1
    # Karpenter knows nothing of what a daemon adds to a node.
    assert reasons(ask(aws(one, real, sized(requests={"example.com/fuse": "1"}))))[0].why is Why.RESOURCE


def test_what_the_table_cannot_tell_is_unknown():
    result = ask(aws(pool(), sized(requests={"vpc.amazonaws.com/pod-eni": "1"})))
    assert (result.refused, len(result.unknown), [each.code for each in result.caveats]) == (
        [],
        1,
        ["autoscaler"],
    )
    reserved = node_class(status={"capacityReservations": [{"instanceType": "m6i.large"}]})
    assert len(ask([reserved, pool(), pod(nodeSelector={CAPACITY_TYPE: "reserved"})]).unknown) == 1


def test_auto_mode_has_labels_and_sizes_of_its_own():
    general = pool(requirements=[need("eks.amazonaws.com/instance-family", "In", "t3")], of=AUTO_MODE)
    web = sized(
        requests={"ephemeral-storage": "60Gi"}, nodeSelector={"eks.amazonaws.com/compute-type": "auto"}
    )
    objects = [custom("eks.amazonaws.com/v1", "NodeClass", "default"), general, *full(pool_node("n1")), web]
    assert added(ask(objects)) == [("pool general", "t3.medium", ZONES[0])]


def azure(*objects, **spec):
    labels = {TYPE: "Standard_D4s_v5", "karpenter.azure.com/sku-family": "D", ZONE: "westeurope-1"}
    general = pool(requirements=[need("karpenter.azure.com/sku-family", "In", "D", "N")], of=AZURE, **spec)
    return ask([general, *full(pool_node("n1", labels=labels)), *objects])


def test_on_another_cloud_the_types_that_the_cluster_shows_can_prove_that_a_node_comes():
    assert added(azure(pod())) == [("pool general", "Standard_D4s_v5", "westeurope-1")]


@pytest.mark.parametrize("web", [pod(cpu="8"), pod(nodeSelector={"karpenter.azure.com/sku-gpu-name": "T4"})])
def test_on_another_cloud_they_never_prove_that_none_can(web):
    result = azure(web)
    assert (result.nodes, result.refused, len(result.unknown)) == ([], [], 1)
    assert "--instance-types" in result.caveats[0].message


@pytest.mark.parametrize(
    ("fields", "spec", "why"),
    [
        ({}, {"taints": [taint("team")]}, Why.TAINT),
        ({"nodeSelector": {"team": "a"}}, {}, Why.LABEL),
        ({"nodeSelector": {HOST: "n1"}}, {}, Why.IGNORED),
        ({}, {"limits": {"cpu": "4"}}, Why.LIMIT),
    ],
)
def test_some_refusals_need_no_catalogue(fields, spec, why):
    result = azure(pod(cpu="8", **fields), **spec)
    assert (reasons(result)[0].why, result.caveats) == (why, [])
