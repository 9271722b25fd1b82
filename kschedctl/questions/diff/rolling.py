"""Rolling one workload in place, with copies of its running pods.

The copies have what webhooks added, and need no template, which a dump may lack. They also cost a fraction
of what `controllers/` spends on a manifest's pods, and a replay rolls the whole cluster.
"""

from __future__ import annotations

from collections import Counter
from typing import Any, TypeVar, cast

from msgspec import Struct
from msgspec.structs import replace

from kschedctl.api.controllers import ROLLOUT_HASH, TEMPLATE_HASH, ReplicaSet
from kschedctl.api.maps import Labels
from kschedctl.api.pod import Pod
from kschedctl.api.selectors import Requirement
from kschedctl.controllers.base import age_order
from kschedctl.questions.diff.load import Pace
from kschedctl.simulation.api_server import renew_ephemeral_claims
from kschedctl.simulation.simulation import Simulation

T = TypeVar("T")
_REVISION_LABELS = (TEMPLATE_HASH, ROLLOUT_HASH)
_NEXT = "next"


class Roll:
    """Replaces a workload's pods at its pace. A pod is ready as soon as it has a node."""

    def __init__(self, simulation: Simulation, pods: list[Pod], pace: Pace) -> None:
        self._simulation, self._pace, self._wanted = simulation, pace, len(pods)
        # By name: those that have yet to go, those that have yet to get a successor, and the successors.
        self._old = [pod.name for pod in pods[pace.partition :]]
        self._due, self._starting = pods[pace.partition :], list[Pod]()
        self.pods = pods[: pace.partition]
        self._models: dict[object, Pod] = {}

    @property
    def waiting(self) -> list[Pod]:
        """List the new pods that have no node. If any is left once all has settled, the roll is stuck."""
        return self._starting

    def reconcile(self) -> bool:
        cluster, pace = self._simulation.cluster, self._pace
        now = (cluster.get(Pod, pod.name, pod.namespace) or pod for pod in self._starting)
        self._starting = [pod for pod in now if not pod.spec.node_name]
        if not (self._old or self._due):
            return False
        if not pace.surge:
            return self._replace_in_place(pace.unavailable - len(self._starting))
        if self._create(self._wanted + pace.surge - len(self._old) - len(self.pods)):
            return True
        ready = len(self._old) + len(self.pods) - len(self._starting)
        return self._delete(ready - (self._wanted - pace.unavailable))

    def _replace_in_place(self, count: int) -> bool:
        """Stop some pods, the highest first, and then start their successors under the same names."""
        leaving = self._take(count)
        for pod in leaving:
            self._simulation.queue.remove(pod)
            self._old.pop()
        for pod in leaving:
            self._start(self._successor(pod, pod.name))
        return bool(leaving)

    def _create(self, count: int) -> bool:
        models = self._take(count)
        for pod in models:
            self._start(self._successor(pod, f"{pod.name}-{_NEXT}"))
        return bool(models)

    def _take(self, count: int) -> list[Pod]:
        return [self._due.pop() for _ in range(min(count, len(self._due)))]

    def _start(self, pod: Pod) -> None:
        self._simulation.cluster.put(pod)
        renew_ephemeral_claims(self._simulation, pod)
        self._simulation.queue.add(pod)
        self.pods.append(pod)
        self._starting.append(pod)

    def _delete(self, count: int) -> bool:
        """Delete old pods as a ReplicaSet does: those that share a node first, and then the youngest."""
        if count <= 0 or not self._old:
            return False
        cluster, namespace = self._simulation.cluster, self.pods[0].namespace
        old = list(filter(None, (cluster.get(Pod, name, namespace) for name in self._old)))
        new = filter(None, (cluster.get(Pod, pod.name, namespace) for pod in self.pods))
        neighbours = Counter(pod.spec.node_name for pod in (*old, *new))
        old.sort(key=lambda pod: (not pod.spec.node_name, neighbours[pod.spec.node_name], age_order(pod)))
        for pod in old[-count:]:
            self._simulation.queue.remove(pod)
        self._old = [pod.name for pod in old[:-count]]
        return True

    def _successor(self, pod: Pod, name: str) -> Pod:
        """Copy a pod into a new revision, so that it is spread among its own kind as a real one is."""
        fresh, owner = pod.unbound(), pod.controller
        if owner is None or owner.kind != "ReplicaSet" or pod.labels.keys().isdisjoint(_REVISION_LABELS):
            return fresh.renamed(name)
        if (model := self._models.get(fresh.equivalence_key)) is None:
            cluster, next_name = self._simulation.cluster, f"{owner.name.rpartition('-')[0]}-{_NEXT}"
            if (stored := cluster.get(ReplicaSet, owner.name, pod.namespace)) is not None:
                metadata = replace(stored.metadata, name=next_name)
                cluster.put(replace(stored, metadata=metadata, spec=_revised(stored.spec)))
            owners = (replace(owner, name=next_name, uid=""),)
            metadata = replace(pod.metadata, labels=_revised(pod.labels), owner_references=owners)
            model = replace(fresh, metadata=metadata).with_spec(
                affinity=_revised(pod.spec.affinity),
                topology_spread_constraints=_revised(pod.spec.topology_spread_constraints),
            )
            self._models[fresh.equivalence_key] = model
        return model.renamed(name)


def _revised(value: T) -> T:
    """Put the next revision into labels and selectors, wherever they are in a value."""
    found: Any = value
    if isinstance(value, Labels):
        found = Labels({key: _NEXT if key in _REVISION_LABELS else each for key, each in value.items()})
    elif isinstance(value, Requirement):
        found = replace(value, values=(_NEXT,)) if value.key in _REVISION_LABELS and value.values else value
    elif isinstance(value, tuple):
        found = tuple(map(_revised, value))
    elif isinstance(value, Struct):
        found = replace(value, **{name: _revised(getattr(value, name)) for name in value.__struct_fields__})
    return cast(T, found)
