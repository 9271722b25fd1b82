"""How full a pod's unbound claims would leave the storage that serves them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from kschedctl.api.quantity import in_scheduler_units
from kschedctl.api.storage import PersistentVolumeClaim, StorageClass
from kschedctl.cluster.arrays import Ints
from kschedctl.cluster.cluster import Cluster
from kschedctl.plugins.broken_linear import Ratio
from kschedctl.plugins.volumes.binding_plan import BindingPlan
from kschedctl.plugins.volumes.provisioning import NOT_REPORTED, capacity_reports, needs_capacity


class Fill(NamedTuple):
    requested: int = 0
    capacity: int = 0

    @property
    def utilization(self) -> int:
        return min(self.requested * 100 // self.capacity, 100) if self.capacity else 100


def fills(cluster: Cluster, plan: BindingPlan, nodes: Ints) -> Iterator[dict[str, Fill]]:
    """Yield each node's fill by class. Provisioning counts only where no claim gets an existing volume."""
    pools = {claim: _pool_sizes(cluster, claim, of_class) for claim, (_, of_class) in plan.delayed.items()}
    for node in nodes.tolist():
        found: dict[str, Fill] = defaultdict(Fill)
        matched = {claim: volume for claim in plan.delayed if (volume := plan.volume_for(claim, node))}
        for claim, volume in matched.items():
            requested, capacity = found[volume.spec.storage_class_name]
            found[volume.spec.storage_class_name] = Fill(requested + claim.size, capacity + volume.size)
        for claim in () if matched else plan.in_provisioning_order:
            if (size := int(pools[claim][node])) != NOT_REPORTED:
                found[claim.class_name] = Fill(found[claim.class_name].requested + claim.size, size)
        yield found


def score_of(by_class: dict[str, Fill], shape: Ratio) -> int:
    """Return the mean score over the classes, rounded."""
    if not by_class:
        return 0
    total = int(shape.at(np.array([fill.utilization for fill in by_class.values()])).sum())
    return (2 * total + len(by_class)) // (2 * len(by_class))


def _pool_sizes(cluster: Cluster, claim: PersistentVolumeClaim, storage_class: StorageClass) -> Ints:
    """Return each node's capacity for the claim, from the first report by name. Upstream takes any."""
    sizes = np.full(len(cluster.nodes), NOT_REPORTED)
    if needs_capacity(cluster, claim, storage_class):
        reports = capacity_reports(cluster, storage_class.name)
        for report, largest, nodes in sorted(reports, key=lambda each: each[0].key, reverse=True):
            if largest >= claim.size:
                sizes[nodes] = in_scheduler_units("storage", report.capacity or 0)
    return sizes
