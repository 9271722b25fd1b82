"""Rules of versions that have no program to record. The expected values are worked out from their source."""

import pytest

from tests.referee.scenarios.objects import IMAGE, annotate, build, container, matching, mount, mount_claim
from tests.running import kschedctl, saved
from tests.versions.asking import explain, node, pending, raw_scores, running

RESTARTS = "RestartAllContainersOnContainerExits"
DRIVER = "csi.example.com"


def feasible(result):
    return [each["name"] for each in result.pod["nodes"] if each["feasible"]]


def restarting():
    pod = pending()
    pod["spec"]["containers"][0]["restartPolicyRules"] = [{"action": "RestartAllContainers"}]
    return pod


@pytest.mark.parametrize(("version", "nodes"), [("1.35", ["new", "old"]), ("1.36", ["new"])])
def test_a_restart_rule_needs_a_kubelet_that_declares_it(tmp_path, version, nodes):
    cluster = [node("new", declaredFeatures=[RESTARTS]), node("old"), restarting()]
    assert sorted(feasible(explain(tmp_path, version, cluster))) == nodes


@pytest.mark.parametrize(
    ("version", "pod", "reason"),
    [
        ("1.35", restarting(), f"node declared features check failed - unsatisfied requirements: {RESTARTS}"),
        ("1.36", pending(hostNetwork=True, hostUsers=False), "node(s) didn't match Pod's required features"),
    ],
)
def test_a_lacking_feature_is_worded_by_version(tmp_path, version, pod, reason):
    result = explain(tmp_path, version, [node("a"), pod], "--feature-gates", "NodeDeclaredFeatures=true")
    assert result.pod["message"].startswith(f"0/1 nodes are available: 1 {reason}.")
    assert "Preemption is not helpful" in result.pod["message"]


@pytest.mark.parametrize(
    ("version", "tail"),
    [
        ("1.36", ""),
        ("1.37", " preemption: found a potential placement for pod on node a, preempting 1 victims"),
    ],
)
def test_successful_preemption_joins_the_message(tmp_path, version, tail):
    result = explain(tmp_path, version, [node("a", "1"), running("low", "a", "1"), pending(priority=5)])
    assert result.pod["message"] == f"0/1 nodes are available: 1 Insufficient cpu.{tail}"


@pytest.mark.parametrize(("version", "score"), [("1.35", 0), ("1.36", 48), ("1.37", 24)])
def test_image_volumes_join_the_sum_and_then_the_count(tmp_path, version, score):
    pod = pending()
    mount(pod, image={"reference": "data:1"})
    holder = node("a", images=[{"names": ["data:1"], "sizeBytes": 1000 * 2**20}])
    assert raw_scores(explain(tmp_path, version, [holder, node("b"), pod]), "ImageLocality")["a"] == score


def status_of(name, cpu):
    return {"name": name, "resources": {"requests": {"cpu": cpu}}, "allocatedResources": {"cpu": cpu}}


@pytest.mark.parametrize(("version", "outcome"), [("1.36", "Unschedulable"), ("1.37", "Scheduled")])
def test_cpu_that_moves_between_containers_is_counted_once(tmp_path, version, outcome):
    containers = [container("up", {"cpu": "2"}), container("down", {"cpu": "1"})]
    status = {"containerStatuses": [status_of("up", "1"), status_of("down", "2")]}
    cluster = [node("a"), running("moving", "a", status=status, containers=containers), pending("1")]
    assert explain(tmp_path, version, cluster).pod["outcome"] == outcome


@pytest.mark.parametrize(
    ("version", "outcome"), [("1.35", "Scheduled"), ("1.36", "Unschedulable"), ("1.37", "Unschedulable")]
)
def test_a_pod_level_request_counts_at_its_old_size_while_it_shrinks(tmp_path, version, outcome):
    shrinking = running("shrinking", "a", status=status_of("", "4"), resources={"requests": {"cpu": "1"}})
    assert explain(tmp_path, version, [node("a"), shrinking, pending("1")]).pod["outcome"] == outcome


@pytest.mark.parametrize(("version", "outcome"), [("1.36", "Scheduled"), ("1.37", "Unschedulable")])
def test_the_kubelets_totals_count_even_without_pod_level_requests(tmp_path, version, outcome):
    containers = [container("c", {"cpu": "1"})]
    shrinking = running("shrinking", "a", status=status_of("", "4"), containers=containers)
    assert explain(tmp_path, version, [node("a"), shrinking, pending("1")]).pod["outcome"] == outcome


@pytest.mark.parametrize(("version", "outcome"), [("1.36", "Unschedulable"), ("1.37", "Scheduled")])
def test_pod_level_defaults_see_what_a_limit_range_added(tmp_path, version, outcome):
    ranges = build(
        "LimitRange", "r", "default", spec={"limits": [{"type": "Container", "defaultRequest": {"cpu": "1"}}]}
    )
    pod = pending(containers=[{"name": "main", "image": IMAGE}], resources={"limits": {"cpu": "8"}})
    files = [
        "--snapshot",
        saved(tmp_path, "c.json", [node("a"), ranges]),
        "-f",
        saved(tmp_path, "p.json", pod),
    ]
    assert (
        kschedctl("explain", *files, "--kubernetes-version", version, "-o", "json").pod["outcome"] == outcome
    )


def claim_of(pod, **spec):
    spec = {"storageClassName": "fast", "resources": {"requests": {"storage": "10Gi"}}, **spec}
    mount_claim(pod, claim := build("PersistentVolumeClaim", "data", "default", spec=spec))
    return claim


@pytest.mark.parametrize(("version", "best"), [("1.36", ["a", "b"]), ("1.37", ["b"])])
def test_volume_binding_favours_free_space(tmp_path, version, best):
    pod = pending()
    cluster = [
        node("a"),
        node("b"),
        pod,
        claim_of(pod),
        build("CSIDriver", DRIVER, spec={"storageCapacity": True}),
    ]
    cluster += [build("StorageClass", "fast", provisioner=DRIVER, volumeBindingMode="WaitForFirstConsumer")]
    for name, size in (("a", "20Gi"), ("b", "100Gi")):
        topology = matching(**{"kubernetes.io/hostname": name})
        cluster += [
            build(
                "CSIStorageCapacity",
                name,
                "default",
                storageClassName="fast",
                nodeTopology=topology,
                capacity=size,
            )
        ]
    assert explain(tmp_path, version, cluster).pod["bestNodes"] == best


@pytest.mark.parametrize(
    ("version", "insists", "nodes"), [("1.36", True, "abc"), ("1.37", False, "abc"), ("1.37", True, "a")]
)
def test_a_driver_may_insist_on_being_installed(tmp_path, version, insists, nodes):
    pod = pending()
    annotate(claim := claim_of(pod, volumeName="pv"), "pv.kubernetes.io/bind-completed", "yes")
    cluster = [*map(node, "abc"), pod, claim]
    cluster += [build("PersistentVolume", "pv", spec={"csi": {"driver": DRIVER, "volumeHandle": "h"}})]
    cluster += [build("CSIDriver", DRIVER, spec={"preventPodSchedulingIfMissing": insists})]
    cluster += [
        build("CSINode", name, spec={"drivers": [{"name": d}]}) for name, d in (("a", DRIVER), ("b", "other"))
    ]
    result = explain(tmp_path, version, cluster)
    assert sorted(feasible(result)) == list(nodes)
    assert (f"{DRIVER} CSI driver is not installed on the node" in result.out) == (nodes == "a")


@pytest.mark.parametrize(("version", "victim"), [("1.36", "default/third"), ("1.37", "default/second")])
def test_a_victim_spares_the_budgets_after_an_exhausted_one(tmp_path, version, victim):
    """`first` uses up the wide budget or not, and so `second` is protected ahead of `third` or not."""

    def budget(name, allowed, **labels):
        spec, status = {"selector": matching(**labels)}, {"disruptionsAllowed": allowed}
        return build("PodDisruptionBudget", name, "default", spec=spec, status=status)

    pods = [
        running(name, "a", "1", priority=rank) for name, rank in (("first", 3), ("third", 2), ("second", 1))
    ]
    for covered in (pods[0], pods[2]):
        covered["metadata"]["labels"]["tier"] = "web"
    budgets = [budget("narrow", 0, app="first"), budget("wide", 1, tier="web")]
    result = explain(tmp_path, version, [node("a", "3"), *pods, *budgets, pending("1", priority=9)])
    assert result.pod["victims"] == [victim]


@pytest.mark.parametrize(
    ("operator", "value", "nodes"), [("Gt", "900", ["950"]), ("Lt", "950", ["900"]), ("Gt", "950", [])]
)
def test_a_toleration_may_compare_numbers(tmp_path, operator, value, nodes):
    cluster = [
        node(sla) | {"spec": {"taints": [{"key": "sla", "value": sla, "effect": "NoSchedule"}]}}
        for sla in ("900", "950", "0999", "high")
    ]
    pod = pending(tolerations=[{"key": "sla", "operator": operator, "value": value}])
    flags = [
        "--snapshot",
        saved(tmp_path, "c.json", cluster),
        "-f",
        saved(tmp_path, "p.json", pod),
        "-o",
        "json",
    ]
    flags += ["--kubernetes-version", "1.35"]
    assert kschedctl("explain", *flags).pod["outcome"] == "Rejected"
    assert (
        feasible(kschedctl("explain", *flags, "--feature-gates", "TaintTolerationComparisonOperators=true"))
        == nodes
    )


@pytest.mark.parametrize(("version", "outcome"), [("1.36", "Scheduled"), ("1.37", "Unschedulable")])
def test_the_nomination_of_a_gated_pod_reserves_room(tmp_path, version, outcome):
    gated = pending("4", "gated", schedulingGates=[{"name": "hold"}]) | {"status": {"nominatedNodeName": "a"}}
    assert explain(tmp_path, version, [node("a"), gated, pending()]).pod["outcome"] == outcome


def test_pods_that_differ_only_in_a_needed_feature_get_their_own_answers(tmp_path):
    plain, needy = pending(), restarting()
    needy["metadata"]["name"] = "restarting"
    dump = saved(tmp_path, "dump", [node("old"), plain, needy])
    result = kschedctl("explain", "-A", "--snapshot", dump, "--kubernetes-version", "1.36", "-o", "json")
    assert sorted(pod["outcome"] for pod in result.json["pods"]) == ["Scheduled", "Unschedulable"]


@pytest.mark.parametrize("group", ["containers", "initContainers"])
@pytest.mark.parametrize(
    ("version", "policy", "outcome"),
    [
        ("1.33", "Never", "Rejected"),
        ("1.34", "Sometimes", "Scheduled"),
        ("1.35", "Never", "Scheduled"),
        ("1.35", "Sometimes", "Rejected"),
    ],
)
def test_a_restart_policy_is_refused_then_dropped_then_taken(tmp_path, group, version, policy, outcome):
    pod = pending()
    pod["spec"][group] = [{"name": "own", "image": IMAGE, "restartPolicy": policy}]
    flags = ["--snapshot", saved(tmp_path, "c.json", [node("a")]), "-f", saved(tmp_path, "p.json", pod)]
    assert (
        kschedctl("explain", *flags, "-o", "json", "--kubernetes-version", version).pod["outcome"] == outcome
    )
