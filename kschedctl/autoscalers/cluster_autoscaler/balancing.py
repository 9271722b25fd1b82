"""Sharing a scale-up between groups whose nodes are alike."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence

from kschedctl.api.node import BETA_REGION, BETA_ZONE, HOSTNAME, REGION, ZONE
from kschedctl.api.pod import Pod
from kschedctl.api.quantity import scheduler_amounts
from kschedctl.api.requests import Accounting, pod_requests, sizing
from kschedctl.autoscalers.cluster_autoscaler.flags import Flags
from kschedctl.autoscalers.cluster_autoscaler.groups import Group
from kschedctl.autoscalers.node_template import NodeTemplate

_AZURE_POOLS = ("agentpool", "kubernetes.azure.com/agentpool")
_IGNORED_LABELS = frozenset(
    {
        *(HOSTNAME, ZONE, REGION, BETA_ZONE, BETA_REGION),
        *("beta.kubernetes.io/fluentd-ds-ready", "kops.k8s.io/instancegroup", "topology.gke.io/zone"),
        *("alpha.eksctl.io/instance-id", "alpha.eksctl.io/nodegroup-name", "eks.amazonaws.com/nodegroup"),
        *(
            "k8s.amazonaws.com/eniConfig",
            "lifecycle",
            "topology.ebs.csi.aws.com/zone",
            "topology.k8s.aws/zone-id",
        ),
        *(*_AZURE_POOLS, "topology.disk.csi.azure.com/zone", "kubernetes.azure.com/node-image-version"),
        *("kubernetes.azure.com/consolidated-additional-properties", "aksEngineVersion", "creationSource"),
        *("poolName", "resourceNameSuffix"),
    }
)
_MEMORY_TOLERANCE, _TOLERANCE = 0.015, 0.05


def are_similar(one: NodeTemplate, other: NodeTemplate, flags: Flags) -> bool:
    first, second = one.node, other.node
    if keys := flags.every("balancing-label"):
        return all(key in first.labels and first.labels[key] == second.labels.get(key) for key in keys)
    if any(first.labels.get(key) and first.labels[key] == second.labels.get(key) for key in _AZURE_POOLS):
        return True
    differing = {key for key, _ in first.labels.items() ^ second.labels.items()}
    return (
        differing <= _IGNORED_LABELS.union(flags.every("balancing-ignore-label"))
        and _are_close(first.status.capacity, second.status.capacity, 0, memory=_MEMORY_TOLERANCE)
        and _are_close(first.allocatable, second.allocatable, _TOLERANCE)
        and _are_close(_free(one), _free(other), _TOLERANCE)
    )


def shared_out(groups: Sequence[Group], count: int) -> list[Group]:
    """Give each new node to the group that is smallest by then, and has room."""
    added, chosen = Counter[Group](), []
    for _ in range(min(count, sum(group.headroom for group in groups))):
        open_groups = (group for group in groups if added[group] < group.headroom)
        chosen.append(min(open_groups, key=lambda group: (group.size + added[group], group.size)))
        added[chosen[-1]] += 1
    return chosen


def _are_close(one: Mapping[str, int], other: Mapping[str, int], tolerance: float, **own: float) -> bool:
    return one.keys() == other.keys() and all(
        abs(one[name] - other[name]) <= max(one[name], other[name]) * own.get(name, tolerance) for name in one
    )


def _free(template: NodeTemplate) -> dict[str, int]:
    requests = [
        pod_requests(sizing(each), Accounting()) for each in template.objects if isinstance(each, Pod)
    ]
    room = scheduler_amounts(template.node.allocatable).items()
    return {name: n - sum(each.get(name, 0) for each in requests) for name, n in room}
