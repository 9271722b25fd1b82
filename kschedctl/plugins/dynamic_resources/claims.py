"""A pod's claims as the claim controller would leave them.

The controller makes a claim from a template when a pod appears, and frees a claim's devices when its last pod
has gone. Both follow from the cluster's state, so they hold however a pod was added, evicted or lifted out.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from kschedctl.api.devices import ResourceClaim, ResourceClaimStatus, ResourceClaimTemplate
from kschedctl.api.meta import ObjectMeta, OwnerReference
from kschedctl.api.paths import Path
from kschedctl.api.pod import Pod, PodResourceClaim
from kschedctl.cluster.cluster import NOWHERE, Cluster
from kschedctl.cluster.table import Measure


class Use(NamedTuple):
    """An entry of a pod's spec.resourceClaims, with the claim that it refers to."""

    position: int
    entry: PodResourceClaim
    # The claim's name, whether or not it exists.
    name: str
    claim: ResourceClaim | None
    # Set if the claim is yet to be made from it.
    template: ResourceClaimTemplate | None = None

    @property
    def field(self) -> Path:
        return ("spec", "resourceClaims", self.position)

    @property
    def title(self) -> str:
        return f"template {self.template.name}" if self.template else f"claim {self.name}"


def uses_of(cluster: Cluster, pod: Pod, released: set[ResourceClaim]) -> Iterator[Use]:
    for position, entry in enumerate(pod.spec.resource_claims):
        if (name := _claim_name(pod, entry)) is None:
            continue
        claim = cluster.get(ResourceClaim, name, pod.namespace)
        template = cluster.get(ResourceClaimTemplate, entry.resource_claim_template_name, pod.namespace)
        if template is not None and (claim is None or recorded_claim(pod, entry) is None):
            made = ResourceClaim(template.spec.spec, metadata=owned_by(pod, name))
            yield Use(position, entry, name, made, template)
        elif claim is not None and claim in released:
            yield Use(position, entry, name, replace(claim, status=ResourceClaimStatus()))
        else:
            yield Use(position, entry, name, claim)


def owned_by(pod: Pod, name: str) -> ObjectMeta:
    owner = OwnerReference("v1", "Pod", pod.name, pod.metadata.uid, controller=True)
    return ObjectMeta(name, namespace=pod.namespace, owner_references=(owner,))


def extended_claim_name(pod: Pod) -> str:
    """Return the name of the claim that the scheduler makes for the pod's extended resources."""
    return pod.status.extended_resource_claim_status.resource_claim_name or f"{pod.name}-extended-resources"


def recorded_claim(pod: Pod, entry: PodResourceClaim) -> PodResourceClaim | None:
    return next((made for made in pod.status.resource_claim_statuses if made.name == entry.name), None)


def _claim_name(pod: Pod, entry: PodResourceClaim) -> str | None:
    """Return the name of the entry's claim, or None if the controller has found that it needs none."""
    if (made := recorded_claim(pod, entry)) is not None:
        return made.resource_claim_name or None
    return entry.resource_claim_name or f"{pod.name}-{entry.name}-generated"


def claim_names(pod: Pod) -> set[str]:
    names = (_claim_name(pod, entry) for entry in pod.spec.resource_claims)
    return {extended_claim_name(pod), *filter(None, names)}


class _IsAssigned(Measure[Pod, bool], frozen=True):
    @staticmethod
    def trait(row: Pod) -> bool:
        return bool(row.spec.node_name) and not row.finished

    def weigh(self, value: bool) -> int:
        return value


def released_claims(cluster: Cluster) -> set[ResourceClaim]:
    """Find the claims whose every consumer was seen to leave. One that the input lacks counts as running."""
    rows = np.flatnonzero(cluster.pods.weights(_IsAssigned()) & (cluster.node_of == NOWHERE))
    departed = [cluster.pods[row] for row in rows.tolist()]
    keys = {pod.key for pod in departed}
    named = (cluster.get(ResourceClaim, name, pod.namespace) for pod in departed for name in claim_names(pod))
    return {
        claim
        for claim in set(named)
        if claim is not None and claim.status.reserved_for
        if all(f"{claim.namespace}/{consumer.name}" in keys for consumer in claim.status.reserved_for)
        if not users_of(cluster, claim)
    }


def users_of(cluster: Cluster, claim: ResourceClaim) -> list[Pod]:
    """List the claim's consumers that are on a node."""
    pods = (cluster.get(Pod, consumer.name, claim.namespace) for consumer in claim.status.reserved_for)
    return [pod for pod in pods if pod and pod.spec.node_name and claim.name in claim_names(pod)]
