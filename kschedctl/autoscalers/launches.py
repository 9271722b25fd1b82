"""The nodes that autoscalers add in a simulation, and how the pods get onto them."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from msgspec.structs import replace

from kschedctl.api.changes import Create
from kschedctl.api.meta import Object, ObjectMeta
from kschedctl.api.node import Node
from kschedctl.api.pod import Pod
from kschedctl.autoscalers.fitting import Fitter
from kschedctl.autoscalers.node_template import NodeTemplate
from kschedctl.autoscalers.records import Pool
from kschedctl.autoscalers.waiting import waiting_pods
from kschedctl.cluster.arrays import Mask, ints
from kschedctl.cluster.cluster import Cluster
from kschedctl.cluster.nodes import name_column
from kschedctl.cluster.table import Measure
from kschedctl.framework.binding import start_binding
from kschedctl.framework.schedule_one import Attempt, Outcome
from kschedctl.plugins.registry import has_foreign_code
from kschedctl.simulation.simulation import Simulation

_LONGEST_STEM = 50


class Launch(Object, frozen=True, kw_only=True):
    """The request for a node, under the node's name. It is stored in the cluster, so trials undo it."""

    namespaced = False

    pool: Pool
    instance_types: tuple[str, ...] = ()
    zones: tuple[str, ...] = ()
    # The real autoscaler has made the request already.
    is_on_its_way: bool = False
    # The keys of the pods that it is meant for.
    meant_for: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    # Whole sentences on what bears on it and could not be simulated.
    doubts: tuple[str, ...] = ()


class _Tenants(Measure[Pod, bool], frozen=True):
    @staticmethod
    def trait(row: Pod) -> bool:
        return row.is_daemon_or_static

    def weigh(self, value: bool) -> int:
        return int(not value)


def launches(cluster: Cluster) -> list[Launch]:
    return [each for each in cluster.all(Launch) if cluster.node_row(each.name) is not None]


def launched_nodes(cluster: Cluster) -> Mask:
    return name_column(cluster).among(each.name for each in cluster.all(Launch))


def launched_in_vain(cluster: Cluster, autoscaler: str) -> dict[str, str]:
    """Map pods to a node that was added for them and stayed empty. More such nodes would come for ever."""
    tenants = cluster.total(_Tenants())
    own = (each for each in launches(cluster) if each.pool.autoscaler == autoscaler)
    empty = (each for each in own if not tenants[cluster.node_row(each.name)])
    return {pod: each.name for each in empty for pod in each.meant_for}


def free_names(cluster: Cluster, stem: str) -> Iterator[str]:
    """Yield `STEM-new-1` and so on, leaving out the names that are taken by then."""
    stem = re.sub(r"[^a-z0-9.]+", "-", stem.lower())[:_LONGEST_STEM].strip("-.")
    names = (f"{stem}-new-{number}" for number in itertools.count(1))
    return (name for name in names if cluster.node_row(name) is None)


def launch(simulation: Simulation, request: Launch, template: NodeTemplate, name: str) -> None:
    node, objects = template.named(name)
    simulation.apply(map(Create, (node, *objects)))
    simulation.cluster.put(replace(request, metadata=ObjectMeta(name)))


def finish_starting(cluster: Cluster, request: Launch, node: Node) -> None:
    """Replace a node that is still starting by what it will be. Its pods stay."""
    cluster.put(node)
    cluster.put(replace(request, metadata=ObjectMeta(node.name)))


def seat(simulation: Simulation, plan: Sequence[tuple[Pod, str]]) -> None:
    """Bind pods to the nodes that were planned for them, where the scheduler agrees, and wake the rest.

    Real nodes arrive one by one, and fill up. Left to choose among all at once, the scheduler would scatter
    the small pods and leave no room for the large ones.
    """
    cluster, queue, fitter = simulation.cluster, simulation.queue, Fitter(simulation)
    new = launched_nodes(cluster)
    for pod, name in _by_priority(plan, waiting_pods(simulation)):
        own = simulation.profile_for(pod)
        if own is not None and has_foreign_code(own):
            continue
        cycle, filtering = fitter.run(pod, own or simulation.default_profile())
        rows = np.flatnonzero(filtering.feasible & new) if name is None else [cluster.node_row(name)]
        if len(rows) and (row := rows[0]) is not None and filtering.feasible[row]:
            if own is None:
                start_binding(cycle, int(row))
            else:
                queue.act_on(Attempt(cycle, Outcome.SCHEDULED, filtering, tied=ints([row])))
    queue.note_change()


def _by_priority(plan: Sequence[tuple[Pod, str]], waiting: Iterable[Pod]) -> list[tuple[Pod, str | None]]:
    """Put the plan in the scheduler's order. A pod that outranks the planned ones takes any new node."""
    planned = {pod.key for pod, _ in plan}
    lowest = min((pod.priority for pod, _ in plan), default=0)
    others = (pod for pod in waiting if pod.key not in planned and not pod.spec.scheduling_gates)
    seats = [*plan, *((pod, None) for pod in others if pod.priority > lowest)]
    return sorted(seats, key=lambda seat: -seat[0].priority)
