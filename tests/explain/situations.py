"""Clusters modelled on public threads, each with what its first screen must say."""

from typing import NamedTuple

from tests.dry_runs.building import apart, deployment, make, nodes, quota, revised, running
from tests.explain.building import (
    NOW,
    claim,
    event,
    mounting,
    node,
    node_affinity,
    pod,
    required,
    spread,
    storage_class,
    taint,
)
from tests.referee.scenarios.objects import HOST, ZONE, build, container, expression

EARLIER = "2026-03-01T11:00:00Z"
CONTROL_PLANE = taint("node-role.kubernetes.io/control-plane")
WEB = {"app": "web"}


class Situation(NamedTuple):
    cluster: list
    # Patterns for the cause, and for the first thing to do.
    cause: str
    remedy: str


def ready(objects):
    for each in objects:
        if each["kind"] == "Pod" and each["spec"].get("nodeName"):
            each["status"] = {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}
    return objects


def broken(name, key, message, **fields):
    made = node(name, taints=[taint(f"node.kubernetes.io/{key}")], **fields)
    status = "Unknown" if key == "unreachable" else "False"
    made["status"]["conditions"] = [{"type": "Ready", "status": status, "message": message}]
    return made


def since_earlier(obj):
    obj["metadata"]["creationTimestamp"] = EARLIER
    return obj


def volume(name, class_name="", modes=("ReadWriteOnce",), **spec):
    spec = {"capacity": {"storage": "10Gi"}, "accessModes": modes, "storageClassName": class_name, **spec}
    return build("PersistentVolume", name, spec=spec, status={"phase": "Available"})


def bound(name, zone):
    """A claim and its disk, in one zone."""
    wanted = claim(name, "disk")
    wanted["spec"]["volumeName"], wanted["status"] = f"pv-{name}", {"phase": "Bound"}
    wanted["metadata"]["annotations"] = {"pv.kubernetes.io/bind-completed": "yes"}
    reach = {"required": {"nodeSelectorTerms": [{"matchExpressions": [expression(ZONE, "In", zone)]}]}}
    handle = {"driver": "csi.example", "volumeHandle": name}
    owner = {"namespace": "default", "name": name}
    return [wanted, volume(f"pv-{name}", "disk", nodeAffinity=reach, csi=handle, claimRef=owner)]


def refused(manifest, message, revision="r2"):
    """A Deployment whose newest ReplicaSet may not create pods."""
    stored, replicas = running(manifest, [], revision)
    replicas["spec"]["replicas"] = 1
    text = f'Error creating: pods "web-{revision}-x" is forbidden: {message}'
    return [stored, replicas, event(replicas, "FailedCreate", text)]


def _anti_affinity_to_a_hook():
    store = make("StatefulSet", replicas=3, pods=apart())
    hook = pod("make-bucket", labels=WEB, on="n3", owner="Job/make-bucket")
    return [*nodes(3), *ready([*running(store, ["n1", "n2", None]), hook])]


def _runtime_class_with_a_selector():
    selector = {"feature.node.kubernetes.io/runtime.kata": "true"}
    objects = running(deployment(pods={"runtimeClassName": "kata"}), [None])
    objects[-1]["spec"]["nodeSelector"] = selector
    return [
        *nodes(2),
        build("RuntimeClass", "kata", handler="kata", scheduling={"nodeSelector": selector}),
        *objects,
    ]


def _attach_limit():
    driver = {"name": "csi.example", "nodeID": "a", "allocatable": {"count": 1}}
    users = running(deployment("other", pods={"volumes": mounting("used")}), ["n1"])
    mine = running(deployment(pods={"volumes": mounting("data")}), [None])
    limit = build("CSINode", "n1", spec={"drivers": [driver]})
    return [*nodes(1), limit, *bound("used", "a"), *bound("data", "a"), *ready(users), *mine]


def _no_address():
    *owners, starting = running(deployment(), ["n1"])
    since_earlier(starting)["status"] = {"phase": "Pending"}
    text = 'plugin type="aws-cni" failed (add): failed to assign an IP address to container'
    return [*nodes(1), *owners, starting, event(starting, "FailedCreatePodSandBox", text, "kubelet")]


def _sidecar_without_requests():
    containers = [container("manager", {"cpu": "100m"}), container("proxy")]
    manifest = deployment(pods={"containers": containers})
    message = "failed quota: share: must specify requests.cpu for: proxy"
    return [*nodes(1), quota({"requests.cpu": "4"}), *refused(manifest, message)]


def _surge_over_quota():
    manifest = deployment(replicas=3)
    _, *old = ready(running(manifest, ["n1"] * 3))
    old[0]["status"] = {"replicas": 3}
    old[0]["spec"]["replicas"] = 3
    amounts = "requested: requests.cpu=1, used: requests.cpu=3, limited: requests.cpu=3"
    share = quota({"requests.cpu": "3"}) | {
        "status": {"hard": {"requests.cpu": "3"}, "used": {"requests.cpu": "3"}}
    }
    return [*nodes(2), share, *old, *refused(revised(manifest), f"exceeded quota: share, {amounts}")]


def _many_writers():
    shared = since_earlier(claim("data", "disk"))
    shared["spec"]["accessModes"] = ["ReadWriteMany"]
    text = "invalid AccessModes [ReadWriteMany]: only AccessModes [ReadWriteOnce] are supported"
    disk = storage_class("disk") | {"volumeBindingMode": "Immediate"}
    mine = running(deployment(pods={"volumes": mounting("data")}), [None])
    return [*nodes(1), disk, shared, event(shared, "ProvisioningFailed", text), *mine]


def _static_volume(made, class_name):
    mine = running(deployment(pods={"volumes": mounting("data")}), [None])
    manual = build("StorageClass", "standard", provisioner="kubernetes.io/no-provisioner")
    return [*nodes(1), manual, made, claim("data", class_name), *mine]


def _terminating_on_a_dead_node(*taints):
    stored, first, second = ready(running(make("StatefulSet", replicas=2), ["n1", "dead"]))
    second["metadata"]["deletionTimestamp"] = EARLIER
    stored["status"] = {"replicas": 2, "readyReplicas": 1, "observedGeneration": 1}
    dead = broken("dead", "unreachable", "Kubelet stopped posting node status.")
    dead["spec"]["taints"] += taints
    return [
        *nodes(1),
        dead,
        stored,
        first,
        second,
        event(second, "NodeNotReady", "Node is not ready", at=NOW),
    ]


_NO_CNI = "container runtime network not ready: NetworkReady=false message:cni plugin not initialized"
_SILENT = "Kubelet stopped posting node status."
SITUATIONS = {
    "DNS waits for a network plugin": Situation(
        [broken("cp", "not-ready", _NO_CNI), *running(deployment(), [None])],
        "cni plugin not initialized",
        "Install the network plugin",
    ),
    "a spread counts the control plane": Situation(
        [
            node("cp", taints=[CONTROL_PLANE]),
            node("worker"),
            *ready(
                running(
                    deployment(replicas=2, pods={"topologySpreadConstraints": spread(HOST, WEB)}),
                    ["worker", None],
                )
            ),
        ],
        "spread",
        "nodeTaintsPolicy",
    ),
    "three replicas apart on one node": Situation(
        [*nodes(1), *ready(running(make("StatefulSet", replicas=3, pods=apart()), ["n1", None, None]))],
        "anti-affinity",
        "Add 2 nodes",
    ),
    "a peer took the only node in the disk's zone": Situation(
        [
            node("east", labels={ZONE: "a"}),
            node("west", labels={ZONE: "b"}),
            *bound("data", "a"),
            pod("peer", labels=WEB, on="east", owner="StatefulSet/web", **apart()),
            pod(labels=WEB, owner="StatefulSet/web", volumes=mounting("data"), **apart()),
        ],
        r"anti-affinity[\s\S]*[Cc]laim \S*data",
        "Add a node like east",
    ),
    "a replica's node is down": Situation(
        [
            *nodes(2),
            broken("n3", "unreachable", _SILENT),
            *ready(running(deployment(replicas=3, pods=apart()), ["n1", "n2", None])),
        ],
        "n3.*unreachable",
        "Mend or replace n3",
    ),
    "a hook carries the replicas' label": Situation(
        _anti_affinity_to_a_hook(), "make-bucket", "labels of their own"
    ),
    "affinity to a pod that is pending too": Situation(
        [
            *nodes(2),
            pod("front", "6", {"app": "front"}, namespace="mail"),
            pod(affinity=required("podAffinity", HOST, {"app": "front"}, namespaces=["mail"])),
        ],
        "mail/front.*pending",
        "mail/front",
    ),
    "a RuntimeClass adds a selector": Situation(
        _runtime_class_with_a_selector(), "RuntimeClass kata", "label them"
    ),
    "built for another architecture": Situation(
        [
            node("a", labels={"kubernetes.io/arch": "amd64"}),
            *running(
                deployment(pods={"affinity": node_affinity(expression("kubernetes.io/arch", "In", "arm64"))}),
                [None],
            ),
        ],
        "arm64.*amd64",
        "Add .*arm64",
    ),
    "too many pods": Situation(
        [
            node("small", allocatable={"pods": "4"}),
            *ready(running(deployment(cpu="10m", replicas=7), ["small"] * 4 + [None] * 3)),
        ],
        "4 of at most 4",
        "Add a node like small",
    ),
    "no more disks can be attached": Situation(_attach_limit(), "attach", "Add a node like n1"),
    "no address for the pod": Situation(_no_address(), "failed to assign an IP address", "addresses"),
    "a sidecar states no request": Situation(
        _sidecar_without_requests(), "requests.cpu for: proxy", "LimitRange"
    ),
    "the surge pod is over quota": Situation(_surge_over_quota(), "1 short", "maxSurge|ResourceQuota share"),
    "the driver allows one writer": Situation(
        _many_writers(), r"only AccessModes \[ReadWriteOnce\]", "ReadWriteOnce"
    ),
    "a static volume lacks the default class": Situation(
        _static_volume(volume("manual"), "standard"), "manual", 'storageClassName: ""'
    ),
    "a static volume has another access mode": Situation(
        _static_volume(volume("shared", modes=["ReadWriteMany"]), ""), "shared.*ReadWrite", "ReadWriteMany"
    ),
    "the only node is unreachable": Situation(
        [broken("a", "unreachable", _SILENT), *running(deployment(), [None])],
        "stopped posting",
        "Mend or replace a",
    ),
    "no node in the disk's zone": Situation(
        [*nodes(2), *bound("data", "c"), *running(deployment(pods={"volumes": mounting("data")}), [None])],
        "zone=c",
        "[Aa]dd a node.*zone=c",
    ),
    "a replica is terminating on a dead node": Situation(
        _terminating_on_a_dead_node(), "web-1.*dead", "out-of-service"
    ),
    "a replica is terminating on a node that is out of service already": Situation(
        _terminating_on_a_dead_node(taint("node.kubernetes.io/out-of-service", "nodeshutdown", "NoExecute")),
        "web-1.*dead",
        "which finalizer",
    ),
}
