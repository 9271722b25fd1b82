"""The first twelve lines name the cause, and then what to do."""

import re

import pytest

from tests.dry_runs.building import deployment, make, nodes, running
from tests.explain.building import explain, mounting, node, owned, pod, required, taint
from tests.explain.situations import SITUATIONS, Situation, bound, broken, ready
from tests.referee.scenarios.objects import HOST, ZONE, annotate, container

GPU = "nvidia.com/gpu"


def wanting(**requests):
    return running(deployment(pods={"containers": [container("main", requests)]}), [None])


def agent(name, on, reason=None):
    waiting = [{"name": "main", "state": {"waiting": {"reason": reason}}}] if reason else []
    status = {"phase": "Running", "containerStatuses": waiting}
    return pod(f"{name}-x", "10m", on=on, namespace="kube-system", owner=f"DaemonSet/{name}", status=status)


def with_gpu(name, count):
    return node(name, allocatable={GPU: str(count)}, labels={f"{GPU}.present": "true"})


def not_ready_and_dedicated():
    made = broken("a", "not-ready", "cni config uninitialized")
    # Every DaemonSet tolerates the first.
    made["spec"]["taints"] = [taint("node.kubernetes.io/not-ready", effect="NoExecute"), taint("dedicated")]
    return made


def on_port_80(name, **fields):
    labels = {"svccontroller.k3s.cattle.io/svcname": name}
    ports = [container("lb", ports=[{"containerPort": 80, "hostPort": 80}])]
    return pod(f"svclb-{name}", labels=labels, owner=f"DaemonSet/svclb-{name}", containers=ports, **fields)


KINDS = {
    "a cordon on the volume's node outranks CPU": Situation(
        [
            node("east", labels={ZONE: "a"}, unschedulable=True),
            *(node(f"west-{n}", "500m", {ZONE: "b"}) for n in range(5)),
            *bound("data", "a"),
            pod(volumes=mounting("data")),
        ],
        "on east: cordoned",
        "Uncordon east",
    ),
    "no free GPU outranks CPU": Situation(
        [
            with_gpu("gpu", 1),
            node("plain", "500m"),
            pod("user", on="gpu", containers=[container("main", {GPU: "1"})]),
            *wanting(cpu="1", **{GPU: "1"}),
        ],
        f"on gpu: needs 1 {GPU}",
        "Add a node like gpu",
    ),
    "a device plugin crashes": Situation(
        [
            with_gpu("gpu", 0),
            agent("nvidia-device-plugin", "gpu", "CrashLoopBackOff"),
            *wanting(**{GPU: "1"}),
        ],
        "nvidia-device-plugin-x is not running",
        "Get kube-system/nvidia-device-plugin-x running",
    ),
    "no node reports the resource": Situation(
        [node("a"), *wanting(**{"example.com/fpga": "1"})], "No node of the cluster reports", "device plugin"
    ),
    "no cloud controller lifts the taint": Situation(
        [node("a", taints=[taint("node.cloudprovider.kubernetes.io/uninitialized", "true")]), pod()],
        "until the cloud controller manager lifts it",
        "Install the cloud controller manager",
    ),
    "the network plugin cannot be pulled": Situation(
        [
            broken("a", "not-ready", "cni config uninitialized"),
            agent("calico-node", "a", "ErrImagePull"),
            pod(),
        ],
        "calico-node-x is not running",
        "Get kube-system/calico-node-x running",
    ),
    "the network plugin lacks a toleration": Situation(
        [
            not_ready_and_dedicated(),
            make("DaemonSet", "calico-node"),
            pod(tolerations=[{"key": "dedicated"}]),
        ],
        "calico-node has no pod on a: it does not tolerate dedicated",
        "a toleration for dedicated with",
    ),
    "the partner is on a cordoned node": Situation(
        [
            node("a", unschedulable=True),
            node("b"),
            pod("cache", labels={"app": "cache"}, on="a", owner="StatefulSet/cache"),
            pod(affinity=required("podAffinity", HOST, {"app": "cache"})),
        ],
        "near default/cache on a",
        "Move default/cache off a",
    ),
    "a port is held for another Service": Situation(
        [node("a"), on_port_80("traefik", on="a"), on_port_80("gateway")],
        "Service default/traefik",
        "Give one of them other ports",
    ),
    "cores for millicores": Situation([node("a"), *wanting(cpu="250")], "250m meant", "CPU 250 to 250m"),
    "Gi for Mi": Situation([node("a"), *wanting(memory="512Gi")], "512Mi meant", "512Gi to 512Mi"),
    "a request that a large machine could meet": Situation(
        [node("a"), *wanting(cpu="64")], "too small for 64 CPU; allocatable is 4\\.\n", "^(?!.*64m)"
    ),
    "a request is a little too large": Situation(
        [*nodes(2), *running(deployment(cpu="4500m", replicas=2), [None] * 2)],
        "too small",
        "to 4 .*both pods",
    ),
    "a DaemonSet on a full node": Situation(
        [node("a"), *ready(running(deployment("filler", "4"), ["a"])), *running(make("DaemonSet"), [None])],
        "needs 1 CPU",
        "PriorityClass system-node-critical",
    ),
}
EVERY = SITUATIONS | KINDS


@pytest.mark.parametrize("situation", EVERY.values(), ids=EVERY)
def test_the_cause_and_the_remedy_come_first(tmp_path, situation):
    result = explain(tmp_path, situation.cluster, "-n", "default", columns=120)
    cause, _, steps = "\n".join(result.out.splitlines()[:12]).partition("What to do")
    assert result.status == 1
    assert re.search(situation.cause, cause) or re.search(situation.cause, " ".join(cause.split()))
    assert re.search(situation.remedy, " ".join(steps.partition("\n2. ")[0].split()))


def test_no_fix_does_without_the_gpu_or_evicts_a_replica(tmp_path):
    manifest = deployment(replicas=2, pods={"containers": [container("main", {GPU: "1"})]})
    objects = [with_gpu("gpu", 1), node("plain"), *ready(running(manifest, ["gpu", None]))]
    fixes = explain(tmp_path, objects, "-o", "json").pod["fixes"]
    assert [(fix["summary"], fix["proof"]) for fix in fixes] == [
        ("Add a node like gpu", {"placed": 2, "wanted": 2})
    ]


def test_a_fix_that_places_only_some_says_so_and_comes_last(tmp_path):
    objects = [node("a"), pod("filler", "4", on="a"), *running(deployment(cpu="3", replicas=2), [None] * 2)]
    assert re.search(
        r"1\. Add 2 nodes.* Delete default/filler from a \(then only 1 of 2", explain(tmp_path, objects).prose
    )


@pytest.mark.parametrize(
    ("marks", "owner", "words", "verb"),
    [
        ({"meta.helm.sh/release-name": "shop"}, None, "Helm release default/shop", "--field-manager=helm"),
        ({"argocd.argoproj.io/tracking-id": "shop:apps/Deployment:x"}, None, "application shop", "patch dep"),
        ({"kustomize.toolkit.fluxcd.io/name": "apps"}, None, "Flux Kustomization default/apps", "patch dep"),
        ({}, "Kafka/main", "Kafka default/main .* reverted at once", None),
    ],
    ids=["Helm", "Argo CD", "Flux", "an operator"],
)
def test_a_fix_names_the_owner_and_the_field(tmp_path, marks, owner, words, verb):
    stored, *rest = running(deployment(pods={"nodeSelector": {"disk": "nvem"}}), [None])
    for key, value in marks.items():
        annotate(stored, key, value)
    objects = [node("a", labels={"disk": "nvme"}), owned(stored, owner) if owner else stored, *rest]
    fix = explain(tmp_path, objects, "-o", "json").pod["fixes"][0]
    assert re.search(words, fix["source"])
    assert "spec.template.spec.nodeSelector.disk" in fix["source"]
    assert verb in fix["commands"][0] if verb else (fix["commands"], fix["ownerChanges"]) == ([], [])
