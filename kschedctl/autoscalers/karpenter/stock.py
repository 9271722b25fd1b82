"""Which catalogue each node class has: the cloud's offer, corrected by what real nodes report."""

from __future__ import annotations

import re
from collections.abc import Container, Iterable
from functools import lru_cache
from typing import NamedTuple

from kschedctl.api.autoscaling import (
    NODE_POOL,
    AnyNodeClass,
    NodeClaim,
    NodeClassSpec,
    NodeClassStatus,
    NodePool,
)
from kschedctl.api.maps import Labels, ResourceList
from kschedctl.api.node import ARCH, INSTANCE_TYPE, OS, REGION, ZONE, Node
from kschedctl.api.quantity import scheduler_amounts
from kschedctl.api.requests import STANDARD_RESOURCES
from kschedctl.autoscalers.instance_types import CAPACITY_TYPE, InstanceType, Offer, Offering, built_in_offer
from kschedctl.autoscalers.karpenter.aws import aws_types
from kschedctl.autoscalers.karpenter.catalogue import Catalogue
from kschedctl.autoscalers.karpenter.providers import ZONE_ID, Provider, looks_like_a_type_key, provider_of
from kschedctl.autoscalers.karpenter.requirements import ANY, Requirements
from kschedctl.autoscalers.node_template import SIMULATED
from kschedctl.cluster.cluster import Cluster
from kschedctl.errors import InputError

_ZONE_KEYS = (ZONE, ZONE_ID, REGION)
_EVERY_NODE_HAS = (*STANDARD_RESOURCES, "pods")
_GPUS = ("nvidia.com/gpu", "amd.com/gpu")


class _Sighting(NamedTuple):
    """An instance type as a real node or a NodeClaim shows it."""

    pool: str
    capacity_type: str
    labels: Labels
    capacity: ResourceList
    allocatable: ResourceList
    # A NodeClaim has what Karpenter expects. A node also has what daemons add, of which it knows nothing.
    is_claim: bool


def node_class_of(cluster: Cluster, pool: NodePool) -> AnyNodeClass | None:
    reference = pool.spec.template.spec.node_class_ref
    kind = provider_of(reference).node_class
    return cluster.get(kind, reference.name) if kind else None


def catalogue_of(
    cluster: Cluster, pool: NodePool, offer: Offer | None, lost_zones: frozenset[str]
) -> Catalogue:
    reference = pool.spec.template.spec.node_class_ref
    provider, node_class = provider_of(reference), node_class_of(cluster, pool) or AnyNodeClass()
    offer = offer or (built_in_offer() if provider.is_aws else None)
    classes = {each.name: each.spec.template.spec.node_class_ref for each in cluster.all(NodePool)}
    seen = [each for each in cluster.cached_index(_sightings) if each.pool in classes]
    own = [each for each in seen if classes[each.pool] == reference]
    if offer is None:  # a type that another class has launched is for sale too
        own = [each for each in seen if provider_of(classes[each.pool]) is provider] + own
    zones = _zones(cluster, node_class.status, offer)
    try:
        return _catalogue(provider, offer, node_class.spec, node_class.status, zones, lost_zones, tuple(own))
    except ValueError as error:
        place = f"{node_class.origin}: {reference.kind} {reference.name}"
        raise InputError(f"{place}: spec.kubelet.evictionHard: {error}") from None


@lru_cache(maxsize=32)
def _catalogue(
    provider: Provider,
    offer: Offer | None,
    spec: NodeClassSpec,
    status: NodeClassStatus,
    zones: tuple[Labels, ...],
    lost_zones: frozenset[str],
    seen: tuple[_Sighting, ...],
) -> Catalogue:
    offered: Iterable[InstanceType] = offer.types if offer else ()
    if offer and provider.is_aws:
        offered = aws_types(offer, provider, spec)
    types = {each.name: each for each in offered}
    for each in seen:
        name = each.labels[INSTANCE_TYPE]
        if name in types:
            types[name] = _corrected(types[name], each)
        elif offer is None or offer.is_built_in:
            types[name] = _as_seen(provider, each, seen)
    return Catalogue(
        provider,
        types.values(),
        {labels.get(ZONE, ""): labels for labels in zones},
        lost_zones=lost_zones,
        is_complete=offer is not None,
        has_reservations=bool(status.capacity_reservations),
    )


def _trusted(seen: _Sighting, of_nodes: Container[str]) -> tuple[dict[str, int], ...]:
    """Return the capacity and the allocatable resources. Of a node, only the named resources are taken."""
    reported = (scheduler_amounts(own).items() for own in (seen.capacity, seen.allocatable))
    return tuple(
        {name: n for name, n in own if n and (seen.is_claim or name in of_nodes)} for own in reported
    )


def _corrected(known: InstanceType, seen: _Sighting) -> InstanceType:
    capacity, allocatable = _trusted(seen, _EVERY_NODE_HAS)
    return known._replace(
        capacity={**known.capacity, **capacity}, allocatable={**known.allocatable, **allocatable}
    )


def _as_seen(provider: Provider, seen: _Sighting, others: Iterable[_Sighting]) -> InstanceType:
    labels = {key: value for key, value in seen.labels.items() if provider.is_well_known(key)}
    ways = sorted({"on-demand", *(each.capacity_type for each in others)})
    offerings = tuple(Offering(capacity_type=each) for each in ways)
    capacity, allocatable = _trusted(seen, (*_EVERY_NODE_HAS, *_GPUS))
    return InstanceType(labels[INSTANCE_TYPE], labels, capacity, allocatable, offerings)


def _sighting(obj: Node | NodeClaim) -> _Sighting | None:
    labels, room = obj.labels, obj.status.allocatable
    is_typed = NODE_POOL in labels and INSTANCE_TYPE in labels and obj.origin != SIMULATED
    if not (is_typed and room.get("cpu") and room.get("memory")):
        return None
    own = Labels({key: labels[key] for key in labels if key in (ARCH, OS) or looks_like_a_type_key(key)})
    way, capacity = labels.get(CAPACITY_TYPE, "on-demand"), obj.status.capacity.with_defaults(room)
    return _Sighting(labels[NODE_POOL], way, own, capacity, room, isinstance(obj, NodeClaim))


def _sightings(cluster: Cluster) -> list[_Sighting]:
    """List one for each pool and type, those of the nodes last. Memory varies, and the least counts."""
    found = filter(
        None, (*map(_sighting, cluster.all(NodeClaim)), *cluster.nodes.column(_sighting).distinct())
    )
    ordered = sorted(found, key=lambda each: (not each.is_claim, -each.allocatable["memory"]))
    return list({(each.is_claim, *each[:2], each.labels[INSTANCE_TYPE]): each for each in ordered}.values())


def _zone_labels(node: Node) -> Labels | None:
    is_shown = node.origin != SIMULATED and ZONE in node.labels
    return Labels({key: node.labels[key] for key in _ZONE_KEYS if key in node.labels}) if is_shown else None


def _zones(cluster: Cluster, status: NodeClassStatus, offer: Offer | None) -> tuple[Labels, ...]:
    """Return each zone's labels. Without the class's subnets, take every zone that anything names."""
    found = [{ZONE: each.zone, ZONE_ID: each.zone_id} for each in status.subnets]
    found = found or _named_zones(cluster, offer)
    by_name = {
        each[ZONE]: _region_of(each[ZONE]) | {key: each[key] for key in each if each[key]} for each in found
    }
    return tuple(Labels(by_name[name]) for name in sorted(by_name)) or (Labels(),)


def _named_zones(cluster: Cluster, offer: Offer | None) -> list[dict[str, str]]:
    written = (Requirements.of(pool.spec.template.spec.requirements) for pool in cluster.all(NodePool))
    allowed = (each.get(ZONE, ANY) for each in written)
    names = {name for each in allowed if not each.is_complement for name in each.values}
    names |= {way.zone for each in (offer.types if offer else ()) for way in each.offerings if way.zone}
    return [*({ZONE: name} for name in names), *filter(None, cluster.nodes.column(_zone_labels).distinct())]


def _region_of(zone: str) -> dict[str, str]:
    found = re.match(r"[a-z]{2,4}(-[a-z]+)+-\d+(?=-?[a-z])", zone)
    return {REGION: found[0]} if found else {}
