"""How a dry run ends, in the terms in which two runs are compared."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from kschedctl.api.node import Node
from kschedctl.api.pod import Pod
from kschedctl.cluster.cluster import Cluster
from kschedctl.cluster.owners import top_owner
from kschedctl.controllers.base import Controller


class Tally(NamedTuple):
    """A workload's pods at the end. The last two are known only if its controller has run."""

    running: int
    made: int | None = None
    updated: int | None = None


class Ending(NamedTuple):
    fails: bool
    # By `namespace/Kind/name`. A drain has one entry for each batch, up to the first that is blocked.
    tallies: list[dict[str, Tally]]
    is_blocked: bool = False


def tally_of(controller: Controller) -> Tally:
    pods = [pod for pod in controller.pods({**controller.old, **controller.new}) if not pod.terminating]
    running = [pod for pod in pods if _runs(controller.cluster, pod)]
    return Tally(len(running), len(pods), sum(pod.name not in controller.stale for pod in running))


def running_tallies(cluster: Cluster, workloads: Iterable[tuple[str, str]]) -> dict[str, Tally]:
    """Count the running pods of some workloads, each given by its namespace and `Kind/name`."""
    wanted, counts = dict.fromkeys(workloads), Counter[tuple[str, str]]()
    for namespace in {namespace for namespace, _ in wanted}:
        pods = cluster.pods.select(
            lambda pod: not pod.finished and (pod.namespace, str(top_owner(cluster, pod))) in wanted,
            namespace,
        )
        counts.update((namespace, str(top_owner(cluster, pod))) for pod in pods if _runs(cluster, pod))
    return {"/".join(workload): Tally(counts[workload]) for workload in wanted}


def _runs(cluster: Cluster, pod: Pod) -> bool:
    node = cluster.get(Node, pod.spec.node_name)
    return node is not None and not node.is_lost and pod.status.phase != "Pending" and not pod.terminating
