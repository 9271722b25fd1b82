"""Creating pods and claims as the API server would, and noting what had to be assumed."""

from __future__ import annotations

from kschedctl.admission.admit import admit, admit_again
from kschedctl.admission.field_errors import RejectedError, refused_by_admission
from kschedctl.admission.namespaces import namespace_rules
from kschedctl.admission.quota import check_pod_quota
from kschedctl.admission.webhooks import extended_resource_tolerations, injectors
from kschedctl.api.caveats import CaveatCode
from kschedctl.api.changes import rewritten
from kschedctl.api.pod import Pod
from kschedctl.api.policy import SYSTEM_PRIORITY_CLASSES, PriorityClass
from kschedctl.api.storage import PersistentVolumeClaim
from kschedctl.cluster.cluster import Cluster
from kschedctl.framework.status import SUCCESS
from kschedctl.phrases import listed
from kschedctl.plugins.dynamic_resources.plan import Plan, needs_devices
from kschedctl.plugins.volumes.claims import volume_of
from kschedctl.simulation import storage
from kschedctl.simulation.server_dry_run import dry_run
from kschedctl.simulation.state import State


def admitted(state: State, pod: Pod, *, has_sidecars: bool = False) -> Pod:
    """Return the pod as the API server would store it. Raises RejectedError.

    `has_sidecars` is for a pod that has been given its injected containers.
    """
    cluster, webhooks = state.cluster, state.webhooks
    if (stored := dry_run(state, pod)) is not None:
        return stored
    if not has_sidecars and (names := injectors(cluster, pod)):
        state.add_caveat(
            CaveatCode.WEBHOOKS,
            f"In namespace {pod.namespace}, {listed(names)} would add a sidecar, which is not counted. "
            "On a live cluster, --server-dry-run counts it.",
        )
    if webhooks.tolerates_extended_resources and (added := extended_resource_tolerations(pod)):
        document = pod.document()
        document["spec"]["tolerations"] = [*(document["spec"].get("tolerations") or ()), *added]
        pod = rewritten(pod, document)
    state.add_caveats(namespace_rules(cluster, pod.namespace).caveats(cluster))
    return admit(pod, cluster, state.behaviours)


def readmitted(state: State, pod: Pod) -> Pod:
    """Return a copy of a stored pod as the API server would store it today. Raises RejectedError."""
    cluster, name = state.cluster, pod.spec.priority_class_name
    is_deleted = name and name not in SYSTEM_PRIORITY_CLASSES and not cluster.get(PriorityClass, name)
    if is_deleted and pod.metadata.uid and PriorityClass not in state.absent_kinds:
        raise refused_by_admission(pod, f"no PriorityClass with name {name} was found")
    state.add_caveats(namespace_rules(cluster, pod.namespace).caveats(cluster))
    return admit_again(pod, cluster, state.behaviours)


def create_pod(state: State, pod: Pod) -> None:
    """Store an admitted pod, unbound, with its ephemeral claims. Raises RejectedError."""
    check_pod_quota(pod, state.cluster)
    state.cluster.put(pod.unbound() if pod.spec.node_name else pod)
    renew_ephemeral_claims(state, pod)


def delete_pod(state: State, pod: Pod) -> None:
    state.cluster.delete(pod)
    if pod.has_ephemeral_volume:
        _delete_ephemeral_claims(state.cluster, pod)


def renew_ephemeral_claims(state: State, pod: Pod) -> None:
    """Make the pod's ephemeral claims anew, so that a replacement is not tied to the old volumes."""
    if not pod.has_ephemeral_volume:
        return
    _delete_ephemeral_claims(state.cluster, pod)
    for claim in storage.ephemeral_claims(pod):
        try:
            create_claim(state, claim)
        except RejectedError:  # the pod exists, and waits for its claim
            continue


def create_claim(state: State, claim: PersistentVolumeClaim) -> bool:
    """Create a claim unless it exists, and tell whether it is new. Raises RejectedError."""
    cluster = state.cluster
    if cluster.get(PersistentVolumeClaim, claim.name, claim.namespace) is not None:
        return False
    is_assumed = storage.create_claim(cluster, state.behaviours, claim)
    state.added[PersistentVolumeClaim, claim.key] = None
    if is_assumed:
        state.add_caveat(
            CaveatCode.ASSUMED_BOUND,
            "New claims whose StorageClass binds at once are taken as bound, and as reachable from every "
            "node that the class allows. The provisioner may tie each to one zone.",
        )
    return True


def _delete_ephemeral_claims(cluster: Cluster, pod: Pod) -> None:
    for name in (volume.claim_name(pod.name) for volume in pod.spec.volumes if volume.ephemeral is not None):
        claim = cluster.get(PersistentVolumeClaim, name or "", pod.namespace)
        if claim is not None and claim.controller is not None and claim.controller.name == pod.name:
            cluster.delete(claim)
            if (volume := volume_of(cluster, claim)) is not None:  # no later claim can bind to it
                cluster.delete(volume)


def claim_devices(state: State, pod: Pod) -> None:
    """Allocate a pod's claims on its node, before it is stored. Without free devices, it goes without."""
    cluster, behaviours = state.cluster, state.behaviours
    node = cluster.node_row(pod.spec.node_name)
    if node is None or not behaviours.dynamic_resources or not needs_devices(cluster, behaviours, pod):
        return
    plan = Plan(cluster, behaviours, pod)
    if not any(plan.missing_classes()) and plan.verdicts[node] == SUCCESS:
        for claim in list(plan.reserved_on(node)):
            cluster.put(claim)
