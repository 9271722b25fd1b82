"""What could make the answer about one pod wrong."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from kschedctl.admission.gated_fields import gate_caveats
from kschedctl.api.caveats import Caveat, CaveatCode
from kschedctl.api.controllers import Job, ReplicaSet, Service, StatefulSet
from kschedctl.api.decoding import encode_value
from kschedctl.api.devices import DeviceClass, ResourceClaim, ResourceClaimTemplate, ResourceSlice
from kschedctl.api.kinds import plural
from kschedctl.api.meta import Namespace, Object
from kschedctl.api.pod import Pod
from kschedctl.api.policy import PodDisruptionBudget, PriorityClass, RuntimeClass
from kschedctl.api.requests import is_extended
from kschedctl.api.storage import CSINode, PersistentVolume, PersistentVolumeClaim, StorageClass
from kschedctl.cluster.cluster import Cluster
from kschedctl.cluster.measures import Allocatable
from kschedctl.framework.schedule_one import Outcome
from kschedctl.phrases import listed
from kschedctl.plugins.dynamic_resources.caveats import caveats_about
from kschedctl.plugins.dynamic_resources.extended import EXTENDED_RESOURCES
from kschedctl.plugins.dynamic_resources.plan import Plan, needs_devices
from kschedctl.simulation.assembly import GKE_PACKING_SCHEDULER
from kschedctl.simulation.simulation import Simulation
from kschedctl.sources.coverage import HIDDEN
from kschedctl.sources.gaps import command_for, is_hidden, redaction_caveat


def pod_caveats(simulation: Simulation, pod: Pod, outcome: Outcome) -> Iterator[Caveat]:
    """Yield the caveats for one pod. They do not name it, so that a thousand replicas share one."""
    if simulation.coverage.denied is not None:
        return  # nothing was judged
    needed = [*kinds_for_filters(simulation, pod), *_further_kinds(simulation, pod, outcome)]
    yield from _absence_caveats(simulation, needed)
    if simulation.coverage.redacted and (hidden := list(_hidden_fields(simulation, pod))):
        yield redaction_caveat(hidden)
    yield from (Caveat(CaveatCode.DEVICE_CLAIMS, each) for each in _device_caveats(simulation, pod))
    yield from gate_caveats(pod, simulation.behaviours)
    name = pod.scheduler_name
    if name not in simulation.profiles and (stand_in := simulation.stand_ins.get(name)):
        is_guess = stand_in.name == GKE_PACKING_SCHEDULER
        model = (
            "the default profile with MostAllocated; its real config is not public"
            if is_guess
            else stand_in.name
        )
        yield Caveat(CaveatCode.ASSUMED_SCHEDULER, f"The scheduler {name} is taken to behave as {model}.")


def eviction_caveats(
    simulation: Simulation, workloads: Iterable[str | None], *, is_drain: bool
) -> Iterator[Caveat]:
    """Yield a caveat if the input lacks what tells whether these workloads' pods go, and come back."""
    kinds = {(workload or "").partition("/")[0] for workload in workloads}
    needed: list[type[Object]] = [PodDisruptionBudget] if kinds and is_drain else []
    return _absence_caveats(simulation, needed + [Job] * bool(kinds & {"Job", "CronJob"}))


def _absence_caveats(simulation: Simulation, needed: Iterable[type[Object]]) -> Iterator[Caveat]:
    if missing := [kind for kind in dict.fromkeys(needed) if kind in simulation.absent_kinds]:
        yield Caveat(
            CaveatCode.KIND_MISSING,
            f"The input has no {listed(map(plural, missing), 9, 'or')}, which bear on this answer. "
            f"If the cluster has some, add them: {command_for(missing)}",
        )


def _device_caveats(simulation: Simulation, pod: Pod) -> list[str]:
    cluster, behaviours = simulation.cluster, simulation.behaviours
    if not needs_devices(cluster, behaviours, pod):
        return []
    if not behaviours.dynamic_resources:
        return ["Device claims are taken to be met on every node, as without DynamicResourceAllocation."]
    with cluster.transaction():
        if (stored := cluster.get(Pod, pod.name, pod.namespace)) is not None:
            cluster.delete(stored)
        return list(dict.fromkeys(caveats_about(Plan(cluster, behaviours, pod))))


def _device_kinds(simulation: Simulation, pod: Pod) -> Iterator[type[Object]]:
    cluster, behaviours = simulation.cluster, simulation.behaviours
    if behaviours.dynamic_resources and needs_devices(cluster, behaviours, pod):
        yield from (DeviceClass, ResourceSlice, ResourceClaim)
        templated = sum(bool(entry.resource_claim_template_name) for entry in pod.spec.resource_claims)
        if templated > len(pod.status.resource_claim_statuses):
            yield ResourceClaimTemplate
    elif EXTENDED_RESOURCES in behaviours.gates:
        # What no node offers may come from a class that the input lacks.
        names = (name for _, _, each in pod.spec.all_containers() for name in each.resources.requests)
        if any(is_extended(name) and not cluster.nodes.weights(Allocatable(name)).any() for name in names):
            yield DeviceClass


def kinds_for_filters(simulation: Simulation, pod: Pod) -> Iterator[type[Object]]:
    """Yield the kinds that decide which nodes fit, besides nodes and pods."""
    for name in pod.claim_names:
        yield PersistentVolumeClaim
        claim = simulation.cluster.get(PersistentVolumeClaim, name, pod.namespace)
        if claim is None or claim.spec.volume_name:
            yield PersistentVolume
        if claim is None or (claim.class_name and not claim.is_bound):
            yield StorageClass
        volume = claim and simulation.cluster.get(PersistentVolume, claim.spec.volume_name)
        if volume and volume.spec.csi:
            yield CSINode  # which says how many volumes a node can attach
    yield from _device_kinds(simulation, pod)
    affinity = pod.spec.affinity
    if any(
        term.namespace_selector
        for term in affinity.pod_affinity.required + affinity.pod_anti_affinity.required
    ):
        yield Namespace


def _further_kinds(simulation: Simulation, pod: Pod, outcome: Outcome) -> Iterator[type[Object]]:
    if outcome is Outcome.PREEMPTS:
        yield PodDisruptionBudget
    elif outcome is Outcome.REJECTED:
        yield from [PriorityClass] * bool(pod.spec.priority_class_name)
        yield from [RuntimeClass] * bool(pod.spec.runtime_class_name)
    elif outcome is Outcome.SCHEDULED and pod.controller and not pod.spec.topology_spread_constraints:
        for kind in (ReplicaSet, StatefulSet):  # default spreading takes its selector from these
            if pod.controller.kind == kind.__name__ and kind in simulation.absent_kinds:
                yield from (kind, Service)


def _hidden_fields(simulation: Simulation, pod: Pod) -> Iterator[str]:
    """Name the redacted fields of the pod, and of the objects that its rules read."""
    spec, cluster = pod.spec, simulation.cluster
    rules = (spec.node_selector, spec.affinity, spec.topology_spread_constraints)
    claims = [cluster.get(PersistentVolumeClaim, name, pod.namespace) for name in pod.claim_names]
    volumes = (cluster.get(PersistentVolume, claim.spec.volume_name) for claim in claims if claim)
    reach = [volume.spec.node_affinity for volume in volumes if volume]
    fields = {
        "the pod's labels": pod.labels,
        "the pod's placement rules": (rules, spec.tolerations),
        "the pod's ports": [container.ports for container in spec.containers],
        "the pod's volumes": ([volume.claim_name("") for volume in spec.volumes], reach),
    }
    yield from (name for name, value in fields.items() if is_hidden(value))
    mentioned = encode_value((rules, reach))
    for key in sorted(cluster.cached_index(_hidden_node_labels)):
        if encode_value(key) in mentioned:
            yield f"the node label {key}"


def _hidden_node_labels(cluster: Cluster) -> set[str]:
    return {key for node in cluster.nodes.rows for key, value in node.labels.items() if HIDDEN in value}
