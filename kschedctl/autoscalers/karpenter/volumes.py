"""Where a pod's volumes let it run, and how many of them a node can attach."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator

from kschedctl.api.decoding import decode_value
from kschedctl.api.meta import Document, Value
from kschedctl.api.node import HOSTNAME
from kschedctl.api.pod import Pod
from kschedctl.api.storage import CSINode, PersistentVolume, PersistentVolumeClaim
from kschedctl.autoscalers.karpenter.requirements import NO_REQUIREMENTS, Requirements
from kschedctl.cluster.cluster import Cluster
from kschedctl.plugins.volumes.claims import claims_of, class_of, volume_of
from kschedctl.plugins.volumes.migration import MIGRATIONS, driver_of

# A driver, and the key of a claim.
Attached = set[tuple[str, str]]


class _Source(Value, frozen=True):
    local: Document | None = None
    host_path: Document | None = None


class _Volume(Value, frozen=True):
    spec: _Source = _Source()


def claim_fault(cluster: Cluster, pod: Pod) -> tuple[str, str] | None:
    """Return the name of a claim that makes Karpenter ignore the pod, and what is wrong with it."""
    for name in pod.claim_names:
        claim = cluster.get(PersistentVolumeClaim, name, pod.namespace)
        if fault := "does not exist" if claim is None else _fault(cluster, claim):
            return name, fault
    return None


def _fault(cluster: Cluster, claim: PersistentVolumeClaim) -> str | None:
    if claim.terminating:
        return "is being deleted"
    if claim.spec.volume_name or claim.status.phase == "Lost":
        volume = volume_of(cluster, claim)
        if volume is None or volume.terminating or claim.status.phase == "Lost":
            return "has lost its volume"
        return None if claim.is_bound else "is only half bound"
    if (storage_class := class_of(cluster, claim)) is None:
        return "is unbound, and has no StorageClass that exists"
    return (
        None
        if storage_class.waits_for_consumer
        else "is unbound, and its StorageClass does not wait for a node"
    )


def volume_alternatives(cluster: Cluster, pod: Pod) -> tuple[Requirements, ...]:
    """Combine one term of each volume in every way that is consistent, or else in every way."""
    alternatives = [NO_REQUIREMENTS]
    for claim in claims_of(cluster, pod):
        if terms := _terms(cluster, claim):
            pairs = [(earlier, term) for earlier in alternatives for term in terms]
            consistent = [(a, b) for a, b in pairs if a.conflict(b, lambda _: True) is None]
            alternatives = list(dict.fromkeys(a & b for a, b in consistent or pairs))
    return tuple(alternatives)


def _terms(cluster: Cluster, claim: PersistentVolumeClaim) -> list[Requirements]:
    volume, storage_class = volume_of(cluster, claim), class_of(cluster, claim)
    selector = volume.spec.node_affinity.required if volume else storage_class and storage_class.allowed_nodes
    terms = [term.match_expressions for term in (selector.node_selector_terms if selector else ())]
    skipped = HOSTNAME if volume and _is_local(volume) else None
    return [Requirements.of(each for each in term if each.key != skipped) for term in terms if term]


def _is_local(volume: PersistentVolume) -> bool:
    source = decode_value(_Volume, volume.raw).spec
    return source.local is not None or source.host_path is not None


def attached_by(cluster: Cluster, pods: Iterable[Pod]) -> Attached:
    claims = (claim for pod in pods for claim in claims_of(cluster, pod))
    return {(driver, claim.key) for claim in claims for driver in _driver(cluster, claim)}


def _driver(cluster: Cluster, claim: PersistentVolumeClaim) -> Iterator[str]:
    if volume := volume_of(cluster, claim):
        if volume.spec.csi:
            yield volume.spec.csi.driver
        elif volume.spec.aws_elastic_block_store:
            yield MIGRATIONS["awsElasticBlockStore"].driver
    elif storage_class := class_of(cluster, claim):
        yield driver_of(storage_class)


def can_attach(csi_node: CSINode | None, attached: Attached) -> bool:
    counts = Counter(driver for driver, _ in attached)
    limits = ((each.name, each.allocatable.count) for each in (csi_node.spec.drivers if csi_node else ()))
    return all(limit is None or counts[driver] <= limit for driver, limit in limits)
