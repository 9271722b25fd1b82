"""One link further: what lies behind the cause that a filter reports, where the cluster shows it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from kschedctl.admission.namespaces import NODE_SELECTOR, OPENSHIFT_NODE_SELECTOR
from kschedctl.api.meta import Namespace, annotations_of
from kschedctl.api.node import INSTANCE_TYPE, Node, Taint
from kschedctl.api.policy import RuntimeClass
from kschedctl.cluster.arrays import Ints
from kschedctl.cluster.cluster import Cluster
from kschedctl.cluster.measures import Allocatable, identity
from kschedctl.fixes.ownership import service_behind
from kschedctl.framework.diagnosis import Diagnosis
from kschedctl.framework.failure import Barrier, Failure
from kschedctl.phrases import clipped, listed, near_miss
from kschedctl.plugins.inter_pod_affinity.failures import AffinityUnmet, AntiAffinityUnmet
from kschedctl.plugins.node_affinity.failures import UnmetSelector
from kschedctl.plugins.node_ports import PortTaken
from kschedctl.plugins.node_resources.shortage import NotOffered
from kschedctl.plugins.taints.taint_toleration import Untolerated
from kschedctl.plugins.volumes.binding_failures import VolumeElsewhere
from kschedctl.questions.node_names import name_nodes
from kschedctl.questions.obstacles.agents import agent_state
from kschedctl.questions.obstacles.conditions import condition

_NETWORK_PLUGINS = (
    r"cilium(?!-operator)|calico-node|flannel|aws-node\b(?!-term)|weave|antrea-agent|canal|kube-router|"
    r"azure-cns|kindnet|ovnkube-node|anetd"
)
_CLOUD_CONTROLLERS = r"cloud-controller|cloud-node-manager|\bccm\b|vsphere-cpi"
# By the start of a taint's key: who lifts it, and the pattern for its pods.
_LIFTERS = {
    "node.cloudprovider.kubernetes.io/uninitialized": ("the cloud controller manager", _CLOUD_CONTROLLERS),
    "node.cilium.io/": ("Cilium's agent", r"cilium(?!-operator|-envoy)|anetd"),
    "ebs.csi.aws.com/": ("the EBS CSI driver", "ebs-csi-node"),
    "efs.csi.aws.com/": ("the EFS CSI driver", "efs-csi-node"),
    "cni.istio.io/": ("Istio's CNI agent", "istio-cni"),
    "karpenter.sh/unregistered": ("Karpenter", "karpenter"),
    "node.kubernetes.io/network-unavailable": ("the network plugin", _NETWORK_PLUGINS),
}
_ONCE_A_CLUSTER = (_CLOUD_CONTROLLERS, "karpenter")
_NAMESPACE_SELECTORS = (NODE_SELECTOR, OPENSHIFT_NODE_SELECTOR)
_CONDITIONS = {
    "not-ready": "Ready",
    "unreachable": "Ready",
    "disk-pressure": "DiskPressure",
    "memory-pressure": "MemoryPressure",
    "pid-pressure": "PIDPressure",
}


class RootCause(NamedTuple):
    sentence: str
    # The real remedy, which no trial can prove. Empty if a proven fix will do.
    advice: str = ""
    kubectl: Sequence[str] = ()


def root_cause(cluster: Cluster, diagnosis: Diagnosis) -> RootCause | None:
    """Follow the causes of the nodes that came nearest."""
    group = next(iter(diagnosis.groups), None)
    if group is None or diagnosis.of_pod:
        return None
    found = (_behind(cluster, cause.failure, group.nodes) for cause in group.causes)
    return next(filter(None, found), None) or _anchor(diagnosis) or _spare(cluster, diagnosis)


def _behind(cluster: Cluster, failure: Failure, nodes: Ints) -> RootCause | None:
    match failure:
        case NotOffered() if "/" in failure.resource:
            return _device_plugin(cluster, failure, nodes)
        case Untolerated() if failure.barrier is Barrier.UNAVAILABLE:
            return _taint(cluster, failure.taint, cluster.nodes[int(nodes[0])])
        case AffinityUnmet() if not failure.anchors:
            return _pending_partner(cluster, failure)
        case AntiAffinityUnmet():
            return _job_in_the_way(failure, nodes)
        case UnmetSelector():
            return _added_selector(cluster, failure)
        case PortTaken():
            return _service_ports(failure, nodes)
    return None


def _device_plugin(cluster: Cluster, failure: NotOffered, nodes: Ints) -> RootCause | None:
    resource, vendor = failure.resource, failure.resource.partition("/")[0].split(".")[-2:][0]
    offered = {name for each in cluster.nodes.column(Allocatable.trait).distinct() for name in each}
    siblings = sorted(
        name for name in offered if name != resource and name.startswith(resource.partition("/")[0])
    )
    if meant := resource not in offered and near_miss(resource, offered):
        return RootCause(
            f"No node reports {resource}, but some report {meant}.", f"Request {meant}, if that is meant."
        )
    equipped = [
        cluster.nodes[row] for row in nodes.tolist() if _seems_to_have(cluster.nodes[row], resource, vendor)
    ]
    if not equipped and failure.demand.allocatable.any():
        return None
    if not equipped and siblings:
        return RootCause(
            f"No node reports {resource}; they report {listed(siblings)}.",
            "Request what the nodes report, or change how the device plugin divides the devices.",
        )
    node = equipped[0] if equipped else cluster.nodes[int(nodes[0])]
    device = resource.rpartition("/")[2]
    pattern = (
        rf"({re.escape(vendor)}|{re.escape(device)})\S*-(device|dp)\b|device-plugin\S*({re.escape(vendor)}|"
        rf"{re.escape(device)})"
    )
    state = agent_state(cluster, node, pattern)
    if equipped:
        opening = (
            f"{listed(each.name for each in equipped)} should have the hardware, "
            "but no device plugin reports it"
        )
        if state is None:
            return RootCause(
                f"{opening}, and none is installed.", f"Install the device plugin for {resource}."
            )
        return RootCause(f"{opening}: {state.problem}.", state.advice, state.kubectl)
    plugin = "" if state else ", and install its device plugin"
    return RootCause(
        f"No node of the cluster reports {resource}.", f"Add a node that has the hardware{plugin}."
    )


def _seems_to_have(node: Node, resource: str, vendor: str) -> bool:
    marks = [
        *(taint.key for taint in node.spec.taints),
        *(f"{key}={value}" for key, value in node.labels.items()),
    ]
    words = (resource, vendor, "accelerator", "gpu") if resource.endswith("gpu") else (resource,)
    is_marked = any(
        word in mark.lower()
        for mark in marks
        if not mark.endswith("=false")
        for word in words
        if word != "amd"
    )
    is_gpu_type = re.match(r"[gp]\d\w*\.|Standard_N|[ag]\d-", node.labels.get(INSTANCE_TYPE, ""))
    return resource in node.allocatable or is_marked or bool(resource.endswith("gpu") and is_gpu_type)


def _taint(cluster: Cluster, taint: Taint, node: Node) -> RootCause | None:
    lifter = next((each for start, each in _LIFTERS.items() if taint.key.startswith(start)), None)
    reported = condition(node.document(), _CONDITIONS.get(taint.key.removeprefix("node.kubernetes.io/"), ""))
    message = clipped(str(reported.get("message") or ""), 200).rstrip(".")
    opening = f"{node.name} reports: {message}." if message else ""
    if re.search("cni|network", message, re.IGNORECASE):
        lifter = "the network plugin", _NETWORK_PLUGINS
    if lifter is None:
        return (
            RootCause(opening, f"Mend or replace {node.name}; the taint then goes by itself.")
            if opening
            else None
        )
    who, pattern = lifter
    opening = f"{opening} The taint stays until {who} lifts it,".lstrip()
    if (state := agent_state(cluster, node, pattern, is_per_node=pattern not in _ONCE_A_CLUSTER)) is None:
        return RootCause(
            f"{opening} and no pod of it is in the cluster.",
            f"Install {who}, or check it if it runs outside the cluster.",
        )
    return RootCause(f"{opening} but {state.problem}.", state.advice, state.kubectl)


def _service_ports(failure: PortTaken, nodes: Ints) -> RootCause | None:
    holder, own = next(iter(failure.holders(nodes)), None), service_behind(failure.cycle.pod)
    if holder is None or (other := service_behind(holder)) is None:
        return None
    port = failure.wanted.port.number
    asker = f"this pod does the same for Service {own}" if own else "this pod wants it too"
    sentence = f"k3s holds port {port} on each node for the LoadBalancer Service {other}, and {asker}."
    how = " (k3s leaves out its own with --disable traefik)" if other.endswith("/traefik") else ""
    return RootCause(
        sentence, f"Give one of them other ports, or remove Service {other} if it is not needed{how}."
    )


def _pending_partner(cluster: Cluster, failure: AffinityUnmet) -> RootCause | None:
    pod, wanted = failure.cycle.pod, failure.partners.terms[failure.index]
    partners = cluster.pods.select(
        lambda other: (
            bool(wanted.weigh(identity(other)))
            and not (other.spec.node_name or other.finished or other.key == pod.key)
            and not (pod.controller and other.controller == pod.controller)
        )
    )
    if not partners:
        return None
    return RootCause(
        f"The pod that it must be near, {partners[0].key}, is pending too.",
        f"Get {partners[0].key} a node first: explain that pod.",
    )


def _job_in_the_way(failure: AntiAffinityUnmet, nodes: Ints) -> RootCause | None:
    """Notice a Job, such as a chart's hook, that has the labels by which replicas keep apart."""
    pod, selector = failure.cycle.pod, failure.term.label_selector
    if (
        selector is None
        or not selector.matches(pod.labels)
        or (pod.controller and pod.controller.kind == "Job")
    ):
        return None
    for other in failure.near(nodes):
        if other.controller is not None and other.controller.kind == "Job":
            job = f"Job {other.namespace}/{other.controller.name}"
            return RootCause(
                f"{other.key} is no replica: {job} only has the same labels.",
                f"Give the pods of {job} labels of their own, or make the rule select only the replicas.",
            )
    return None


def _added_selector(cluster: Cluster, failure: UnmetSelector) -> RootCause | None:
    """Name what put a selector into a pod whose author did not write it."""
    pod, wanted = failure.cycle.pod, failure.requirement
    runtime = cluster.get(RuntimeClass, pod.spec.runtime_class_name or "")
    namespace = cluster.get(Namespace, pod.namespace)
    marks = annotations_of(namespace) if namespace else {}
    if runtime is not None and wanted.key in runtime.scheduling.node_selector:
        source, setting = f"RuntimeClass {runtime.name}", "Set its runtime up on some nodes and label them"
    elif mark := next(
        (key for key in _NAMESPACE_SELECTORS if f"{wanted.key}=" in str(marks.get(key, ""))), None
    ):
        source, setting = f"The annotation {mark} of namespace {pod.namespace}", "Label some nodes"
    else:
        return None
    return RootCause(f"{source} adds that selector.", f"{setting} {wanted}, or take the selector out there.")


def _anchor(diagnosis: Diagnosis) -> RootCause | None:
    """Name the pod or claim that ties this one to the nodes that are in its way."""
    for cause in diagnosis.narrowing:
        if isinstance(cause.failure, AffinityUnmet) and (anchors := cause.failure.anchors):
            places = listed((f"{pod.key} on {pod.spec.node_name}" for pod in anchors), 2)
            return RootCause(f"Its pod affinity allows only nodes near {places}.")
        if isinstance(cause.failure, VolumeElsewhere):
            return RootCause(f"Claim {cause.failure.key} ties it to {cause.failure.selector}.")
    return None


def _spare(cluster: Cluster, diagnosis: Diagnosis) -> RootCause | None:
    """Name the nodes that would have room if they were in service."""
    first, *others = diagnosis.groups
    for group in others if first.barrier is Barrier.CROWDED else ():
        if (
            group.is_meant
            and group.causes
            and all(cause.failure.barrier is Barrier.UNAVAILABLE for cause in group.causes)
        ):
            problems = listed(cause.failure.problem() for cause in group.causes)
            return RootCause(f"There is room on {name_nodes(cluster, group.nodes)}, but: {problems}.")
    return None
