"""Creating pods and claims as the API server would, and noting what had to be assumed."""

from __future__ import annotations

from http import HTTPStatus

import orjson

from kschedctl.api.caveats import CaveatCode
from kschedctl.api.kinds import from_document
from kschedctl.api.pod import Pod
from kschedctl.api.storage import PersistentVolumeClaim
from kschedctl.errors import InputError, RefusedError
from kschedctl.phrases import listed
from kschedctl.simulation import storage
from kschedctl.simulation.simulation import Simulation
from kschedctl.workloads.admission import RejectedError, admit
from kschedctl.workloads.quota import check_pod_quota
from kschedctl.workloads.webhooks import extended_resource_tolerations, injectors

_REFUSALS = (HTTPStatus.BAD_REQUEST, HTTPStatus.FORBIDDEN, HTTPStatus.UNPROCESSABLE_ENTITY)
# What the API server says when a pod needs something that the same manifests may create.
_NOT_THERE_YET = ("not found", "no PriorityClass with name")


def admitted(simulation: Simulation, pod: Pod, *, has_sidecars: bool = False) -> Pod:
    """Raises RejectedError. `has_sidecars` is for a pod that has been given its injected containers."""
    cluster, webhooks = simulation.cluster, simulation.webhooks
    if (stored := _dry_run(simulation, pod)) is not None:
        return stored
    if not has_sidecars and (names := injectors(cluster, pod)):
        simulation.doubt(
            CaveatCode.WEBHOOKS,
            f"In namespace {pod.namespace}, {listed(names)} would add a sidecar, which is not counted. "
            "On a live cluster, --server-dry-run counts it.",
        )
    if webhooks.tolerates_extended_resources and (added := extended_resource_tolerations(pod)):
        document = pod.document()
        document["spec"]["tolerations"] = [*(document["spec"].get("tolerations") or ()), *added]
        pod = from_document(Pod, document, pod.origin, pod.namespace)
    return admit(pod, cluster, simulation.behaviours)


def create_pod(simulation: Simulation, pod: Pod) -> None:
    """Stores an admitted pod, unbound, with its ephemeral claims. Raises RejectedError."""
    check_pod_quota(pod, simulation.cluster)
    simulation.cluster.put(pod.unbound() if pod.spec.node_name else pod)
    renew_ephemeral_claims(simulation, pod)


def renew_ephemeral_claims(simulation: Simulation, pod: Pod) -> None:
    """They go with their pod, so its replacement is not tied to the old volumes."""
    for claim in storage.ephemeral_claims(pod):
        old = simulation.cluster.get(PersistentVolumeClaim, claim.name, claim.namespace)
        if old is not None and old.controller is not None and old.controller.name == pod.name:
            simulation.cluster.delete(old)
        try:
            create_claim(simulation, claim)
        except RejectedError:  # the pod exists, and waits for its claim
            continue


def create_claim(simulation: Simulation, claim: PersistentVolumeClaim) -> None:
    """One that exists is left as it is. Raises RejectedError."""
    cluster = simulation.cluster
    is_new = cluster.get(PersistentVolumeClaim, claim.name, claim.namespace) is None
    if is_new and storage.create_claim(cluster, simulation.behaviours, claim):
        simulation.doubt(
            CaveatCode.ASSUMED_BOUND,
            "New claims whose StorageClass binds at once are taken as bound, and as reachable from every "
            "node that the class allows. The provisioner may tie each to one zone.",
        )


def _dry_run(simulation: Simulation, pod: Pod) -> Pod | None:
    if (ask := simulation.webhooks.dry_run) is None:
        return None
    document = pod.document()
    # The name may be taken, and the owner may not exist yet.
    metadata = {key: value for key, value in document["metadata"].items() if key in ("labels", "annotations")}
    try:
        answer = ask(pod.namespace, document | {"metadata": metadata | {"generateName": f"{pod.name}-"}})
    except RefusedError as refusal:
        if any(words in str(refusal) for words in _NOT_THERE_YET):
            simulation.doubt(CaveatCode.WEBHOOKS, f"A dry run failed, so webhooks were left out: {refusal}")
            return None
        if refusal.status not in _REFUSALS or "cannot create resource" in str(refusal):
            raise InputError(f"--server-dry-run: {refusal}") from None
        raise RejectedError(str(refusal)) from None
    stored = orjson.loads(answer)
    changed = {key: stored["metadata"].get(key) for key in ("labels", "annotations")}
    merged = document | {"metadata": document["metadata"] | changed, "spec": stored["spec"]}
    return from_document(Pod, merged, pod.origin, pod.namespace)
