"""How a cluster is packed."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, field

import numpy as np

from kschedctl.api.node import INSTANCE_TYPE, ZONE
from kschedctl.api.pod import Pod
from kschedctl.cluster.arrays import Ints, Mask
from kschedctl.cluster.cluster import NOWHERE, Cluster
from kschedctl.cluster.measures import Requested
from kschedctl.cluster.nodes import label_column
from kschedctl.cluster.owners import top_owner
from kschedctl.questions.utilisation import Utilisation
from kschedctl.simulation.simulation import Simulation

BINS = 5


@dataclass(frozen=True)
class Packing:
    # A node is used if it has a pod other than DaemonSet and static pods.
    nodes_used: int
    by_instance_type: dict[str, int]
    # By resource, over the used nodes that have it: the share requested, and the nodes in each fifth.
    utilisation: dict[str, float]
    histograms: dict[str, list[int]]
    gpus_requested: int
    stranded_gpus: int
    pods_by_zone: dict[str, int]
    # The workloads whose several pods all share a zone, in a cluster that has more than one.
    single_zone: list[str]
    single_node: list[str] = field(default_factory=list)


def _controller(pod: Pod) -> Hashable:
    return pod.controller and (pod.namespace, pod.controller)


def _movable_rows(cluster: Cluster) -> Ints:
    return np.flatnonzero((cluster.node_of != NOWHERE) & ~cluster.pods.where(_stays))


def _stays(pod: Pod) -> bool:
    return pod.is_daemon_or_static


def used_nodes(cluster: Cluster) -> Mask:
    return np.isin(np.arange(len(cluster.nodes)), cluster.node_of[_movable_rows(cluster)])


def _hosts_by_workload(cluster: Cluster, rows: Ints) -> dict[str, list[int]]:
    """List the nodes of each top owner's pods."""
    controllers = cluster.pods.shapes.column(_controller).codes[cluster.pods.shape_of[rows]]
    order, hosts = np.argsort(controllers, kind="stable"), defaultdict[str, list[int]](list)
    for own in np.split(rows[order], np.flatnonzero(np.diff(controllers[order])) + 1):
        if len(own) and (owner := top_owner(cluster, pod := cluster.pods[int(own[0])])):
            hosts[f"{pod.namespace}/{owner}"] += cluster.node_of[own].tolist()
    return hosts


def packing_of(simulation: Simulation) -> Packing:
    cluster, usage = simulation.cluster, Utilisation.of(simulation)
    rows, used = _movable_rows(cluster), used_nodes(cluster)
    types, zones = label_column(cluster, INSTANCE_TYPE), label_column(cluster, ZONE)

    utilisation, histograms = {}, {}
    for name, allocatable in usage.allocatable.items():
        if (counted := used & (allocatable > 0)).any():
            requested = usage.requested[name][counted]
            utilisation[name] = round(float(requested.sum() / allocatable[counted].sum()), 4)
            bins = np.minimum(BINS * requested // allocatable[counted], BINS - 1)
            histograms[name] = np.bincount(bins, minlength=BINS).tolist()

    replicated = {name: each for name, each in _hosts_by_workload(cluster, rows).items() if len(each) > 1}
    by_zone = Counter(zones.codes[cluster.node_of[rows]].tolist())
    has_zones = len(set(zones.distinct()) - {None}) > 1
    gpus = [name for name in usage.allocatable if name.endswith("/gpu")]
    return Packing(
        int(used.sum()),
        dict(Counter(types[row] or "unlabelled" for row in np.flatnonzero(used).tolist()).most_common()),
        utilisation,
        histograms,
        sum(int(usage.requested[name].sum()) for name in gpus),
        sum(_stranded(simulation, usage, name, used) for name in gpus),
        dict(sorted((zone, count) for code, count in by_zone.items() if (zone := zones.values[code]))),
        sorted(name for name, each in replicated.items() if has_zones and not np.ptp(zones.codes[each])),
        sorted(name for name, each in replicated.items() if len(cluster.nodes) > 1 == len(set(each))),
    )


def _stranded(simulation: Simulation, usage: Utilisation, gpu: str, used: Mask) -> int:
    """Count the free GPUs that their node's free CPU and memory could not feed, at the median need."""

    def wanted(resource: str) -> Ints:
        return simulation.cluster.pods.weights(Requested(resource, simulation.behaviours.accounting))

    def free(resource: str) -> Ints:
        return (usage.allocatable[resource] - usage.requested[resource])[used].clip(min=0)

    devices = wanted(gpu)
    usable = free(gpu)
    for resource in ("cpu", "memory") if devices.any() else ():
        per_gpu = int(np.median(wanted(resource)[devices > 0] / devices[devices > 0]))
        usable = np.minimum(usable, free(resource) // per_gpu) if per_gpu else usable
    return int((free(gpu) - usable).sum())
