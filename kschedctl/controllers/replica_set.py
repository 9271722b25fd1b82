"""ReplicaSets and ReplicationControllers: a number of interchangeable pods."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cached_property

from msgspec.structs import replace

from kschedctl.api.changes import rewritten
from kschedctl.api.controllers import WORKLOAD_KINDS, ReplicationController, Workload
from kschedctl.api.decoding import from_document
from kschedctl.api.meta import Document, Object, annotations_of
from kschedctl.api.pod import Pod
from kschedctl.api.syntax import parse_int64
from kschedctl.controllers.base import Controller, age_order
from kschedctl.controllers.making import reference_to


class ReplicaSetController(Controller):
    _first: Pod | None = None

    @property
    def rolls(self) -> bool:
        return False

    @cached_property
    def wanted(self) -> int:
        live = self.live.obj if self.live else None
        stored = live.spec.replicas if isinstance(live, Workload | ReplicationController) else None
        counts = (self.replicas, self.spec.replicas, stored, len(self.before) or 1)
        return next(count for count in counts if count is not None)

    def stored(self) -> Object:
        obj, template = self.manifest.applied, self.spec.template
        if isinstance(obj, Workload | ReplicationController) and self._scale not in (None, obj.spec.replicas):
            obj = rewritten(obj, self.manifest.scaled_to(self._scale))
        if isinstance(obj, ReplicationController) and not obj.spec.selector and template is not None:
            obj = replace(obj, spec=replace(obj.spec, selector=template.metadata.labels))
        return obj

    @property
    def _scale(self) -> int | None:
        return self.wanted if WORKLOAD_KINDS[self.manifest.kind].has_scale else None

    def next_pod(self) -> Pod:
        return self.replica_of(self.manifest.obj, {})

    def replica_of(self, owner: Object, labels: Mapping[str, str]) -> Pod:
        name = self.maker.name(owner.name)
        if self._first is not None:
            return self._first.renamed(name)
        self._first = self.from_template(name, owner, labels)
        return self._first

    def step(self) -> bool:
        if (missing := self.wanted - len(self.new)) < 0:
            return self.delete(self.first_to_go(self.new)[:-missing])
        return any([self.create(self.next_pod()) for _ in range(missing)])  # noqa: C419 (all are tried)

    def first_to_go(self, names: Iterable[str]) -> list[Pod]:
        """Order pods for deletion: unscheduled, unready, cheapest, sharing a node, and then youngest."""
        pods = sorted(self.pods(names), key=age_order, reverse=True)
        neighbours = Counter(pod.spec.node_name for pod in self.pods({**self.old, **self.new}))

        def value(pod: Pod) -> tuple[int, ...]:
            cost = parse_int64(str(annotations_of(pod).get("controller.kubernetes.io/pod-deletion-cost")))
            return bool(pod.spec.node_name), pod.is_ready, cost or 0, -neighbours[pod.spec.node_name]

        # Ages are compared so coarsely that a draw decides among pods of about one age.
        return sorted(self.simulation.in_any_order(pods), key=value)

    def child(self, kind: type[Object], name: str, spec: Document, labels: Document) -> Object:
        """Find or create the object that this workload owns, and that owns the pods."""
        obj = self.manifest.obj
        if (existing := self.cluster.get(kind, name, obj.namespace)) is not None:
            return existing
        metadata = {
            "name": name,
            "namespace": obj.namespace,
            "labels": labels,
            "ownerReferences": [reference_to(obj)],
        }
        self.cluster.put(made := from_document(kind, {"metadata": metadata, "spec": spec}, obj.origin))
        return made
