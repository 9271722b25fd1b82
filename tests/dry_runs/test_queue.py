"""Pods are placed in turn, and each sees those before it."""

from tests.dry_runs.building import (
    budget,
    deployment,
    make,
    nodes,
    nodes_of,
    outcomes,
    priority_class,
    running,
)
from tests.explain.building import node, pod, required
from tests.referee.scenarios.objects import HOST, ZONE, container

HIGH = priority_class("high", 1000)
URGENT = {"priorityClassName": "high"}


def decided(result):
    return [(each["workload"], each["outcome"]) for each in result.json["pods"]]


def test_higher_priority_goes_first_whatever_the_order_of_the_file(ask):
    result = ask("place", nodes(1), [make("Pod", "low", "3"), make("Pod", "high", "3", pods=URGENT), HIGH])
    assert decided(result) == [("Pod/high", "Scheduled"), ("Pod/low", "Unschedulable")]
    assert result.json["evicted"] == []


def test_a_host_port_is_taken_by_the_pod_before(ask):
    listening = {"containers": [container("main", ports=[{"containerPort": 80, "hostPort": 80}])]}
    result = ask("place", nodes(2), [deployment(replicas=3, pods=listening)])
    assert nodes_of(result) == ["n1", "n2", None]


def test_a_chain_of_pods_with_affinity_to_later_ones_lands(ask):
    manifests = [
        make("Pod", name, pods={"affinity": required("podAffinity", HOST, {"app": friend})})
        for name, friend in (("a", "b"), ("b", "c"))
    ]
    result = ask("place", nodes(3), [*manifests, make("Pod", "c", pods={"nodeSelector": {HOST: "n3"}})])
    assert [(each["name"], each["node"]) for each in result.json["pods"]] == [(name, "n3") for name in "cba"]


def test_pods_that_wait_for_each_other_both_fail(ask):
    manifests = [
        make("Pod", name, pods={"affinity": required("podAffinity", HOST, {"app": friend})})
        for name, friend in ("ab", "ba")
    ]
    assert outcomes(ask("place", nodes(2), manifests)) == ["Unschedulable"] * 2


def test_a_victim_with_an_owner_is_queued_again_and_one_without_is_gone(ask):
    cluster = [node("n1"), node("n2", "2"), HIGH, pod("alone", "2", on="n1")]
    cluster += running(deployment("batch", "2"), ["n1"])
    result = ask("place", cluster, [make("Pod", cpu="4", pods=URGENT)])
    assert (result.status, result.pod["outcome"]) == (0, "Preempts")
    assert sorted(result.pod["victims"]) == ["default/alone", "default/batch-r1-0"]
    fates = {each["pod"]: (each["workload"], each["node"]) for each in result.json["evicted"]}
    assert fates == {"default/alone": (None, None), "default/batch-r1-0": ("Deployment/batch", "n2")}
    assert ask("place", cluster, [make("Pod", cpu="4", pods=URGENT)], "--fail-on", "preemption").status == 1


def test_a_daemonsets_victim_does_not_move_to_another_node(ask):
    cluster = [node("n1"), node("n2", "2"), HIGH, *running(make("DaemonSet", "agent"), ["n1"])]
    (victim,) = ask("place", cluster, [make("Pod", cpu="4", pods=URGENT)]).json["evicted"]
    assert victim["node"] is None


def test_a_new_pod_that_a_later_one_evicts_is_a_failure(ask):
    manifests = [make("Pod", "low", "2"), make("StatefulSet", cpu="2", replicas=2, pods=URGENT), HIGH]
    result = ask("place", nodes(1), manifests)
    assert (result.status, [each["placed"] for each in result.json["workloads"]]) == (1, [0, 2])
    assert [each["pod"] for each in result.json["evicted"]] == ["default/low"]


def test_a_budget_in_the_input_steers_preemption_only_if_it_has_nothing_to_spare(ask):
    cluster = [*nodes(2), HIGH, pod("a", "4", {"app": "a"}, on="n1"), pod("b", "4", on="n2", priority=5)]
    urgent = make("Pod", pods=URGENT)
    assert ask("place", cluster, [urgent, budget("a", minAvailable=0)]).pod["victims"] == ["default/a"]
    assert ask("place", cluster, [urgent, budget("a", minAvailable=1)]).pod["victims"] == ["default/b"]


def test_a_seed_draws_among_ties_and_repeats(ask):
    def drawn(*flags):
        return ask("place", nodes(9), [make("Pod")], *flags).pod["node"]

    draws = [drawn("--seed", seed) for seed in range(6)]
    assert drawn() == "n1"
    assert len(set(draws)) > 1
    assert drawn("--seed", 3) == draws[3]


def test_a_sample_goes_zone_by_zone_and_resumes_where_it_stopped(ask):
    """Of 200 nodes the scheduler finds 100: first a000, b000 to a049, b049, and then the rest."""
    sizes = {"b049": "8", "a050": "12", "b099": "512"}
    names = [f"{zone}{index:03}" for zone in "ab" for index in range(100)]
    cluster = [node(name, sizes.get(name, "2"), {ZONE: name[0]}) for name in names]
    pods = [make("Pod", name, "500m") for name in "xyz"]
    assert nodes_of(ask("place", cluster, pods)) == ["b099"] * 3
    assert nodes_of(ask("place", cluster, pods, "--sample")) == ["b049", "b099", "b049"]
