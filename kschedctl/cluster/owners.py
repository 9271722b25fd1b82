"""From a pod to the workload that a person would edit."""

from __future__ import annotations

from typing import NamedTuple

from kschedctl.api.controllers import TEMPLATE_HASH, Deployment
from kschedctl.api.kinds import find_kind
from kschedctl.api.meta import Object
from kschedctl.cluster.cluster import Cluster

_LONGEST_CHAIN = 4


class Owner(NamedTuple):
    kind: str
    name: str
    # None if the input does not have it.
    obj: Object | None

    def __str__(self) -> str:
        return f"{self.kind}/{self.name}"


def owners_of(cluster: Cluster, obj: Object) -> list[Owner]:
    """Return the chain of controllers, nearest first."""
    chain: list[Owner] = []
    current: Object | None = obj
    while current is not None and (reference := current.controller) and len(chain) < _LONGEST_CHAIN:
        kind = find_kind(reference.api_version, reference.kind)
        current = cluster.get(kind, reference.name, obj.namespace) if kind else None
        chain.append(Owner(reference.kind, reference.name, current))
    suffix = f"-{obj.labels.get(TEMPLATE_HASH)}"
    if chain and chain[-1].kind == "ReplicaSet" and chain[-1].obj is None and chain[-1].name.endswith(suffix):
        name = chain[-1].name.removesuffix(suffix)
        chain.append(Owner("Deployment", name, cluster.get(Deployment, name, obj.namespace)))
    return chain


def top_owner(cluster: Cluster, obj: Object) -> Owner | None:
    return next(reversed(owners_of(cluster, obj)), None)


def top_owner_name(cluster: Cluster, obj: Object) -> str | None:
    """Name the top owner as `Kind/name`, or return None if nothing owns the object."""
    return str(owner) if (owner := top_owner(cluster, obj)) else None


def is_owned_by(cluster: Cluster, obj: Object, kind: str, name: str) -> bool:
    return any(owner.kind == kind and owner.name == name for owner in owners_of(cluster, obj))


def lineage_of(cluster: Cluster, obj: Object) -> set[tuple[str, str]]:
    """Return the kind and name of the object, and of each of its owners."""
    return {(type(obj).__name__, obj.name), *((owner.kind, owner.name) for owner in owners_of(cluster, obj))}
