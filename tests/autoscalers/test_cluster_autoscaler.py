"""cluster-autoscaler: its inputs, and what the recorded cases leave out."""

import pytest

from kschedctl.api.node import Node
from kschedctl.autoscalers.cluster_autoscaler.groups import Survey
from kschedctl.autoscalers.finding import find_autoscalers
from kschedctl.autoscalers.growth import additions
from kschedctl.autoscalers.records import Why
from kschedctl.errors import InputError
from tests.autoscalers.asking import added, after, ask, reasons, simulation_of
from tests.autoscalers.building import (
    TYPE,
    UUID,
    annotated,
    clock,
    cluster_autoscaler,
    config_map,
    custom,
    daemon_set,
    eks,
    full,
    group,
    member,
    replicas,
    sized,
    status,
)
from tests.explain.building import mounting, node, pod, taint
from tests.referee.scenarios.objects import ZONE

APPS = eks("apps")
CAPACITY, SIZE = "capacity.cluster-autoscaler.kubernetes.io/", "/cluster-api-autoscaler-node-group-{}-size"
PROSE = f"""Cluster-autoscaler status at 2026-03-01 11:59:50.318204551 +0000 UTC:
Cluster-wide:
  Health:      Healthy (ready=1 unready=0 notStarted=0 longNotStarted=0 registered=1 longUnregistered=0)
  ScaleUp:     NoActivity (ready=1 registered=1)

NodeGroups:
  Name:        {APPS}
  Health:      Healthy (ready=1 unready=0 (resourceUnready=0) notStarted=0 longNotStarted=0 registered=1 \
longUnregistered=0 cloudProviderTarget=2 (minSize=1, maxSize=3))
               LastProbeTime:      2026-03-01 11:59:50.318204551 +0000 UTC m=+181730.912004417
  ScaleUp:     InProgress (ready=1 cloudProviderTarget=2)
"""


def apps(*objects, **fields):
    return [status(group(APPS, **fields)), *full(member("apps")), *objects]


def test_a_maximum_is_raised_to_what_is_enough_for_all_the_pods():
    objects = apps(*replicas(5, "3"), most=3)
    result = ask(objects)
    assert additions(result.nodes) == ["group apps would add 2 nodes (m6i.xlarge in us-east-1a)"]
    (limit,) = reasons(result)
    assert (limit.summary, limit.pool) == ("group apps would reach its maximum: 3 of 3 nodes", APPS)
    (remedy,) = limit.remedies
    assert remedy.summary == "raise the maximum of group apps from 3 to 6"
    assert remedy.setting.startswith("Set maxSize of the EKS node group apps to 6")
    assert (len(after(remedy, objects).nodes), after(remedy, objects).refused) == (5, [])


def test_a_limit_of_the_cluster_is_raised_with_it():
    objects = apps(*replicas(3, "3"), cluster_autoscaler("--cores-total", "0:8"), most=2)
    (remedy,) = reasons(ask(objects))[0].remedies
    assert remedy.summary.endswith("from 2 to 4 and the cluster's limit from 8 to 16 cores")
    assert remedy.setting.endswith("give cluster-autoscaler --cores-total=0:16.")
    assert after(remedy, objects).refused == []


def test_the_older_status_is_read_too():
    result = ask(objects := [config_map("status", status=PROSE), *full(member("apps")), *replicas(3, "3")])
    assert after(reasons(result)[0].remedies[0], objects).refused == []
    assert (len(result.on_their_way), len(result.nodes), len(result.refused)) == (1, 1, 1)


@pytest.mark.parametrize(
    "words",
    [[f"--nodes=1:2:{APPS}"], ["--nodes", f"1:2:{APPS}"], ["-c", f'run --v=4 \\\n --nodes="1:2:{APPS}"']],
)
def test_without_a_status_the_groups_come_from_the_flags(words):
    result = ask(objects := [cluster_autoscaler(*words), *full(member("apps")), *replicas(2, "3")])
    assert after(reasons(result)[0].remedies[0], objects).refused == []
    assert (len(result.nodes), len(result.refused)) == (1, 1)
    assert "--nodes" in reasons(result)[0].remedies[0].setting


@pytest.mark.parametrize(
    "words",
    [
        ["--force-ds", "-v=4"],
        ["--force-ds", "false"],
        ["-c", "run --force-ds 1>>/var/log/run.log 2>&1"],
        ["-c", "run --force-ds; sleep 5"],
    ],
)
def test_a_switch_takes_no_value_from_what_follows(words):
    assert Survey(simulation_of(apps(cluster_autoscaler(*words)))).flags.is_on("force-ds")


def test_a_flag_that_cannot_be_read_is_named():
    with pytest.raises(
        InputError, match="kube-system/cluster-autoscaler: cannot read --max-nodes-total=many"
    ):
        ask(apps(pod(), cluster_autoscaler("--max-nodes-total=many")))


@pytest.mark.parametrize("text", ["", "nodeGroups: 3", "[: ", "autoscalerStatus: Initializing"])
def test_a_status_without_groups_leaves_the_answer_unknown(text):
    result = ask([config_map("status", status=text), pod()])
    assert "does not show its node groups" in result.unknown[0].summary


def test_the_shortfall_counts_daemon_and_static_pods():
    own = [
        pod("agent-x", "300m", on="apps-1", owner="DaemonSet/agent"),
        pod("proxy", "100m", on="apps-1", owner="Node/apps-1"),
    ]
    (refusal,) = reasons(ask(apps(*own, pod(cpu="3700m"))))
    assert refusal.summary == (
        "group apps makes nodes with 3600m CPU free after 400m for DaemonSet and static pods, "
        "and the pod needs 3700m (100m short)"
    )
    assert (refusal.needed, refusal.available, len(refusal.remedies)) == (3700, 3600, 1)


def test_backoff_has_the_clouds_error_and_no_node_is_on_its_way():
    backoff = {"status": "Backoff", "backoffInfo": {"errorCode": "QUOTA_EXCEEDED", "errorMessage": "CPUS"}}
    result = ask(apps(pod(), size=2, ready=1, scale_up=backoff))
    assert (result.nodes, result.on_their_way, reasons(result)[0].why) == ([], [], Why.BACKOFF)
    assert "(QUOTA_EXCEEDED: CPUS)" in reasons(result)[0].summary


def test_a_full_group_is_no_reason_where_the_pod_would_not_fit_anyway():
    objects = [status(group(APPS, most=1)), *full(member("apps", taints=[taint("team")])), pod()]
    (refusal,) = reasons(ask(objects))
    assert (refusal.why, refusal.remedies[0].summary) == (Why.TAINT, "tolerate team:NoSchedule")
    assert reasons(after(refusal.remedies[0], objects))[0].why is Why.LIMIT


def test_too_many_broken_nodes_stop_it():
    down = [node(f"down-{i}", taints=[taint("node.kubernetes.io/unreachable")]) for i in range(4)]
    assert "too many nodes are not ready: 4 of 5" in reasons(ask(apps(*down, pod())))[0].summary


def test_a_status_that_is_long_out_of_date_leaves_the_answer_unknown():
    old = status(group(APPS), time="2026-03-01 09:00:00.1 +0000 UTC")
    result = ask([old, *full(member("apps")), clock(), pod()])
    assert result.caveats[0].message.startswith("cluster-autoscaler has not written its status for 3h.")


def test_a_group_at_zero_is_unknown_and_must_declare_its_shape():
    both = [status(group(APPS), group(eks("burst"), 0, 4)), *full(member("apps"))]
    result = ask([*both, sized(requests={"nvidia.com/gpu": "1"})])
    assert (result.refused, [each.why for each in reasons(result)]) == ([], [Why.UNKNOWN, Why.RESOURCE])
    assert "burst is at 0 of 4 nodes" in result.unknown[0].summary
    assert "k8s.io/cluster-autoscaler/node-template/label/KEY" in result.caveats[0].message
    assert "may grow group burst instead" in ask([*both, pod()]).notes[0]


def test_a_group_at_zero_is_no_caveat_for_a_pod_that_no_node_could_take():
    result = ask([status(group(eks("burst"), 0, 4)), node("n1"), pod(volumes=mounting("missing"))])
    assert (reasons(result)[0].why, result.caveats) == (Why.VOLUME, [])


def test_gke_may_create_a_pool():
    name = "https://example.com/projects/p/zones/z/instanceGroups/gk3-c-pool-1-0a1b2c3d-grp"
    result = ask([status(group(name)), node("gk3-c-pool-1-0a1b2c3d-abcd", labels={ZONE: "z"}), pod(cpu="8")])
    assert "GKE creates node pools" in result.unknown[0].summary


@pytest.mark.parametrize(
    ("program", "note"),
    [
        ([], "does not show its expander"),
        ([cluster_autoscaler(version="1.32.1")], "has the expander random"),
        ([cluster_autoscaler("--expander=most-pods")], "breaks a tie by chance"),
        ([cluster_autoscaler()], None),
    ],
)
def test_where_chance_decides_another_group_may_be_chosen(program, note):
    groups = status(group(APPS), group(eks("large")))
    result = ask([groups, *full(member("apps")), *full(member("large", "16")), *program, pod()])
    assert [title for title, *_ in added(result)] == ["group apps"]
    wanted = f"cluster-autoscaler {note}, so it may grow group large instead of group apps."
    assert result.notes == [wanted] * bool(note)


def machines(api_group, kind, most, marks):
    sizes = {api_group + SIZE.format("min"): "0", api_group + SIZE.format("max"): str(most)}
    return annotated(custom(f"{api_group}/v1beta1", kind, "gpu", "machines"), sizes | marks)


def test_cluster_api_gives_the_shape_of_a_group_at_zero():
    shape = {
        "cpu": "8",
        "memory": "32Gi",
        "gpu-count": "1",
        "labels": "team=ml",
        "taints": "gpu=yes:NoSchedule",
    }
    gpu = machines("cluster.x-k8s.io", "MachineDeployment", 1, {CAPACITY + key: shape[key] for key in shape})
    wants = {"nodeSelector": {"team": "ml"}, "tolerations": [{"key": "gpu", "operator": "Exists"}]}
    objects = [gpu, cluster_autoscaler(), daemon_set(cpu="1"), *replicas(2, "4", **wants)]
    result = ask(objects)
    assert [node.pool.name for node in result.nodes] == ["MachineDeployment/machines/gpu"]
    (remedy,) = reasons(result)[0].remedies
    assert [(edit.path[-1], edit.value) for edit in remedy.changes[0].edits] == [
        ("cluster.x-k8s.io" + SIZE.format("max"), "2")
    ]
    assert after(remedy, objects).refused == []


@pytest.mark.parametrize(("marks", "nodes"), [({"vCPU": "8", "memoryMb": "32768"}, 1), ({"vCPU": "8"}, 0)])
def test_openshift_needs_both_cpu_and_memory(marks, nodes):
    gpu = machines(
        "machine.openshift.io", "MachineSet", 2, {f"machine.openshift.io/{key}": marks[key] for key in marks}
    )
    result = ask([gpu, status(group("MachineSet/machines/gpu", 0)), sized(requests={"memory": "31Gi"})])
    assert (len(result.nodes), len(result.unknown)) == (nodes, 1 - nodes)


@pytest.mark.parametrize(
    ("name", "own"),
    [
        (f"eks-{UUID}", member("old")),
        (
            "eksctl-prod-nodegroup-ng-1-NodeGroup-AB12",
            node("n", labels={"alpha.eksctl.io/nodegroup-name": "ng-1"}),
        ),
        ("aks-apps-1234-vmss", node("aks-apps-1234-vmss00000a")),
        (
            "apps/Standard_D4s_v5",
            node("n", labels={"kubernetes.azure.com/agentpool": "apps", TYPE: "Standard_D4s_v5"}),
        ),
        ("MachineDeployment/ns/md-0", annotated(node("n"), {"cluster.x-k8s.io/machine": "md-0-x7k2p-9qzzt"})),
        ("MachineSet/ns/w-1a", annotated(node("n"), {"machine.openshift.io/machine": "ns/w-1a-9qzzt"})),
        ("workers", node("n", labels={"hcloud/node-group": "workers"})),
    ],
)
def test_a_node_is_matched_to_its_group(name, own):
    simulation = simulation_of([status(group(name), group(eks("other"))), own, node("stray")])
    (autoscaler,) = find_autoscalers(simulation)
    pools = {each.name: autoscaler.pool_of(each) for each in simulation.cluster.all(Node)}
    assert (pools[own["metadata"]["name"]].name, pools["stray"]) == (name, None)
