"""What a controller does once its pod is evicted. The replacement keeps the name, and may never come."""

from __future__ import annotations

from dataclasses import dataclass

from msgspec.structs import replace

from kschedctl.admission.defaulting import with_containers, with_defaults
from kschedctl.admission.field_errors import RejectedError
from kschedctl.admission.quota import check_pod_quota
from kschedctl.api.controllers import WORKLOAD_KINDS, Job, StatefulSet, template_path
from kschedctl.api.meta import Object, OwnerReference, annotations_of
from kschedctl.api.node import Node
from kschedctl.api.pod import Pod
from kschedctl.api.policy import LIMIT_RANGER_RECORD, LimitRange, ResourceQuota
from kschedctl.api.syntax import parse_int64
from kschedctl.cluster.owners import owners_of
from kschedctl.controllers.base import Controller
from kschedctl.controllers.job_failures import Retries
from kschedctl.controllers.lineage import siblings_of
from kschedctl.controllers.manifest import WorkloadManifest
from kschedctl.controllers.specs import Spec, StatefulSetSpec
from kschedctl.controllers.waking import controller_of, is_under_way, wake, workload_of
from kschedctl.framework.schedule_one import Outcome
from kschedctl.options import MOST_PODS
from kschedctl.simulation.api_server import delete_pod, readmitted
from kschedctl.simulation.hindrances import Hindrance, HindranceCode
from kschedctl.simulation.results import Result
from kschedctl.simulation.simulation import Simulation
from kschedctl.simulation.starting import FORCE_OFF_NODE


@dataclass
class _Owner:
    """What there is to know about the controller of some evicted pods."""

    name: str
    obj: Object | None
    # The `nodeName` in its template.
    pin: str = ""
    retries: Retries | None = None
    # For a StatefulSet: the first ordinal, if it creates its pods in order, and its controller, if that runs.
    first_ordinal: int | None = None
    controller: Controller | None = None
    # Whether a copy of each pod comes at once, with nothing to check.
    is_plain: bool = False


class Replacer:
    """Serves one queue. A replacement is a copy of its pod, so it keeps what webhooks have added."""

    def __init__(self, simulation: Simulation) -> None:
        self._simulation, self._cluster, self._queue = simulation, simulation.cluster, simulation.queue
        self._owners: dict[tuple[str, OwnerReference | None], _Owner] = {}
        # By key, the evicted pods that have no replacement yet.
        self._due: dict[str, tuple[Pod, _Owner]] = {}
        simulation.controllers.append(self)

    def replace(self, pod: Pod, *, stays: bool, is_preempted: bool) -> None:
        queue, identity = self._queue, (pod.metadata.namespace, pod.controller)
        owner = self._owners.get(identity) or self._owners.setdefault(identity, self._owner_of(pod))
        if owner.is_plain and not stays:
            if queue.hindrances:
                queue.forget(pod.key)
            queue.replace(pod)
            return
        queue.forget(pod.key)
        if stays and self._waits_for_kubelet(pod, owner):
            return
        hindrance = owner.retries and owner.retries.lose(pod)
        if owner.pin and (stays or is_preempted):
            hindrance = hindrance or _pinned(owner)
        self._take_away(pod, stays=stays)
        if hindrance:
            queue.hindrances[pod.key] = hindrance
            self._stop_others(pod, owner)
        else:
            self._due[pod.key] = pod, owner
            # The controller of a StatefulSet sees all the evictions of one moment together.
            if not isinstance(owner.obj, StatefulSet):
                self._try(pod, owner)

    def reconcile(self) -> bool:
        return any([self._try(*entry) for entry in list(self._due.values())])  # noqa: C419 (all are tried)

    def _try(self, pod: Pod, owner: _Owner) -> bool:
        queue, key = self._queue, pod.key
        if key in queue.withdrawn or self._cluster.get(Pod, pod.name, pod.namespace) is not None:
            if key not in queue.starting.waiting:
                queue.hindrances.pop(key, None)
            if (result := queue.results.get(key)) is not None and result.outcome is Outcome.REJECTED:
                del queue.results[key]
            del self._due[key]
            return False
        queue.forget(key)
        if hindrance := self._lower_ordinal(pod, owner):
            queue.hindrances[key] = hindrance
            return False
        if owner.controller is not None:
            return self._leave_to(owner.controller, pod)
        try:
            fresh = readmitted(self._simulation, self._as_written(pod.unbound(), owner))
            check_pod_quota(fresh, self._cluster)
        except RejectedError as refusal:
            queue.results[key] = Result.rejected(pod.unbound(), refusal)
            queue.setbacks += 1
            return False
        del self._due[key]
        if owner.pin and self._cluster.get(Node, owner.pin):  # no scheduler is asked, so no cordon stops it
            self._cluster.put(fresh.with_spec(node_name=owner.pin))
            queue.results[key] = Result(fresh, Outcome.SCHEDULED, owner.pin)
        if owner.pin:
            queue.hindrances[key] = _pinned(owner)
        else:
            queue.replace(fresh)
        return True

    def _leave_to(self, controller: Controller, pod: Pod) -> bool:
        """Note what the StatefulSet's own controller makes of the missing pod."""
        spec = controller.spec
        assert isinstance(spec, StatefulSetSpec)
        if not 0 <= _ordinal(pod) - spec.ordinals.start < controller.wanted:
            self._queue.withdrawn.add(pod.key)
        for result in controller.refused:
            if result.pod.key == pod.key:
                self._queue.results[pod.key] = result
        return False

    def _owner_of(self, pod: Pod) -> _Owner:
        simulation, nearest = self._simulation, owners_of(self._cluster, pod)[0]
        owner, workload = _Owner(str(nearest), nearest.obj), workload_of(simulation, pod)
        if workload is not None and is_under_way(workload):
            wake(simulation, workload)
        if (
            (obj := owner.obj) is not None
            and type(obj).__name__ in WORKLOAD_KINDS
            and b'"nodeName"' in bytes(obj.raw)
        ):
            owner.pin = str(WorkloadManifest(obj).at((*template_path(obj), "spec", "nodeName")) or "")
        if isinstance(obj, Job):
            owner.retries = Retries(obj)
        elif isinstance(obj, StatefulSet):
            spec, owner.controller = (
                WorkloadManifest(obj).spec(StatefulSetSpec),
                controller_of(simulation, obj),
            )
            owner.first_ordinal = None if spec.pod_management_policy == "Parallel" else spec.ordinals.start
        owner.is_plain = not (owner.pin or isinstance(obj, Job | StatefulSet)) and self._is_admitted_as_is(
            pod
        )
        return owner

    def _is_admitted_as_is(self, pod: Pod) -> bool:
        if any(self._cluster.all(kind, pod.namespace) for kind in (ResourceQuota, LimitRange)):
            return False
        try:
            return readmitted(self._simulation, pod).spec == pod.spec
        except RejectedError:
            return False

    def _as_written(self, pod: Pod, owner: _Owner) -> Pod:
        """Take back the sizes that a LimitRange gave the pod, since its defaults may have changed."""
        is_ranged = self._cluster.all(LimitRange, pod.namespace) and LIMIT_RANGER_RECORD in annotations_of(
            pod
        )
        template = (
            is_ranged
            and owner.obj
            and template_path(owner.obj)
            and WorkloadManifest(owner.obj).spec(Spec).template
        )
        if not template:
            return pod
        written = {each.name: each.resources for _, _, each in template.spec.all_containers()}
        sized = with_containers(
            pod, lambda each: replace(each, resources=written.get(each.name, each.resources))
        )
        return with_defaults(sized, self._simulation.behaviours)

    def _waits_for_kubelet(self, pod: Pod, owner: _Owner) -> bool:
        """Leave a pod terminating on its lost node, if its controller makes no other until it is gone."""
        if not (
            owner.name.startswith("StatefulSet/") or (owner.retries and owner.retries.awaits_termination)
        ):
            return False
        self._cluster.put(pod.as_terminating())
        summary = f"it stays Terminating on the lost node, and {owner.name} makes no other until it is gone"
        self._queue.hindrances[pod.key] = Hindrance(
            HindranceCode.STAYS_ON_LOST_NODE, summary, owner.name, FORCE_OFF_NODE
        )
        self._queue.note_change()
        return True

    def _take_away(self, pod: Pod, *, stays: bool) -> None:
        if (stored := self._cluster.get(Pod, pod.name, pod.namespace)) is not None:
            delete_pod(self._simulation, stored)
        if stays:  # it still holds its disks, and other pods' anti-affinity still sees it
            volumes = tuple(each for each in pod.spec.volumes if each.ephemeral is None)
            self._cluster.put(
                pod.with_spec(volumes=volumes).renamed(f"{pod.name}-terminating").as_terminating()
            )
        self._queue.note_change()

    def _stop_others(self, pod: Pod, owner: _Owner) -> None:
        if owner.retries is None or (ending := owner.retries.ending) is None:
            return
        others = siblings_of(self._cluster, pod)
        for other in [*others, *(each for each, its in self._due.values() if its is owner)]:
            self._take_away(other, stays=False)
            self._queue.forget(other.key)
            self._due.pop(other.key, None)
            self._queue.hindrances[other.key] = ending

    def _lower_ordinal(self, pod: Pod, owner: _Owner) -> Hindrance | None:
        prefix = pod.name.rpartition("-")[0]
        for ordinal in range(owner.first_ordinal, _ordinal(pod)) if owner.first_ordinal is not None else ():
            lower = self._cluster.get(Pod, name := f"{prefix}-{ordinal}", pod.namespace)
            is_missing = lower is None and (
                owner.controller is not None or f"{pod.namespace}/{name}" in self._due
            )
            if is_missing or (lower is not None and not lower.is_ready):
                summary = f"{owner.name} creates its pods in order, and {name} is not ready"
                return Hindrance(
                    HindranceCode.ORDINAL_WAIT, summary, f"Pod/{name}", f"Get {name} ready first."
                )
        return None


def _ordinal(pod: Pod) -> int:
    return min(parse_int64(pod.name.rpartition("-")[2]) or 0, MOST_PODS)


def _pinned(owner: _Owner) -> Hindrance:
    summary = f"the template of {owner.name} has nodeName: {owner.pin}, so no replacement goes elsewhere"
    return Hindrance(
        HindranceCode.NODE_NAME,
        summary,
        owner.name,
        "Take nodeName out of the template, or use a nodeSelector that other nodes meet.",
    )
