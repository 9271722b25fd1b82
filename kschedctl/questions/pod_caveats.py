"""What could make the answer about one pod wrong."""

from __future__ import annotations

from collections.abc import Iterator

from kschedctl.api.caveats import Caveat, CaveatCode
from kschedctl.api.controllers import ReplicaSet, Service, StatefulSet
from kschedctl.api.kinds import plural
from kschedctl.api.meta import Namespace, Object
from kschedctl.api.pod import Pod
from kschedctl.api.policy import PodDisruptionBudget, PriorityClass, RuntimeClass
from kschedctl.api.storage import PersistentVolume, PersistentVolumeClaim, StorageClass
from kschedctl.framework.schedule_one import Outcome
from kschedctl.phrases import listed
from kschedctl.simulation.assembly import GKE_PACKING_SCHEDULER
from kschedctl.simulation.simulation import Simulation


def pod_caveats(simulation: Simulation, pod: Pod, outcome: Outcome) -> Iterator[Caveat]:
    """They do not name the pod, so that a thousand replicas share one."""
    needed = dict.fromkeys(_kinds_needed(simulation, pod, outcome))
    if missing := [plural(kind) for kind in needed if kind in simulation.absent_kinds]:
        yield Caveat(
            CaveatCode.KIND_MISSING,
            f"The input has no {listed(missing, last='or')}, which bear on this answer. "
            f"If the cluster has some, add them: kubectl get {','.join(missing)} -A -o json",
        )
    if pod.spec.resource_claims:
        yield Caveat(
            CaveatCode.DEVICE_CLAIMS, "Device claims (spec.resourceClaims) are taken to be met on every node."
        )
    name = pod.scheduler_name
    if name not in simulation.profiles and (stand_in := simulation.stand_ins.get(name)):
        is_guess = stand_in.name == GKE_PACKING_SCHEDULER
        model = (
            "the default profile with MostAllocated; its real config is not public"
            if is_guess
            else stand_in.name
        )
        yield Caveat(CaveatCode.ASSUMED_SCHEDULER, f"The scheduler {name} is taken to behave as {model}.")


def _kinds_needed(simulation: Simulation, pod: Pod, outcome: Outcome) -> Iterator[type[Object]]:
    for name in filter(None, (volume.claim_name(pod.name) for volume in pod.spec.volumes)):
        yield PersistentVolumeClaim
        claim = simulation.cluster.get(PersistentVolumeClaim, name, pod.namespace)
        if claim is None or claim.spec.volume_name:
            yield PersistentVolume
        if claim is None or (claim.class_name and not claim.is_bound):
            yield StorageClass
    affinity = pod.spec.affinity
    if any(
        term.namespace_selector
        for term in affinity.pod_affinity.required + affinity.pod_anti_affinity.required
    ):
        yield Namespace
    if outcome is Outcome.PREEMPTS:
        yield PodDisruptionBudget
    elif outcome is Outcome.REJECTED:
        yield from [PriorityClass] * bool(pod.spec.priority_class_name)
        yield from [RuntimeClass] * bool(pod.spec.runtime_class_name)
    elif outcome is Outcome.SCHEDULED and pod.controller and not pod.spec.topology_spread_constraints:
        for kind in (ReplicaSet, StatefulSet):  # default spreading takes its selector from these
            if pod.controller.kind == kind.__name__ and kind in simulation.absent_kinds:
                yield from (kind, Service)
