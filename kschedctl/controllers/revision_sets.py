"""Workloads that have a ReplicaSet for each revision, and update by resizing those."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import dataclass, field
from functools import cached_property

from kschedctl.admission.field_errors import RejectedError
from kschedctl.admission.quota import check_count_quota
from kschedctl.api.controllers import ReplicaSet
from kschedctl.api.meta import Object, ObjectMeta, annotations_of
from kschedctl.api.pod import Pod
from kschedctl.api.syntax import parse_int64
from kschedctl.controllers.base import age_order
from kschedctl.controllers.making import with_added
from kschedctl.controllers.manifest import WorkloadManifest
from kschedctl.controllers.replica_set import ReplicaSetController
from kschedctl.controllers.specs import RollingUpdate

REVISION = "deployment.kubernetes.io/revision"


@dataclass(eq=False)
class RevisionSet:
    """One ReplicaSet: how many pods it has been told to have, and the names of those that it has."""

    size: int = 0
    names: dict[str, None] = field(default_factory=dict)
    # For an earlier revision, what its further pods are made from: the ReplicaSet, or else one of its pods.
    stored: ReplicaSet | None = None
    model: Pod | None = None


class RevisionSetsController(ReplicaSetController):
    @property
    @abstractmethod
    def rolling_update(self) -> RollingUpdate: ...

    @abstractmethod
    def resize(self) -> None:
        """Give the sets their next sizes."""

    def next_pod(self) -> Pod:
        return self.replica_of(self._replica_set, self.revision_labels)

    def step(self) -> bool:
        sizes = [each.size for each in self.sets]
        if self._refusal is not None:
            self.refused.append(self._refused_whole(self._refusal))
            return False
        self.resize()
        timing, due = self.simulation.timing, [each for each in self.sets if each.size != len(each.names)]
        # Each ReplicaSet has its own turn, and another workload may take freed quota in between.
        is_late = timing is not None and any(len(each.names) > each.size for each in due) and timing.lags()
        synced = [self._sync(each) for each in due if not is_late or len(each.names) > each.size]
        return self._reap() or any(synced) or sizes != [each.size for each in self.sets]

    @cached_property
    def latest(self) -> RevisionSet:
        names = dict.fromkeys(pod.name for pod in self.current)
        return RevisionSet(self._size_of(self.current), names)

    @cached_property
    def earlier(self) -> list[RevisionSet]:
        """List the sets of other templates that have pods or want some, oldest first."""
        groups: dict[str, list[Pod]] = {each.name: [] for each in self.replica_sets if _is_failing(each)}
        for pod in self.before:
            if pod.name not in self.latest.names and pod.controller:
                groups.setdefault(pod.controller.name, []).append(pod)
        stored = {each.name: each for each in self.replica_sets if each is not self._matching}
        order = {name: index for index, name in enumerate(stored)}
        return [
            RevisionSet(
                self._size_of(pods, stored.get(name)),
                dict.fromkeys(p.name for p in pods),
                stored.get(name),
                pods[-1] if pods else None,
            )
            for name, pods in sorted(groups.items(), key=lambda group: order.get(group[0], -1))
            if pods or name in stored
        ]

    @property
    def sets(self) -> list[RevisionSet]:
        return [*self.earlier, self.latest]

    @cached_property
    def replica_sets(self) -> list[ReplicaSet]:
        """List the workload's stored ReplicaSets, oldest first."""
        obj = self.manifest.obj
        every = self.cluster.all(ReplicaSet, obj.namespace) if self.live or self.before else ()
        own = (
            each
            for each in every
            if (owner := each.controller) and (owner.kind, owner.name) == (self.manifest.kind, obj.name)
        )
        return sorted(own, key=lambda each: (age_order(each)[0], _revision_number(each)))

    def limits(self, replicas: int) -> tuple[int, int]:
        """Return maxSurge and maxUnavailable as numbers of pods."""
        surge = self.rolling_update.surge("25%", replicas)
        unavailable = self.rolling_update.unavailable("25%", replicas, round_up=False)
        return surge, min(unavailable or int(not surge), replicas)

    def available(self, each: RevisionSet) -> int:
        return min(self.ready(each.names), each.size)

    def roll(self) -> None:
        """Take one step of a rolling update: grow the new set if the surge allows, or else shrink the old."""
        new, old = self.latest, [each for each in self.earlier if each.size]
        if not old:
            new.size = self.wanted
            return
        (surge, unavailable), total = self.limits(self.wanted), sum(each.size for each in self.sets)
        size = min(new.size + max(self.wanted + surge - total, 0), self.wanted)
        if size != new.size:
            new.size = size
            return
        floor, ready = self.wanted - unavailable, {each: self.available(each) for each in self.sets}
        if (spare := total - new.size + ready[new] - floor) <= 0:
            return
        for each in old:  # unready pods go first, and add nothing to what must stay available
            each.size -= (cut := min(each.size - ready[each], spare))
            spare -= cut
        spare = max(sum(ready.values()) - floor, 0)
        for each in old:
            each.size -= (cut := min(each.size, spare))
            spare -= cut

    def _sync(self, each: RevisionSet) -> bool:
        if (missing := each.size - len(each.names)) >= 0:
            return any([self._add_to(each) for _ in range(missing)])  # noqa: C419 (all are tried)
        present = self.first_to_go(each.names)
        # An evicted pod whose replacement is refused is the first to go.
        order = [*sorted(each.names.keys() - {pod.name for pod in present}), *(pod.name for pod in present)]
        going = self.pods(names := order[:-missing])
        for name in names:
            del each.names[name]
            self.forget(name)
            self.simulation.queue.withdrawn.add(f"{self.manifest.obj.namespace}/{name}")
        self.delete(going)
        if self.simulation.timing is not None and self.strategy != "Recreate":
            self._leaving += (pod.as_terminating() for pod in going if pod.spec.node_name)
            for pod in self._leaving:
                self.cluster.put(pod)
        return True

    def _add_to(self, each: RevisionSet) -> bool:
        if each is self.latest:
            is_made = self.create(pod := self.next_pod())
        else:
            pod, is_copy = self._earlier_pod(each)
            if is_made := self.create(pod, is_copy=is_copy):
                self.stale.add(pod.name)
            if self.rolls and is_made:
                self.old[pod.name] = self.new.pop(pod.name)
            elif self.rolls:  # it was only to stand in until the new pods are there
                self.refused.pop()
        if is_made:
            each.names[pod.name] = None
        return is_made

    def _earlier_pod(self, each: RevisionSet) -> tuple[Pod, bool]:
        """Make a pod of an earlier revision, and tell whether it is a copy of a stored one."""
        if each.stored is not None and (template := WorkloadManifest(each.stored).template):
            name = self.maker.name(each.stored.name)
            return self.maker.pod(with_added(template, self.sidecars), name, each.stored, {}), False
        assert each.model is not None
        return each.model.unbound().renamed(self.maker.name(each.model.name.rpartition("-")[0])), True

    @cached_property
    def _leaving(self) -> list[Pod]:
        """Under a drawn timing, the deleted pods that still take room."""
        return []

    def _reap(self) -> bool:
        if (timing := self.simulation.timing) is None or not (leaving := self._leaving):
            return False
        self._leaving = [pod for pod in leaving if timing.lingers()]
        for pod in self.pods(pod.name for pod in leaving if pod not in self._leaving):
            self.simulation.queue.remove(pod)
        return True

    @cached_property
    def _refusal(self) -> RejectedError | None:
        """Return why a quota refuses the ReplicaSet that this template needs, if one does."""
        obj = self.manifest.obj
        try:
            if self.rolls and not self.current and self._matching is None:
                check_count_quota(
                    ReplicaSet(metadata=ObjectMeta(self._set_name, namespace=obj.namespace)), self.cluster
                )
        except RejectedError as refusal:
            return refusal
        return None

    def _size_of(self, pods: list[Pod], stored: ReplicaSet | None = None) -> int:
        stored = stored or (self._matching if pods is self.current else None)
        return max(len(pods), (stored.spec.replicas or 0) if stored and _is_failing(stored) else 0)

    @cached_property
    def _matching(self) -> ReplicaSet | None:
        """Return the stored ReplicaSet that has this template: a rollback takes an old one up again."""
        owners = {pod.controller.name for pod in self.current if pod.controller}
        in_use = {pod.controller.name for pod in self.before if pod.controller}
        for each in reversed(self.replica_sets):
            if each.name in owners or (
                not owners
                and each.name not in in_use
                and self.manifest.revision.matches(WorkloadManifest(each).revision)
            ):
                return each
        return None

    def _current_pods(self) -> list[Pod]:
        presumed, verdicts = set(super()._current_pods()), {}
        for name in {pod.controller.name for pod in self.before if pod.controller}:
            owner = self.cluster.get(ReplicaSet, name, self.manifest.obj.namespace)
            if owner is not None and (stored := WorkloadManifest(owner)).template:
                verdicts[name] = self.has_template_of(stored)
        return [
            pod
            for pod in self.before
            if pod.controller and verdicts.get(pod.controller.name, pod in presumed)
        ]

    @property
    def _set_name(self) -> str:
        (revision,) = self.revision_labels.values()
        return f"{self.manifest.obj.name}-{revision}"

    @cached_property
    def _replica_set(self) -> Object:
        selector, labels = self.spec.selector, self.revision_labels
        spec = {"selector": selector | {"matchLabels": {**(selector.get("matchLabels") or {}), **labels}}}
        return self.child(ReplicaSet, self._set_name, spec, labels)


def _is_failing(replica_set: ReplicaSet) -> bool:
    """Tell whether it wants more pods than it has, since the API server refuses them."""
    is_refused = any(each.type == "ReplicaFailure" for each in replica_set.status.conditions)
    return is_refused and bool(WorkloadManifest(replica_set).template)


def _revision_number(replica_set: ReplicaSet) -> int:
    return parse_int64(str(annotations_of(replica_set).get(REVISION))) or 0
